"""Values on events, from a file or arrays to the waits that a model reads."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from tf_tpp import Events, InputError
from tf_tpp.cli import main
from tf_tpp.cli.command_lines import flags
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary

QUAKES = "time,Mag,depth,kind\n3.5,2.5,10,a\n1.25,4.0,,b\n2.1,3.1,7,a\n"


def test_values_follow_their_events_through_sorting(read):
    events = read(QUAKES, values=["mag", "depth"])
    assert events.value_names == ("Mag", "depth")
    np.testing.assert_array_equal(events.fields["value"], [[4.0, np.nan], [3.1, 7], [2.5, 10]])
    assert "1 of 3 events have no 'depth'" in " ".join(events.notices)
    assert events.reading["values"] == ["mag", "depth"]
    assert events.before(2.5).to_frame()["Mag"].tolist() == [4.0, 3.1]
    assert read(QUAKES).value_names == ()


def test_a_decimal_comma_and_a_filter(read):
    events = read("time;amount;kind\n1;1.234,5;a\n2;none given;b\n4;0,25;a\n", values="amount", where="kind==a")
    assert events.fields["value"].tolist() == [[1234.5], [0.25]]


@pytest.mark.parametrize(
    ("times", "values", "names"),
    [
        ([2.5, 1.0], [20, 10], ("value",)),
        ([2.5, 1.0], pd.Series([20, 10], [7, 3], name="size"), ("size",)),
        ([2.5, 1.0], {"size": [20, 10], "cost": [1, 2]}, ("size", "cost")),
        ([2.5, 1.0], np.array([[20, 1], [10, 2]]), ("value1", "value2")),
        ([np.array([2.5]), np.array([1.0])], {"size": [[10], [20]]}, ("size",)),
        (pd.DataFrame({"time": [2.5, 1.0], "size": [20, 10]}), "size", ("size",)),
    ],
)
def test_forms_in_python(times, values, names):
    events = Events(times, values=values)
    assert events.value_names == names
    assert events.fields["value"].dtype == np.float64
    assert events.fields["value"][:, 0].tolist() == [10, 20]


@pytest.mark.parametrize(
    ("cells", "message"),
    [("2,big", "row 3: 'big' in 'size'"), ("inf,2", "row 2: 'inf' in 'size'"), (",", "blank for every event")],
)
def test_a_column_that_holds_no_values(read, cells, message):
    with pytest.raises(InputError, match=message):
        read("time,size,kind\n1.5,{},a\n2.25,{},b\n".format(*cells.split(",")), values="size")


def test_arrays_that_hold_no_values():
    with pytest.raises(InputError, match="'inf' in 'value' is not a finite number"):
        Events([1.0, 2.5], values=[1.0, np.inf])
    with pytest.raises(InputError, match="Expected 2 values"):
        Events([1.0, 2.5], values=[1.0])


def test_waits_hold_the_models_values_in_its_order(read):
    events = read(QUAKES, values=["Mag", "depth"])
    waits = InterEventTimes.of(events, Vocabulary(value_names=["depth", "Mag"]))
    np.testing.assert_array_equal(waits["value"], [[np.nan, 4.0], [7, 3.1], [10, 2.5], [np.nan, np.nan]])
    assert "value" not in InterEventTimes.of(events, Vocabulary()).columns
    with pytest.raises(InputError, match=r"'Mag', but these lack it.*values="):
        InterEventTimes.of(read(QUAKES), Vocabulary.of(events))


def test_the_command():
    options = flags({"values": ["mag", "depth"]})
    assert options == ["--value", "mag", "--value", "depth"]
    facts = json.loads(CliRunner().invoke(main, ["info", "-", "--json", *options], input=QUAKES).stdout)
    assert facts["values"]["depth"] == {"least": 7, "median": 8.5, "most": 10, "blank": 1}
    assert "'Mag', from 2.5 to 4, median 3.1" in CliRunner().invoke(main, ["info", "-", *options], input=QUAKES).stdout
