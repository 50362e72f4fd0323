"""Events laid out as waits, the rows that every model is fitted and scored on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tf_tpp.events import Events
from tf_tpp.models.calendar import Calendar
from tf_tpp.models.steps import START, Steps
from tf_tpp.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class Waits:
    """A sequence of n events has n + 1 waits: one from its start, and one after each event. The last stays open.

    All arrays are (waits,), but for `offsets`.
    """

    offsets: np.ndarray  # (sequences + 1,)
    opened: np.ndarray  # the working time at which the wait began; NaN for an undeclared start
    clock: np.ndarray  # the same on the wall clock; zeros unless asked for
    length: np.ndarray  # until the next event, or the window's end; NaN if either end is unknown
    marks: np.ndarray  # of the event that ended the wait; START for an open wait
    counted: np.ndarray  # whether the wait belongs to the likelihood

    @classmethod
    def of(
        cls,
        events: Events,
        vocabulary: Vocabulary,
        with_clock: bool,
        begin: np.ndarray | None = None,
        stop: np.ndarray | None = None,
    ) -> "Waits":
        """The waits of all the events, or of `events.times[begin[s]:stop[s]]` for each sequence s."""
        vocabulary.require_form(events)
        begin = events.offsets[:-1] if begin is None else begin
        sizes = (events.offsets[1:] if stop is None else stop) - begin
        ends = np.cumsum(sizes)
        count = int(sizes.sum())
        kept = slice(None) if count == len(events) else np.arange(count) + np.repeat(begin - (ends - sizes), sizes)
        times = events.times[kept]
        opened = np.insert(times, ends - sizes, np.where(begin == events.offsets[:-1], events.starts, np.nan))
        length = np.insert(times, ends, events.ends) - opened
        length[length <= 0] = np.nan
        codes = np.zeros(count, np.int32)
        if vocabulary.mark_names and events.marks is not None:
            codes = vocabulary.codes(events)[events.marks[kept]]
        clock = np.broadcast_to(0.0, opened.shape)
        if with_clock:
            clock = vocabulary.clock(events, np.nan_to_num(opened))
        counted = np.insert(events.scored[kept], ends, True) & ~np.isnan(length)
        return cls(np.append(0, np.cumsum(sizes + 1)), opened, clock, length, np.insert(codes, ends, START), counted)

    def __len__(self) -> int:
        return len(self.length)

    @cached_property
    def observed(self) -> np.ndarray:
        """Whether the wait is counted and ended in an event. The other counted waits are censored."""
        return self.counted & (self.marks != START)

    def only(self, chosen: np.ndarray) -> "Waits":
        """The same histories, with fewer waits counted."""
        return replace(self, counted=self.counted & chosen)

    def leading_to(self, rows: np.ndarray, memory: int | None) -> tuple["Waits", np.ndarray]:
        """Only the waits at these ascending `rows` and the `memory` before each; and the rows' places among them.

        Each stretch that is left becomes a sequence of its own, with one more wait to stand for its open one.
        """
        firsts, lasts = rows[np.diff(rows, prepend=-2) > 1], rows[np.diff(rows, append=len(self) + 1) > 1]
        begins = self.offsets[np.searchsorted(self.offsets, firsts, "right") - 1]
        if memory is not None:
            begins = np.maximum(begins, firsts - memory)
        stops = lasts + 1 + (self.marks[lasts] != START)
        depth = np.bincount(begins, minlength=len(self) + 1) - np.bincount(stops, minlength=len(self) + 1)
        needed = depth.cumsum() > 0
        if needed[:-1].all():
            return self, rows
        kept = np.flatnonzero(needed)
        marks = np.where(needed[kept + 1], self.marks[kept], START)
        offsets = np.append(0, np.flatnonzero(marks == START) + 1)
        waits = Waits(offsets, self.opened[kept], self.clock[kept], self.length[kept], marks, self.counted[kept])
        return waits, np.searchsorted(kept, rows)

    def steps(self, calendar: Calendar, begin: int, stop: int) -> Steps:
        """The events that opened the waits [begin, stop). What opens a wait is what ended the one before it."""
        before = np.arange(begin - 1, stop - 1)
        marks = self.marks[before]
        gaps = calendar.to_busy(self.clock[before], np.where(marks == START, np.nan, self.length[before]))
        inner = self.offsets[np.searchsorted(self.offsets, begin, "right") : np.searchsorted(self.offsets, stop)]
        return Steps(gaps, marks, self.clock[begin:stop], np.concatenate([[begin], inner, [stop]]) - begin)
