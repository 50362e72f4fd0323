"""The container that every model reads: checked, sorted event times with their marks, sequences and windows."""

import copy
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data import inputs, periods, ticks
from tf_tpp.data.columns import Columns
from tf_tpp.data.covariate_table import Frame, read_covariates
from tf_tpp.data.covariates import Covariates
from tf_tpp.data.limits import check_marks
from tf_tpp.data.placeholders import placeholder_problem
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.timescale import DAY, Timescale
from tf_tpp.data.values import gather
from tf_tpp.errors import InputError, naming_keywords


class Events:
    """One or more sequences of events, stored flat and sorted by sequence, then time.

    Args:
        times: numbers or dates in any order; a list with one such array per sequence; or a table of pandas, Arrow
            or polars. Text is read as in a file.
        time: the table's column of times, or the columns of a stamp.
        marks: a category per event, shaped like `times`, or a column's name.
        sequences: a sequence id per event, or a column's name; for a list of arrays, their names.
        count: how many events each time stands for within its period, or a column's name; "none" for one each.
        values: a number per event, such as a magnitude: a column's name or a list of names; or numbers shaped like
            `times`, or a dict of such by name.
        covariates: a table, or a list of tables, of what may drive the rate: a `time` column and any others; with a
            `sequence` column, by sequence; with that and no time, fixed features. See docs/covariates.md.
        holidays: the country, such as "US", or the region, such as "DE-BY", whose public holidays may drive it.
        start, end: the observation window [start, end), outside which events are left out. One value, one per
            sequence in the order of `sequence_names`, or a dict by sequence name.
        unit: "s", "ms", "us" or "ns" if the numbers are Unix times.
        timezone: the zone of dates that carry none, and the zone to show dates in.
        date_format, date_order, year, decimal: how text is written, as for `read_events`.
        tick: the clock's step, over which times are spread. Found from the times by default; 0 turns spreading off.
        seed: of the spreading.

    Attributes:
        fields: everything known of each event, by name: `sequence`, `time`, `recorded`, `scored` and perhaps `mark`
            and `value`, which is (events, values) in the order of `value_names`, with NaN where one is blank.
        times: (events,) working times, strictly increasing within a sequence; for dates, seconds since `origin`.
        recorded: (events,) the same before spreading.
        marks: (events,) indices into `mark_names`, or None.
        scored: (events,) False for events that are history only.
        scored_from: in a test part, the time at which it was cut off from its history.
        offsets: (sequences + 1,) sequence i is `times[offsets[i]:offsets[i + 1]]`.
        starts, ends: (sequences,) the windows in working time, NaN where not declared.
        tick, spread: the step of the times' grid (0 if none), and whether they were spread over it.
        placeholders: the message with which models refuse these events, if a few dates lie years from the rest.
        notices: what was done to the input that its owner should know.
        reading: the reading options that a model should remember.
        source: how the file was read, for `tf-tpp info`.
    """

    def __init__(
        self,
        times: Any,
        *,
        time: str | list[str] | None = None,
        marks: Any = None,
        sequences: Any = None,
        count: Any = None,
        values: Any = None,
        covariates: Any = None,
        holidays: str | None = None,
        start: Any = None,
        end: Any = None,
        unit: str | None = None,
        timezone: str | None = None,
        date_format: str | None = None,
        date_order: str | None = None,
        year: int | None = None,
        decimal: str | None = None,
        tick: float | None = None,
        seed: int = 0,
    ) -> None:
        with naming_keywords(mark="marks", sequence="sequences", value="values"):
            spelling = Spelling(unit, timezone, date_format, date_order, year, decimal)
            beside = {"mark": marks, "sequence": sequences, "count": count, "value": values}
            given, notices = inputs.to_columns(times, time, beside, spelling)
            value_names, numbers = gather(given, notices)
        (owners, names), (codes, mark_names) = given["sequence"], given.get("mark", (None, ()))
        check_marks(len(mark_names))
        scale = Timescale.of(given["time"], unit)
        starts, ends = (inputs.bounds(bound, names, scale, what) for what, bound in (("start", start), ("end", end)))
        if (ends <= starts).any():
            raise InputError("A window's end must come after its start.")
        fields = Columns(sequence=owners, recorded=scale.to_times(given.pop("time")))
        if codes is not None:
            fields["mark"] = codes
        if numbers is not None:
            fields["value"] = numbers
        if "count" in given and len(owners):
            fields["recorded"], fields["period"], tick = periods.find_periods(fields["recorded"], scale, tick)
            fields["count"] = np.asarray(given["count"])
            periods.cover(fields, starts, ends, tick)

        order = np.lexsort((fields["recorded"], owners))
        if start is not None or end is not None:
            order = order[inputs.within(fields["recorded"], starts[owners], ends[owners], notices)[order]]
        if "count" in fields:
            order = periods.repeated(order, fields, seed)
        fields = fields.take(order)
        del order
        self._hold(fields, scale, names, mark_names, starts, ends, notices, tick, seed)
        self.value_names = value_names
        with naming_keywords(sequence="sequences"):
            self.add_covariates(covariates, holidays, sequences if isinstance(sequences, str) else None, spelling)

    def add_covariates(self, tables: Any, holidays: str | None, sequence: str | None, spelling: Spelling) -> None:
        """In the tables, the sequences' ids may stand under the name that the events' `sequence` column had."""
        if tables is not None or holidays is not None:
            first = np.fmin.reduce(self.starts, initial=self.recorded.min() if len(self) else np.nan)
            last = np.fmax.reduce(self.ends, initial=self.recorded.max() + self.stamp_length if len(self) else first)
            frame = Frame(self.scale, first, last, self.sequence_names, sequence, spelling)
            self.covariates = read_covariates(tables, holidays, frame, self.notices)

    @classmethod
    def from_fields(
        cls,
        fields: Columns,
        scale: Timescale,
        sequences: int,
        mark_names: tuple[str, ...],
        start: float,
        value_names: tuple[str, ...] = (),
    ) -> Events:
        """Events whose `fields` are already sorted, coded, and `recorded` in the working time of `scale`."""
        events, names = cls.__new__(cls), tuple(map(str, range(sequences)))
        events._hold(fields, scale, names, mark_names, np.full(sequences, start), np.full(sequences, np.nan), [], 0, 0)
        events.value_names = value_names
        if sequences > 1:  # each was watched only until it had its share of the events
            events.ends = events.times[events.offsets[1:] - 1]
        return events

    def _hold(
        self,
        fields: Columns,
        scale: Timescale,
        sequence_names: tuple[str, ...],
        mark_names: tuple[str, ...],
        starts: np.ndarray,
        ends: np.ndarray,
        notices: list[str],
        tick: float | None,
        seed: int,
    ) -> None:
        self.fields, self.scale, self.sequence_names, self.mark_names = fields, scale, sequence_names, mark_names
        self.starts, self.ends, self.notices = starts, ends, notices
        self.covariates = Covariates()
        self.reading: dict[str, Any] = {}
        self.source: dict[str, Any] = {}
        self.offsets = _offsets(np.bincount(self.owners, minlength=len(sequence_names)))
        self.placeholders = placeholder_problem(self.recorded, scale, starts, ends)
        self.tick, self.spread = self._choose_tick(tick, self.owners)
        fields["time"] = self._spread_times(self.owners, seed) if self.spread else self.recorded
        fields["scored"], self.scored_from = ~np.isnan(self.gaps), -np.inf
        if at_start := int(np.sum(self.times == starts[self.owners])):
            notices.append(f"{at_start:,} events exactly at their window's start are history only.")

    def _choose_tick(self, given: float | None, owners: np.ndarray) -> tuple[float, bool]:
        """The tick, and whether to spread the times over it."""
        if given is not None:
            if not (isinstance(given, Real) and 0 <= given < np.inf):
                raise InputError(f"--tick must be 0 or a positive number, not {given!r}.")
            if given == 0 and self.ties:
                raise InputError(
                    f"{self.ties:,} events have the same time as the one before, and a wait of zero has no density. "
                    "Leave out --tick 0, so that they are spread over the clock's tick."
                )
            return float(given), given > 0
        if self.ties and np.ptp(self.recorded) == 0:
            raise InputError(
                f"All {len(self):,} events have the same time, {self.from_time(self.recorded[0])}, so there are no "
                "waits to model. Check that the right column holds the times (--time)."
            )
        tick = ticks.find_tick(self.recorded, owners)
        if self.timezone and tick in (1800, 3600):  # whole local days are not all 24 hours long
            tick = max(tick, ticks.find_tick(self.clock(self.recorded), owners))
        if self.ties:
            return tick or float(np.diff(np.unique(self.recorded)).min()), True
        if self.dated and tick >= 3600:
            wall = self.clock(self.recorded)
            if tick == DAY and not (wall % DAY).any():
                return tick, True
            if ticks.is_schedule(wall, owners):
                return tick, False
        at_start = (self.recorded == self.starts[owners]).any()
        return tick, bool(tick and (at_start or ticks.is_coarse(ticks.within_gaps(self.recorded, owners), tick)))

    def _spread_times(self, owners: np.ndarray, seed: int) -> np.ndarray:
        if seed < 0:
            raise InputError(f"The seed must be 0 or more, not {seed}.")
        if self.ties and self.tick < 8 * np.spacing(np.abs(self.recorded).max()):
            raise InputError(f"A tick of {self.tick:g} is too fine to separate tied times. Give a larger --tick.")
        self.notices.append(
            f"Times were spread at random over their tick of {self.tick:g} ({self.unit}); {self.ties:,} were tied."
        )
        widths = np.fmin(self.fields.pop("period", self.tick), self.ends[owners] - self.recorded)
        return ticks.spread(self.recorded, owners, widths, ticks.uniform_draws(self.sequence_names, self.offsets, seed))

    def __len__(self) -> int:
        return len(self.recorded)

    def __repr__(self) -> str:
        return f"Events({len(self):,} events, {len(self.sequence_names):,} sequences, {len(self.mark_names):,} marks)"

    @property
    def times(self) -> np.ndarray:
        return self.fields["time"]

    @property
    def recorded(self) -> np.ndarray:
        return self.fields["recorded"]

    @property
    def marks(self) -> np.ndarray | None:
        return self.fields.get("mark")

    @property
    def scored(self) -> np.ndarray:
        return self.fields["scored"]

    @property
    def origin(self) -> pd.Timestamp | None:
        return self.scale.origin

    @property
    def dated(self) -> bool:
        return self.origin is not None

    @property
    def timezone(self) -> str | None:
        return None if self.origin is None or self.origin.tz is None else str(self.origin.tz)

    @property
    def unit(self) -> str:
        """The unit of working times in words: "seconds" or "file units"."""
        return self.scale.unit

    @property
    def owners(self) -> np.ndarray:
        """(events,) the index of each event's sequence."""
        return self.fields["sequence"]

    @property
    def shared_clock(self) -> bool:
        """False where each sequence counts from a zero of its own: several undated ones that all begin at one time."""
        firsts = self.recorded[self.offsets[:-1][np.diff(self.offsets) > 0]]
        return self.dated or len(firsts) < 2 or bool(np.ptp(firsts) > 0)

    @property
    def watched_until(self) -> np.ndarray:
        """(sequences,) the declared ends; else, for several on one clock, the record's last event; else NaN."""
        if len(self.ends) < 2 or not len(self) or not self.shared_clock:
            return self.ends
        return np.where(np.isnan(self.ends), self.end_of_stamp(self.recorded.max(keepdims=True)), self.ends)

    @property
    def ties(self) -> int:
        """How many events were recorded at the same time as the one before them in their sequence."""
        return int(np.sum(ticks.within_gaps(self.recorded, self.owners) == 0))

    @property
    def stamp_length(self) -> float:
        """How long a period each stamp names: the tick of dates or whole hours, or of tied numbers; otherwise 0."""
        return self.tick if self.spread and (self.tick >= 3600 if self.dated else self.ties) else 0.0

    @property
    def gaps(self) -> np.ndarray:
        """(events,) the positive wait before each event; for a first event, from the window's start, or else NaN."""
        gaps = np.diff(self.times, prepend=np.nan)
        filled = np.diff(self.offsets) > 0
        firsts = self.offsets[:-1][filled]
        waits = self.times[firsts] - self.starts[filled]
        gaps[firsts] = np.where(waits > 0, waits, np.nan)
        return gaps

    def end_of_stamp(self, recorded: np.ndarray) -> np.ndarray:
        """When the periods that these stamps name are over. A local day may have 23 or 25 hours."""
        ends = recorded + self.stamp_length
        if self.timezone and self.stamp_length >= DAY:
            ends -= self.clock(ends) - self.clock(recorded) - self.stamp_length
        return ends

    def to_time(self, value: Any) -> float:
        """A date or number of the user's, possibly as text, as a working time."""
        return self.scale.to_time(value)

    def from_time(self, times: Any) -> Any:
        """Working times as dates in the user's zone, or as numbers."""
        return self.scale.from_times(times)

    def clock(self, times: Any) -> np.ndarray:
        """Working times as local wall-clock seconds since a Monday 00:00."""
        return self.scale.clock(times)

    def to_frame(self) -> pd.DataFrame:
        """One row per event: `sequence`, the recorded `time`, `mark` if there are marks, and each value."""
        frame = pd.DataFrame({"sequence": pd.Index(self.sequence_names, dtype=str)[self.owners]})
        frame["time"] = self.from_time(self.recorded)
        if self.marks is not None:
            frame["mark"] = pd.Index(self.mark_names, dtype=str)[self.marks]
        for place, name in enumerate(self.value_names):
            frame[name] = self.fields["value"][:, place]
        return frame

    def select(self, sequences: Any) -> Events:
        """The sequences at these indices, in this order."""
        chosen = np.arange(len(self.sequence_names))[sequences].reshape(-1)
        return self._heads(chosen, np.diff(self.offsets)[chosen])

    def before(self, time: Any) -> Events:
        """The events up to and including a working time (one, or one per sequence), with windows that end there.

        Every sequence stays, even if nothing is left of it. A window that starts later shrinks to no length.
        """
        count = len(self.sequence_names)
        ends, owners = np.full(count, time, np.float64), self.owners
        part = self._heads(np.arange(count), np.bincount(owners[self.times <= ends[owners]], minlength=count))
        part.ends = np.fmin(self.ends, ends)
        part.starts = np.minimum(self.starts, part.ends)
        return part

    def after(self, time: float) -> Events:
        """The sequences that go on after a working time, with the events up to it as history only."""
        part, later = copy.copy(self), self.times > time
        part.fields, part.scored_from = self.fields.plus(scored=self.scored & later), max(time, self.scored_from)
        return part.select(
            (np.bincount(self.owners[later], minlength=len(self.ends)) > 0) | (self.watched_until > time)
        )

    def split(self, fraction: float = 0.8, by: str = "time") -> tuple[Events, Events]:
        """A training part with the first `fraction` of the events (or sequences), and a test part with the rest.

        By time, all sequences are cut at one moment, and the test part carries the earlier events as history.
        """
        if by not in ("time", "sequence"):
            raise InputError(f"Events are split by 'time' or by 'sequence', not by {by!r}.")
        if not (isinstance(fraction, Real) and 0 < fraction < 1):
            raise InputError(f"The fraction to train on must lie between 0 and 1, not {fraction!r}.")
        total = len(self) if by == "time" else len(self.sequence_names)
        if total < 2:
            raise InputError(f"Splitting by {by} needs at least 2 {'events' if by == 'time' else 'sequences'}.")
        count = min(max(round(fraction * total), 1), total - 1)
        if by == "sequence":
            return self.select(slice(count)), self.select(slice(count, None))

        cut = np.partition(self.times, count - 1)[count - 1]
        train = self.before(cut)
        train.ends[np.isnan(self.ends)] = np.nan
        return train.select((np.diff(train.offsets) > 0) | (train.starts < train.ends)), self.after(cut)

    def _heads(self, sequences: np.ndarray, lengths: np.ndarray) -> Events:
        """The first `lengths` events of each of the `sequences`."""
        part = copy.copy(self)
        part.offsets = _offsets(lengths)
        rows = np.arange(part.offsets[-1]) + np.repeat(self.offsets[sequences] - part.offsets[:-1], lengths)
        part.fields = self.fields.take(rows).plus(sequence=np.repeat(np.arange(len(lengths), dtype=np.int32), lengths))
        part.sequence_names = tuple(self.sequence_names[i] for i in sequences.tolist())
        part.starts, part.ends = self.starts[sequences], self.ends[sequences]
        part.notices = list(self.notices)
        return part


def _offsets(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
