"""What every format is reduced to: named columns that can be read in batches."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import pandas as pd

from tf_tpp.errors import InputError

BATCH_ROWS = 20_000
SAMPLE_ROWS = 1000
Row = tuple[int, list[str]]  # the row's number as an editor shows it, and its cells without surrounding spaces


class RowError(InputError):
    """A fault in one row. `read_events` puts the file's name in front."""

    def __init__(self, row: int, message: str) -> None:
        super().__init__(f"row {row}: {message}")


@dataclass
class Skipped:
    """The lines that were not read as rows of the table."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, Row] = field(default_factory=dict)

    def add(self, reason: str, row: Row) -> None:
        self.counts[reason] += 1
        self.examples.setdefault(reason, row)

    def clear(self) -> None:
        self.counts.clear()
        self.examples.clear()

    def notices(self) -> list[str]:
        return [
            f"Skipped {self.counts[reason]:,} {reason} line(s), from row {number}"
            + (f": {show(' '.join(filter(None, cells)))}." if any(cells) else ".")
            for reason, (number, cells) in self.examples.items()
        ]


@dataclass
class Table:
    """`batches(columns)` yields frames indexed by row number, with those column positions as their labels.

    Cells are stripped text, or typed values where the format has types. Each call starts again from the top.
    """

    format: str
    names: list[str]  # "" for a column without a name
    sample: pd.DataFrame  # the first rows, with every column
    batches: Callable[[list[int]], Iterator[pd.DataFrame]]
    skipped: Skipped = field(default_factory=Skipped)
    defaults: dict[str, str] = field(default_factory=dict)  # the columns that a known layout implies
    rows: int | None = None  # where the format says so without being read

    def title(self, column: int) -> str:
        return self.names[column] or str(column + 1)


def frame_of(rows: list[Row], columns: list[int]) -> pd.DataFrame:
    """Those columns of the rows; a cell past the end of a short row is empty."""
    data = {c: pd.array([cells[c] if c < len(cells) else "" for _, cells in rows], dtype="str") for c in columns}
    return pd.DataFrame(data, index=pd.Index([number for number, _ in rows], dtype="int64"))


def frames_of(rows: Iterator[Row], columns: list[int]) -> Iterator[pd.DataFrame]:
    while batch := list(islice(rows, BATCH_ROWS)):
        yield frame_of(batch, columns)


def table_of(format: str, names: list[str], rows: Callable[[], Iterator[Row]], **details: Any) -> Table:
    """A table whose rows are all data."""
    sample = frame_of(list(islice(rows(), SAMPLE_ROWS)), list(range(len(names))))
    return Table(format, names, sample, lambda columns: frames_of(rows(), columns), **details)


def show(value: object) -> str:
    """A cell for a message: quoted, short, and without control characters."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(names: list[str]) -> str:
    return ", ".join(map(show, names[:30])) + (f" and {len(names) - 30:,} more" if len(names) > 30 else "")
