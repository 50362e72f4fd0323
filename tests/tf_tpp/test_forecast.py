"""Count forecasts and backtests, against processes whose counts are known."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.data.durations import to_duration
from tf_tpp.inference.tally import Breakdown, EventTally
from tf_tpp.results import Paths


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7D", 604800),
        ("7d", 604800),
        ("1.5 Hours", 5400),
        ("30m", 1800),
        ("250ms", 0.25),
        ("90", 90),
        (timedelta(2), 172800),
    ],
)
def test_lengths_of_time(value, seconds):
    assert to_duration(value, "seconds", "horizon") == seconds


@pytest.mark.parametrize(
    ("value", "unit"),
    [("1M", "seconds"), ("-1h", "seconds"), (0, "seconds"), ("1e999", "seconds"), ("7D", "file units")],
)
def test_unusable_lengths_of_time(value, unit):
    with pytest.raises(InputError, match="horizon"):
        to_duration(value, unit, "horizon")


def test_sparse_summaries_equal_those_of_the_dense_counts():
    counts = np.random.default_rng(0).poisson([[0], [0.03], [0.7], [0], [9]], (5, 200))
    groups, path = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(counts.shape))
    paths = Paths(groups + 0.5, None, path, 0 * path, np.zeros(1), 5, 200, ())
    found = EventTally(paths, np.arange(6)).summary(Breakdown(sequence=False, period=True, mark=False))
    for name, level in (("low_count", 0.05), ("median_count", 0.5), ("high_count", 0.95)):
        np.testing.assert_array_equal(found[name], np.quantile(counts, level, axis=1, method="inverted_cdf"))
    np.testing.assert_allclose(found["mean_count"], counts.mean(axis=1))
    np.testing.assert_allclose(found["chance_of_any"], (counts > 0).mean(axis=1))


def test_a_poisson_forecast_is_poisson_in_every_breakdown():
    forecast = PointProcess.poisson(2).forecast(Events([[1, 2.5], [0.3]], end=4, tick=0), 10.25, every=5, paths=8000)
    for by, means in (((), [41]), (("sequence",), [20.5] * 2), (("sequence", "period"), [10, 10, 0.5] * 2)):
        table, truth = forecast.counts(*by), stats.poisson(means)
        np.testing.assert_allclose(table.mean_count, means, rtol=0.05)
        np.testing.assert_allclose(table.low_count, truth.ppf(0.05), atol=1)
        np.testing.assert_allclose(table.high_count, truth.ppf(0.95), atol=1)
        np.testing.assert_allclose(table.chance_of_any, truth.sf(0), atol=0.02)
    assert forecast.counts("period")[["start", "end"]].to_numpy().tolist() == [[4, 9], [9, 14], [14, 14.25]]
    assert len(forecast.to_frame()) == 1 + 3 + 2 + 6


def test_a_hawkes_forecast_has_the_mean_of_the_theory():
    # The expected intensity relaxes from 2.17 to base / (1 − branching) = 1 at rate decay × (1 − branching) = 0.2.
    forecast = PointProcess.hawkes(0.2, 0.8, 1).forecast([9.7, 9.8, 9.9], 5, now=10, paths=8000)
    assert forecast.counts().mean_count[0] == pytest.approx(5 + 1.17 * (1 - np.exp(-1)) / 0.2, rel=0.04)


def test_dated_marked_forecasts_have_dates_and_counts_by_mark():
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(rng.uniform(0, 100, 4000), "D")
    events = Events(dates, marks=rng.choice(["a", "b"], 4000, p=[0.75, 0.25]), end="2024-04-10")
    forecast = PointProcess("poisson").fit(events).forecast(events, "2D", every="1D")
    table = forecast.counts("period", "mark")
    np.testing.assert_allclose(table.mean_count, [30, 10, 30, 10], rtol=0.08)
    assert table.start[2] == pd.Timestamp("2024-04-11", tz="UTC")
    assert forecast.plot().get_ylabel() == "events per day"


def test_a_fan_of_very_many_paths_and_periods_can_be_drawn():
    forecast = PointProcess.poisson(0.1).forecast([1.0, 2.0], 1, every=1e-4, paths=250_000)
    assert len(forecast.plot().lines[1].get_ydata()) == 10_001


def test_an_oversized_forecast_is_refused():
    with pytest.raises(InputError, match="limit is 10,000"):
        PointProcess.poisson(1).forecast([1.0, 2.0], 100, every=0.001)


def test_backtests_of_a_true_model_cover_nine_in_ten_and_beat_the_period_before():
    rng = np.random.default_rng(0)
    events = Events([rng.uniform(0, 100, rng.poisson(400)) for _ in range(60)], start=0, end=100)
    result = tf_tpp.backtest(events, 10, model="poisson", folds=4, paths=400)
    assert len(result.table) == 240
    assert result.coverage == pytest.approx(0.91, abs=0.05)
    assert result.mae < result.naive_mae
    first, times = result.table.iloc[0], events.select(0).times
    assert (first.start, first.actual, first.previous) == (60, *np.histogram(times, [50, 60, 70])[0][::-1])


def test_a_backtest_does_not_see_the_horizon_that_it_forecasts():
    calm = np.random.default_rng(0).uniform(0, 100, 1000)
    surge = np.append(calm, np.linspace(80.01, 99.99, 5000))
    before, after = (tf_tpp.backtest(Events(t, end=100), 10, model="poisson", folds=2) for t in (calm, surge))
    assert after.table.mean_count[0] == before.table.mean_count[0]
    assert after.table.mean_count[1] > 3 * before.table.mean_count[1]
    assert after.coverage == 0
    assert "too narrow" in after.verdict
    with pytest.raises(InputError, match="shorter horizon"):
        tf_tpp.backtest(calm, 60)


def test_a_forecast_of_dates_starts_after_the_last_day():
    days = pd.date_range("2024-01-01", periods=30).repeat(6)
    events = Events(days, sequences=np.arange(180) % 2)
    model = PointProcess("poisson").fit(events)
    for now, start in ((None, "2024-01-31"), ("2024-01-10", "2024-01-10")):
        forecast = model.forecast(events, "2D", now=now, every="1D", paths=50)
        assert list(forecast.counts("period").start) == list(pd.date_range(start, periods=2))
        assert forecast.notes == ["Only the 2 sequences already seen are counted."]


def test_the_event_that_ends_a_record_does_not_swell_the_last_horizon():
    gaps = np.random.default_rng(0).exponential(size=(500, 30))
    table = tf_tpp.backtest(list(gaps.cumsum(axis=1) - gaps[:, :1]), 2, model="poisson", folds=1, paths=20).table
    assert table.actual.mean() == pytest.approx(2, abs=0.2)


def test_a_backtest_of_dates_without_a_time_of_day_replays_whole_days():
    table = tf_tpp.backtest(pd.date_range("2024-01-01", periods=30).repeat(6), "2D", model="poisson", folds=2).table
    assert list(table.start) == [pd.Timestamp("2024-01-27"), pd.Timestamp("2024-01-29")]
    assert list(table.actual) == [12, 12]


def test_a_backtest_says_when_its_model_loses_mass():
    times = np.random.default_rng(0).lognormal(0, 2, 200).cumsum()
    assert "does not integrate to 1" in tf_tpp.backtest(times, 50, model="exp", folds=1, paths=20).verdict
