"""From tables of covariates, as people have them, to step functions on the events' clock."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data import days_off, numbers
from tf_tpp.data.column_names import time_rank, words
from tf_tpp.data.covariates import EVER, Covariate, Covariates
from tf_tpp.data.inputs import frame_table, to_pandas
from tf_tpp.data.labels import encode
from tf_tpp.data.limits import check_covariates
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.stamp_parts import Parts
from tf_tpp.data.table import Skipped, Table, as_text, listing, show
from tf_tpp.data.time_column import find_stamp
from tf_tpp.data.times import TimeParser
from tf_tpp.data.timescale import Timescale, in_zone
from tf_tpp.errors import EmptyError, InputError, RowError
from tf_tpp.files import unescape_formula

BRIDGED = 4  # spacings for which a measurement holds through blank cells
_CALENDAR = "year|month|day|hour|minute"


@dataclass(frozen=True)
class Frame:
    """What a table must fit: the events' clock, their working times from `first` to `last`, and their sequences."""

    scale: Timescale
    first: float
    last: float
    sequences: tuple[str, ...]
    sequence_column: str | None
    spelling: Spelling


@dataclass(frozen=True)
class Named:
    """A table that has been opened, and what to call it in messages."""

    name: str
    table: Table


def read_covariates(given: Any, holidays: str | None, frame: Frame, notices: list[str]) -> Covariates:
    """`given` is a table, a list of tables, or None."""
    if holidays is not None and frame.scale.origin is None:
        raise InputError("--holidays needs dates, but the times are plain numbers. For Unix times, add --unit.")
    columns: dict[str, Covariate] = {}
    for source in given if isinstance(given, list | tuple) else [given] * (given is not None):
        name = f"the covariates in {source.name}" if isinstance(source, Named) else "the covariates"
        try:
            found = _read(source.table if isinstance(source, Named) else _table(source), frame, said := list[str]())
        except EmptyError:
            raise InputError(f"{name} have no rows. Check that the table was exported whole.") from None
        except InputError as error:
            raise InputError(f"{name}{',' if isinstance(error, RowError) else ':'} {error}") from None
        if twice := [column for column in found if column in columns]:
            raise InputError(f"Two tables of covariates have the column {show(twice[0])}. Rename one.")
        columns |= found
        notices += [f"Covariates: {notice}" for notice in said]
    return Covariates(columns, None if holidays is None else days_off.checked(holidays))


def _table(source: Any) -> Table:
    if isinstance(source, pd.Series):
        source = source.to_frame("covariate" if source.name is None else source.name)
    if isinstance(source, Mapping) and len({np.shape(column) for column in source.values()} - {()}) == 1:
        source = pd.DataFrame(source)
    if not isinstance(source := to_pandas(source), pd.DataFrame):
        raise InputError(f"expected a table, not a {type(source).__name__}. For a file, use tf_tpp.read_events.")
    return frame_table(source)


def _read(table: Table, frame: Frame, notices: list[str]) -> dict[str, Covariate]:
    names = [unescape_formula(table.title(column)) for column in range(len(table.names))]
    check_covariates(len(names), 0)
    batches, skipped = list[pd.DataFrame](), Skipped()
    for batch in table.batches(list(range(len(names))), skipped):
        batches.append(batch)
        check_covariates(len(names), sum(map(len, batches)))
    cells = pd.concat(batches)
    notices += [f"Skipped {count:,} {reason} line(s), from {first}." for reason, (count, first) in skipped.items()]

    titles = [words(title) for title in ("sequence", frame.sequence_column) if title]
    taken = [column for title in titles for column, name in enumerate(names) if words(name) == title][:1]
    owners, sequences = np.zeros(len(cells), np.int32), tuple[str, ...]()
    if taken:
        owners, sequences = encode(as_text(cells[taken[0]]).map(unescape_formula))
        _check_sequences(sequences, frame, notices)
    timed = any(time_rank(name) == 2 or words(name) == ["date"] for name in names)
    parts = Parts(table, Spelling(), taken)
    dates = [column for column in parts.free if parts.kinds[column] in ("stamp", "day", "clock")]
    times = np.full(len(cells), -EVER)
    if timed or not taken or (dates and len(sequences) < len(cells)) or _has_calendar(names):
        times, stamp = _times(table, cells, taken, frame, notices)
        taken += stamp
        dates += [column for column in parts.free if re.fullmatch(_CALENDAR, names[column].casefold())]
    if dropped := [names[column] for column in dates if column not in taken]:
        notices.append(f"Dates and their parts are no covariates, so {listing(dropped)} went unused.")
    indexed = any(table.names)  # among named columns, one without a name numbers the rows
    wanted = [c for c in parts.free if c not in taken + dates and (table.names[c] or not indexed)]
    if not wanted:
        raise InputError("there is no column besides the time and the sequence. To flag days, add one of 1s and 0s.")
    if twice := [names[column] for column in wanted if names.count(names[column]) > 1]:
        raise InputError(f"two columns are called {show(twice[0])}. Rename one.")

    order = np.lexsort((times, owners))
    owners, times = owners[order], times[order]
    decimals = {c: frame.spelling.decimal or numbers.decimal_sign(table, c) for c in wanted}
    parsed = {names[c]: _values(cells[c].iloc[order], decimals[c], names[c], notices) for c in wanted}
    values = pd.DataFrame({name: column for name, (column, _) in parsed.items()})
    kept = _without_repeats(values, owners, times, cells.index[order], frame, notices)
    rows = Covariate(owners[kept.index], times[kept.index], np.empty(0), sequences)
    found = {
        name: _steps(replace(rows, values=kept[name].to_numpy(), categories=categories), frame)
        for name, (_, categories) in parsed.items()
    }
    _check_span(found, frame, notices)
    return found


