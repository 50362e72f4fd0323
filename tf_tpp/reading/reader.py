"""`read_events`: from a file's table to `Events`, with an account of every row."""

import gzip
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events
from tf_tpp.data.inputs import bounds, checked_times, within
from tf_tpp.data.limits import check_events
from tf_tpp.data.table import RowError, Table, listing, show
from tf_tpp.data.time_column import find_column, time_columns, time_rank
from tf_tpp.data.times import TimeParser
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError
from tf_tpp.files import input_name
from tf_tpp.reading.filters import Filter
from tf_tpp.reading.formats import open_table
from tf_tpp.reading.labels import LabelCollector
from tf_tpp.reading.notices import notices_on


def read_events(
    path: str | os.PathLike[str],
    *,
    time: str | int | list[str] | None = None,
    mark: str | int | None = None,
    sequence: str | int | None = None,
    where: str | Sequence[str] | None = None,
    top: int | None = None,
    start: Any = None,
    end: Any = None,
    unit: str | None = None,
    timezone: str | None = None,
    gaps: bool = False,
    tick: float | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    skip: int | None = None,
    seed: int = 0,
) -> Events:
    """Read a file of events, or standard input for "-". The options are those of `tf-tpp`; see docs/reading.md.

    Args:
        time, mark, sequence: columns, by name or by position from 1. The time may be "DATE,TIME".
        where: comparisons that a row must pass, such as "mag>=2.5".
        top: keep this many sequences, those with the most events in the window.
        start, end: keep the events in [start, end), and declare that the observation window.
        unit: "s", "ms", "us" or "ns" if the numbers are Unix times.
        timezone: the zone of dates that carry none, and the zone to show dates in.
        gaps: the column holds the waits between events.
        tick, seed: as for `Events`.
        date_order, decimal, separator, encoding, sheet, skip: what an ambiguous file needs; its message says which.

    Raises:
        InputError: with the file, the row where there is one, and the fix.
    """
    tests = [where] if isinstance(where, str) else list(where or ())
    opening: dict[str, Any] = {
        "separator": separator,
        "decimal": decimal,
        "encoding": encoding,
        "sheet": sheet,
        "skip": skip,
    }
    name, notices = input_name(path), list[str]()
    with _naming(name):
        _check_options(top, decimal, gaps, unit, skip)
        with open_table(Path(path).expanduser(), **opening) as table:
            given = {"time": time, "mark": mark, "sequence": sequence}
            wanted = table.defaults | {role: column for role, column in given.items() if column is not None}
            labels = {role: find_column(table, str(wanted[role]), f"--{role}") for role in wanted if role != "time"}
            if top and "sequence" not in labels:
                raise InputError("--top keeps the busiest sequences, so it needs --sequence.")
            columns = time_columns(table, wanted.get("time"), set(labels.values()), gaps)
            parser = TimeParser(table, columns, unit, date_order, decimal, notices)
            filters = [Filter(test, table, decimal) for test in tests]
            rows, total = _read_rows(table, parser, labels, filters, gaps, timezone)

        source = {"file": name, "format": table.format, "time": parser.title, "rows": total}
        source |= {role: table.title(labels[role]) if role in labels else None for role in ("mark", "sequence")}
        source |= {"date_order": parser.order, "skipped": dict(table.skipped.counts), "filtered": total - len(rows)}
        notices += table.skipped.notices() + notices_on(rows, parser, filters, total, gaps)
        rows["time"] = checked_times(rows["time"], None, timezone, notices)
        scale = Timescale.of(rows["time"], parser.unit)
        rows, source["outside_window"] = _within(rows, scale, start, end, notices)
        rows, source["outside_top"] = _busiest(rows, top, notices)
        if gaps and start is None and (rows["time"] > rows["time"].iloc[0] * 0).all():
            start = 0  # the first wait is a wait like the others
        events = Events(
            rows,
            time="time",
            marks=rows.get("mark"),
            sequences=rows.get("sequence"),
            start=start,
            end=end,
            unit=parser.unit,
            tick=tick,
            seed=seed,
        )
    remembered = given | opening | {"where": tests or None, "unit": unit, "timezone": timezone, "gaps": gaps or None}
    remembered |= {"tick": tick, "date_order": parser.order}
    events.reading = {option: value for option, value in remembered.items() if value is not None}
    events.source, events.notices = source, notices + events.notices
    return events


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Put the file's name in front of every message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}{',' if isinstance(error, RowError) else ':'} {error}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name}: the gzip data are damaged or cut short ({error}). Get the whole file.") from None
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}. Check the file's name and that it can be read.") from None
    except RecursionError:
        raise InputError(f"{name}: the JSON is nested too deeply to be a list of events. Save it as CSV.") from None


