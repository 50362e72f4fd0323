"""What every file and every table in memory is reduced to: named columns that can be read in batches."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, TextIO

import pandas as pd
import pyarrow as pa

from tf_tpp.errors import EmptyError

BATCH_ROWS = 20_000
SAMPLE_ROWS = 1000
HEAD_ROWS = 150  # those that are looked at cell by cell
OpenText = Callable[[], TextIO]
Row = tuple[int, list[str]]  # the row's number as an editor shows it, and its cells without surrounding spaces


class Skipped(dict[str, tuple[int, str]]):
    """The lines that were not read as rows, by reason: how many, and the first."""

    file = ""  # the one being read, if there are several

    def add(self, reason: str, row: Row, count: int = 1) -> None:
        text = " ".join(filter(None, row[1]))
        before, first = self.get(reason) or (0, f"row {row[0]}{self.file and ' of '}{self.file}{text and ': '}")
        self[reason] = before + count, first if before or not text else first + show(text)


@dataclass
class Table:
    """`batches(columns, skipped)` yields frames indexed by row number, with those column positions as their labels.

    Cells are stripped text, or typed values where the format has types. Each call starts again from the top.
    """

    format: str
    names: list[str]  # "" for a column without a name
    batches: Callable[[list[int], Skipped], Iterator[pd.DataFrame]]
    defaults: dict[str, str] = field(default_factory=dict)  # the columns that a known layout implies
    rows: int = 0  # where the format says so without being read

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The first rows, with every column."""
        for frame in filter(len, self.batches(list(range(len(self.names))), Skipped())):
            return frame[:SAMPLE_ROWS]
        raise EmptyError

    def title(self, *columns: int) -> str:
        return ",".join(self.names[column] or str(column + 1) for column in columns)


def frames_of(rows: Iterator[Row], columns: list[int], size: int = SAMPLE_ROWS) -> Iterator[pd.DataFrame]:
    """Those columns of the rows; a cell past the end of a short row is empty."""
    while batch := list(islice(rows, size)):
        data = {c: pd.array([cells[c] if c < len(cells) else "" for _, cells in batch], dtype="str") for c in columns}
        yield pd.DataFrame(data, index=[number for number, _ in batch])
        size = BATCH_ROWS


def table_of(format: str, names: list[str], rows: Callable[[Skipped], Iterator[Row]], **defaults: str) -> Table:
    return Table(format, names, lambda columns, skipped: frames_of(rows(skipped), columns), defaults)


def typed_table(format: str, names: list[Any], parts: Callable[..., Iterable[list[Any]]], rows: int) -> Table:
    """A table whose `parts(columns, size)` are lists of NumPy, pandas or Arrow columns, with up to `size` rows each."""

    def batches(columns: list[int], skipped: Skipped, size: int = 500_000) -> Iterator[pd.DataFrame]:
        first = 1
        for part in parts(columns, size):
            frame = pd.DataFrame(dict(zip(columns, map(plain_cells, part), strict=True)), copy=False)
            yield frame.set_axis(pd.RangeIndex(first, first := first + len(frame)))

    if not rows or not names:
        raise EmptyError
    table = Table(format, [str(name).strip() for name in names], batches, rows=rows)
    table.sample = next(batches(list(range(len(table.names))), Skipped(), SAMPLE_ROWS))
    return table


def plain_cells(values: Any) -> pd.Series:
    """A column as NumPy's numbers, dates or durations where it holds those, and else as stripped text."""
    column = pd.Series(pd.arrays.ArrowExtensionArray(values) if isinstance(values, pa.Array) else values, copy=False)
    column = column.reset_index(drop=True).infer_objects()
    if isinstance(column.dtype, pd.ArrowDtype):
        cells, kind = pa.array(column), column.dtype.kind
        try:
            typed = kind in "fMm" or (kind in "iu" and not cells.null_count)
            column = (cells if typed else cells.cast(pa.large_string())).to_pandas(date_as_object=False)
        except pa.ArrowException:  # such as UUIDs
            column = pd.Series(cells.to_pylist(), dtype=object)
    if column.dtype.kind in "Mm" or (column.dtype.kind in "iuf" and not hasattr(column.dtype, "na_value")):
        return column
    if column.dtype == object or column.dtype.kind == "S":
        column = column.map(lambda cell: cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else cell)
    return column.dt.start_time if isinstance(column.dtype, pd.PeriodDtype) else as_text(column).str.strip()


def as_text(column: pd.Series) -> pd.Series:
    return column.astype(str).fillna("")


def show(value: object) -> str:
    """A cell for a message: quoted, short, and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: list[str]) -> str:
    return ", ".join(map(show, names[:30])) + (f" and {len(names) - 30:,} more" if len(names) > 30 else "")
