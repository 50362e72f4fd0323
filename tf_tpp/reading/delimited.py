"""CSV, TSV and whitespace columns.

The file is read in blocks. Arrow parses a block in which every line is one full row, which is nearly always; the
`csv` module takes the others, row by row, with their comments, ragged rows and line breaks inside quotes.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import SAMPLE_ROWS, OpenText, Row, Skipped, Table, frames_of, show, table_of
from tf_tpp.errors import InputError, RowError
from tf_tpp.reading.header import find_layout
from tf_tpp.reading.layout import Layout
from tf_tpp.reading.logs import log_table
from tf_tpp.reading.splitting import FORMATS, QUOTED, find_separator, split_lines

BLOCK = 1 << 21  # characters


def delimited_table(open_text: OpenText, spelling: Spelling) -> Table:
    """The table in a text, or else its lines as a log."""
    skip, separator = spelling.skip or 0, spelling.separator
    lines = list(islice((line for block in _blocks(open_text) for line in _lines(block)), skip, skip + SAMPLE_ROWS))
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's own hint
        separator, lines[0] = separator or told[1], "\n"
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator or "", separator)
    separator = separator or find_separator(lines, spelling)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(f"--separator takes one ASCII character, 'tab' or 'space', not {show(separator)}.")
    head = split_lines(lines, skip + 1, separator)[: SAMPLE_ROWS - 1]
    if not spelling.separator and (log := log_table(partial(_blocks, open_text), lines, head, separator, spelling)):
        return log
    filled = [(number, [cell]) for number, cells in head for cell in cells if cell]
    if filled[3:] and filled[0][0] == filled[-1][0] and all(spelling.kind(cell) == "number" for _, (cell,) in filled):
        return table_of("one line of numbers", [""], lambda skipped: iter(filled))

    def all_rows() -> Iterator[Row]:
        with open_text() as stream:
            yield from split_lines(stream.readlines(), 1, separator)

    layout = find_layout(head, all_rows, spelling)
    batches = partial(_read_blocks, open_text, layout, separator)
    return Table(FORMATS.get(separator, f"CSV with {separator}"), layout.names, batches)


def _blocks(open_text: OpenText) -> Iterator[str]:
    with open_text() as stream:
        while block := stream.read(BLOCK):
            if len(rest := stream.readline(BLOCK)) == BLOCK:
                raise InputError(f"a line is longer than {BLOCK:,} characters, which is the limit. Use one per event.")
            yield block + rest


def _lines(block: str) -> Iterator[str]:
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", block))


def _read_blocks(
    open_text: OpenText, layout: Layout, separator: str, columns: list[int], skipped: Skipped
) -> Iterator[pd.DataFrame]:
    blocks = _blocks(open_text)
    number, block = 1, next(blocks)
    while block:
        if len(following := next(blocks, "")) < BLOCK:  # keeps a footer in one piece with the rows above it
            block, following = block + following, ""
        above = list(islice(_lines(block), max(layout.first - number, 0)))
        list(layout.data_rows(split_lines(above, number, separator), skipped))
        number, block = number + len(above), block[sum(map(len, above)) :]
        frame = _parse_regular(block, layout, separator, columns)
        if frame is not None and (following or not layout.is_footer(_last_row(block, number, separator))):
            yield frame.set_axis(pd.RangeIndex(number, number := number + len(frame)))
        elif rows := split_lines(lines := list(_lines(block)), number, separator, True, last=not following):
            start = rows.pop()[0] if following else rows[-1][0]  # the last row may go on in the next block
            number, tail = start, "".join(lines[start - number :])
            data = list(layout.data_rows(rows, skipped, last=not following))
            if not tail.endswith("\n") and data[1:] and data[-1][0] == start and _is_cut(data, layout):
                raise RowError(start, f"the file ends in the middle of a row, {show(tail)}. Get the whole of it.")
            yield from frames_of(iter(data), columns)
            following = following and tail + following
        block = following


def _last_row(block: str, first: int, separator: str) -> Row:
    return split_lines([block[:-1].rpartition("\n")[2]], first + block.count("\n") - 1, separator)[0]


def _is_cut(rows: list[Row], layout: Layout) -> bool:
    """A last row without a line end is normal, unless it also stops short of every other row."""
    *others, cells = (row[1] for row in rows[-SAMPLE_ROWS:])
    same_length = len({len(row[-1]) for row in others}) == 1 and layout.kind(others[0][-1]) == "date"
    short = len(cells) < min(map(len, others)) and (layout.header or len(cells) <= max(layout.kinds))
    return bool(short) or (same_length and len(cells[-1]) < len(others[0][-1]))


def _parse_regular(block: str, layout: Layout, separator: str, columns: list[int]) -> pd.DataFrame | None:
    """The block's columns if every line is one full row of data, else None."""
    if not block.endswith("\n") or (separator != " " and '"' in block and f'{separator} "' in block):
        return None
    if separator == " ":
        block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
    data = (block + "\n").encode()  # a quote left open swallows the added line, so that the count of rows is off
    names, wanted = list(map(str, range(len(layout.names)))), list(map(str, {0, *columns}))
    try:
        table = pa.csv.read_csv(
            pa.BufferReader(data),
            pa.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pa.csv.ParseOptions(delimiter=separator, quote_char=separator != "\t" and '"', ignore_empty_lines=False),
            pa.csv.ConvertOptions(include_columns=wanted, column_types=dict.fromkeys(wanted, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    cells = pd.DataFrame({int(name): pd.Series(table[name][:-1], dtype="str").str.strip() for name in wanted})
    for column, text in cells.items() if separator == "\t" else ():
        if text.str.startswith('"').any():
            cells[column] = text.mask(text.str.match(QUOTED), text.str[1:-1].str.replace('""', '"').str.strip())
    blank = cells[columns[0]].isin(["", layout.names[columns[0]]]).any()
    odd = len(table) != data.count(b"\n") or blank or cells[0].str.startswith(("#", "//", "%", "`", "\ufeff")).any()
    return None if odd else cells[columns]
