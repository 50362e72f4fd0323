"""The Poisson process."""

from typing import Any

import tensorflow as tf

from tf_tpp.models.base import Fit, Model, Tensors, basics


class Poisson(Model):
    """One event per `unit`, whatever the history: Φ = τ."""

    min_events = 1

    def encode(self, history: Tensors) -> None:
        return None

    def hazard(self, h: None, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.zeros_like(tau), tau

    def parameters(self) -> dict[str, Any]:
        return {"rate": 1 / self.unit}


def fit_poisson(fit: Fit) -> tuple[Poisson, dict[str, Any]]:
    return Poisson(memory=1, **basics(fit.waits, fit.mark_count)), {}
