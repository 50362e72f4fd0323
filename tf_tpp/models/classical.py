"""The Poisson and Hawkes processes."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from tf_tpp.models.base import Fit, Histories, Model, basics
from tf_tpp.models.steps import START, Steps


class Poisson(Model):
    """One event per `unit`, whatever the history: Φ = τ."""

    memory = 1
    min_events = 1

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        return self.unmarked(np.zeros((len(steps.gaps), 0))), state

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> None:
        return None

    def hazard(self, h: None, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.zeros_like(tau), tau

    def parameters(self) -> dict[str, Any]:
        return {"rate": 1 / self.unit}


class Hawkes(Model):
    """Intensity base + Σ_j branching_j decay_j Σ_events exp(−decay_j age), with time measured in `unit`."""

    min_events = 10

    def __init__(self, base: float, branching: ArrayLike, decay: ArrayLike, **shared: Any) -> None:
        super().__init__(base=base, branching=branching, decay=decay, **shared)
        self.base, self.branching, self.decay = np.float64(base), np.array(branching, float), np.array(decay, float)
        self.feature_count = len(self.decay)

    def initial_state(self) -> np.ndarray:
        return np.zeros(len(self.decay))

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        kept = faded(self.decay[:, None] / self.unit * np.nan_to_num(steps.gaps))
        counts = steps.recur(kept, steps.marks != START, state)
        return self.unmarked(counts.T), counts[:, steps.lasts]

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        """Each event begets more than one, and so many are yet to be born that the line cannot die out."""
        return (self.branching @ state > 1000 + 10 * self.branching @ start) & (self.branching.sum() > 1)

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.transpose(features), tf.float64)

    def hazard(self, h: tf.Tensor, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        left = h * tf.exp(tf.maximum(-self.decay[:, None] * tau, -100))
        intensity, cumulative = hawkes_hazard(self.base, self.branching, self.decay, left, h - left, tau)
        return tf.math.log(intensity), cumulative

    def parameters(self) -> dict[str, Any]:
        return {
            "base": float(self.base / self.unit),
            "branching": self.branching.tolist(),
            "decay": (self.decay / self.unit).tolist(),
        }


def fit_poisson(fit: Fit) -> tuple[Poisson, dict[str, Any]]:
    return Poisson(**basics(fit.waits, fit.mark_count)), {}


def faded(x: np.ndarray) -> np.ndarray:
    """exp(−x), kept clear of the subnormal numbers, which are slow."""
    return np.exp(np.maximum(-x, -100))


def hawkes_hazard(base: Any, branching: np.ndarray, decay: np.ndarray, left: Any, gone: Any, tau: Any) -> Any:
    """The intensity and Φ, as arrays or tensors.

    Shapes: branching and decay (terms,); `left` and `gone` (terms, waits), the parts of each term's count of earlier
    events that outlast the wait and that fade within it.
    """
    return base + ((branching * decay)[None] @ left)[0], base * tau + (branching[None] @ gone)[0]
