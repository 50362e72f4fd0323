"""Finding the table in a grid of cells: its header, and the titles, comments and totals around it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import pandas as pd

from tf_tpp.errors import InputError
from tf_tpp.limits import check_columns
from tf_tpp.reading import dates, numbers
from tf_tpp.reading.choosing import time_rank
from tf_tpp.reading.table import SAMPLE_ROWS, Row, RowError, Skipped, Table, frame_of, frames_of

HEAD_ROWS = 150
MAX_FOOTER = 200
_TAG = re.compile(r"[#%/]+[^#%/\s]")
_NEARLY_A_VALUE = re.compile(r"(?i)(about|ca?\.)?\W*\d[^\s/]*|\d+[-/.:]\d.*")
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?\b.{0,20}|sum|summe|gesamt|(?P<mean>mean|average)|count):?")


def kind_of(cell: str) -> str | None:
    """One of "number", "date" or "clock"; None for text and for an empty cell."""
    return "number" if numbers.is_number(cell) else dates.kind_of(cell)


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
        tagged = _TAG.match(cells[0]) and not (0 in self.kinds and kind_of(cells[0].lstrip("#%/")))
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

    def _checked(self, row: Row) -> Row:
        if len(row[1]) > len(self.names) and any(row[1][len(self.names) :]):
            raise RowError(
                row[0],
                f"there are {filled_width(row[1])} cells, but the table has {len(self.names)} columns. Put quotes "
                "around a value that holds the separator, or name the right one with --separator.",
            )
        return row


def find_layout(head: list[Row], first_is_data: bool = False) -> Layout:
    """The layout that the first rows show. `first_is_data` rules out that the first row is a line of metadata."""
    rows = [row for row in head if any(row[1])]
    if not rows:
        raise InputError("there is nothing in the file. Check that it was exported whole.")
    tagged = [row for row in rows if not is_comment(row[1]) or _TAG.match(row[1][0])]
    check_columns(max(filled_width(cells) for _, cells in rows))
    plain = [row for row in rows if not is_comment(row[1])]
    rows = plain if any(kind_of(cell) for _, cells in plain for cell in cells) else tagged
    layout = Layout(_column_kinds([cells for _, cells in rows[:HEAD_ROWS]]), [])
    start = next((i for i, (_, cells) in enumerate(rows) if layout.is_data(cells)), None)
    if start is None or not layout.kinds:
        raise InputError(
            f"no row of the first {SAMPLE_ROWS:,} holds a number or a date such as 2024-03-01 14:30, so there are no "
            "events. Check that it is the right file and, if the table starts lower, give --skip."
        )
    start = _past_preamble(rows, start, layout)
    if start == 0 and not first_is_data and _is_metadata(rows):
        layout.first, start, above = rows[1][0], 1, []
    else:
        layout.first, above = rows[start][0], rows[:start]
    data = [cells for _, cells in rows[start:] if layout.is_data(cells)]
    if not data:
        raise InputError("there are no rows below the header, so no events. Check that it was exported whole.")
    width = Counter(map(filled_width, data)).most_common(1)[0][0]
    layout.labels = frozenset(cell for cells in data[:-3] or data[:-1] for cell in cells)

    if header := _best_header(above, width) or _commented_header(head, layout.first, width):
        layout.header, layout.names = header[0], _aligned(header[1], data, layout.kinds)
    else:
        layout.names = [""] * max(map(len, data))
    # Between the header and the first clean row may lie damaged rows, and rows such as "#12,2024-01-05".
    for number, cells in head:
        if layout.header < number < layout.first and len(cells) >= width and any(cells):
            tag = is_comment(cells) and not layout.is_remark(cells) and layout.is_data(cells)
            if tag or (layout.header and (layout.is_data(cells) or layout.is_damaged(cells))):
                layout.first = number
    return layout


def _column_kinds(rows: list[list[str]]) -> dict[int, str]:
    counts: Counter[tuple[int, str]] = Counter()
    valued = 0
    for cells in rows:
        found = [(column, kind) for column, cell in enumerate(cells[:60]) if cell and (kind := kind_of(cell))]
        counts.update(found)
        valued += bool(found)
    return {column: kind for (column, kind), count in sorted(counts.items()) if 2 * count >= valued}


def _past_preamble(rows: list[Row], start: int, layout: Layout) -> int:
    """Step over what only looks like data: pandas' default header, and "Exported on,2024-01-05" above a header."""
    cells = rows[start][1]
    if start == 0 and len(cells) > 1 and cells == ["", *map(str, range(len(cells) - 1))]:
        return 1
    for index in range(start, min(start + 20, len(rows) - 1)):
        cells = rows[index][1]
        if not layout.is_data(cells):
            titled = all(sum(map(bool, above)) < sum(map(bool, cells)) for _, above in rows[:start])
            if (
                titled
                and sum(map(bool, cells)) > 1
                and any(map(time_rank, cells))
                and layout.is_data(rows[index + 1][1])
            ):
                return index + 1
        elif kind_of(cells[0]) or filled_width(cells) > 2:
            break
    return start


