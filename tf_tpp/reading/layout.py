"""Telling a table's rows of data from the titles, comments and totals around them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.table import Row, Skipped
from tf_tpp.errors import RowError

MAX_FOOTER = 200
TAG = re.compile(r"[#%/]+[^#%/\s]")  # such as #12 or #news, which may be data
_NEARLY_A_VALUE = re.compile(r"(?i)(about|ca?\.)?\W*\d[^\s/]*|\d+[-/.:]\d.*")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?\b.{0,20}|sum|summe|gesamt|(?P<mean>mean|average)|count):?")


def filled_width(cells: list[str]) -> int:
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "//", "%", "```")) and not numbers.MISSING.fullmatch(cells[0])


@dataclass
class Layout:
    """Where the data lie. Rows are told from prose by the columns that hold numbers or dates in most rows."""

    kinds: dict[int, str]
    kind: Callable[[str], str | None]  # of a cell
    all_rows: Callable[[], Iterator[Row]]
    names: list[str] = field(default_factory=list)
    header: int = 0  # the row's number, or 0 if there is none
    first: int = 0  # the number of the first row of data
    labels: frozenset[str] = frozenset()  # the cells of the first rows

    def is_data(self, cells: list[str]) -> bool:
        balance = 0
        for column, kind in self.kinds.items():
            if cell := "".join(cells[column : column + 1]):
                valued = self.kind(cell) == kind or re.fullmatch(r"[-+]?\d[\d/:.TZ+-]*", cell)
                balance += (
                    100 if valued and kind != "number" else 1 if valued or numbers.MISSING.fullmatch(cell) else -1
                )
        return balance > 0

    def is_remark(self, cells: list[str]) -> bool:
        """Whether a row is a comment, as opposed to data whose first cell is a hashtag or an id such as #12."""
        return is_comment(cells) and not (
            len(cells) >= len(self.names) >= filled_width(cells)
            and TAG.match(cells[0])
            and not (0 in self.kinds and self.kind(cells[0].lstrip("#%/")))
            and any(self.kind(cells[column]) for column in self.kinds if column < len(cells))
        )

    def may_be_event(self, cells: list[str]) -> bool:
        """Whether a row is data, or has too much of it to be skipped as prose."""
        damaged = (c in self.labels or (i in self.kinds and _NEARLY_A_VALUE.fullmatch(c)) for i, c in enumerate(cells))
        return not self.is_remark(cells) and (self.is_data(cells) or any(damaged))

    def is_footer(self, row: Row) -> bool:
        """Whether a row below the data is prose, or is named like a total and either has no date or adds up."""
        number, cells = row[0], row[1] + [""] * len(self.names)
        dated = [self.kind(cells[column]) for column, kind in self.kinds.items() if kind == "date"]
        if any(dated) or not (word := _TOTAL.fullmatch(next(filter(None, cells), ""))):
            return not self.may_be_event(row[1])
        if dated or not any(self.kind(cells[column]) for column in self.kinds):
            return word[0] not in self.labels
        above = [c for n, c in self.all_rows() if self.first <= n < number and any(c) and not self.is_remark(c)]
        for column in [] if any(word[0] in other for other in above) else self.kinds:
            text = pd.Series(["".join(other[column : column + 1]) for other in [*above, cells]], dtype="str")
            values = numbers.parse_numbers(text, "," if "," in cells[column][-3:] else ".").astype(float)
            rounding = 0.51 / 10 ** len(re.split("[.,]", cells[column] + ".")[1][:20])
            # The last few rows above may be totals too.
            totals = values[:-1].expanding().agg(["mean"] if word["mean"] else ["sum", "count"])
            back = 1 + sum(bool(_TOTAL.fullmatch(next(filter(None, other)))) for other in above[-9:])
            if np.isclose(values.iloc[-1], totals[-back:], 1e-9, rounding).any():
                return True
        return False

    def data_rows(self, rows: Iterable[Row], skipped: Skipped, last: bool = True) -> Iterator[Row]:
        """The rows of data. With `last`, these rows end the file, so that they may end in a footer."""
        held: list[Row] = []
        for number, cells in (row for row in rows if row[0] != self.header):
            if not any(cells) or self.is_remark(cells):
                skipped.add("comment" if any(cells) else "empty", (number, cells))
            elif number < self.first:
                skipped.add("heading" if 0 < self.header < number else "title", (number, cells))
            elif self.header and cells[0].lstrip("\ufeff") == self.names[0] and cells[1:] == self.names[1:]:
                skipped.add("repeated header", (number, cells))
            else:
                held.append((number, cells))
            if len(held) == 10 * MAX_FOOTER:
                yield from map(self._checked, held[:-MAX_FOOTER])
                del held[:-MAX_FOOTER]
        end = len(held)
        while last and end > max(len(held) - MAX_FOOTER, 0) and self.is_footer(held[end - 1]):
            end -= 1
        yield from map(self._checked, held[:end])
        for row in held[end:]:
            skipped.add("footer", row)

    def _checked(self, row: Row) -> Row:
        """Without a header, the rest of a dated line may be free text."""
        if any(row[1][len(self.names) :]) and (self.header or set(self.kinds.values()) == {"number"}):
            fault = f"there are {filled_width(row[1])} cells, but the table has {len(self.names)} columns"
            raise RowError(row[0], f"{fault}. Quote a value that holds the separator, or give another --separator.")
        return row
