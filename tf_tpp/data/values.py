"""Values on events: numbers such as a magnitude or an amount, one of each name per event."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.table import as_text, show
from tf_tpp.errors import InputError, RowError

PREFIX = "value:"  # before a value's name, among the roles of columns
_RESERVED = ("sequence", "time", "mark")  # the other columns of `Events.to_frame`


def roles(values: Any, nested: bool = False) -> dict[str, Any]:
    """What `values=` gives, by role: each a column's name, or numbers shaped like the times, which may be `nested`."""
    if isinstance(values, str | int):
        values = [str(values)]
    if values is None or (isinstance(values, list | tuple) and all(isinstance(name, str) for name in values)):
        return {PREFIX + name: name for name in values or ()}
    if not nested and isinstance(values, np.ndarray) and values.ndim == 2:
        values = {f"value{place + 1}": column for place, column in enumerate(values.T)}
    if not isinstance(values, Mapping | pd.DataFrame):
        values = {getattr(values, "name", None) or "value": values}
    return {f"{PREFIX}{name}": column for name, column in values.items()}


def parse(column: pd.Series, decimal: str | None, name: str) -> np.ndarray:
    """The cells as numbers, with NaN for a blank one."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    found = numbers.parse_numbers(column, decimal).to_numpy(np.float64)
    unread = as_text(column[~np.isfinite(found)])
    if len(wrong := unread[~unread.str.fullmatch(numbers.MISSING) | unread.str.contains("(?i)inf")]):
        fault = f"{show(wrong.iloc[0])} in {show(name)} is not a finite number, which --value needs"
        raise RowError(wrong.index[0], f"{fault}. Correct the row or leave it blank; a category goes to --mark.")
    return found


def gather(columns: Mapping[str, Any], notices: list[str]) -> tuple[tuple[str, ...], np.ndarray | None]:
    """The names of the values among these columns by role, and (events, values) of them."""
    found = {role.removeprefix(PREFIX): np.asarray(columns[role]) for role in columns if role.startswith(PREFIX)}
    for name, column in found.items():
        blank = int(np.isnan(column).sum())
        if name in _RESERVED:
            raise InputError(f"A value cannot be called {show(name)}, which is a field of every event. Rename it.")
        if blank and blank == len(column):
            raise InputError(f"The column {show(name)} is blank for every event. Give --value another one.")
        if blank:
            notices.append(f"{blank:,} of {len(column):,} events have no {show(name)}; it counts as unknown.")
    return tuple(found), np.column_stack(list(found.values())) if found else None
