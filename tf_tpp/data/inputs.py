"""Turning the arrays, lists and tables that `Events` accepts into flat, checked columns."""

from collections.abc import Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tf_tpp.data import counts, values
from tf_tpp.data.labels import Labels, encode, label_text
from tf_tpp.data.limits import check_events
from tf_tpp.data.rows import read_rows
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import Table, plain_cells, typed_table
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError, RowError

_PLURALS = {"mark": "marks", "sequence": "sequence ids", "count": "counts"}


def _plural(role: str) -> str:
    return _PLURALS.get(role, "values")


def to_pandas(data: Any) -> Any:
    """A table or a column of Arrow or polars as one of pandas, as also a dated Series and an array with fields."""
    if isinstance(data, pd.Series) and data.index.inferred_type in ("datetime64", "period") and data.dtype.kind != "M":
        return data.to_frame(data.name or "values")
    if isinstance(data, np.ndarray) and data.dtype.names:
        return pd.DataFrame(data)
    if isinstance(data, pd.Series | pd.DataFrame) or not (
        hasattr(data, "__arrow_c_stream__") or isinstance(data, pa.Array)
    ):
        return data
    values = pa.chunked_array(data)
    if pa.types.is_struct(values.type):
        return pa.Table.from_struct_array(values).to_pandas(types_mapper=pd.ArrowDtype, ignore_metadata=True)
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


def frame_table(frame: pd.DataFrame) -> Table:
    """The frame's columns, followed by those of its index that have a name or hold dates."""
    columns = list(frame.items())
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        dated = level.inferred_type in ("datetime64", "datetime", "date", "period", "timedelta64")
        if (dated or level.name) and level.name not in frame.columns:
            columns.append((level.name or "index", level.to_series()))

    def parts(wanted: list[int], size: int) -> Any:
        return ([columns[c][1].iloc[first : first + size] for c in wanted] for first in range(0, len(frame), size))

    return typed_table("table", [name for name, _ in columns], parts, len(frame))


def to_columns(data: Any, time: Any, beside: dict[str, Any], spelling: Spelling) -> tuple[dict[str, Any], list[str]]:
    """The `time`s with what is `beside` them (`mark` and `sequence` as `Labels`, `count`, `value`), and notices.

    Each value comes back under a role of its own.
    """
    data, owners = to_pandas(data), None
    given = beside.pop("value")
    beside |= values.roles(given if isinstance(given, pd.Series) else to_pandas(given), _is_nested(data))
    beside = {role: given if isinstance(given, pd.Series) else to_pandas(given) for role, given in beside.items()}
    named = {role: beside.pop(role) for role in list(beside) if isinstance(beside[role], str | int | None)}
    if not isinstance(data, pd.DataFrame):
        if columns := [name for name in (time, *named.values()) if name not in (None, counts.NONE)]:
            raise InputError(f"{columns[0]!r} can name a column only of a table. Give the values instead.")
        data, owners = _flatten(data, beside)
    for role, given in beside.items():
        if np.ndim(given) != 1 or len(given) != len(data):
            raise InputError(f"Expected {len(data):,} {_plural(role)}, one per time, but got shape {np.shape(given)}.")
    check_events(len(data))
    named |= {"time": time, "count": counts.NONE if "count" in beside else named.get("count")}
    try:
        rows, notices = _read(data, named, spelling)
        if "count" in beside:
            rows["count"] = counts.parse(plain_cells(beside["count"]).rename(lambda row: row + 1), spelling)
        for role in (role for role in beside if role.startswith(values.PREFIX)):
            cells = plain_cells(beside[role]).rename(lambda row: row + 1)
            rows[role] = values.parse(cells, spelling.decimal, role.removeprefix(values.PREFIX))
    except RowError as error:
        raise InputError(f"Time {error.row - 1} (counting from 0): {error.fault}") from None
    labels = {role: encode(given) for role, given in (beside | rows).items() if role in ("mark", "sequence")}
    return rows | {"sequence": owners or (np.zeros(len(data), np.int32), ("0",))} | labels, notices


def _read(data: Any, named: dict[str, Any], spelling: Spelling) -> tuple[dict[str, Any], list[str]]:
    if isinstance(data, pd.Series):
        typed = isinstance(data.dtype, np.dtype | pd.DatetimeTZDtype) and data.dtype.kind in "fMm"
        plain = Spelling(unit=spelling.unit if data.dtype.kind == "M" else None)
        if typed and spelling == plain and np.isfinite(data.to_numpy(data.dtype.base)).all():
            return {"time": data}, []
        data, named = data.reset_index(drop=True).to_frame("time"), named | {"time": "time"}
    if not len(data):  # sequences that were watched, with no event
        dated = [column for _, column in data.items() if column.dtype.kind == "M"]
        return {"time": dated[0] if dated else pd.Series(dtype=float)}, []
    rows, _, notices = read_rows(frame_table(data), named, spelling)
    return dict(rows.items()), notices


