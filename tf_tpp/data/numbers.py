"""Reading columns of numbers, with either decimal sign."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tf_tpp.data.table import RowError, show

NUMBER = re.compile(r"[-+−]?(\d[\d.,'’\u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?", re.ASCII)
SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
MISSING = re.compile(rf"(?i)|[-+]?(nan|inf|infinity)|nat|na|n/a|null|none|{SPREADSHEET_ERROR.pattern}")
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


def _spelling(decimal: str) -> str:
    """A pattern for numbers with this decimal sign, and perhaps separators of thousands."""
    point, group = re.escape(decimal), "[" + ("." if decimal == "," else ",") + "'’\u00a0\u202f]"
    return rf"[-+−]?((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)({point}\d*)?|{point}\d+)([eE][-+]?\d+)?"


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) and any(re.fullmatch(_spelling(sign), cell) for sign in ".,")


def decimal_evidence(text: pd.Series) -> str | None:
    """The decimal sign that these cells show, if they show just one: 1,5 and 1,234.5 do, but 1,234 does not."""
    point, comma = (text.str.fullmatch(_spelling(sign)) for sign in ".,")
    shown = [sign for sign, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def plain_spelling(text: pd.Series, decimal: str | None) -> pd.Series:
    """The cells as Python writes numbers, and "nan" for those that are not numbers."""
    decimal = decimal or decimal_evidence(text)
    if decimal is None:
        unclear = text[text.str.contains(",", regex=False) & text.str.fullmatch(_spelling("."))]
        if len(unclear):
            raise RowError(
                unclear.index[0],
                f"the comma in {show(unclear.iloc[0])} may be a decimal sign or separate thousands. "
                "Say which is the decimal sign, with --decimal , or --decimal .",
            )
        decimal = "."
    valid = text.str.fullmatch(_spelling(decimal))
    plain = text.str.replace("−", "-").str.replace(f"[^-+0-9eE{decimal}]", "", regex=True).str.replace(",", ".")
    return plain.str.removeprefix("+").where(valid, "nan")


def parse_numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    """Integers if all cells are, else correctly rounded floats, with NaN for what is not a number."""
    if column.dtype.kind in "iuf":
        return column
    text = column.astype(str).fillna("")
    if decimal == "," or not text.str.fullmatch(_PLAIN).all():
        text = plain_spelling(text, decimal)
    cells = pa.array(text)
    try:
        pc.cast(cells[:100], pa.int64())  # a cast is slow to fail, so try a few cells first
        values = pc.cast(cells, pa.int64())
    except pa.ArrowInvalid:
        values = pc.cast(cells, pa.float64())
    return pd.Series(np.asarray(values), column.index)
