"""The JSON and the files that commands write."""

import csv
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from tf_tpp import InputError
from tf_tpp.cli.output import print_json
from tf_tpp.files import check_output, write_csv, write_text


def written(tmp_path, column):
    write_csv(tmp_path / "out.csv", pd.DataFrame({"row": range(len(column)), "value": column}))
    with (tmp_path / "out.csv").open() as stream:
        return [row["value"] for row in csv.DictReader(stream)]


def test_a_table_is_a_list_of_rows_in_json(capsys):
    dates = pd.to_datetime(["2024-01-01 10:00", None, "2024-01-01 10:00"], utc=True)
    print_json({"rows": pd.DataFrame({"at": dates, "wait": [0.5, np.inf, np.nan], "count": [1, 2, 3]})})
    assert json.loads(capsys.readouterr().out)["rows"] == [
        {"at": "2024-01-01T10:00:00+00:00", "wait": 0.5, "count": 1},
        {"at": None, "wait": None, "count": 2},
        {"at": "2024-01-01T10:00:00+00:00", "wait": None, "count": 3},
    ]


def test_written_numbers_keep_every_digit(tmp_path):
    numbers = [0.1 + 0.2, 1e-300, 1.7e9 + 1e-6, -3.0, np.inf]
    *cells, missing = written(tmp_path, [*numbers, np.nan])
    assert ([float(cell) for cell in cells], missing) == (numbers, "")


@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kolkata"])
@pytest.mark.parametrize("clock", ["00:00", "01:02:03.000456"])
def test_written_dates_keep_their_wall_clock_and_offset(tmp_path, zone, clock):
    dates = pd.to_datetime([f"2024-01-01 {clock}", f"2024-07-01 {clock}", None]).tz_localize(zone)
    *cells, missing = written(tmp_path, dates)
    assert [datetime.fromisoformat(cell).isoformat() for cell in cells] == [date.isoformat() for date in dates[:2]]
    assert missing == ""


def test_json_never_holds_nan(capsys):
    print_json({"a": np.array([1, np.inf]), "b": np.float32("nan"), "c": [pd.NaT, pd.Timestamp("2024-01-01")]})
    assert capsys.readouterr().out == '{"a": [1.0, null], "b": null, "c": [null, "2024-01-01T00:00:00"]}\n'


def test_written_text_is_never_a_formula(tmp_path):
    write_csv(tmp_path / "out.csv", pd.DataFrame({"=name": ["=1+1", "@a", "-x", "-1", "b"], "n": -1.5}))
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines == ["'=name,n", "'=1+1,-1.5", "'@a,-1.5", "'-x,-1.5", "-1,-1.5", "b,-1.5"]


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    class Interrupts:
        def __str__(self):
            raise KeyboardInterrupt

    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_csv(path, pd.DataFrame({"a": ["new", Interrupts()]}))
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_an_output_may_not_be_an_input_under_another_name(tmp_path):
    source, link = tmp_path / "events.csv", tmp_path / "link.csv"
    source.write_text("1\n2\n")
    link.symlink_to(source)
    check_output(tmp_path / "new.csv", source)
    for output, message in ((link, "also an input"), (tmp_path, "folder"), (tmp_path / "no" / "a.csv", "no folder")):
        with pytest.raises(InputError, match=message):
            check_output(output, source)


def test_a_failed_write_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(OSError, match=r"absent.page\.html"):
        write_text(tmp_path / "absent" / "page.html", "text")
