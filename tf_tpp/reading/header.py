"""Finding the table in a grid of cells: which columns hold values, which row names them, and where the data begin."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

from tf_tpp.data.column_names import time_rank
from tf_tpp.data.dates import kind_of
from tf_tpp.data.limits import check_columns
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import HEAD_ROWS, SAMPLE_ROWS, Row, Table, table_of
from tf_tpp.errors import EmptyError, InputError
from tf_tpp.reading.layout import TAG, Layout, filled_width, is_comment


def grid_table(format: str, rows: Callable[[], Iterator[Row]], spelling: Spelling) -> Table:
    """The table among the rows of a sheet, or of a JSON list of lists."""
    layout = find_layout(list(islice(islice(rows(), spelling.skip, None), SAMPLE_ROWS)), rows, spelling)
    return table_of(format, layout.names, lambda skipped: layout.data_rows(rows(), skipped))


def find_layout(head: list[Row], all_rows: Callable[[], Iterator[Row]], spelling: Spelling) -> Layout:
    """The layout that the first rows show."""
    if not (rows := [row for row in head if any(row[1])]):
        raise EmptyError("there is nothing in the file. Check that it was exported whole.")
    check_columns(max(filled_width(cells) for _, cells in rows))
    plain = [row for row in rows if not is_comment(row[1])]
    valued = any(spelling.kind(cell) for _, cells in plain for cell in cells)
    rows = plain if valued else [row for row in rows if not is_comment(row[1]) or TAG.match(row[1][0])]
    found = [{(c, k) for c, k in enumerate(map(spelling.kind, cells[:60])) if k} for _, cells in rows[:HEAD_ROWS]]
    counts = sorted(Counter(pair for pairs in found for pair in pairs).items())
    layout = Layout({c: k for (c, k), n in counts if 2 * n >= sum(map(bool, found))}, spelling.kind, all_rows)
    if not (places := [place for place, (_, cells) in enumerate(rows) if layout.is_data(cells)]):
        raise (InputError if rows[1:] else EmptyError)(
            f"no row of the first {SAMPLE_ROWS:,} holds a number or a date such as 2024-03-01 14:30, so there are no "
            "events. Give --date-format for dates in another spelling, or --skip if the table starts lower."
        )
    start = min(_past_preamble(rows, places), len(rows) - 1)
    above, start = rows[:start], start + (start == 0 and spelling.skip is None and _is_metadata(rows))
    data = [rows[place][1] for place in places if place >= start] or [rows[start][1]]
    layout.first, width = rows[start][0], Counter(map(filled_width, data)).most_common(1)[0][0]
    layout.labels = frozenset(filter(None, (cell for cells in data[:-3] or data[:-1] for cell in cells)))
    headers = filter(None, (_best_header(above, width), _commented_header(head, layout, width)))
    layout.header, names = max(headers, key=lambda row: min(len(row[1]), width), default=(0, []))
    layout.names = _aligned(names, data, layout.kinds) if names else [""] * max(map(len, data))
    # Between the header and the first clean row may lie damaged rows, and rows such as "#12,2024-01-05".
    for number, cells in head:
        tagged = layout.header < number < layout.first and len(cells) >= width and (names or is_comment(cells))
        layout.first = number if tagged and layout.may_be_event(cells) else layout.first
    return layout


def _past_preamble(rows: list[Row], places: list[int]) -> int:
    """Step over what only looks like data: pandas' default header, and "Exported on,2024-01-05" above a header."""
    if rows[0][1][1:] and rows[0][1] == ["", *map(str, range(len(rows[0][1]) - 1))]:
        return 1
    for place, (_, cells) in enumerate(rows[places[0] : places[0] + 20], places[0]):
        if place in places and (cells[0][:1].isdigit() or filled_width(cells) > 2):
            break
        fullest = all(sum(map(bool, above)) < sum(map(bool, cells)) for _, above in [(0, ["?"]), *rows[: places[0]]])
        if place not in places and place + 1 in places and fullest and any(map(time_rank, cells)):
            return place + 1
    return places[0]


def _is_metadata(rows: list[Row]) -> bool:
    """Whether a first row of numbers both breaks a sorted column and has a fraction in a column of whole numbers."""
    columns = zip(*(cells for _, cells in rows), strict=False)
    whole = [(top, [*map(int, rest)]) for top, *rest in columns if all(c.isdecimal() and not c[19:] for c in rest)]
    breaks = (top.isdecimal() and rest == sorted(rest) and float(top) > rest[-1] for top, rest in whole)
    return len(rows) > 50 and any(not top.isdecimal() for top, _ in whole) and any(breaks)


def _best_header(above: list[Row], width: int) -> Row | None:
    """Among titles, group names and units, the names of the columns are the fullest row that speaks of time."""

    def merit(row: Row) -> tuple[bool, int, int, int]:
        names = set(filter(None, row[1]))
        rank = max(map(time_rank, names)) if 2 * len(names) > width else 0
        return len(row[1]) >= width, rank, sum(not name.startswith(("(", "[")) for name in names), row[0]

    titles = [row for row in above if width > 1 and filled_width(row[1]) == 1 and time_rank(row[1][0]) < 2]
    titles += [row for row in above if any(kind_of(cell) == "clock" for cell in row[1])]
    return max((row for row in above if row not in titles), key=merit, default=None)


def _commented_header(head: list[Row], layout: Layout, width: int) -> Row | None:
    """A header written as a comment just above the data, as `numpy.savetxt` does."""
    for number, cells in (row for row in head if row[0] == layout.first - 1 and is_comment(row[1])):
        names = [cells[0].lstrip("#%/ "), *cells[1:]]
        names = names[1:] if names[0] in ("", "Fields:") and len(names) > width else names
        if len(names) == width and not any(name.endswith(":") or ": " in name or layout.kind(name) for name in names):
            return number, names
    return None


def _aligned(names: list[str], data: list[list[str]], kinds: dict[int, str]) -> list[str]:
    """A header one name short has none for R's row numbers, or for the clock of a stamp that a space has cut in two."""
    places = [0] * all(cells[0] == str(number) for number, cells in enumerate(data, 1))
    places += [column for column, kind in kinds.items() if kind == "clock" and kinds.get(column - 1) == "date"]
    short = places and all(len(cells) == len(names) + 1 for cells in data)
    return [*names[: places[0]], "", *names[places[0] :]] if short else names
