"""Turning the arrays, lists and DataFrames that `Events` accepts into flat, checked columns."""

import sys
import unicodedata
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.limits import check_events
from tf_tpp.data.table import SAMPLE_ROWS, Table
from tf_tpp.data.time_column import time_columns
from tf_tpp.data.timescale import Timescale, in_zone, unix_dates
from tf_tpp.errors import InputError

BLANK = "(blank)"  # the name of a missing mark or sequence id
Labels = tuple[np.ndarray, tuple[str, ...]]  # a code per event, and the name of each code


def flatten(times: Any, time: str | None, marks: Any, sequences: Any) -> tuple[pd.Series, Labels | None, Labels]:
    """The times, marks and sequences, with one entry per event."""
    if isinstance(times, pd.DataFrame):
        time = _time_column(times) if time is None else time
        marks, sequences = (_column(times, c) if isinstance(c, str | int) else c for c in (marks, sequences))
        times = _column(times, time)
    if not hasattr(times, "__len__") or isinstance(times, str | Mapping | Set) or getattr(times, "ndim", 1) == 0:
        raise InputError(
            f"Events takes an array of times, a list of such arrays or a DataFrame, not a {type(times).__name__}. "
            "For a file, use tf_tpp.read_events."
        )
    if isinstance(times, np.ndarray) and times.ndim > 1:
        if times.shape[1:] != (1,):
            raise InputError(f"The times have shape {times.shape}. Give one column, or a list with one array each.")
        times = times[:, 0]
    if isinstance(times, list | tuple) and len(times) and np.ndim(times[0]) > 0:
        lengths = [np.size(part) for part in times]
        names = tuple(map(str, range(len(times)) if sequences is None else sequences))
        if len(names) != len(times) or len(set(names)) != len(names):
            raise InputError(f"Expected {len(times)} different sequence names, one per array of times.")
        if marks is not None and [np.size(part) for part in marks] != lengths:
            raise InputError("Expected one array of marks per array of times, each of the same length as its times.")
        check_events(sum(lengths))
        owners = np.repeat(np.arange(len(names), dtype=np.int32), lengths), names
        return _join(times), None if marks is None else encode(_join(marks)), owners
    check_events(len(times))
    for name, labels in (("marks", marks), ("sequence ids", sequences)):
        if labels is not None and (np.ndim(labels) != 1 or len(labels) != len(times)):
            raise InputError(f"Expected {len(times):,} {name}, one per time, but got shape {np.shape(labels)}.")
    owners = (np.zeros(len(times), np.int32), ("0",)) if sequences is None else encode(sequences)
    return pd.Series(times, dtype=None if len(times) else float), None if marks is None else encode(marks), owners


def _column(frame: pd.DataFrame, name: Any) -> pd.Series:
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r}. The columns are {', '.join(map(repr, frame.columns))}.")
    return frame[name]


def _time_column(frame: pd.DataFrame) -> Any:
    columns = time_columns(_table(frame), None, set(), False)
    if len(columns) > 1:
        raise InputError(f"Name the column of times with time=, one of {', '.join(map(repr, frame.columns))}.")
    return frame.columns[columns[0]]


def _table(frame: pd.DataFrame) -> Table:
    sample = frame.head(SAMPLE_ROWS).set_axis(range(frame.shape[1]), axis=1)
    return Table("DataFrame", list(map(str, frame.columns)), sample, lambda columns: iter([frame.iloc[:, columns]]))


def _join(parts: Any) -> pd.Series:
    filled = [np.asarray(part) for part in parts if np.size(part)]
    if any(part.ndim != 1 for part in filled):
        raise InputError("Each sequence must be a one-dimensional array.")
    return pd.Series(np.concatenate(filled) if filled else np.empty(0))


def label_text(value: Any) -> str:
    """A mark or id as text, so that 7, 7.0 and " 7" are the same label in every format."""
    if not isinstance(value, str):
        whole = isinstance(value, float | np.floating) and float(value).is_integer()
        value = "" if pd.isna(value) is True else str(int(value) if whole else value)
    text = unicodedata.normalize("NFC", value.strip())
    return (text[:-2] if text.endswith(".0") and text[:-2].lstrip("-").isdecimal() else text) or BLANK


def encode(labels: Any) -> Labels:
    """Code the labels by their sorted names, so that the order of the rows does not matter."""
    codes, found = pd.factorize(pd.Series(labels), use_na_sentinel=True)
    texts = [label_text(value) for value in found.tolist()] + [BLANK] * bool((codes < 0).any())
    names = sorted(dict.fromkeys(texts))
    names.sort(key=lambda text: len(text) if text.isdigit() else sys.maxsize)  # whole numbers first, by value
    places = {name: place for place, name in enumerate(names)}
    return np.array([places[text] for text in texts], np.int32)[codes], tuple(names)


def checked_times(values: pd.Series, unit: str | None, timezone: str | None, notices: list[str]) -> pd.Series:
    """The values as finite numbers, durations or dates."""
    times = values.infer_objects()
    if times.dtype.kind not in "iufMm":
        times = pd.to_numeric(values, errors="coerce") if values.dtype.kind == "O" else values
        if times.dtype.kind not in "iuf" or times.isna().all():
            try:
                times = pd.to_datetime(values.astype(str), format="ISO8601", errors="coerce")
            except ValueError:  # several offsets
                times = pd.to_datetime(values.astype(str), format="ISO8601", errors="coerce", utc=True)
    if unit and times.dtype.kind in "iuf":
        times = unix_dates(times, unit)
    bad = ~np.isfinite(times.to_numpy(float, na_value=np.nan)) if times.dtype.kind in "iuf" else times.isna()
    if bad.any():
        first = int(np.argmax(bad))
        raise InputError(
            f"Time {first} (counting from 0) is {values.iloc[first]}, which is neither a finite number nor an ISO "
            f"date; {bad.sum():,} of {len(bad):,} are like that. Correct or remove them."
        )
    if (
        times.dtype.kind in "iu"
        and len(times)
        and times.max() > 2**53
        and times.astype(float).nunique() < times.nunique()
    ):
        raise InputError("The times have more digits than a float holds. If they are Unix times, give --unit ns.")
    if timezone and times.dtype.kind != "M":
        raise InputError("--timezone needs dates, but the times are plain numbers. For Unix times, add --unit.")
    return in_zone(times, timezone, notices) if timezone else times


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