def _has_calendar(names: list[str]) -> bool:
    return {"year", "month", "day"} <= {name.casefold() for name in names}


def _check_sequences(sequences: tuple[str, ...], frame: Frame, notices: list[str]) -> None:
    known = set(sequences)
    lacking = [name for name in frame.sequences if name not in known]
    if lacking and len(lacking) == len(frame.sequences):
        raise InputError(
            f"the table's sequences, such as {show(sequences[0])}, are none of the events', such as "
            f"{show(lacking[0])}. Tell the events apart by the same ids, with --sequence."
        )
    if lacking:
        notices.append(f"{len(lacking):,} sequences, such as {show(lacking[0])}, have no row; theirs are unknown.")


def _times(
    table: Table, cells: pd.DataFrame, taken: list[int], frame: Frame, notices: list[str]
) -> tuple[np.ndarray, list[int]]:
    """The rows' times and the columns of their stamp. What they do not show of their spelling is the events'."""

    def parsed(spelling: Spelling) -> tuple[pd.Series, TimeParser]:
        named = [str(column + 1) for column, name in enumerate(table.names) if name.casefold() == "time"]
        parser = TimeParser(table, find_stamp(Parts(table, spelling, taken), named or None, False), spelling, False)
        parser.add(cells)
        return parser.finish(), parser

    scale = frame.scale
    try:
        try:
            times, parser = parsed(Spelling(unit=scale.unix_unit))
        except InputError:
            times, parser = parsed(replace(frame.spelling, timezone=None))
    except InputError as error:
        if isinstance(error, RowError):
            raise RowError(error.row, f"{error.fault.partition('. ')[0]}. Correct the row or remove it.") from None
        fault = str(error).partition(". ")[0]
        raise InputError(
            f"{fault}. Call the column of times 'time' or, for fixed features, the ids 'sequence'."
        ) from None
    notices += [notice for notice in parser.notices if "--" not in notice]
    if (dated := times.dtype.kind == "M") != (scale.origin is not None):
        own, other = ("dates", "plain numbers") if dated else ("plain numbers", "dates")
        raise InputError(
            f"the times in column {show(parser.title)} are {own}, but the events' are {other}. Give both in one "
            "form, in a column called 'time'; for Unix times, name their unit with --unit."
        )
    if scale.origin is not None and scale.origin.tz is None and times.dt.tz is not None:
        raise InputError("the table's dates have a time zone, and the events' have none. Name theirs with --timezone.")
    if scale.origin is not None and scale.origin.tz is not None and times.dt.tz is None:
        notices.append(f"The table's dates name no zone, and were read in the events': {scale.origin.tz}.")
        fixed = scale.origin.tz.utcoffset(None) is not None
        times = times.dt.tz_localize(scale.origin.tz) if fixed else in_zone(times, str(scale.origin.tz), [])
    own_scale = Timescale.of(times)
    return own_scale.to_times(times) + own_scale.epoch, parser.columns


