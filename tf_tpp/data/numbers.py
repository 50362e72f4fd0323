"""Reading columns of numbers, with either decimal sign."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from tf_tpp.data.table import Table, as_text, show
from tf_tpp.errors import RowError

MISSING = re.compile(r"(?i)|[-+]?(nan|inf|infinity)|nat|na|n/a|null|none|#(N/A|[A-Z/0]+[!?])")
_SPELLINGS = {  # by decimal sign, and perhaps with separators of thousands
    sign: rf"[-+−]?((D+|[1-9]D?D?([{groups}]DDD)+)([{sign}]D*)?|[{sign}]D+)([eE][-+]?D+)?".replace("D", "[0-9]")
    for sign, groups in ((".", ",'’\u00a0\u202f"), (",", ".'’\u00a0\u202f"))
}
NUMBER = re.compile("|".join(_SPELLINGS.values()))


def _decimal_evidence(text: pd.Series) -> str | None:
    """The decimal sign that these cells show, if they show just one: 1,5 and 1,234.5 do, but 1,234 does not."""
    point, comma = (text.str.fullmatch(_SPELLINGS[sign]) for sign in ".,")
    shown = [sign for sign, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()]
    return shown[0] if len(shown) == 1 else None


def decimal_sign(table: Table, column: int) -> str | None:
    """The decimal sign that the column's first rows show, or else the table's other columns."""
    own = table.sample[column]
    if own.dtype != "str" or not own.str.contains("[.,]").any():
        return None
    if table.format == "CSV" and not own.str.contains(",").any():  # its commas only separate cells
        return _decimal_evidence(own) or "."
    return _decimal_evidence(own) or _decimal_evidence(pd.concat(as_text(cells) for _, cells in table.sample.items()))


def plain_spelling(text: pd.Series, decimal: str | None) -> pd.Series:
    """The cells as Python writes numbers, and "nan" for those that are not numbers."""
    if decimal != "," and text.str.fullmatch(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?").all():
        return text
    decimal = decimal or _decimal_evidence(text)
    if not decimal and len(unclear := text[text.str.contains(",") & text.str.fullmatch(_SPELLINGS["."])]):
        doubt = f"the comma in {show(unclear.iloc[0])} may be a decimal sign or separate thousands"
        raise RowError(unclear.index[0], f"{doubt}. Say which is the decimal sign, with --decimal , or --decimal .")
    plain = text.str.replace("−", "-").str.replace(f"[^-+0-9eE{decimal or '.'}]", "", regex=True).str.replace(",", ".")
    return plain.str.removeprefix("+").where(text.str.fullmatch(_SPELLINGS[decimal or "."]), "nan")


def parse_numbers(column: pd.Series, decimal: str | None) -> pd.Series:
    """Integers if all cells are, else correctly rounded floats, with NaN for what is not a number."""
    if column.dtype.kind in "iuf":
        return column
    cells = pa.array(plain_spelling(as_text(column), decimal))
    try:
        cells[:100].cast(pa.int64())  # a cast is slow to fail, so try a few cells first
        return pd.Series(np.asarray(cells.cast(pa.int64())), column.index)
    except pa.ArrowInvalid:
        return pd.Series(np.asarray(cells.cast(pa.float64())), column.index)
