"""What a model is: a clock, a history on that clock, and a cumulative hazard. All else is derived from these."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_tpp.data.columns import Columns
from tf_tpp.models.clock import Clock, Clocks
from tf_tpp.models.counting import Counting
from tf_tpp.models.history import NO_EVENT, FeatureBlock, History
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.options import FitOptions
from tf_tpp.models.parts import Spec, build
from tf_tpp.models.values.law import ValueLaw

CHUNK = 4000  # waits handled at once: they stay in the processor's cache, where rows of 2^k numbers would collide
ANY_MARK = -2
Tensors = Mapping[str, tf.Tensor]


@dataclass(frozen=True)
class Fit:
    """What a model is fitted from."""

    waits: InterEventTimes
    validation: InterEventTimes | None
    mark_count: int
    options: FitOptions
    shared_clock: bool


class Model(keras.layers.Layer):
    """A distribution of the next wait and its mark, given the history.

    A subclass lists the `block_kinds` that its history may hold, and defines `encode` and `hazard`, in TensorFlow.
    Its `settings` are its constructor's arguments, as plain data: with the weights, they are the whole model.
    Unless it overrides `mark_choices`, marks are independent draws with their training frequencies.

    Args:
        unit: the mean busy time between events.
        mark_counts: how often each mark was met in training.
        factors, blocks: of the clock and of the history.
        memory: no event further back than this many matters; None sets no bound.
        values: the `ValueLaw` of the numbers on events, if they have any.
    """

    block_kinds: Sequence[type[FeatureBlock]] = ()
    min_events = 20
    option_names: tuple[str, ...] = ()  # the fields of `FitOptions` that it heeds
    proper = True  # Φ grows without bound, so the next event is sure to come
    # Whether a sequence may end after any event, by `end_odds`. "watched": that is part of the likelihood. "apart": the
    # sequences were given whole, so only predictions and forecasts heed it.
    ending = ""
    marks_follow_wait = False  # whether the chance of a mark depends on when the event comes

    def __init__(
        self,
        unit: float,
        mark_counts: Sequence[int] = (),
        factors: Sequence[Spec] = (),
        blocks: Sequence[Spec] = (),
        memory: int | None = None,
        values: Spec | None = None,
        **own: Any,
    ) -> None:
        super().__init__(name="process", dtype="float32", autocast=False)
        if not 0 < unit < np.inf:
            raise ValueError(f"Expected a positive unit. Received: {unit}")
        self.unit, self.mark_count = unit, len(mark_counts)
        self.clock, self.history = Clock.of(factors), History(build(blocks, self.block_kinds), unit, memory)
        self.mark_frequencies = np.add(mark_counts, 0.5) / np.add(mark_counts, 0.5).sum()
        settings = {"unit": unit, "mark_counts": mark_counts, "factors": factors, "blocks": blocks, "memory": memory}
        self.values = build([values], [ValueLaw])[0] if values else None
        settings |= {"values": values} if values else {}
        self.settings = Plain({key: np.asarray(value).tolist() for key, value in (settings | own).items()})
        self.built = True

    def encode(self, history: Tensors) -> Any:
        """All that does not depend on the wait, in any structure of tensors, from the columns of `History.advance`."""
        raise NotImplementedError

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The log hazard and Φ at the positive waits `tau`, all (waits,) and of `tau`'s type."""
        raise NotImplementedError

    def mark_choices(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The chance of each of a few choices, and the mark that it stands for, both (waits, choices).

        `ANY_MARK` stands for a draw from `mark_frequencies`. The cost of a wait is thus free of the number of marks.
        """
        return tf.ones_like(tau, tf.float32)[:, None], tf.fill([tf.size(tau), 1], ANY_MARK)

    def end_odds(self, h: Any) -> tf.Tensor:
        """(waits,) the log odds that nothing more comes. `hazard` is that of a wait that does end."""
        raise NotImplementedError

    def simulated(self, h: Any, elapsed: tf.Tensor) -> Any:
        """The encoded histories that waits are drawn from, when they have already lasted for `elapsed`."""
        return h

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        """(paths,) whether a simulation that began in the state `start` has run away for good."""
        return np.zeros(state.shape[1], bool)

    def counting(self) -> Counting | None:
        """The law of its counts over long stretches, if that is known."""
        return None

    def parameters(self) -> dict[str, Any]:
        """The parameters that a person can read, in the events' unit."""
        return {}

    def timed(self, waits: InterEventTimes, clocks: Clocks | None = None) -> tuple[InterEventTimes, Clocks]:
        """The waits with the columns that the history reads, and the clock as each sees it, unless that is given."""
        clocks = clocks or self.clock.over(waits)
        if self.history.reads_clock:
            waits = waits.plus(clock=waits.scale.clock(np.nan_to_num(waits["opened"])))
        return self.clock.measured(waits, clocks), clocks

    def walk(self, waits: InterEventTimes) -> Iterator[tuple[int, Columns, np.ndarray]]:
        """For each chunk of `timed` waits: its first row, its histories, and the states of sequences that end in it."""
        initial, carried = self.history.initial[:, None], None
        for begin in range(0, len(waits), CHUNK):
            stop = min(begin + CHUNK, len(waits))
            batch = waits.opening_events(begin, stop)
            state = np.repeat(initial, len(batch.firsts), axis=1)
            if carried is not None:
                state[:, 0] = carried
            histories, state = self.history.advance(batch, state)
            carried = None if waits["mark"][stop - 1] == NO_EVENT else state[:, -1]
            yield begin, histories, state if carried is None else state[:, :-1]

    def batches(self, waits: InterEventTimes, rows: np.ndarray) -> Iterator[tuple[slice, Columns]]:
        """The histories of the waits at these ascending rows, a slice of the rows at a time."""
        waits, rows = waits.leading_to(rows, self.history.memory)
        for begin, histories, _ in self.walk(waits):
            first, stop = np.searchsorted(rows, [begin, begin + CHUNK])
            if first < stop:
                yield slice(first, stop), histories.take(rows[first:stop] - begin)

    def histories(self, waits: InterEventTimes, rows: np.ndarray) -> Columns:
        """The same, all at once."""
        found = Columns()
        for own, histories in self.batches(waits, rows):
            for name, part in histories.items():
                if name not in found:
                    found[name] = np.empty((len(rows), *part.shape[1:]), part.dtype)
                found[name][own] = part
        return found


@dataclass(frozen=True)
class Plain:
    """A wrapper that keeps Keras from tracking every entry of a layer's plain data."""

    data: dict[str, Any]


def basics(waits: InterEventTimes, mark_count: int) -> dict[str, Any]:
    """The settings that all models share: the (busy) time observed per event, each mark's count, the values' law."""
    observed, lengths = waits.observed, waits.columns.get("gap", waits["length"])
    found = {
        "unit": float(lengths[waits["counted"]].sum() / observed.sum()),
        "mark_counts": np.bincount(waits["mark"][observed], minlength=mark_count)[:mark_count],
    }
    if "value" in waits.columns:
        known = (waits["mark"] != NO_EVENT) & (observed | np.isnan(waits["length"]))  # with each first event
        found["values"] = ValueLaw.of(waits["value"][known], waits["mark"][known], mark_count).spec()
    return found
