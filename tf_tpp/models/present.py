"""Where each sequence stands at "now": what its model remembers, and how long it has been quiet."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.models.base import Histories, Model
from tf_tpp.models.steps import START
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.models.waits import Waits


@dataclass(frozen=True)
class Present:
    """All arrays are (sequences,), and times are working times."""

    now: np.ndarray  # as recorded or given
    opened: np.ndarray  # when the open wait began
    elapsed: np.ndarray  # how long it has lasted
    clock: np.ndarray  # `opened` on the wall clock
    histories: Histories
    state: np.ndarray  # (channels, sequences)

    @classmethod
    def of(cls, model: Model, vocabulary: Vocabulary, events: Events, now: Any) -> "Present":
        first, stop = events.offsets[:-1], events.offsets[1:]
        if not len(first):
            raise InputError("There are no sequences to continue.")
        if now is None:
            moment, filled = events.ends.copy(), (stop > first) & np.isnan(events.ends)
            moment[filled] = events.recorded[stop[filled] - 1]
            asked = events.ends
            if np.isnan(moment).any():  # an empty sequence with no end
                latest = np.nan_to_num(np.fmax.reduce(moment))
                moment = np.where(np.isnan(moment), np.nan_to_num(events.starts, nan=latest), moment)
        else:
            asked = moment = np.full(len(first), events.to_time(now))
            passed = np.append(0, np.cumsum(events.recorded <= moment[0]))
            stop = first + np.diff(passed[events.offsets])
        begin = first if model.memory is None else np.maximum(first, stop - model.memory)
        waits = Waits.of(events, vocabulary, bool(model.calendar), begin, stop)
        lasts = waits.offsets[1:] - 1
        opened = np.where(stop > first, waits.opened[lasts], np.fmin(events.starts, moment))
        histories, states = [], []
        for row, chunk, state in model.walk(waits):
            histories.append(chunk.take(np.flatnonzero(waits.marks[row : row + len(chunk.unit)] == START)))
            states.append(state)
        clock = vocabulary.clock(events, opened) if model.calendar else np.zeros(len(first))
        elapsed = np.fmax(asked - opened, 0)
        return cls(moment, opened, elapsed, clock, Histories.join(histories), np.concatenate(states, axis=1))
