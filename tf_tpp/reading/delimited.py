"""CSV, TSV and whitespace columns.

The file is read in blocks. Arrow parses a block in which every line is one full row, which is nearly always; the
`csv` module takes the others, row by row, with their comments, ragged rows and line breaks inside quotes.
"""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TextIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tf_tpp.data.cell_types import kind_of
from tf_tpp.data.numbers import is_number
from tf_tpp.data.table import SAMPLE_ROWS, Row, RowError, Skipped, Table, frame_of, show, table_of
from tf_tpp.errors import InputError
from tf_tpp.reading.header import find_layout
from tf_tpp.reading.layout import Layout, filled_width
from tf_tpp.reading.splitting import FORMATS, QUOTED, find_separator, split_line, split_lines

BLOCK = 1 << 21  # characters
_SPELT = {"tab": "\t", "\\t": "\t", "space": " "}


def delimited_table(
    open_text: Callable[[], TextIO], separator: str | None, skip: int | None, decimal: str | None
) -> Table:
    with open_text() as stream:
        lines = _head_lines(stream, skip or 0)
    first = (skip or 0) + 1
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint
        separator, lines[0] = separator or told[1], "\n"
    separator = _SPELT.get(separator, separator) if separator else find_separator(lines, decimal)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"--separator takes one ASCII character, 'tab' or 'space', not {show(separator)}.")
    head = split_lines(lines, first, separator)
    head = head[:-1] if len(lines) == SAMPLE_ROWS else head  # its last row may go on below
    filled = [row for row in head if any(row[1])]
    if len(filled) == 1 and len(cells := list(filter(None, filled[0][1]))) > 3 and all(map(is_number, cells)):
        return table_of("one line of numbers", [""], lambda: ((filled[0][0], [cell]) for cell in cells))
    layout, skipped = find_layout(head, skip is not None), Skipped()

    def batches(columns: list[int]) -> Iterator[pd.DataFrame]:
        skipped.clear()
        with open_text() as stream:
            above = islice(iter(stream.readline, ""), layout.first - 1)
            for number, line in enumerate(above, 1):
                row = number, split_line(line, separator)
                if number != layout.header:
                    skipped.add(layout.reason_to_skip(*row) or "title", row)
            yield from _read_blocks(stream, layout, separator, columns, skipped)

    format = FORMATS.get(separator, f"CSV with {separator}")
    return Table(format, layout.names, layout.sample(head), batches, skipped)


def _head_lines(stream: TextIO, skip: int) -> list[str]:
    lines = iter(lambda: _rest_of_line(stream), "")
    return list(islice(lines, skip, skip + SAMPLE_ROWS))


def _rest_of_line(stream: TextIO) -> str:
    line = stream.readline(BLOCK)
    if len(line) == BLOCK:
        raise InputError(f"a line is longer than {BLOCK:,} characters, which is the limit. Put one event on each line.")
    return line


def _read_blocks(
    stream: TextIO, layout: Layout, separator: str, columns: list[int], skipped: Skipped
) -> Iterator[pd.DataFrame]:
    number, block = layout.first, stream.read(BLOCK) + _rest_of_line(stream)
    while block:
        following = stream.read(BLOCK) + _rest_of_line(stream)
        if len(following) < BLOCK:  # keeps a footer in one piece with the rows above it
            block, following = block + following, ""
        frame = _parse_regular(block, layout, separator, columns)
        if frame is not None and (
            following or not layout.is_footer(split_line(block[:-1].rpartition("\n")[2], separator))
        ):
            yield frame.set_axis(pd.RangeIndex(number, number + len(frame)))
            number, block = number + len(frame), following
            continue
        lines = re.findall(r"[^\n]*\n|[^\n]+", block)
        rows = split_lines(lines, number, separator)
        if following:  # the last row may go on in the next block
            start = rows.pop()[0]
            number, following = start, "".join(lines[start - number :]) + following
        data = list(layout.data_rows(rows, skipped, last=not following))
        if not following and not block.endswith("\n") and len(data) > 1 and data[-1] is rows[-1]:
            _check_last_row(data, lines[-1], separator)
        yield frame_of(data, columns)
        block = following


def _check_last_row(rows: list[Row], line: str, separator: str) -> None:
    """A last line without a line end is normal, unless it also stops short of every other row."""
    number, cells = rows[-1]
    others = [row[1] for row in rows[-SAMPLE_ROWS:-1]]
    same_length = len({len(row[-1]) for row in others}) == 1 and kind_of(others[0][-1]) == "date"
    if (
        len(cells) < min(map(filled_width if separator == " " else len, others))
        or (line.count('"') % 2 and f'{separator}"' in line and separator != "\t" and line[-1] != '"')
        or (same_length and len(cells[-1]) < len(others[0][-1]))
    ):
        raise RowError(
            number, f"the file ends in the middle of a row, {show(line)}. Get the whole file, or remove the row."
        )


def _parse_regular(block: str, layout: Layout, separator: str, columns: list[int]) -> pd.DataFrame | None:
    """The block's columns if every line is one full row of data, else None."""
    if not block.endswith("\n") or (separator != " " and '"' in block and f'{separator} "' in block):
        return None
    if separator == " ":
        block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
    data = (block + "\n").encode()  # a quote left open swallows the added line, so that the count of rows is off
    names = [str(column) for column in range(len(layout.names))]
    wanted = [str(column) for column in {0, *columns}]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char=separator != "\t" and '"', ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != data.count(b"\n"):
        return None
    cells = {int(name): pd.Series(pc.utf8_trim_whitespace(table[name][:-1]), dtype="str") for name in wanted}
    if separator == "\t":
        for column, text in cells.items():
            if text.str.startswith('"').any():
                quoted = text.str.match(QUOTED)
                cells[column] = text.mask(quoted, text.str[1:-1].str.replace('""', '"').str.strip())
    time = cells[columns[0]]
    if cells[0].str.startswith(("#", "//", "%", "`")).any() or time.isin(["", layout.names[columns[0]]]).any():
        return None
    return pd.DataFrame({column: cells[column] for column in columns})