def _values(cells: pd.Series, decimal: str | None, name: str, notices: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Numbers, if most of the filled cells are; else categories, of which a blank is one."""
    if cells.dtype.kind == "m":
        cells = cells.dt.total_seconds()
    if cells.dtype.kind not in "iuf":
        text = as_text(cells)
        filled = ~text.str.fullmatch(numbers.MISSING).to_numpy()
        if text[filled].str.fullmatch("(?i)true|false").all():
            return np.where(filled, text.str.lower() == "true", np.nan), ()
        numeric = text.str.fullmatch(numbers.NUMBER).to_numpy()
        if numeric.sum() <= filled.sum() / 2:
            codes, categories = encode(text.map(unescape_formula))
            if text[filled].str.fullmatch(r"\D{0,3}\d[\d.,]*\D{0,5}").all():
                example = show(text[filled].iloc[0])
                notices.append(f"{show(name)} was read as categories, such as {example}. For numbers, drop the unit.")
            return codes.astype(float), categories
        if len(odd := text[filled & ~numeric]):
            notices.append(f"{len(odd):,} cells of {show(name)}, such as {show(odd.iloc[0])}, count as blank.")
    found = numbers.parse_numbers(cells, decimal).to_numpy(np.float64)
    return np.where(np.isfinite(found), found, np.nan), ()


def _without_repeats(
    values: pd.DataFrame, owners: np.ndarray, times: np.ndarray, rows: pd.Index, frame: Frame, notices: list[str]
) -> pd.DataFrame:
    """One row for each time of each owner, indexed by the place of the first."""
    new = np.append(True, (np.diff(times) != 0) | (np.diff(owners) != 0))
    if new.all():
        return values
    groups = values.groupby(np.maximum.accumulate(np.arange(len(new)) * new))
    merged, differing = groups.first(), groups.nunique() > 1
    if not len(places := differing.index[differing.any(axis=1)]):
        return merged
    place, moments = places[0], frame.scale.from_times(times[places] - frame.scale.epoch)
    if times[place] > -EVER and frame.scale.origin is not None and _are_clock_changes(moments, times):
        notices.append("An hour comes twice where the clocks change; its first rows were used.")
        return merged
    name = differing.columns[differing.loc[place].argmax()]
    other = values[name].iloc[place:].dropna()
    pair = f"rows {rows[other.index[0]]} and {rows[other.index[(other != other.iloc[0]).argmax()]]}"
    if times[place] == -EVER:
        raise InputError(
            f"{pair} give one sequence different values of {show(name)}. Keep one, or add a column 'time'."
        )
    telling = [own for own in values if (groups[own].nunique() == groups.size()).all() and values[own].nunique() < 100]
    advice = [
        f" Column {show(own)} tells them apart: if it names the events' sequences, call it 'sequence'."
        for own in sorted(telling, key=lambda own: values[own].nunique())[:1]
    ]
    raise InputError(
        f"{pair} have the same time, {moments[0]}, but different values of {show(name)}; {len(places):,} times are "
        f"repeated so. Keep one row for each time.{''.join(advice)}"
    )


def _are_clock_changes(moments: pd.DatetimeIndex, times: np.ndarray) -> bool:
    """Whether they are small hours of Sundays in spring or autumn, in a table that has several rows a day."""
    hours = (moments.day_of_week == 6) & (moments.hour <= 3) & moments.month.isin([3, 4, 10, 11])
    return bool(hours.all() and np.median(np.diff(np.unique(times), append=np.inf)) <= 3600)


def _steps(rows: Covariate, frame: Frame) -> Covariate:
    """The table's rows as a step function that ends.

    The last row holds for one spacing and, in a log of changes, until the events end. A blank cell keeps the value
    before it, but a measurement only for `BRIDGED` spacings.
    """
    filled = np.flatnonzero(~np.isnan(rows.values))
    owners, times, values = rows.owners[filled], rows.times[filled], rows.values[filled]
    last = np.diff(owners, append=-1) != 0
    gaps, spacing, regular = np.diff(times, append=EVER), 0.0, False
    ends = np.full(len(times), EVER)
    if len(times) and times[0] > -EVER:
        inner = gaps[~last]
        spacing = float(np.median(inner)) if len(inner) else max(frame.last - frame.first, 1.0) / 20
        regular = len(inner) >= 7 and bool(np.mean(np.abs(inner - spacing) < 0.15 * spacing) >= 0.6)
        ends = times + spacing * np.where(last, 1, BRIDGED)
        ends = ends if regular else np.maximum(ends, frame.last + frame.scale.epoch)
    closed = last | (regular & (np.diff(filled, append=0) > 1) & (gaps > BRIDGED * spacing))
    at = np.append(0, np.flatnonzero(closed) + 1)
    return replace(
        rows,
        owners=np.insert(owners, at, np.append(-2, owners[closed])),
        times=np.insert(times, at, np.append(0, ends[closed])),
        values=np.insert(values, at, np.nan),
        spacing=spacing,
        regular=regular,
    )


def _check_span(columns: dict[str, Covariate], frame: Frame, notices: list[str]) -> None:
    if blank := [name for name, column in columns.items() if len(column.times) == 1]:
        notices.append(f"{listing(blank)} is blank in every row.")
    timed = [column.times[1:] - frame.scale.epoch for column in columns.values() if column.spacing]
    if not timed or np.isnan(frame.first):
        return
    first, last = min(times.min() for times in timed), max(times.max() for times in timed)
    own, events = (
        "{} to {}".format(*frame.scale.from_times(span)) for span in ([first, last], [frame.first, frame.last])
    )
    if first > frame.last or last <= frame.first:
        raise InputError(
            f"the table runs from {own} and the events from {events}, so they do not overlap. "
            "Give rows for the events' time too, and check the dates' year and order."
        )
    if (covered := (min(last, frame.last) - max(first, frame.first)) / max(frame.last - frame.first, 1e-300)) < 0.99:
        notices.append(f"The table runs from {own}, {covered:.0%} of the events' time. Elsewhere they are unknown.")
