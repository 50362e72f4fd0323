"""Tables of counts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tf_tpp import Events, InputError, PointProcess, read_events

DAY = 86400


def table(freq, name="y", periods=60, **options):
    times = pd.date_range("2024-01-01", periods=periods, freq=freq, **options)
    return pd.DataFrame({"ds": times, name: np.random.default_rng(0).poisson(20, periods)})


@pytest.mark.parametrize(
    "frame",
    [
        *(table(freq) for freq in ("15min", "h", "D", "B", "W", "MS", "ME")),
        table("D", "passengers"),
        table("D", "count").sample(20, random_state=0),
        pd.concat([table("D").assign(shop=shop) for shop in "abc"]).sort_values("ds"),
        pd.DataFrame({"t": range(10), "count": [1, 0, 4, 2, 2, 0, 1, 1, 3, 5]}),
    ],
)
def test_counts_are_not_taken_for_events(frame, read):
    for reading in (lambda **o: Events(frame, **o), lambda **o: read(frame.to_csv(index=False), **o)):
        with pytest.raises(InputError, match=f"--count '{frame.columns[1]}'"):
            reading()
        assert len(reading(count=frame.columns[1])) == frame.iloc[:, 1].sum()
        assert len(reading(count="none")) == len(frame)


@pytest.mark.parametrize(
    "frame",
    [
        table("D", "amount"),
        table("D").assign(ds=lambda frame: frame["ds"] + pd.to_timedelta(frame["y"] * 61, "s")),
        table("D").rename(columns={"y": "ticket"}).assign(ticket=range(60)),
    ],
)
def test_events_with_whole_numbers_are_not_taken_for_counts(frame):
    assert len(Events(frame)) == 60


def test_counts_without_a_header(read):
    text = "".join(f"{time} {count}\n" for time, count in table("h").values)
    with pytest.raises(InputError, match="--count '3'"):
        read(text)
    assert len(read(text, count=3)) == table("h")["y"].sum()


def test_the_window_covers_the_rows_with_no_events():
    events = read_events(Path(__file__).parent / "cases" / "daily_counts.csv", count="y")
    assert list(events.to_frame()["time"].dt.day) == [4, 4, 12, 21, 21, 21, 21]
    assert (events.tick, events.starts[0], events.ends[0], events.scored.all()) == (DAY, 0, 28 * DAY, True)
    forecast = PointProcess("poisson").fit(events).forecast(events, "28D", paths=4000)
    assert forecast.counts()["mean_count"][0] == pytest.approx(7, rel=0.15)


@pytest.mark.parametrize(("freq", "end"), [("MS", "2024-05-01"), ("ME", "2024-05-01"), ("h", "2024-01-01 04:00")])
def test_events_stay_inside_their_periods(freq, end):
    frame = table(freq, periods=4).assign(y=[500, 400, 0, 300])
    events = Events(frame, count="y")
    periods = events.from_time(events.times).to_period(freq[0])
    assert periods.value_counts().sort_index().tolist() == [500, 400, 300]
    assert events.from_time(events.ends[0]) == pd.Timestamp(end)


def test_days_of_23_hours():
    frame = table("D", periods=120, tz="Europe/Paris")
    events = Events(frame, count="y")
    assert pd.Series(events.from_time(events.times).date).value_counts().sort_index().tolist() == list(frame["y"])


def test_a_window_keeps_whole_periods(read):
    frame = table("D")
    events = read(frame.to_csv(index=False), count="y", start="2024-01-02 12:00", end="2024-01-05 12:00")
    assert len(events) == frame["y"][2:4].sum()
    assert list(events.from_time([*events.starts, *events.ends]).day) == [3, 5]


def test_sequences_and_marks(read):
    text = "day,item,n\n2024-01-01,a,0\n2024-01-02,a,1\n2024-01-03,a,0\n2024-01-03,b,200\n2024-01-03,c,200\n"
    assert read(text, count="n", sequence="item").starts.tolist() == [0, 2 * DAY, 2 * DAY]
    assert read(text, count="n", sequence="item", top=1).sequence_names == ("b",)
    assert np.count_nonzero(np.diff(read(text, count="n", mark="item").marks)) > 150  # not all b, then all c


@pytest.mark.parametrize(("count", "message"), [("-1", "row 3"), ("1.5", "row 3"), ("", "row 3"), ("1e12", "limit")])
def test_bad_counts(read, count, message):
    with pytest.raises(InputError, match=message):
        read(f"day,n\n2024-01-01,2\n2024-01-02,{count}\n", count="n")
