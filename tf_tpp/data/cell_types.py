"""What a cell or a column holds: numbers, dates, times of day or text."""

import pandas as pd

from tf_tpp.data import dates, numbers
from tf_tpp.data.table import Table


def kind_of(cell: str) -> str | None:
    """One of "number", "date" or "clock"; None for text and for an empty cell."""
    return "number" if numbers.is_number(cell) else dates.kind_of(cell)


def column_kind(column: pd.Series) -> str | None:
    """What most filled cells hold: "stamp" (with a time of day), "day", "clock", "number" or, for text, None."""
    if column.dtype.kind in "fm":
        return "number" if column.notna().any() else None
    text = column.dropna().astype(str)
    text = text[text != ""]
    cells = text.iloc[:: len(text) // 40 + 1].tolist()
    cells = [cell for cell in cells if not numbers.MISSING.fullmatch(cell)]
    if not cells:
        return None
    if text.str.fullmatch(dates.COMPACT).all():
        return "stamp" if text.str.len().max() > 8 else "day"
    kinds = [kind_of(cell) for cell in cells]
    kind = max(("date", "clock", "number", None), key=kinds.count)
    if kind != "date":
        return kind
    clocks = text.str.replace(r"(^|[^\d:+-])(0?0:00(:00([.,]0+)?)?|12:00(:00)? ?[Aa]\.?[Mm]).*", "", regex=True)
    return "stamp" if clocks.str.contains(r"\d:\d\d").mean() > 0.1 else "day"


def decimal_sign(table: Table, column: int) -> str | None:
    """The decimal sign that the column's first rows show, or else the table's other columns."""
    own = table.sample[column]
    if own.dtype != "str" or not own.str.contains("[.,]").any():
        return None
    if sign := numbers.decimal_evidence(own):
        return sign
    if table.format == "CSV" and not own.str.contains(",").any():  # its commas only separate cells
        return "."
    text = [cells for _, cells in table.sample.items() if cells.dtype == "str"]
    return numbers.decimal_evidence(pd.concat([cells for cells in text if column_kind(cells) == "number"] or text))
