"""`--where`: comparisons of a column with a value. They are parsed, never run as code."""

import operator
import re
import unicodedata

import numpy as np
import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.cell_types import decimal_sign
from tf_tpp.data.table import RowError, Table, show
from tf_tpp.data.time_column import find_column
from tf_tpp.errors import InputError

_TEST = re.compile(r"([^<>=!]+)(<=|>=|==|!=|<|>|=)(?![<>=])(.*)", re.DOTALL)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Filter:
    """Called with a batch, says which rows pass."""

    def __init__(self, test: str, table: Table, decimal: str | None) -> None:
        if not (match := _TEST.fullmatch(test)):
            raise InputError(f"--where {show(test)} is not a comparison. Write it like 'mag>=2.5' or 'type==blast'.")
        self.test, self.sign = test, match[2]
        self.column = find_column(table, match[1].strip().strip("'\"`"), "--where")
        self.value = unicodedata.normalize("NFC", re.sub(r"""^(['"])(.*)\1$""", r"\2", match[3].strip()))
        self.decimal = decimal or decimal_sign(table, self.column)
        self.number = pd.to_numeric(self.value if self.value == match[3].strip() else "", errors="coerce")
        self.blanks = 0  # rows left out because they have no number to compare
        if self.sign in _ORDERINGS and np.isnan(self.number):
            raise InputError(
                f"--where {show(test)}: {self.sign} compares with one number, such as 2.5. "
                "Repeat --where for several tests, and select dates with --start and --end."
            )

    def __call__(self, frame: pd.DataFrame) -> np.ndarray:
        column = frame[self.column]
        if self.sign not in _ORDERINGS:
            text = column.astype(str).fillna("")
            same = text.str.lower() == self.value.lower() if column.dtype == bool else self._same_text(text)
            if np.isfinite(self.number) and abs(self.number) < 2**53:  # longer ids would be rounded
                same |= numbers.parse_numbers(column, self.decimal) == self.number
            return (~same if self.sign == "!=" else same).to_numpy()
        values = numbers.parse_numbers(column, self.decimal)
        unread = column[values.isna()].dropna()
        for row, cell in unread.drop_duplicates().items():
            if not numbers.MISSING.fullmatch(str(cell)) or "inf" in str(cell).lower():
                raise RowError(
                    row, f"{show(cell)} is not a number, which --where {show(self.test)} needs. Correct the row."
                )
        self.blanks += int(values.isna().sum())
        return _ORDERINGS[self.sign](values, self.number).to_numpy()

    def _same_text(self, text: pd.Series) -> pd.Series:
        return text.str.strip().isin([self.value, unicodedata.normalize("NFD", self.value)])
