"""`read_events`: from files to `Events`, with an account of every row."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd

from tf_tpp.data.covariate_table import Named
from tf_tpp.data.events import Events
from tf_tpp.data.inputs import bounds, frame_table, to_pandas, within
from tf_tpp.data.rows import read_rows
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.timescale import Timescale
from tf_tpp.data.values import PREFIX
from tf_tpp.errors import InputError, RowError, naming_keywords
from tf_tpp.files import input_name
from tf_tpp.reading.notices import review
from tf_tpp.reading.sources import File, plain_files
from tf_tpp.reading.union import union_table


def read_events(
    path: Any,
    *,
    time: str | int | list[str] | None = None,
    mark: str | int | None = None,
    sequence: str | int | None = None,
    count: str | int | None = None,
    values: str | int | Sequence[str | int] | None = None,
    covariates: Any = None,
    holidays: str | None = None,
    where: str | Sequence[str] | None = None,
    top: int | None = None,
    start: Any = None,
    end: Any = None,
    gaps: bool = False,
    tick: float | None = None,
    seed: int = 0,
    **written: Any,
) -> Events:
    """Read events from a file, a folder, an open file, "-" for standard input, a list of these, or a table.

    `covariates` is a file or a table, or a list of these. The options are those of `tf-tpp`; see docs/reading.md.
    `written` are `unit`, `timezone`, `date_format`,
    `date_order`, `year`, `decimal`, `separator`, `encoding`, `sheet` and `skip`. An `InputError` names the file, the
    row where there is one, and the fix.
    """
    tests = [where] if isinstance(where, str) else list(where or ())
    given, place = {"time": time, "mark": mark, "sequence": sequence, "count": count}, list[str]()
    valued, name = list(map(str, [values] if isinstance(values, str | int) else values or ())), input_name(path)
    with naming_keywords(value="values"), _naming(name, place), tempfile.TemporaryDirectory() as scratch:
        spelling, files = Spelling(**written), list[File]()
        if (top is not None and top < 1) or (spelling.skip or 0) < 0:
            raise InputError("--top must be at least 1, and --skip at least 0.")
        if gaps and spelling.unit:
            raise InputError("--unit is for Unix times, and waits are not. Leave it out: --gaps keeps their own unit.")
        if isinstance(frame := to_pandas(path), pd.DataFrame):
            table = frame_table(frame)
        else:
            for source in path if isinstance(path, list | tuple) else [path]:
                place[:] = [input_name(source)]
                files += plain_files(source, scratch)
            table = union_table(files, spelling, "file" in (mark, sequence), place)
        if top and sequence is None and "sequence" not in table.defaults:
            raise InputError("--top keeps the busiest sequences, so it needs --sequence.")
        rows, source, notices = read_rows(table, given | {PREFIX + v: v for v in valued}, spelling, tests, gaps)
        notices += review(rows, source["time"], len(files))
        unit = spelling.unit if rows["time"].dtype.kind == "M" else None
        rows, source["outside_window"] = _within(rows, Timescale.of(rows["time"], unit), start, end, notices)
        rows, source["outside_top"] = _busiest(rows, top, notices)
        if gaps and start is None and (rows["time"] > rows["time"].iloc[0] * 0).all():
            start = 0  # the first wait is a wait like the others
        beside = {"marks": rows.get("mark"), "sequences": rows.get("sequence"), "count": rows.get("count", "none")}
        beside["values"] = {role.removeprefix(PREFIX): rows[role] for role in rows if role.startswith(PREFIX)}
        events = Events(rows["time"], **beside, start=start, end=end, unit=unit, tick=tick, seed=seed)
    attach_covariates(events, covariates, holidays, source["sequence"], spelling)
    remembered = given | asdict(spelling) | {"where": tests or None, "gaps": gaps or None, "tick": tick}
    remembered |= {"values": valued or None, "holidays": holidays, "date_order": source["date_order"]}
    events.reading = {option: value for option, value in remembered.items() if value is not None}
    events.source, events.notices = {"file": name} | source, notices + events.notices
    return events


def attach_covariates(
    events: Events, given: Any, holidays: str | None, sequence: str | None, spelling: Spelling
) -> None:
    """`Events.add_covariates`, for files as well as tables."""
    with naming_keywords(), tempfile.TemporaryDirectory() as scratch:
        sources = given if isinstance(given, list | tuple) else [given] * (given is not None)
        events.add_covariates(
            [_opened(own, spelling, scratch) for own in sources] or None, holidays, sequence, spelling
        )


def _opened(source: Any, spelling: Spelling, scratch: str) -> Any:
    """A file of covariates as a table. It is a file of its own, so only the events' encoding carries over."""
    if not (isinstance(source, str | PathLike) or hasattr(source, "read")):
        return source
    with _naming(name := input_name(source), place := list[str]()):
        own = Spelling(encoding=spelling.encoding, date_format=spelling.date_format)
        return Named(name, union_table([*plain_files(source, scratch)], own, False, place))


@contextmanager
def _naming(name: str, place: list[str]) -> Iterator[None]:
    """Put the name of the file at fault, which is in `place` if there are several, in front of every message."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{[*place, name][0]}{',' if isinstance(error, RowError) else ':'} {error}") from None
    except OSError as error:
        raise InputError(f"{[*place, name][0]}: {error.strerror or error}. Check that it can be read.") from None
    except (RecursionError, ParseError, UnicodeError) as error:
        raise InputError(f"{[*place, name][0]}: it is damaged, cut short or nested too deeply ({error}).") from None


def _within(rows: pd.DataFrame, scale: Timescale, start: Any, end: Any, notices: list[str]) -> tuple[pd.DataFrame, int]:
    if start is None and end is None:
        return rows, 0
    starts, ends = (bounds(bound, ("",), scale, what) for what, bound in (("start", start), ("end", end)))
    if not (inside := within(scale.to_times(rows["time"]), starts, ends, notices)).any():
        span = f"they run from {rows['time'].min()} to {rows['time'].max()}"
        raise InputError(f"no event lies between --start and --end; {span}. Widen the window.")
    if "sequence" in rows and (gone := rows["sequence"].nunique() - rows["sequence"][inside].nunique()):
        notices.append(f"{gone:,} sequences have no event in the window, and were left out.")
    return rows[inside], int(len(rows) - inside.sum())


def _busiest(rows: pd.DataFrame, top: int | None, notices: list[str]) -> tuple[pd.DataFrame, int]:
    """The rows of the `top` sequences with the most events; between equals, the first by name."""
    if top is None:
        return rows, 0
    counts = np.bincount(codes := rows["sequence"].cat.codes.to_numpy(), rows.get("count"))
    chosen = np.isin(np.arange(len(counts)), np.argsort(-counts, kind="stable")[:top])
    if dropped := int(counts[~chosen].sum()):
        notices.append(f"--top left out {np.count_nonzero(counts[~chosen]):,} sequences with {dropped:,} events.")
    return rows[chosen[codes]], int((~chosen[codes]).sum())
