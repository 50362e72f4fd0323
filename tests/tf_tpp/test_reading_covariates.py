"""Tables of covariates as people have them."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tf_tpp import Events, InputError
from tf_tpp.cli import main

EVENTS = pd.to_datetime(["2024-03-01 00:10:01", "2024-03-02 12:00:07", "2024-03-20 23:00:05"])
DAYS = pd.date_range("2024-03-01", periods=20)
SHOPS = "time,shop\n2024-03-01 10:00:01,a\n2024-03-02 11:00:07,b\n2024-03-03 09:30:05,a\n"


def at(events, name, *times, sequence=""):
    column = events.covariates.columns[name]
    values = column.at(column.owners_of([sequence]), events.scale.to_working(times) + events.scale.epoch)
    return [None if np.isnan(v) else column.categories[int(v)] if column.categories else v for v in values]


def test_a_value_holds_from_its_row_until_the_next_and_the_last_for_one_spacing():
    table = pd.DataFrame({"time": DAYS, "rain": np.arange(20.0)}).sample(frac=1, random_state=0)
    times = "2024-02-29 23:59:59", "2024-03-01", "2024-03-02 23:59:59", "2024-03-20 23:59", "2024-03-21"
    assert at(Events(EVENTS, covariates=table), "rain", *times) == [None, 0, 1, 19, None]


def test_a_log_of_changes_holds_until_the_events_end():
    events = Events(EVENTS, covariates=pd.DataFrame({"time": ["2024-03-01", "2024-03-03"], "price": [5, 6]}))
    assert at(events, "price", "2024-03-20 23:00", "2024-03-22") == [6, None]


def test_blanks_keep_the_value_before_but_not_for_long():
    rain = np.r_[1, np.nan, 3, 4, [np.nan] * 7, 12:21]
    events = Events(EVENTS, covariates=pd.DataFrame({"time": DAYS, "rain": rain}).set_index("time"))
    assert at(events, "rain", "2024-03-02", "2024-03-07", "2024-03-08", "2024-03-12") == [1, 4, None, 12]


def test_zones():
    table = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=600, freq="h"), "x": np.arange(600)})
    zoned = table.assign(time=table.time.dt.tz_localize("UTC"))
    assert at(Events(EVENTS, timezone="Asia/Tokyo", covariates=zoned), "x", "2024-03-01 10:30") == [1]
    assert at(Events(EVENTS, timezone="Asia/Tokyo", covariates=table), "x", "2024-03-01 10:30") == [10]
    with pytest.raises(InputError, match="have a time zone, and the events' have none"):
        Events(EVENTS, covariates=zoned)


def test_the_hour_that_comes_twice_in_autumn():
    times = pd.date_range("2024-11-02", periods=72, freq="h", tz="America/New_York").tz_localize(None)
    events = Events(["2024-11-02 01:00:03", "2024-11-04 09:00:10"], covariates={"time": times, "x": np.arange(72)})
    assert at(events, "x", "2024-11-03 01:30", "2024-11-03 02:30") == [25, 27]


def test_a_file_with_its_own_spelling_and_kinds_of_columns(read, tmp_path):
    rows = ["Date;shop;Rain;sky;open", "02.03.2024;a;T;;FALSE", "01.03.2024;a;1,5;fog;TRUE", "01.03.2024;b;0;sun;TRUE"]
    (path := tmp_path / "weather.csv").write_text("\n".join([*rows, rows[-1]]))
    events = read(SHOPS, sequence="shop", covariates=path)
    assert at(events, "Rain", "2024-03-01 12:00", "2024-03-02 12:00", sequence="a") == [1.5, 1.5]
    assert at(events, "sky", "2024-03-01 12:00", "2024-03-02 12:00", sequence="a") == ["fog", "(blank)"]
    assert at(events, "open", "2024-03-02 12:00", sequence="a") == [0]
    assert at(events, "Rain", "2024-03-01 12:00", sequence="b") == [0]
    assert "1 cells of 'Rain', such as 'T', count as blank" in " ".join(events.notices)
    assert "covariates" not in events.reading


def test_fixed_features_beside_a_series(read):
    fixed = pd.DataFrame({"sequence": ["a", "c"], "size": [30, 50], "opened": ["2001-01-01", "2002-01-01"]})
    events = read(SHOPS, sequence="shop", covariates=[fixed, pd.DataFrame({"time": DAYS, "rain": 1.0})])
    assert list(events.covariates.columns) == ["size", "rain"]
    assert at(events, "size", "1990-01-01", "2050-01-01", sequence="a") == [30, 30]
    assert at(events, "size", "2024-03-02", sequence="b") == [None]
    assert "1 sequences, such as 'b', have no row" in " ".join(events.notices)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"time": DAYS[[0, 0]], "x": [1.0, 2.0]}, "rows 1 and 2 have the same time, 2024-03-01.*values of 'x'"),
        ({"time": DAYS[[0, 0, 1, 1]], "zip": [*"abab"], "x": [1, 2, 3, 4]}, "Column 'zip' tells them apart"),
        ({"time": DAYS - pd.Timedelta(days=366), "x": 1}, "from 2023-03-01.*do not overlap"),
        ({"time": [1.5, 2.5], "x": [1, 2]}, "are plain numbers, but the events' are dates"),
        ({"time": ["2024-03-01", "2024-03-02", "soon"], "x": [1, 2, 3]}, "row 3: 'soon'"),
        ({"time": DAYS}, "no column besides the time"),
        ({"sequence": ["x"], "size": [1]}, "none of the events'"),
        ({"sequence": [0, 0], "size": [1, 2]}, "give one sequence different values of 'size'"),
        ({"a": [1, 2], "b": [3, 4]}, "Call the column of times 'time'"),
        (pd.DataFrame({"time": [], "x": []}), "have no rows"),
        ("weather.csv", "For a file, use tf_tpp.read_events"),
    ],
)
def test_faults_are_named(table, message):
    with pytest.raises(InputError, match=message):
        Events(EVENTS, covariates=table)


@pytest.mark.parametrize(
    ("times", "code", "message"),
    [(EVENTS, "Narnia", "such as US"), (EVENTS, "DE-XX", "Its regions are: .*BY"), ([1.0, 2.5], "US", "needs dates")],
)
def test_holidays_that_cannot_be(times, code, message):
    with pytest.raises(InputError, match=message):
        Events(times, holidays=code)


def test_commands_show_the_table_and_never_write_over_it(tmp_path):
    pd.DataFrame({"time": DAYS, "rain": np.arange(20)}).to_csv(path := tmp_path / "rain.csv", index=False)
    options = ["--covariates", str(path), "--holidays", "de-by"]
    facts = json.loads(CliRunner().invoke(main, ["info", "-", "--json", *options], input=SHOPS).stdout)
    assert facts["holidays"] == "DE-BY"
    assert facts["covariates"] == {"rain": "0 to 19, every 1 day, from 2024-03-01 00:00:00 until 2024-03-21 00:00:00"}
    result = CliRunner().invoke(main, ["compare", "-", "-o", str(path), *options], input=SHOPS)
    assert (result.exit_code, "is also an input" in result.stderr) == (2, True)


def test_numbers_with_units_are_pointed_out():
    events = Events(EVENTS, covariates={"time": DAYS, "rain": [f"{day} mm" for day in range(20)]})
    assert "'rain' was read as categories, such as '0 mm'" in " ".join(events.notices)
