"""The Poisson process."""

from dataclasses import replace
from typing import Any

import tensorflow as tf

from tf_tpp.models.base import Fit, Model, Tensors, basics
from tf_tpp.models.clock import Doubt
from tf_tpp.models.clock.fit import find_outages
from tf_tpp.models.counting import Counting


class Poisson(Model):
    """One event per `unit`, whatever the history: Φ = τ."""

    min_events = 1

    def encode(self, history: Tensors) -> None:
        return None

    def hazard(self, h: None, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.zeros_like(tau), tau

    def counting(self) -> Counting:
        return Counting(1 / self.unit, 1.0, 0.0)

    def parameters(self) -> dict[str, Any]:
        return {"rate": 1 / self.unit}


def fit_poisson(fit: Fit) -> tuple[Poisson, dict[str, Any]]:
    clock, waits = find_outages(fit.waits)
    clock = replace(clock, doubt=Doubt(1 / waits.observed.sum()))
    return Poisson(memory=1, factors=clock.specs(), **basics(waits, fit.mark_count)), {}
