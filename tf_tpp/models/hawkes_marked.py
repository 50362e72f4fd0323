"""The multivariate Hawkes process, in which each mark sets off each other at a rate of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from tf_tpp.models.base import ANY_MARK, Model, Tensors
from tf_tpp.models.counting import Counting
from tf_tpp.models.hawkes import Excitation, Hawkes, has_exploded, summed_terms
from tf_tpp.models.history import EventBatch

MAX_NAMED = 128  # marks with parameters of their own; an event costs a fit the square of this


def commonest_marks(marks: np.ndarray, mark_count: int) -> np.ndarray:
    """The codes of the `MAX_NAMED` commonest among some waits' `marks`, ascending."""
    counts = np.bincount(marks + 1, minlength=mark_count + 1)[1 : mark_count + 1]
    return np.sort(np.argsort(-counts, kind="stable")[:MAX_NAMED])


def mark_classes(marks: np.ndarray, named: Sequence[int] | np.ndarray) -> np.ndarray:
    """The place of each mark among the `named`; for any other, the place after the last."""
    table = np.full(max(named) + 2, len(named))
    table[named] = np.arange(len(named))
    return table[np.minimum(marks, len(table) - 1)]


def spectral_radius(branching: np.ndarray) -> float:
    """By how much a generation outnumbers the one before, in the long run. `branching` is by term first."""
    return float(np.abs(np.linalg.eigvals(np.atleast_2d(branching.sum(axis=0)))).max())


@dataclass(frozen=True)
class MarkedExcitation(Excitation):
    """For each `decay`, a fading count of each mark in `named`, and one of all the others."""

    name = "marked_excitation"
    named: Sequence[int]

    def initial_state(self) -> np.ndarray:
        return np.zeros(len(self.decay) * (len(self.named) + 1))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        own = (mark_classes(batch["mark"], self.named) == np.arange(len(self.named) + 1)[:, None]) & batch.is_event
        add = own + 1e-30  # a rare mark's count would fade into the subnormal numbers, which are slow
        terms = zip(self.kept(batch)[:, None], np.split(state, len(self.decay)), strict=True)
        counts = np.concatenate([batch.recur(kept, add, before) for kept, before in terms])
        return counts, counts


class MarkedHawkes(Model):
    """Class k has the intensity base_k + Σ_j Σ_events branching[j, the event's class, k] decay_j exp(−decay_j age).

    Each named mark is a class. The last class holds all other marks, which share its events by their frequencies.
    Shapes: base (classes,); branching (terms, classes, classes). Time is measured in `unit`.
    """

    block_kinds = (MarkedExcitation,)
    min_events = Hawkes.min_events
    marks_follow_wait = True

    def __init__(self, base: ArrayLike, branching: ArrayLike, **shared: Any) -> None:
        super().__init__(base=base, branching=branching, **shared)
        self.decay, self.named = (np.array(shared["blocks"][0][key]) for key in ("decay", "named"))
        self.base = np.array(base, float).reshape(len(self.named) + 1)
        self.branching = np.array(branching, float).reshape(len(self.decay), len(self.base), len(self.base))
        self.offspring = self.branching.sum(axis=2)
        self.radius = spectral_radius(self.branching)
        self.classes = mark_classes(np.arange(self.mark_count), self.named)
        self.class_shares = np.bincount(self.classes, self.mark_frequencies, len(self.base))
        self.share_of_class = self.mark_frequencies / self.class_shares[self.classes]
        if self.mark_count > len(self.named):
            self.mark_frequencies = np.where(self.classes == len(self.named), self.share_of_class, 0)

    @property
    def notes(self) -> list[str]:
        pooled = self.mark_count - len(self.named)
        said = f"Only the {len(self.named)} commonest marks have parameters of their own."
        return [f"{said} The other {pooled:,} act as one, and share its events by their frequencies."] * bool(pooled)

    @classmethod
    def of(cls, base: np.ndarray, branching: np.ndarray, decay: np.ndarray, named: np.ndarray, **shared: Any) -> Self:
        """If no class is given for other marks, they never come, and one that is met sets off the average."""
        if len(base) == len(named):
            average = np.average(branching, 1, np.add(shared["mark_counts"], 0.5)[named], keepdims=True)
            base, branching = np.append(base, 0), np.pad(np.hstack([branching, average]), [(0, 0), (0, 0), (0, 1)])
        return cls(base, branching, blocks=[MarkedExcitation(decay.tolist(), named.tolist()).spec()], **shared)

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        return has_exploded(self.offspring.ravel(), self.radius, state, start)

    def counting(self) -> Counting | None:
        """Hawkes (1971): the variance is the sum over classes of the rate times the squared size of a line."""
        if self.radius >= 1:
            return None
        descent = np.linalg.inv(np.eye(len(self.base)) - self.branching.sum(axis=0))
        rates, lines = self.base @ descent, descent.sum(axis=1)
        dispersion = rates @ lines**2 / rates.sum()
        memory = dispersion * (self.offspring @ rates / rates.sum() / self.decay).sum()
        return Counting(rates.sum() / self.unit, dispersion, 20 * rates.sum() * memory)

    def encode(self, history: Tensors) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Each term's counts (waits, classes), and the events (terms, waits) that they have yet to set off."""
        counts = tf.split(history["features"], len(self.decay), axis=1)
        due = [tf.linalg.matvec(own, each) for own, each in zip(counts, self.offspring.astype("float32"), strict=True)]
        return counts, tf.cast(tf.stack(due), tf.float64)

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return summed_terms(self.base.sum(), np.ones(len(self.decay)), self.decay, h[1], tau)

    def mark_choices(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        rates = self.base.astype("float32")
        for counts, decay, branching in zip(h[0], self.decay, self.branching.astype("float32"), strict=True):
            rates = tf.cast(decay * tf.exp(-decay * tau), tf.float32)[:, None] * (counts @ branching) + rates
        choices = np.append(self.named, ANY_MARK).astype("int32")
        return rates / tf.reduce_sum(rates, axis=1, keepdims=True), tf.broadcast_to(choices, tf.shape(rates))

    def influence(self, marks: np.ndarray) -> np.ndarray:
        """(marks, marks) how many events of each of these marks one of each sets off directly."""
        return self.branching.sum(axis=0)[np.ix_(self.classes[marks], self.classes[marks])] * self.share_of_class[marks]

    def parameters(self) -> dict[str, Any]:
        return {
            "base": float(self.base.sum() / self.unit),
            "branching": (self.offspring @ self.class_shares).tolist(),
            "decay": (self.decay / self.unit).tolist(),
            "base_by_mark": (self.base[self.classes] * self.share_of_class / self.unit).tolist(),
            "spectral_radius": self.radius,
        }