def _is_metadata(rows: list[Row]) -> bool:
    """Whether a first row of numbers both breaks a sorted column and has a fraction in a column of whole numbers."""
    columns = list(zip(*(cells for _, cells in rows), strict=False))
    whole = [column for column in columns if all(cell.isdecimal() and len(cell) < 20 for cell in column[1:])]
    ordered = [column for column in whole if all(int(a) <= int(b) for a, b in pairwise(column[1:]))]
    return (
        len(rows) > 50
        and any(not column[0].isdecimal() for column in whole)
        and any(column[0].isdecimal() and float(column[0]) > int(column[-1]) for column in ordered)
    )


def _best_header(above: list[Row], width: int) -> Row | None:
    """Among titles, group names and units, the names of the columns are the fullest row that speaks of time."""

    def merit(row: Row) -> tuple[bool, int, int, int]:
        names = set(filter(None, row[1]))
        units = sum(name.startswith(("(", "[")) for name in names)
        return (
            len(row[1]) >= width,
            max(map(time_rank, names)) if 2 * len(names) > width else 0,
            len(names) - units,
            row[0],
        )

    header = max(above, key=merit, default=None)
    is_title = header is not None and width > 1 and filled_width(header[1]) == 1 and time_rank(header[1][0]) < 2
    return None if is_title else header


def _aligned(names: list[str], data: list[list[str]], kinds: dict[int, str]) -> list[str]:
    """A header one name short has none for R's row numbers, or for the clock of a stamp that a space has cut in two."""
    if all(len(cells) == len(names) + 1 for cells in data):
        if all(cells[0] == str(number) for number, cells in enumerate(data, 1)):
            return ["", *names]
        for column, kind in kinds.items():
            if kind == "clock" and kinds.get(column - 1) == "date":
                return [*names[:column], "", *names[column:]]
    return names


def _commented_header(head: list[Row], first: int, width: int) -> Row | None:
    """A header written as a comment just above the data, as `numpy.savetxt` does."""
    for number, cells in head:
        if number == first - 1 and any(cells) and is_comment(cells):
            names = [cells[0].lstrip("#%/ "), *cells[1:]]
            names = names[1:] if not names[0] and len(names) > width else names
            if len(names) == width and not any(":" in name or kind_of(name) for name in names):
                return number, names
    return None


def sample_of(layout: Layout, head: list[Row]) -> pd.DataFrame:
    return frame_of(list(layout.data_rows(head, Skipped())), list(range(len(layout.names))))


def grid_table(format: str, rows: Callable[[], Iterator[Row]], skip: int | None) -> Table:
    """The table among the rows of a sheet, or of a JSON list of lists."""
    head = list(islice(rows(), skip or 0, (skip or 0) + SAMPLE_ROWS))
    layout, skipped = find_layout(head, skip is not None), Skipped()

    def batches(columns: list[int]) -> Iterator[pd.DataFrame]:
        skipped.clear()
        return frames_of(layout.data_rows(rows(), skipped), columns)

    return Table(format, layout.names, sample_of(layout, head), batches, skipped)
