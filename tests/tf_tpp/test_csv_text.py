import numpy as np
import pandas as pd

from tf_tpp import csv_text
from tf_tpp.files import write_csv


def test_every_kind_of_column_is_written_as_pandas_writes_it(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_text, "CELLS", 18)  # two rows at a time
    dates = pd.to_datetime(["2024-03-01 10:00:00.250", None, "1960-07-01 00:00:00.000"])
    frame = pd.DataFrame(
        {
            "text, quoted": ['a "b"', "two\nlines, é", None],
            "float": [0.1 + 0.2, np.nan, -np.inf],
            "int": [1, -2, 3],
            "maybe": pd.array([1, None, 3], "Int64"),
            "flag": [True, False, True],
            "date": dates,
            "day": dates.normalize(),
            "zoned": dates.floor("s").tz_localize("America/New_York"),
            "mixed": [1.5, "x", None],
        }
    )
    for rows in (frame, frame[:0]):
        write_csv(tmp_path / "t.csv", rows)
        assert (tmp_path / "t.csv").read_text(encoding="utf-8") == rows.to_csv(index=False, lineterminator="\n")
