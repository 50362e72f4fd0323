"""Collecting a column of marks or sequence ids as integer codes, so that a large file's text is never all in memory."""

import numpy as np
import pandas as pd

from tf_tpp.data.inputs import encode
from tf_tpp.data.table import RowError, show
from tf_tpp.files import unescape_formula


class LabelCollector:
    def __init__(self, column: int) -> None:
        self.column = column
        self._codes: list[np.ndarray] = []
        self._values: list[pd.Series] = []

    def add(self, frame: pd.DataFrame) -> None:
        column = frame[self.column]
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if values.dtype == "str" and (garbled := values.str.contains("\ufffd", regex=False)).any():
            raise RowError(
                column.index[np.argmax(garbled[codes])],
                f"{show(values[garbled][0])} is not UTF-8 text. Name the file's encoding, such as --encoding cp1252.",
            )
        self._codes.append(codes.astype(np.int32))
        self._values.append(pd.Series(values if values.dtype.kind == "f" else values.astype(str)))

    def finish(self) -> pd.Categorical:
        """The labels of all batches, with their categories sorted."""
        places, values = pd.factorize(pd.concat(self._values), use_na_sentinel=False)
        distinct, names = encode([unescape_formula(v) if isinstance(v, str) else v for v in values.tolist()])
        tables = np.split(distinct[places], np.cumsum([len(part) for part in self._values]))
        codes = np.concatenate([table[part] for table, part in zip(tables, self._codes, strict=False)])
        self._codes, self._values = [], []
        return pd.Categorical.from_codes(codes, names)
