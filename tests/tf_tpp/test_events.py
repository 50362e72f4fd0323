import numpy as np
import pandas as pd
import pytest
import scipy.stats

from tf_tpp import Events, InputError


def poisson_times(count, mean_gap=1.0, seed=0):
    return np.random.default_rng(seed).exponential(mean_gap, count).cumsum()


def test_sequences_are_sorted_and_keep_their_marks():
    frame = pd.DataFrame({"t": [5.5, 1.0, 2.0, 0.5], "user": [10, 9, 10, 9], "kind": ["b", "a", None, "b"]})
    events = Events(frame, time="t", marks="kind", sequences="user")
    assert events.to_frame().values.tolist() == [["9", 0.5, "b"], ["9", 1, "a"], ["10", 2, "(blank)"], ["10", 5.5, "b"]]
    np.testing.assert_array_equal(events.gaps, [np.nan, 0.5, np.nan, 3.5])
    assert events.scored.tolist() == [False, True, False, True]


def test_windows_per_sequence_with_an_empty_and_a_one_event_sequence():
    events = Events([[1.0, 4.0, 10.0], [], [103.0]], start=[0, 0, 100], end={"0": 10, "1": 10, "2": 110})
    assert events.offsets.tolist() == [0, 2, 2, 3]
    assert events.gaps.tolist() == [1, 3, 3]
    assert events.scored.all()
    assert "1 events outside" in events.notices[0]


def test_an_event_at_the_start_is_scored_only_if_it_can_be_spread():
    assert Events(np.arange(10), start=0, end=10).scored.all()
    assert Events(np.arange(10), start=0, end=10, tick=0).scored.tolist() == [False] + [True] * 9


def test_ties_become_strictly_increasing_and_keep_their_order():
    for seed in range(100):
        events = Events([1, 2, 2, 2.000001], marks=list("dcba"), seed=seed)
        assert (np.diff(events.times) > 0).all()
        assert events.to_frame()[["time", "mark"]].values.tolist() == [[1, "d"], [2, "c"], [2, "b"], [2.000001, "a"]]


def test_spreading_turns_a_rounded_poisson_process_back_into_one():
    events = Events(np.floor(poisson_times(20_000, 0.5)))
    assert (events.tick, events.spread) == (1, True)
    np.testing.assert_array_equal(np.floor(events.times), events.recorded)
    assert scipy.stats.kstest(np.diff(events.times), scipy.stats.expon(scale=0.5).cdf).pvalue > 0.01


def test_draws_depend_on_the_seed_but_not_on_other_sequences():
    alone = Events([[1, 2, 2, 5]], sequences=["a"])
    beside = Events([np.arange(50), [1, 2, 2, 5]], sequences=["b", "a"])
    np.testing.assert_array_equal(alone.times, beside.select([1]).times)
    assert (Events([[1, 2, 2, 5]], sequences=["a"], seed=1).times != alone.times).all()


def test_no_spread_time_passes_the_end():
    assert Events([0] + [60] * 200, end=61).times.max() < 61


def test_ties_far_from_zero_are_still_separated():
    assert (np.diff(Events([1e15] * 3 + [1e15 + 8] * 20).times) > 0).all()


@pytest.mark.parametrize("tick", [1, 60, 0.001, 1 / 3600, 1 / 30_000, 0.25])
@pytest.mark.parametrize("count", [30, 3000])
def test_the_tick_is_found_in_any_unit_and_origin(tick, count):
    assert Events(np.floor(poisson_times(count, 20)) * tick + 12.3456789).tick == pytest.approx(tick, rel=1e-6)


def test_the_tick_survives_rounding_and_a_few_finer_stamps():
    seconds = np.floor(poisson_times(2000, 30))
    assert Events(np.round(seconds / 60, 6)).tick == pytest.approx(1 / 60, rel=1e-5)
    seconds[[5, 700]] += 0.52
    assert Events(seconds).tick == 1