def _flatten(times: Any, beside: dict[str, Any]) -> tuple[pd.Series, Labels | None]:
    """The times in one column, and their sequences if they came as one array each; then `beside` is joined too."""
    if not hasattr(times, "__len__") or isinstance(times, str | Mapping | Set) or getattr(times, "ndim", 1) == 0:
        raise InputError(
            f"Events takes an array of times, a list of such arrays or a table, not a {type(times).__name__}. "
            "For a file, use tf_tpp.read_events."
        )
    if isinstance(times, np.ndarray) and times.ndim > 1:
        if times.shape[1:] != (1,):
            raise InputError(f"The times have shape {times.shape}. Give one column, or a list with one array each.")
        times = times[:, 0]
    if not _is_nested(times):
        check_events(len(times))
        return pd.Series(_unmasked(times, beside), dtype=None if len(times) else float), None
    if not beside and _are_rows(times):
        raise InputError(
            f"{times[0]!r} looks like one event's fields, but each item of a list is a sequence. For rows, give "
            "pandas.DataFrame(rows, columns=['time', 'mark']) and marks='mark'; for sequences, make each a NumPy array."
        )
    names = tuple(map(str, beside.pop("sequence", range(len(times)))))
    if len(names) != len(times) or len(set(names)) != len(names):
        raise InputError(f"Expected {len(times)} different sequence names, one per array of times.")
    lengths = [np.size(part) for part in times]
    check_events(sum(lengths))
    for role, parts in beside.items():
        if [np.size(part) for part in parts] != lengths:
            raise InputError(f"Expected one array of {_plural(role)} per array of times, each as long as its times.")
    beside |= {role: _join(parts) for role, parts in beside.items()}
    beside["owner"], joined = np.repeat(np.arange(len(names), dtype=np.int32), lengths), _join(times)
    return pd.Series(_unmasked(joined, beside)), (np.asarray(beside.pop("owner")), names)


def _is_nested(times: Any) -> bool:
    return isinstance(times, list | tuple) and len(times) > 0 and np.ndim(times[0]) > 0


def _are_rows(items: Any) -> bool:
    """Whether a list's items are pairs such as (time, mark) rather than sequences of times."""
    if not all(isinstance(item, list | tuple) and len(item) == len(items[0]) > 1 for item in items):
        return False
    if all(isinstance(item[0], str) != isinstance(item[-1], str) for item in items):
        return True
    if len(items[0]) != 2:
        return isinstance(items[0], tuple) and len(items[0]) == 3
    marked = all(isinstance(mark, int) and not isinstance(time, int) for time, mark in items)
    falling = any(isinstance(time, Real) and isinstance(mark, Real) and mark < time for time, mark in items)
    return marked or falling or isinstance(items[0], tuple)


def _unmasked(times: Any, beside: dict[str, Any]) -> Any:
    """The times without those that a masked array hides, which also go from what is `beside` them."""
    if not np.ma.isMaskedArray(times):
        return times
    shown = ~np.ma.getmaskarray(times)
    beside |= {role: pd.Series(given)[shown] for role, given in beside.items() if np.shape(given) == shown.shape}
    return times.compressed()


def _join(parts: Any) -> np.ndarray:
    filled = [np.asanyarray(part) for part in parts if np.size(part)] or [np.empty(0)]
    if any(part.ndim != 1 for part in filled):
        raise InputError("Each sequence must be a one-dimensional array.")
    return (np.ma.concatenate if any(map(np.ma.isMaskedArray, filled)) else np.concatenate)(filled)


def bounds(value: Any, names: tuple[str, ...], scale: Timescale, what: str) -> np.ndarray:
    """A window's start or end for each sequence, in working time; NaN where there is none."""
    if isinstance(value, Mapping):
        by_name = {label_text(name): bound for name, bound in value.items()}
        if unknown := by_name.keys() - set(names):
            raise InputError(f"{what} names the sequence {min(unknown)!r}, which is not among the events' sequences.")
        value = [by_name.get(name) for name in names]
    if np.ndim(value) == 0:
        return np.full(len(names), np.nan if value is None else scale.to_time(value))
    if len(value) != len(names):
        raise InputError(f"Expected one {what}, or one for each of the {len(names)} sequences, but got {len(value)}.")
    return np.array([np.nan if pd.isna(bound) else scale.to_time(bound) for bound in value], np.float64)


def within(times: np.ndarray, starts: Any, ends: Any, notices: list[str]) -> np.ndarray:
    """Which working times lie in their window [start, end). A bound is NaN where there is none."""
    outside = (times < starts) | (times >= ends)
    if outside.any():
        notices.append(f"{outside.sum():,} events outside the window [start, end) were left out.")
    return ~outside
