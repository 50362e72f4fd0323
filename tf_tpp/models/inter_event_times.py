"""Events laid out as the waits between them: the rows that every model is fitted and scored on."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.data.covariates import Covariates
from tf_tpp.data.events import Events
from tf_tpp.data.ticks import strictly_increasing
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError
from tf_tpp.models.history import NO_EVENT, EventBatch
from tf_tpp.models.vocabulary import Vocabulary


@dataclass(frozen=True)
class InterEventTimes:
    """A sequence of n events has n + 1 waits: one from its start, and one after each event. The last stays open.

    `columns` has the fields of the event that ended each wait, with `mark` NO_EVENT and `value` NaN if open, and:
        opened: the working time at which it began; NaN for an undeclared start.
        length: until the next event, or the window's end; NaN if either end is unknown.
        counted: whether it belongs to the likelihood.
    A model's clock adds `gap`, the length in busy time; `clock`, the wall clock at `opened`; and `hole`.
    """

    columns: Columns
    offsets: np.ndarray  # (sequences + 1,)
    scale: Timescale
    covariates: Covariates = field(default_factory=Covariates)

    @classmethod
    def of(
        cls, events: Events, vocabulary: Vocabulary, begin: np.ndarray | None = None, stop: np.ndarray | None = None
    ) -> InterEventTimes:
        """The waits of all the events, or of `events.times[begin[s]:stop[s]]` for each sequence s."""
        vocabulary.require_form(events)
        if events.placeholders:
            raise InputError(events.placeholders)
        begin = events.offsets[:-1] if begin is None else begin
        sizes = (events.offsets[1:] if stop is None else stop) - begin
        ends = np.cumsum(sizes)
        count = int(sizes.sum())
        kept = slice(None) if count == len(events) else np.arange(count) + np.repeat(begin - (ends - sizes), sizes)
        fields = events.fields.without("recorded", "sequence", "value").take(kept)
        times, scored = fields.pop("time"), fields.pop("scored")
        marked = vocabulary.mark_names and "mark" in fields
        fields["mark"] = vocabulary.codes(events)[fields["mark"]] if marked else np.zeros(count, np.int32)
        columns = Columns({name: np.insert(column, ends, NO_EVENT) for name, column in fields.items()})
        if vocabulary.value_names:
            columns["value"] = np.insert(vocabulary.values(events)[kept], ends, np.nan, axis=0)
        opened = np.insert(times, ends - sizes, np.where(begin == events.offsets[:-1], events.starts, np.nan))
        length = np.insert(times, ends, events.watched_until) - opened
        length[length <= 0] = np.nan
        columns.update(opened=opened, length=length, counted=np.insert(scored, ends, True) & ~np.isnan(length))
        columns["sequence"] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes + 1)
        covariates = replace(events.covariates, sequences=events.sequence_names, stamp_length=events.stamp_length)
        return cls(columns, np.append(0, np.cumsum(sizes + 1)), vocabulary.timescale(events), covariates)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def observed(self) -> np.ndarray:
        """Whether the wait is counted and ended in an event. The other counted waits are censored."""
        return self["counted"] & (self["mark"] != NO_EVENT)

    def plus(self, **columns: np.ndarray) -> InterEventTimes:
        return replace(self, columns=self.columns.plus(columns))

    def until(self, now: np.ndarray) -> InterEventTimes:
        """With each sequence's open wait lasting until its `now`. Spreading may have moved its last event past that."""
        opened, length, lasts = self["opened"].copy(), self["length"].copy(), self.offsets[1:] - 1
        opened[lasts] = np.fmin(opened[lasts], now)
        length[lasts] = now - opened[lasts]
        return self.plus(opened=opened, length=length)

    def pooled(self) -> InterEventTimes:
        """All the sequences as one stream without marks, from the earliest start to the latest end."""
        times = np.sort(np.delete(self["opened"], self.offsets[:-1]))
        times = strictly_increasing(times, np.zeros(len(times), bool))
        opened = np.append(np.fmin.reduce(self["opened"][self.offsets[:-1]]), times)
        length = np.diff(opened, append=np.fmax.reduce(self["opened"] + self["length"]))
        length[length < 0] = 0
        zeros = np.zeros(len(opened), np.int32)
        columns = Columns(opened=opened, length=length, counted=length > 0, sequence=zeros)
        columns["mark"], covariates = np.append(zeros[1:], NO_EVENT), replace(self.covariates, pooled=True)
        return replace(self, columns=columns, offsets=np.array([0, len(opened)]), covariates=covariates)

    def only(self, chosen: np.ndarray) -> InterEventTimes:
        """The same histories, with fewer waits counted."""
        return self.plus(counted=self["counted"] & chosen)

    def leading_to(self, rows: np.ndarray, memory: int | None) -> tuple[InterEventTimes, np.ndarray]:
        """Only the waits at these ascending `rows` and the `memory` before each; and the rows' places among them.

        Each stretch that is left becomes a sequence of its own, with one more wait to stand for its open one.
        """
        firsts, lasts = rows[np.diff(rows, prepend=-2) > 1], rows[np.diff(rows, append=len(self) + 1) > 1]
        begins = self.offsets[np.searchsorted(self.offsets, firsts, "right") - 1]
        if memory is not None:
            begins = np.maximum(begins, firsts - memory)
        stops = lasts + 1 + (self["mark"][lasts] != NO_EVENT)
        depth = np.bincount(begins, minlength=len(self) + 1) - np.bincount(stops, minlength=len(self) + 1)
        needed = depth.cumsum() > 0
        if needed[:-1].all():
            return self, rows
        kept = np.flatnonzero(needed)
        columns = self.columns.take(kept)
        columns["mark"][~needed[kept + 1]] = NO_EVENT
        offsets = np.append(0, np.flatnonzero(columns["mark"] == NO_EVENT) + 1)
        return replace(self, columns=columns, offsets=offsets), np.searchsorted(kept, rows)

    def opening_events(self, begin: int, stop: int) -> EventBatch:
        """The events that opened the waits [begin, stop). What opens a wait is what ended the one before it."""
        fields = self.columns.take(slice(begin - 1, stop - 1) if begin else np.arange(-1, stop - 1))
        fields["gap"] = np.where((fields["mark"] == NO_EVENT) | fields.pop("hole", False), np.nan, fields["gap"])
        fields.update({name: self[name][begin:stop] for name in ("sequence", "clock") if name in fields})
        inner = self.offsets[np.searchsorted(self.offsets, begin, "right") : np.searchsorted(self.offsets, stop)]
        return EventBatch(fields, np.concatenate([[begin], inner, [stop]]) - begin)
