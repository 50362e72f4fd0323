"""`--where`: comparisons of a column with a value. They are parsed, never run as code."""

import operator
import re
import unicodedata

import numpy as np
import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.column_names import find_column
from tf_tpp.data.table import Skipped, Table, as_text, show
from tf_tpp.errors import InputError

COMPARISON = re.compile(r"([^<>=!]+)(<=|>=|==|!=|<|>|=)(?![<>=])(.*)", re.DOTALL)
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Filter:
    def __init__(self, test: str, table: Table, decimal: str | None) -> None:
        if not (match := COMPARISON.fullmatch(test)):
            raise InputError(f"--where {show(test)} is not a comparison. Write it like 'mag>=2.5' or 'type==blast'.")
        self.test, self.sign = test, match[2]
        self.column = find_column(table, match[1].strip().strip("'\"`"), "--where")
        self.value = unicodedata.normalize("NFC", re.sub(r"""^(['"])(.*)\1$""", r"\2", match[3].strip()))
        self.decimal = decimal or numbers.decimal_sign(table, self.column)
        self.number = pd.to_numeric(self.value if self.value == match[3].strip() else "", errors="coerce")
        if self.sign in ORDERINGS and np.isnan(self.number):
            advice = "Repeat --where for several tests, and select dates with --start and --end"
            raise InputError(f"--where {show(test)}: {self.sign} compares with one number, such as 2.5. {advice}.")

    def passes(self, column: pd.Series, unnumbered: Skipped) -> pd.Series:
        if self.sign in ORDERINGS:
            values = numbers.parse_numbers(column, self.decimal)
            if len(unread := as_text(column[values.isna()])):
                unnumbered.add(show(self.test), (unread.index[0], [unread.iloc[0]]), len(unread))
            return ORDERINGS[self.sign](values, self.number)
        text = as_text(column)
        same = text.isin([self.value, unicodedata.normalize("NFD", self.value)])
        if self.value.lower() in ("true", "false"):
            same = text.str.lower() == self.value.lower()
        if np.isfinite(self.number) and abs(self.number) < 2**53:  # longer ids would be rounded
            same |= numbers.parse_numbers(column, self.decimal) == self.number
        return ~same if self.sign == "!=" else same


def passing(filters: list[Filter], frame: pd.DataFrame, unnumbered: Skipped) -> np.ndarray:
    """Which rows pass all the filters. Those that have no number to compare fail, and are counted in `unnumbered`."""
    passed = np.ones(len(frame), bool)
    for test in filters:
        passed[passed] = test.passes(frame[test.column][passed], unnumbered)
    return passed
