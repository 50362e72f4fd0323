"""How the user says that the input is written, and so what a cell or a column holds."""

import re
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from tf_tpp.data import dates, numbers
from tf_tpp.data.table import as_text, show
from tf_tpp.errors import InputError

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_DIRECTIVES = dict.fromkeys(["%a", "%A", "%b", "%B", "%p", "%Z"], "[A-Za-z]+") | {"%z": r"(?:Z|[+-][\d:]+)"}
_DIRECTIVES |= dict.fromkeys(["%d", "%m", "%H", "%I", "%M", "%S"], r"\d\d?") | {"%y": r"\d\d", "%Y": r"\d{4}", "": " +"}


@dataclass(frozen=True)
class Spelling:
    """The options of these names in docs/reading.md."""

    unit: str | None = None
    timezone: str | None = None
    date_format: str | None = None
    date_order: str | None = None
    year: int | None = None
    decimal: str | None = None
    separator: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip: int | None = None

    def __post_init__(self) -> None:
        for name in ("unit", "date_format", "separator", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"--{name.replace('_', '-')} takes text, not {value!r}.")
        if self.date_order not in (None, *ORDERS):
            raise InputError(f"--date-order is one of {', '.join(ORDERS)}, not {show(self.date_order)}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal is '.' or ',', not {show(self.decimal)}.")
        if self.year is not None and self.year not in range(1000, 9000):
            raise InputError(f"--year is a number of four digits, such as 2024, not {self.year!r}.")
        try:
            if self.date_format is not None:
                dates.parse_format(pd.Series(["0"]), re.findall(".*%.*", self.date_format)[0])
        except ValueError, IndexError, re.error:
            raise InputError("--date-format takes a strptime format, such as '%d.%m.%Y %H:%M'.") from None

    @cached_property
    def pattern(self) -> str:
        """A regular expression for text in `date_format`."""
        pieces = re.findall(r"%.|\s+|.", self.date_format or "")
        return "".join(_DIRECTIVES.get(p.strip(), r"\d+" if p[0] == "%" else re.escape(p)) for p in pieces)

    def kind(self, cell: str) -> str | None:
        """One of "number", "date" or "clock"; None for text and for an empty cell."""
        if self.date_format and re.fullmatch(self.pattern, cell):
            return "date"
        return "number" if numbers.NUMBER.fullmatch(cell) else dates.kind_of(cell)

    def column_kind(self, cells: list[str]) -> str | None:
        """What most of a column's `filled` cells hold: "stamp" (with a time of day), "day", "clock" or "number"."""
        kind = max(("date", "clock", "number", None), key=[*map(self.kind, cells)].count) if cells else None
        if kind == "number" and not self.unit and share(cells, dates.COMPACT) >= 0.9:
            return "stamp" if max(map(len, cells)) > 8 else "day"
        timed = r"(?!.*(?<![\d:+-])(0?0:00(:00([.,]0+)?)?(?![:.,]?\d)|12:00(:00)? ?[Aa])).*(\d:\d\d|\d{8}[T _]\d).*"
        return kind if kind != "date" else "stamp" if self.date_format or share(cells, timed) > 0.1 else "day"


def filled(column: pd.Series) -> list[str]:
    """About a hundred cells from all over a sample of a column, as text."""
    cells = [cell for cell in as_text(column).tolist() if not numbers.MISSING.fullmatch(cell)]
    return cells[:: len(cells) // 100 + 1]


def share(cells: list[str], pattern: str) -> float:
    return sum(map(bool, map(re.compile(pattern).fullmatch, cells))) / max(len(cells), 1)
