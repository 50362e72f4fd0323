"""Where each sequence stands at "now": what its model remembers, and how long it has been quiet."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.models.base import Histories, Model
from tf_tpp.models.distribution import Distribution
from tf_tpp.models.scoring import lost_mass
from tf_tpp.models.steps import START
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.models.waits import Waits

UNLIKELY = 1e-3  # a chance of the quiet until now, below which it is pointed out


@dataclass(frozen=True)
class Present:
    """All arrays are (sequences,), and times are working times."""

    now: np.ndarray  # as recorded or given
    opened: np.ndarray  # when the open wait began
    elapsed: np.ndarray  # how long it has lasted
    clock: np.ndarray  # `opened` on the wall clock
    histories: Histories
    state: np.ndarray  # (channels, sequences)
    unborn: np.ndarray  # whether the sequence's record begins only after now

    @classmethod
    def of(cls, model: Model, vocabulary: Vocabulary, events: Events, now: Any) -> "Present":
        first, stop = events.offsets[:-1], events.offsets[1:]
        if not len(first):
            raise InputError("There are no sequences to continue.")
        if now is None:
            moment, filled = events.ends.copy(), (stop > first) & np.isnan(events.ends)
            moment[filled] = events.recorded[stop[filled] - 1]
            if np.isnan(moment).any():  # an empty sequence with no end
                latest = np.nan_to_num(np.fmax.reduce(moment))
                moment = np.where(np.isnan(moment), np.nan_to_num(events.starts, nan=latest), moment)
        else:
            moment = np.full(len(first), events.to_time(now))
            if (moment > events.ends).any():
                raise InputError(
                    f"Observation ended at {events.from_time(np.nanmin(events.ends))}, so what happened from then "
                    f"until {now} is unknown. Give a --now that is no later than --end, or only one of the two."
                )
            passed = np.append(0, np.cumsum(events.recorded <= moment[0]))
            stop = first + np.diff(passed[events.offsets])
        begin = first if model.memory is None else np.maximum(first, stop - model.memory)
        waits = Waits.of(events, vocabulary, bool(model.calendar), begin, stop)
        lasts = waits.offsets[1:] - 1
        opened = np.fmin(waits.opened[lasts], moment)  # spreading may have moved the last event past now
        histories, states = [], []
        for row, chunk, state in model.walk(waits):
            histories.append(chunk.take(np.flatnonzero(waits.marks[row : row + len(chunk.unit)] == START)))
            states.append(state)
        clock = vocabulary.clock(events, opened) if model.calendar else np.zeros(len(first))
        unborn = (stop == first) & ~(events.starts <= moment)
        state = np.concatenate(states, axis=1)
        return cls(moment, opened, moment - opened, clock, Histories.join(histories), state, unborn)

    def notes(self, distribution: Distribution) -> list[str]:
        """What the reader of a prediction or forecast from here should know."""
        notes, count = lost_mass(distribution, self.histories, self.elapsed), len(self.now)

        def which(chosen: np.ndarray) -> str:
            return "The record" if count == 1 else f"The record of {chosen.sum():,} of the {count:,} sequences"

        if self.unborn.any():
            notes.append(f"{which(self.unborn)} has not begun by now, so it is continued from no history.")
        if self.elapsed.any():
            spent = distribution.terms(self.histories, self.clock, self.elapsed, np.full(count, START, np.int32))[1]
            if (stale := spent > -np.log(UNLIKELY / count)).any():
                notes.append(
                    f"{which(stale)} has been quiet for far longer than the model expected, and that quiet counts as "
                    "observed. If the file merely stops early, add the rest, or give an earlier --now or --end."
                )
        return notes
