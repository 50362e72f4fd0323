"""A table as the lines of a CSV file. Arrow spells and joins the cells, several times as fast as pandas."""

import re
from collections.abc import Callable, Iterator
from datetime import timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

CELLS = 500_000  # spelt at once


def csv_lines(frame: pd.DataFrame, escape: Callable[[Any], Any]) -> Iterator[bytes | pa.Buffer]:
    """Text goes through `escape`. A missing value is an empty cell."""
    yield (",".join(_quoted(str(escape(name))) for name in frame.columns) + "\n").encode()
    columns = [_parts(frame.iloc[:, place], escape) for place in range(frame.shape[1])]
    rows = max(CELLS // len(columns), 1)
    for begin in range(0, len(frame), rows):
        cells = [[part.slice(begin, rows).cast(pa.string()) for part in parts] for parts in columns]
        cells[-1].append("\n")
        lines = _joined([_joined(parts, "") for parts in cells], ",")
        yield lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _joined(parts: list[Any], between: str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, between, null_handling="replace") if parts[1:] else parts[0]


def _parts(column: pd.Series, escape: Callable[[Any], Any]) -> list[pa.Array]:
    """Arrays whose entries, as text and side by side, are the column's cells."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "fiu":
        return [pa.array(column.to_numpy(), from_pandas=True)]
    if column.dtype.kind != "M":
        return [_by_value(column, lambda value: _quoted(str(escape(value))))]
    if column.dt.tz is None:
        return [_coarsest(column, ("D", "s", "ms", "us", "ns"))]
    wall = column.dt.tz_localize(None)
    offsets = _by_value(wall - column.dt.tz_convert(None), lambda by: str(timezone(by)).removeprefix("UTC") or "+00:00")
    return [_coarsest(wall, ("s", "ms", "us", "ns")), offsets]


def _by_value(column: pd.Series, spell: Callable[[Any], str]) -> pa.Array:
    codes, values = column.factorize()
    return pa.DictionaryArray.from_arrays(codes, pa.array(map(spell, values.tolist()), pa.string()), mask=codes < 0)


def _coarsest(column: pd.Series, units: tuple[str, ...]) -> pa.Array:
    """The dates in the first unit that loses nothing."""
    dates = column.to_numpy()
    return pa.array(
        next(own for unit in units if (((own := dates.astype(f"M8[{unit}]")) == dates) | np.isnat(dates)).all())
    )


def _quoted(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",\r\n]', text) else text
