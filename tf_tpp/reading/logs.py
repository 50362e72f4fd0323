"""Logs: lines of free text, with a stamp somewhere in each that is an event. Their other columns are their words."""

import re
from collections.abc import Callable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tf_tpp.data.column_names import mentions
from tf_tpp.data.dates import HALF, MONTH, WEEKDAY, ZONE
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import HEAD_ROWS, SAMPLE_ROWS, Row, Skipped, Table, show
from tf_tpp.errors import InputError, RowError
from tf_tpp.reading.header import find_layout
from tf_tpp.reading.splitting import ONE_COLUMN, WORD

_DAY = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.](?:\d\d?|{MONTH})[-/.]\d\d(?:\d\d)?|(?:19|20)\d{{6}}"
_DAY += rf"|\d\d? {MONTH},? \d{{4}}|\d{{4}} {MONTH} +\d\d?|{MONTH} +\d\d?,? \d{{4}}"
_CLOCK = rf"\d\d?:\d\d(?::\d\d(?:\.\d+|[,:]\d\d\d(?:\d\d\d)?\b)?)?(?: ?{HALF}\b)?"
_ZONE = rf"(?: ?(?:{ZONE})\b|[+-](?:0\d|1[0-4])\b)?"
_YEARLESS = rf"(?:{MONTH} +\d\d?|\d\d?[ -]{MONTH}) +{_CLOCK}{_ZONE}(?: (?:19|20)\d\d\b{_ZONE})?"
_STAMP = rf"(?:{WEEKDAY},? )?(?:(?:{_DAY})(?:[T_:-]|,? +| - ){_CLOCK}{_ZONE}|{_YEARLESS})"
# Where a stamp lies in a line, once `_stamps` has put it between two NULs.
_CELL = r"\x00(?P<cell>[^\x00]*)\x00(?:[^\d:]|:\D|:?$)"
_ANYWHERE = r"^(?:.*?(?:[^\d./:]|\D:))??" + _CELL
_IN_FRONT = r"^(?:[^\w\x00]|<\d+>\d? ?)*" + _CELL  # after brackets or syslog's priority
_GIT = r"^(?:[|/\\][|/\\ ]*)?(?:Author)?Date: +(?P<cell>.*)"
_WORDS = 30  # at most this many are columns


def log_table(
    blocks: Callable[[], Iterator[str]], head: list[str], rows: list[Row], separator: str, spelling: Spelling
) -> Table | None:
    """The log whose first lines are `head`; None if they are no log, or make a table when cut into those `rows`."""
    lines = _cleaned("".join(head))
    stamps = _stamps(lines, _ANYWHERE, spelling).loc[lambda cells: cells != ""]
    if lines[:1].str.match(r"(\* +)?commit [0-9a-f]{7}").any():  # whose messages may hold dates too
        place = _GIT
    elif _is_table(lines, stamps, rows, separator, spelling):
        return None
    else:  # where most stamps lead their lines, one further in is part of a message that runs over several
        place = _IN_FRONT if 2 * (_stamps(lines, _IN_FRONT, spelling) != "").sum() > len(stamps) else _ANYWHERE
    gap = r"\|" if separator == "|" else r"\s+"
    width = min(int(lines.str.count(gap).max()) + 1, _WORDS)

    def batches(columns: list[int], skipped: Skipped) -> Iterator[pd.DataFrame]:
        first = 1
        for block in blocks():
            text = _cleaned(block)
            text = text.set_axis(pd.RangeIndex(first, first := first + len(text)))
            times = _stamps(text, place, spelling).mask(text.index <= (spelling.skip or 0), "")
            for number, line in text[times == ""].items():
                if number > (spelling.skip or 0) and re.match(r"\[?\d\S*( \S+)? \d\d:\d\d:\d\d", line):
                    raise RowError(number, f"the stamp in {show(line)} is damaged. Correct it, or give --date-format.")
                skipped.add("unstamped" if line else "empty", (number, [line]))
            word = r"[^|]*" if separator == "|" else WORD if '"' in block else r"\S+"  # the last is faster
            words = [rf"^\s*(?:(?:{word}){gap}){{{column}}}(?P<cell>{word})" for column in range(width)]
            for part in (text[times != ""][:SAMPLE_ROWS], text[times != ""][SAMPLE_ROWS:]):
                cells = {c: _extract(part, words[c]).str.strip('"[] ') for c in columns if c < width}
                yield pd.DataFrame(cells | {width: times[part.index]})[columns]

    return Table("log", [""] * width + ["time"], batches, {"time": "time,"})


def _cleaned(block: str) -> pd.Series:
    """Its lines, without a terminal's colours and with plain spaces."""
    block = re.sub("\x1b\\[[0-9;]*m", "", block).replace("\0", "").replace("\u00a0", " ").replace("\u202f", " ")
    lines = pc.split_pattern(pa.array([block.removesuffix("\n")]), "\n").flatten()
    return pd.Series(pd.array(lines, dtype="str")).str.rstrip()


def _stamps(lines: pd.Series, place: str, spelling: Spelling) -> pd.Series:
    """Each line's stamp, or "". Marking it first is several times as fast as one pattern with a group."""
    if place != _GIT:
        marked = pc.replace_substring_regex(pa.array(lines), spelling.pattern or _STAMP, "\0\\0\0")
        lines = pd.Series(pd.array(marked, dtype="str"), lines.index)
    return _extract(lines, place).mask(lines.str.match(r"(#+|//|%)([ \x00]|[A-Za-z]+:)"), "")  # not in a comment


def _is_table(lines: pd.Series, stamps: pd.Series, head: list[Row], separator: str, spelling: Spelling) -> bool:
    """Whether the lines have a header that fits them, or have their stamps whole in the cells of a separator."""
    if 2 * len(stamps) <= lines.str.contains(r"\d:\d\d:\d\d").sum():
        return True
    led = [line for line, stamp in zip(lines[stamps.index], stamps, strict=True) if stamp in line[: len(stamp) + 1]]
    if separator == ONE_COLUMN and not all(map(spelling.kind, led)):  # most lines are bare stamps, but not all
        return False
    try:
        layout = find_layout(head, lambda: iter(head), spelling)
    except InputError:  # no cell holds a value
        return False
    rows = [cells for number, cells in head[:HEAD_ROWS] if number >= layout.first and any(cells)]
    data = list(filter(layout.is_data, rows))
    regular = len({len(cells) for cells in data}) == 1
    cut = separator == "," and lines.str.contains(r":\d\d,\d\d\d[^\d,]").sum() >= 0.9 * len(stamps)  # at milliseconds
    if cut and not any(mentions(name, "date|(date)?time(stamp)?") for name in layout.names):
        return False
    headed = layout.header and len(layout.names) >= (max(map(len, data), default=0) if separator == " " else 2)
    if headed or 2 * len(stamps) <= len(data) or (regular and head[0][0] + stamps.index[0] < layout.first):
        return True  # also where a stamp is in a title
    if separator == " ":  # two stamps in every line could each be the time
        return regular and all(sum(bool(re.search(r"\d:\d\d", cell)) for cell in cells) > 1 for cells in data)
    dated = {cell for cells in data for cell in cells if cell[7:] and spelling.kind(cell) == "date"}
    whole = any(stamps.iloc[0] in cell or cell in stamps.iloc[0] for cell in dated)
    return whole and (separator != "|" or (regular and rows == data))


def _extract(text: pd.Series, pattern: str) -> pd.Series:
    found = pc.struct_field(pc.extract_regex(pa.array(text), pattern), "cell")
    return pd.Series(pd.array(found.fill_null(""), dtype="str"), text.index)
