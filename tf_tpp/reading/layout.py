"""Telling a table's rows of data from the titles, comments and totals around them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.cell_types import kind_of
from tf_tpp.data.table import Row, RowError, Skipped, frame_of

MAX_FOOTER = 200
TAG = re.compile(r"[#%/]+[^#%/\s]")  # such as #12 or #news, which may be data
_NEARLY_A_VALUE = re.compile(r"(?i)(about|ca?\.)?\W*\d[^\s/]*|\d+[-/.:]\d.*")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?\b.{0,20}|sum|summe|gesamt|(?P<mean>mean|average)|count):?")


def filled_width(cells: list[str]) -> int:
    return next((len(cells) - i for i, cell in enumerate(reversed(cells)) if cell), 0)


def _label(cells: list[str]) -> str:
    return next(filter(None, cells), "")


def is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "//", "%", "```")) and not numbers.SPREADSHEET_ERROR.fullmatch(cells[0])


@dataclass
class Layout:
    """Where the data lie. Rows are told from prose by the columns that hold numbers or dates in most rows."""

    kinds: dict[int, str]
    names: list[str]
    header: int = 0  # the row's number, or 0 if there is none
    first: int = 0  # the number of the first row of data
    labels: frozenset[str] = frozenset()  # the cells of the first rows

    def is_data(self, cells: list[str]) -> bool:
        if cells[0].startswith("#") and 0 in self.kinds and is_comment(cells):
            return False
        balance = 0
        for column, kind in self.kinds.items():
            cell = cells[column] if column < len(cells) else ""
            if cell and (kind_of(cell) == kind or re.fullmatch(r"[-+]?\d[\d/:.TZ+-]*", cell)):
                if kind != "number":
                    return True
                balance += 1
            elif cell:
                balance += 1 if numbers.MISSING.fullmatch(cell) else -1
        return balance > 0

    def is_remark(self, cells: list[str]) -> bool:
        """Whether a row is a comment, as opposed to data whose first cell is a hashtag or an id such as #12."""
        if not is_comment(cells):
            return False
        full = len(cells) >= len(self.names) and not any(cells[len(self.names) :])
        tagged = TAG.match(cells[0]) and not (0 in self.kinds and kind_of(cells[0].lstrip("#%/")))
        return not (full and tagged and any(kind_of(cells[c]) for c in self.kinds if c < len(cells)))

    def is_footer(self, cells: list[str]) -> bool:
        """Whether a row below the data looks like prose or totals."""
        dated = any(kind != "number" and kind_of("".join(cells[c : c + 1])) for c, kind in self.kinds.items())
        if not dated and _TOTAL.fullmatch(_label(cells)) and _label(cells) not in self.labels:
            return True
        return not self.is_data(cells) and not self.is_damaged(cells)

    def is_namesake(self, row: Row, rows: list[Row]) -> bool:
        """Whether a row that looks like totals is an event of something called "Total", among the last `rows`.

        It is if it is complete, and either its name comes again or none of its numbers is a count or a sum.
        """
        number, cells = row
        word = _TOTAL.fullmatch(_label(cells))
        if not word or not all(kind_of("".join(cells[c : c + 1])) == kind for c, kind in self.kinds.items()):
            return False
        if sum(_label(other) == word[0] for _, other in rows) > 1:
            return True
        above = [other for _, other in rows if self.is_data(other) and not _TOTAL.fullmatch(_label(other))]
        lines = number - self.first
        for column in self.kinds:
            text = pd.Series([cells[column], *("".join(other[column : column + 1]) for other in above)], dtype="str")
            values = numbers.parse_numbers(text, numbers.decimal_evidence(text) or ".").astype(float)
            own, total = values[0], values[1:].sum()
            if (own.is_integer() and 0.9 * lines - 3 <= own <= lines) or abs(own) >= 0.9 * abs(total):
                return False
        return not word["mean"]

    def is_damaged(self, cells: list[str]) -> bool:
        """Whether a row that is not clean data still has too much of it to be skipped as prose."""
        if self.is_remark(cells):
            return False
        return any(
            cell in self.labels or (column in self.kinds and _NEARLY_A_VALUE.fullmatch(cell))
            for column, cell in enumerate(cells)
            if cell
        )

    def reason_to_skip(self, number: int, cells: list[str]) -> str | None:
        if not any(cells):
            return "empty"
        if self.is_remark(cells) or (number < self.first and is_comment(cells)):
            return "comment"
        if number < self.first:
            return "title" if number < self.header or not self.header else "heading"
        return "repeated header" if self.header and cells[: len(self.names)] == self.names else None

    def data_rows(self, rows: Iterable[Row], skipped: Skipped, last: bool = True) -> Iterator[Row]:
        """The rows of data. With `last`, these rows end the file, so that they may end in a footer."""
        held: list[Row] = []
        for row in rows:
            if row[0] == self.header:
                continue
            if reason := self.reason_to_skip(*row):
                skipped.add(reason, row)
                continue
            held.append(row)
            if len(held) == 10 * MAX_FOOTER:
                yield from map(self._checked, held[:-MAX_FOOTER])
                del held[:-MAX_FOOTER]
        end = len(held)
        while last and end > max(len(held) - MAX_FOOTER, 0) and self.is_footer(held[end - 1][1]):
            if self.is_namesake(held[end - 1], held):
                break
            end -= 1
        yield from map(self._checked, held[:end])
        for row in held[end:]:
            skipped.add("footer", row)

    def sample(self, head: list[Row]) -> pd.DataFrame:
        """The data among a file's first rows, with every column."""
        return frame_of(list(self.data_rows(head, Skipped())), list(range(len(self.names))))

    def _checked(self, row: Row) -> Row:
        if len(row[1]) > len(self.names) and any(row[1][len(self.names) :]):
            raise RowError(
                row[0],
                f"there are {filled_width(row[1])} cells, but the table has {len(self.names)} columns. Put quotes "
                "around a value that holds the separator, or name the right one with --separator.",
            )
        return row
