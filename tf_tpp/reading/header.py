"""Finding the table in a grid of cells: which columns hold values, which row names them, and where the data begin."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import pandas as pd

from tf_tpp.data.cell_types import kind_of
from tf_tpp.data.limits import check_columns
from tf_tpp.data.table import SAMPLE_ROWS, Row, Skipped, Table, frames_of
from tf_tpp.data.time_column import time_rank
from tf_tpp.errors import InputError
from tf_tpp.reading.layout import TAG, Layout, filled_width, is_comment

HEAD_ROWS = 150


def find_layout(head: list[Row], first_is_data: bool = False) -> Layout:
    """The layout that the first rows show. `first_is_data` rules out that the first row is a line of metadata."""
    rows = [row for row in head if any(row[1])]
    if not rows:
        raise InputError("there is nothing in the file. Check that it was exported whole.")
    tagged = [row for row in rows if not is_comment(row[1]) or TAG.match(row[1][0])]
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


def grid_table(format: str, rows: Callable[[], Iterator[Row]], skip: int | None) -> Table:
    """The table among the rows of a sheet, or of a JSON list of lists."""
    head = list(islice(rows(), skip or 0, (skip or 0) + SAMPLE_ROWS))
    layout, skipped = find_layout(head, skip is not None), Skipped()

    def batches(columns: list[int]) -> Iterator[pd.DataFrame]:
        skipped.clear()
        return frames_of(layout.data_rows(rows(), skipped), columns)

    return Table(format, layout.names, layout.sample(head), batches, skipped)
