"""Cutting lines of text into cells, and finding the separator to cut them at."""

import csv
import re
from collections import Counter

from tf_tpp.data.cell_types import kind_of
from tf_tpp.data.numbers import is_number
from tf_tpp.data.table import Row, RowError, show
from tf_tpp.errors import InputError
from tf_tpp.reading.header import HEAD_ROWS

ONE_COLUMN = "\x1f"
FORMATS = {
    ONE_COLUMN: "one value a line",
    "\t": "TSV",
    ";": "CSV with ;",
    "|": "CSV with |",
    ",": "CSV",
    " ": "whitespace columns",
}
QUOTED = r'^"((?:[^"]|"")*)"$'


def find_separator(lines: list[str], decimal: str | None) -> str:
    """Of the separators that give about the most equally wide rows with values, the first that also fits a header."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("# ")][:HEAD_ROWS] or lines
    scores, headed = {}, set()
    for separator in FORMATS:
        if separator != ONE_COLUMN and separator not in "".join(lines):
            continue
        try:
            rows = [cells for _, cells in split_lines(lines, 1, separator)]
        except RowError:
            rows = [split_line(line, separator) for line in lines]
        valued = [(len(cells) > 1 or separator == ONE_COLUMN) and any(map(kind_of, cells)) for cells in rows]
        widths = Counter(len(cells) for cells, ok in zip(rows, valued, strict=True) if ok)
        if widths:
            width, regular = widths.most_common(1)[0]
            scores[separator] = regular + 0.75 * (widths.total() - regular)
            start = valued.index(True)
            if start and len(rows[start - 1]) == width:
                headed.add(separator)
    if not scores:
        return ","
    good = [separator for separator, score in scores.items() if score >= 0.7 * max(scores.values())]
    for separator in good:
        if separator in headed - {ONE_COLUMN, " "}:
            return separator
    unclear = good[:2] == [ONE_COLUMN, ","] and ONE_COLUMN not in headed and is_number(lines[-1].strip())
    if unclear and decimal is None:
        raise InputError(
            f"lines such as {show(lines[-1].strip())} may hold one number or two columns. "
            "Give --decimal , for one number, or --separator , for columns."
        )
    return good[0]


def split_line(line: str, separator: str) -> list[str]:
    try:
        return split_lines([line], 1, separator)[0][1]
    except RowError:
        return [line]


def split_lines(lines: list[str], first: int, separator: str, quoting: bool = True) -> list[Row]:
    """The rows on these lines, of which the first has the number `first`."""
    if separator == " ":
        lines = [" ".join(line.split()) + "\n" for line in lines]
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE
    )
    rows, done = [], 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and _swallowed_rows(lines[done : reader.line_num], separator, len(cells)):
                raise csv.Error
            rows.append((first + done, [cell.strip() if quoting else _unquote(cell.strip()) for cell in cells] or [""]))
            done = reader.line_num
    except csv.Error:
        if quoting and separator == "\t":  # many programs write TSV unquoted, so that a quote is just a character
            return split_lines(lines, first, separator, quoting=False)
        raise RowError(
            first + done,
            f"a quote is never closed, or a cell is over {csv.field_size_limit():,} characters. Correct the row.",
        ) from None
    return rows


def _swallowed_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a quoted cell that runs over these lines is more likely a stray quote, followed by rows of their own."""
    least = max(lines[0].count(separator), width - 1)
    inside = lines[1:] if lines[0].count(separator) >= width - 1 else [line for line in lines if '"' not in line]
    return any(
        line.count(separator) >= least and any(kind_of(cell.strip()) for cell in line.split(separator))
        for line in inside
    )


def _unquote(cell: str) -> str:
    match = re.match(QUOTED, cell)
    return match[1].replace('""', '"').strip() if match else cell
