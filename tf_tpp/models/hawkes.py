"""The Hawkes process, with a sum of exponential terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from tf_tpp.models.base import Model, Tensors
from tf_tpp.models.counting import Counting
from tf_tpp.models.history import EventBatch, FeatureBlock


@dataclass(frozen=True)
class Excitation(FeatureBlock):
    """Counts of the earlier events, which fade at the rates `decay`."""

    name = "excitation"
    decay: Sequence[float]

    def initial_state(self) -> np.ndarray:
        return np.zeros(len(self.decay))

    def kept(self, batch: EventBatch) -> np.ndarray:
        """(terms, events) the share of a count that outlasts each gap."""
        return faded(np.array(self.decay)[:, None] * np.nan_to_num(batch["gap"] / batch["unit"], nan=np.inf))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = batch.recur(self.kept(batch), batch.is_event, state)
        return counts, counts


class Hawkes(Model):
    """Intensity base + Σ_j branching_j decay_j Σ_events exp(−decay_j age), with time measured in `unit`."""

    block_kinds = (Excitation,)
    min_events = 10

    def __init__(self, base: float, branching: ArrayLike, **shared: Any) -> None:
        super().__init__(base=base, branching=branching, **shared)
        self.base, self.branching = np.float64(base), np.array(branching, float)
        self.decay = np.array(shared["blocks"][0]["decay"], float)

    @classmethod
    def of(cls, base: float, branching: np.ndarray, decay: np.ndarray, **shared: Any) -> Self:
        return cls(base, branching, blocks=[Excitation(decay.tolist()).spec()], **shared)

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        return has_exploded(self.branching, self.branching.sum(), state, start)

    def counting(self) -> Counting | None:
        """A line of descent has 1 / (1 − branching) events on average, and fades that much more slowly than a term."""
        if self.branching.sum() >= 1:
            return None
        line = 1 / (1 - self.branching.sum())
        memory = line**2 * (self.branching / self.decay).sum()
        return Counting(self.base * line / self.unit, line**2, 20 * self.base * line * memory)

    def encode(self, history: Tensors) -> tf.Tensor:
        return tf.cast(tf.transpose(history["features"]), tf.float64)

    def hazard(self, h: tf.Tensor, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return summed_terms(self.base, self.branching, self.decay, h, tau)

    def influence(self, marks: np.ndarray) -> np.ndarray:
        """As `MarkedHawkes.influence`. Any marks come by frequency."""
        shares = self.mark_frequencies[marks] if self.mark_count else np.ones(1)
        return np.tile(self.branching.sum() * shares, (len(marks), 1))

    def parameters(self) -> dict[str, Any]:
        return {
            "base": float(self.base / self.unit),
            "branching": self.branching.tolist(),
            "decay": (self.decay / self.unit).tolist(),
        }


def faded(x: np.ndarray) -> np.ndarray:
    """exp(−x), kept clear of the subnormal numbers, which are slow."""
    return np.exp(np.maximum(-x, -100))


def has_exploded(offspring: np.ndarray, growth: float, state: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each generation outnumbers the last, and so many are yet to be born that the line cannot die out."""
    return (offspring @ state > 1000 + 10 * offspring @ start) & (growth > 1)


def summed_terms(
    base: float, branching: np.ndarray, decay: np.ndarray, counts: tf.Tensor, tau: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """The log hazard and Φ, from the (terms, waits) counts with which the waits begin."""
    left = counts * tf.exp(tf.maximum(-decay[:, None] * tau, -100))
    intensity, cumulative = hawkes_hazard(base, branching, decay, left, counts - left, tau)
    return tf.math.log(intensity), cumulative


def hawkes_hazard(base: Any, branching: np.ndarray, decay: np.ndarray, left: Any, gone: Any, tau: Any) -> Any:
    """The intensity and Φ, as arrays or tensors.

    Shapes: branching and decay (terms,); `left` and `gone` (terms, waits), the parts of each term's count of earlier
    events that outlast the wait and that fade within it.
    """
    return base + ((branching * decay)[None] @ left)[0], base * tau + (branching[None] @ gone)[0]
