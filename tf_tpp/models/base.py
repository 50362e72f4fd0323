"""What a model must define: a history encoder and a cumulative hazard. All else is derived from these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from tf_tpp.models.calendar import Calendar
from tf_tpp.models.options import FitOptions
from tf_tpp.models.steps import START, Steps
from tf_tpp.models.waits import Waits

CHUNK = 4000  # waits handled at once: they stay in the processor's cache, where rows of 2^k numbers would collide
ANY_MARK = -2


class Histories(NamedTuple):
    """The past at the start of each wait, as the network reads it."""

    features: np.ndarray  # (waits, features) float32
    marks: np.ndarray  # (waits, depth) int32, the last marks
    unit: np.ndarray  # (waits,) the busy time that the hazard calls 1

    def take(self, rows: np.ndarray) -> "Histories":
        return Histories(*(part[rows] for part in self))

    @staticmethod
    def join(parts: Sequence["Histories"]) -> "Histories":
        return Histories(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Fit:
    """What a model is fitted from."""

    waits: Waits
    validation: Waits | None
    mark_count: int
    options: FitOptions


class Model(keras.layers.Layer):
    """A distribution of the next wait and its mark, given the history.

    A subclass defines `initial_state` and `advance` (the history, in float64 NumPy), and `encode` and `hazard`
    (the network, in TensorFlow). Its `settings` are its constructor's arguments, as plain data.
    Unless it overrides `mark_choices`, marks are independent draws with their training frequencies.
    """

    feature_count = 0
    mark_depth = 0
    memory: int | None = None  # no event further back than this many matters
    min_events = 20
    option_names: tuple[str, ...] = ()  # the fields of `FitOptions` that it heeds
    proper = True  # Φ grows without bound, so the next event is sure to come

    def __init__(self, unit: float, mark_counts: Sequence[int] = (), speeds: Any = (), **own: Any) -> None:
        super().__init__(name="process", autocast=False)
        if not 0 < unit < np.inf:
            raise ValueError(f"Expected a positive unit. Received: {unit}")
        self.unit, self.calendar, self.mark_count = unit, Calendar(speeds), len(mark_counts)
        self.mark_frequencies = np.add(mark_counts, 0.5) / np.add(mark_counts, 0.5).sum()
        settings = {"unit": unit, "mark_counts": mark_counts, "speeds": speeds} | own
        self.settings = Plain({key: np.asarray(value).tolist() for key, value in settings.items()})
        self.built = True

    def initial_state(self) -> np.ndarray:
        """(channels,) what is remembered before a sequence starts."""
        return np.zeros(0)

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        """The history after each step, and the state (channels, runs) after each run, given that before it."""
        raise NotImplementedError

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> Any:
        """All that does not depend on the wait, in any structure of tensors."""
        raise NotImplementedError

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The log hazard and Φ at the positive waits `tau`, all (waits,) and of `tau`'s type."""
        raise NotImplementedError

    def mark_choices(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The chance of each of a few choices, and the mark that it stands for, both (waits, choices).

        `ANY_MARK` stands for a draw from `mark_frequencies`. The cost of a wait is thus free of the number of marks.
        """
        return tf.ones_like(tau, tf.float32)[:, None], tf.fill([tf.size(tau), 1], ANY_MARK)

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        """The state that simulated events continue from."""
        return state

    def simulated(self, h: Any, elapsed: tf.Tensor) -> Any:
        """The encoded histories that waits are drawn from, when they have already lasted for `elapsed`."""
        return h

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        """(paths,) whether a simulation that began in the state `start` has run away for good."""
        return np.zeros(state.shape[1], bool)

    def parameters(self) -> dict[str, Any]:
        """The parameters that a person can read, in the events' unit."""
        return {}

    def unmarked(self, features: np.ndarray) -> Histories:
        """Histories with these features, no marks and the model's own unit."""
        count = len(features)
        return Histories(features.astype("float32"), np.zeros((count, 0), "int32"), np.full(count, self.unit))

    def walk(self, waits: Waits) -> Iterator[tuple[int, Histories, np.ndarray]]:
        """For each chunk of the waits: its first row, its histories, and the states of the sequences that end in it."""
        initial, carried = self.initial_state()[:, None], None
        for begin in range(0, len(waits), CHUNK):
            stop = min(begin + CHUNK, len(waits))
            steps = waits.steps(self.calendar, begin, stop)
            state = np.repeat(initial, len(steps.firsts), axis=1)
            if carried is not None:
                state[:, 0] = carried
            histories, state = self.advance(steps, state)
            carried = None if waits.marks[stop - 1] == START else state[:, -1]
            yield begin, histories, state if carried is None else state[:, :-1]

    def batches(self, waits: Waits, rows: np.ndarray) -> Iterator[tuple[slice, Histories]]:
        """The histories of the waits at these ascending rows, a slice of the rows at a time."""
        waits, rows = waits.leading_to(rows, self.memory)
        for begin, histories, _ in self.walk(waits):
            first, stop = np.searchsorted(rows, [begin, begin + CHUNK])
            if first < stop:
                yield slice(first, stop), histories.take(rows[first:stop] - begin)

    def histories(self, waits: Waits, rows: np.ndarray) -> Histories:
        """The same, all at once."""
        count = len(rows)
        found = Histories(
            np.empty((count, self.feature_count), "float32"),
            np.empty((count, self.mark_depth), "int32"),
            np.empty(count),
        )
        for own, histories in self.batches(waits, rows):
            for whole, part in zip(found, histories, strict=True):
                whole[own] = part
        return found


@dataclass(frozen=True)
class Plain:
    """A wrapper that keeps Keras from tracking every entry of a layer's plain data."""

    data: dict[str, Any]


def basics(waits: Waits, mark_count: int) -> dict[str, Any]:
    """The settings that all models share: the time observed per event, and how often each mark ended a wait."""
    observed = waits.observed
    return {
        "unit": float(waits.length[waits.counted].sum() / observed.sum()),
        "mark_counts": np.bincount(waits.marks[observed], minlength=mark_count)[:mark_count],
    }