def _check_options(top: int | None, decimal: str | None, gaps: bool, unit: str | None, skip: int | None) -> None:
    if (top is not None and top < 1) or (skip or 0) < 0:
        raise InputError("--top must be at least 1, and --skip at least 0.")
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal is '.' or ',', not {show(decimal)}.")
    if gaps and unit:
        raise InputError("--unit is for Unix times, and waits are not. Leave it out: --gaps keeps the file's own unit.")


def _read_rows(
    table: Table, parser: TimeParser, labels: dict[str, int], filters: list[Filter], gaps: bool, timezone: str | None
) -> tuple[pd.DataFrame, int]:
    """The rows that pass the filters, in the file's order, and how many rows there were."""
    if table.rows and not filters:
        check_events(table.rows)
    if gaps and parser.kind == "date":
        raise InputError(f"--gaps needs waits, but column {show(parser.title)} holds dates. Leave it out.")
    collectors = {role: LabelCollector(column) for role, column in labels.items()}
    total, kept, passes = 0, 0, []
    for frame in table.batches(list(dict.fromkeys([*parser.columns, *labels.values(), *(f.column for f in filters)]))):
        total += len(frame)
        passed = np.ones(len(frame), bool)
        for test in filters:
            passed[passed] = test(frame[passed])
        if gaps:  # a row that is left out still moves the clock on
            passes.append(passed)
        elif filters:
            frame = frame[passed]
        kept += len(frame)
        check_events(kept)
        if len(frame):
            parser.add(frame, waits=gaps)
            for collector in collectors.values():
                collector.add(frame)
    if not kept or (gaps and not any(passed.any() for passed in passes)):
        if not total:
            raise InputError("there are no rows, so no events. Check that it was exported whole.")
        raise InputError(f"none of the {total:,} rows passes --where {listing([f.test for f in filters])}. Loosen it.")
    rows = pd.DataFrame({"time": parser.finish(timezone)} | {r: c.finish() for r, c in collectors.items()}, copy=False)
    if gaps:
        waits = rows["time"].astype(float) if rows["time"].dtype.kind != "m" else rows["time"]
        _check_waits(rows, parser.title)
        rows["time"] = waits.groupby(rows["sequence"]).cumsum() if "sequence" in rows else waits.cumsum()
        rows = rows[np.concatenate(passes)]
    elif parser.kind == "clock":
        _check_one_day(rows, parser.title)
    return rows, total


def _steps(rows: pd.DataFrame) -> pd.Series:
    """From each value of the time column to the next of its sequence, in the file's order."""
    return (rows["time"].groupby(rows["sequence"]) if "sequence" in rows else rows["time"]).diff().dropna()


def _check_waits(rows: pd.DataFrame, title: str) -> None:
    """A model that remembers --gaps may be given a file of times, such as its own simulated events."""
    if time_rank(title) == 2 and len(steps := _steps(rows)) >= 10 and (steps > steps.iloc[0] * 0).all():
        raise InputError(f"column {show(title)} only ever rises, so it holds times and not waits. Leave out --gaps.")


def _check_one_day(rows: pd.DataFrame, title: str) -> None:
    """Sorting would fold times of day that run on past midnight into a single day."""
    steps = _steps(rows)
    falls = steps[steps < pd.Timedelta(0)]
    if 0 < len(falls) <= len(steps) / 2 and falls.max() < -pd.Timedelta(hours=6):
        raise InputError(
            f"the times of day in column {show(title)} start again {len(falls):,} time(s), as if on a new day, but "
            "there is no date. Add a column of dates or, if it is all one day, sort the rows."
        )


def _within(rows: pd.DataFrame, scale: Timescale, start: Any, end: Any, notices: list[str]) -> tuple[pd.DataFrame, int]:
    if start is None and end is None:
        return rows, 0
    starts, ends = (bounds(bound, ("",), scale, what) for what, bound in (("start", start), ("end", end)))
    inside = within(scale.to_times(rows["time"]), starts, ends, notices)
    if not inside.any():
        raise InputError(
            f"no event lies between --start and --end; they run from {rows['time'].min()} to {rows['time'].max()}. "
            "Widen the window."
        )
    if "sequence" in rows and (gone := rows["sequence"].nunique() - rows["sequence"][inside].nunique()):
        notices.append(f"{gone:,} sequences have no event in the window, and were left out.")
    return rows[inside], int(len(rows) - inside.sum())


def _busiest(rows: pd.DataFrame, top: int | None, notices: list[str]) -> tuple[pd.DataFrame, int]:
    """The rows of the `top` sequences with the most events; between equals, the first by name."""
    if top is None:
        return rows, 0
    codes = rows["sequence"].cat.codes.to_numpy()
    counts = np.bincount(codes)
    chosen = np.zeros(len(counts), bool)
    chosen[np.argsort(-counts, kind="stable")[:top]] = True
    if dropped := int(counts[~chosen].sum()):
        notices.append(f"--top left out {np.count_nonzero(counts[~chosen]):,} sequences with {dropped:,} events.")
    return rows[chosen[codes]], dropped
