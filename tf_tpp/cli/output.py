"""What commands print: results on standard output, notices on standard error."""

import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd


def print_json(result: dict[str, Any]) -> None:
    """Print one object. Tables become lists of rows, dates ISO text, and NaN or infinity null."""
    click.echo(json.dumps(_plain(result), allow_nan=False))


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        click.echo(f"Note: {notice}", err=True)


def _plain_column(column: pd.Series) -> list[Any]:
    """A long column has few distinct values, or else plain ones, so it is not converted cell by cell."""
    if column.dtype.kind == "M":
        codes, dates = column.factorize(use_na_sentinel=False)
        return list(map(_plain(list(dates)).__getitem__, codes.tolist()))
    if column.dtype.kind == "f":
        column = column.astype(object).where(column.abs() < math.inf, None)
    return column.tolist()


def _plain(value: Any) -> Any:
    if hasattr(value, "columns"):
        names = list(value)
        rows = zip(*(_plain_column(value[name]) for name in names), strict=True)
        return [dict(zip(names, row, strict=True)) for row in rows]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat() if value == value else None  # NaT differs from itself
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
