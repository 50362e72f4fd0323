"""Cutting lines of text into cells, and finding the separator to cut them at."""

import csv
import re
from collections import Counter

from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import HEAD_ROWS, Row, show
from tf_tpp.errors import InputError, RowError

ONE_COLUMN = "\x1f"
FORMATS = {ONE_COLUMN: "one value a line", "\t": "TSV", ";": "CSV with ;", "|": "CSV with |", ",": "CSV"}
FORMATS[" "] = "whitespace columns"
QUOTED = r'^"((?:[^"]|"")*)"$'
WORD = r'"(?:[^"]|"")*"\B|\S+'


def find_separator(lines: list[str], spelling: Spelling) -> str:
    """Of the separators that give about the most equally wide rows with values, the first that also fits a header."""
    lines = [line for line in lines if line.strip() and not line.startswith("# ")][:HEAD_ROWS]
    scores, headed = {}, set()
    for separator in (s for s in FORMATS if s == ONE_COLUMN or s in "".join(lines)):
        rows = [cells for _, cells in split_lines(lines, 1, separator)]
        valued = [(len(cells) > 1 or separator == ONE_COLUMN) and any(map(spelling.kind, cells)) for cells in rows]
        widths = Counter(len(cells) for cells, ok in zip(rows, valued, strict=True) if ok)
        for width, regular in widths.most_common(1):
            scores[separator] = regular + 0.75 * (widths.total() - regular)
            if (start := valued.index(True)) and len(rows[start - 1]) == width:
                headed.add(separator)
    good = [separator for separator, score in scores.items() if score >= 0.7 * max(scores.values())]
    if good[:2] == [ONE_COLUMN, ","] and not headed & {ONE_COLUMN, ","} and not spelling.decimal:
        line = lines[-1].strip()
        if re.fullmatch(r"[-+\d.,eE]+|.*:\d\d,\d+", line) and not re.search(r":\d\d,0\d", "".join(lines)):
            advice = "Give --decimal , for one value, or --separator , for columns"
            raise InputError(f"lines such as {show(line)} may hold one value or two columns. {advice}.")
    return next(iter([separator for separator in good if separator in headed - {ONE_COLUMN, " "}] + good), ",")


def split_lines(lines: list[str], first: int, separator: str, strict: bool = False, last: bool = False) -> list[Row]:
    """The rows on lines numbered from `first`. No quote may hide rows, or stay open if these lines are the `last`."""
    if separator != " ":
        reader, rows, done = csv.reader([*lines, ""], delimiter=separator, skipinitialspace=True), [], 0
        try:
            for cells in reader:
                own, unclosed = lines[done : reader.line_num], done < len(lines) < reader.line_num
                if (last and unclosed) or (own[1:] and _hides_rows(own, separator, len(cells))):
                    raise csv.Error
                rows.append((first + done, [cell.strip() for cell in cells] or [""]))
                done = reader.line_num
            return [row for row in rows if row[0] < first + len(lines)]
        except csv.Error:
            if strict and separator not in "\t|":  # which many programs write unquoted, with quotes as plain text
                fault = f"a quote is never closed, or a cell is over {csv.field_size_limit():,} characters"
                raise RowError(first + done, f"{fault}. Correct the row.") from None
    cut = (re.findall(WORD, line) or [""] if separator == " " else line.split(separator) for line in lines)
    return [(number, [_unquote(cell.strip()) for cell in cells]) for number, cells in enumerate(cut, first)]


def _hides_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether a quoted cell that runs over these lines is more likely a stray quote, followed by rows of their own."""
    own, *below = ([Spelling().kind(cell.strip()) for cell in line.split(separator)] for line in lines)
    inside = [kinds for kinds, line in zip(below, lines[1:], strict=True) if len(own) >= width or '"' not in line]
    dated = any(("date", "date") in zip(own, kinds, strict=False) for kinds in below)
    return dated or any(len(kinds) >= max(len(own), width) and any(kinds) for kinds in inside)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == '"' and re.match(QUOTED, cell) else cell