@pytest.mark.parametrize(
    "times",
    [
        poisson_times(5000),
        np.unique(np.floor(poisson_times(200, 10_000))),
        np.arange(500.0),
        60 * np.arange(500) + np.random.default_rng(0).normal(0, 0.01, 500),
        np.array([2.0, 5, 6]),
    ],
    ids=["continuous", "fine grid", "regular", "nearly regular", "few"],
)
def test_times_that_no_model_can_exploit_are_left_alone(times):
    np.testing.assert_array_equal(Events(times).times, times)


def test_whole_local_days_have_a_tick_of_a_day_across_a_clock_change():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.floor(poisson_times(300)), "D")
    assert Events(days, timezone="Europe/Paris").tick == 86400


def test_dates_keep_their_precision_and_zone():
    dates = pd.DatetimeIndex(["2024-03-09 12:00:00.000000001", "2024-03-11 06:00:00"], tz="America/New_York")
    events = Events(dates)
    assert events.gaps[1] == pytest.approx(41 * 3600 - 1e-9, abs=1e-10)  # the clocks skipped an hour
    assert list(events.to_frame()["time"]) == list(dates)
    assert events.clock(events.times[1:]) % (7 * 86400) == pytest.approx(6 * 3600)  # a Monday
    assert events.to_time("2024-03-11 06:00") == events.to_time("2024-03-11T10:00Z") == events.times[1]
    assert pd.isna(events.from_time(np.inf))


@pytest.mark.parametrize("resolution", ["s", "ns"])
def test_a_window_of_elapsed_times_is_in_seconds(resolution):
    elapsed = np.array([1, 5, 9], "m8[s]").astype(f"m8[{resolution}]")
    events = Events(elapsed, start=pd.Timedelta("500ms"), end=elapsed[-1])
    assert (events.recorded.tolist(), events.starts.tolist(), events.ends.tolist()) == ([1, 5], [0.5], [9])


def test_a_split_scores_every_test_event_and_hides_it_from_training():
    times = poisson_times(1000)
    train, test = Events(times).split(0.8)
    np.testing.assert_array_equal(train.times, times[:800])
    np.testing.assert_array_equal(test.gaps[test.scored], np.diff(times)[799:])
    assert np.isnan(train.ends).all()


def test_a_split_cuts_all_sequences_at_one_time_or_between_sequences():
    events = Events([[1.0, 2, 9], [3.0, 4], [8.0]], start=[0, 0, 7], end=10)
    train, test = events.split(2 / 3)
    assert (train.times.tolist(), train.ends.tolist()) == ([1, 2, 3, 4], [4, 4])
    assert test.times[test.scored].tolist() == [9, 8]
    train, test = events.split(2 / 3, by="sequence")
    assert (train.sequence_names, test.sequence_names) == (("0", "1"), ("2",))


def test_before_ends_the_window():
    early = Events([[1.0, 2, 9], [8.0]]).before(5)
    assert (early.times.tolist(), early.offsets.tolist(), early.ends.tolist()) == ([1, 2], [0, 2, 2], [5, 5])


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        ([1, np.nan], {}, "Time 1"),
        ([1, np.inf], {}, "Time 1"),
        (["2024-01-01", "soon"], {}, "soon"),
        ([3, 3, 3], {}, "same time"),
        ([1, 2, 2], {"tick": 0}, "--tick 0"),
        ([1, 2], {"tick": -1}, "--tick"),
        ([1, 2], {"marks": ["a"]}, "Expected 2 marks"),
        ([1, 2], {"start": 3, "end": 2}, "after its start"),
        ([1, 2], {"start": "2024-01-01"}, "--unit"),
        (["2024-01-01"], {"start": "01/02/2024"}, "not a date"),
        (["2024-01-01"], {"timezone": "Mars/Olympus"}, "not a time zone"),
        ([1_700_000_000_000_000_000, 1_700_000_000_000_000_001], {}, "--unit ns"),
        (np.ones((3, 2)), {}, "shape"),
        ("events.csv", {}, "read_events"),
        (np.arange(20_001), {"marks": np.arange(20_001)}, "limit is 20,000"),
        (np.broadcast_to(0.0, 50_000_001), {}, "50,000,000 events"),
    ],
)
def test_bad_input_is_refused(times, options, message):
    with pytest.raises(InputError, match=message):
        Events(times, **options)
