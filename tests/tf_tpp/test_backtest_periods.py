"""A backtest's origins, fits, periods and baseline."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.evaluation.baseline import pinball_loss, seasonal_quantiles

MONDAY = pd.Timestamp("2024-01-01")


def dates(days):
    return MONDAY + pd.to_timedelta(np.sort(days), "D")


@pytest.fixture
def fits(monkeypatch):
    """The options and the events of every fit."""
    made, fit = [], PointProcess.fit
    monkeypatch.setattr(PointProcess, "fit", lambda self, e, **k: made.append((self.options, e)) or fit(self, e, **k))
    return made


def test_the_pinball_loss_by_hand():
    # 10 against 4, 8, 9: short by 6, 2 and 1. And 0 against the same: over by 4, 8 and 9.
    expected = [(0.05 * 6 + 0.5 * 2 + 0.95 * 1) / 3, (0.95 * 4 + 0.5 * 8 + 0.05 * 9) / 3]
    assert pinball_loss(np.array([10, 0]), np.array([[4, 8, 9]] * 2)) == pytest.approx(expected)


def test_the_baseline_follows_the_season_holds_nine_in_ten_and_never_looks_ahead():
    rng, means = np.random.default_rng(0), np.array([200, 0, 50, 100])
    counts = rng.poisson(rng.gamma(25, np.tile(means, 10) / 25, (500, 40)))
    totals = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0)))[:, :33]  # known up to time 32

    def count(times):
        return np.take_along_axis(totals, times.astype(int), axis=1)

    low, median, high = seasonal_quantiles(count, np.zeros(500), np.full(500, 32), np.arange(9), 4).T
    assert median.mean(axis=1) == pytest.approx(np.tile(means, 2), rel=0.03)
    actual = counts[:, 32:].T
    assert ((low <= actual) & (actual <= high))[np.tile(means, 2) > 0].mean() == pytest.approx(0.89, abs=0.03)


def test_periods_show_a_model_that_is_right_in_all_and_wrong_on_each_day(fits):
    days = np.random.default_rng(0).uniform(0, 420, 420 * 8)
    stamps = dates(days[days % 7 < 5])
    result = tf_tpp.backtest(Events(stamps, end="2025-02-24"), "7D", every="1D", model="poisson", paths=200)
    assert (len(result.table), len(fits)) == (30, 5)
    assert result.coverage > 0.75
    assert result.periods.covered.mean() < 0.7
    assert result.loss > 1.5 * result.baseline_loss
    assert "periods' intervals as too narrow" in result.verdict
    assert "past weeks: the model is worse" in result.verdict
    assert list(result.by_period.forecasts) == [30] * 7
    assert (result.periods.groupby("period").start.agg(lambda s: s.dt.day_name().nunique()) == 7).all()
    by_day = stamps.normalize().value_counts()
    assert list(result.periods.actual) == [by_day.get(day, 0) for day in result.periods.start]


def test_a_true_model_has_the_loss_of_its_distribution_and_beats_the_baseline():
    rng = np.random.default_rng(0)
    events = Events([rng.uniform(0, 200, rng.poisson(800)) for _ in range(10)], start=0, end=200)
    result = tf_tpp.backtest(events, 3, every=1, model="poisson", paths=400)
    counts, truth = np.arange(30), stats.poisson(4)
    losses = [np.maximum(p * (counts - truth.ppf(p)), (p - 1) * (counts - truth.ppf(p))) for p in (0.05, 0.5, 0.95)]
    assert result.loss == pytest.approx(np.mean(losses, axis=0) @ truth.pmf(counts), rel=0.07)
    assert "the model is better" in result.verdict
    assert "too narrow" not in result.verdict


def test_overlapping_origins_are_not_taken_for_independent_ones():
    days = np.random.default_rng(0).uniform(0, 56, 300)
    result = tf_tpp.backtest(Events(dates(days), start=MONDAY, end="2024-02-26"), "7D", model="poisson", paths=100)
    assert list(result.table.start) == list(pd.date_range("2024-01-29", "2024-02-19"))
    assert "of 22 forecasts (they overlap, and are worth about 4)" in result.verdict
    assert "so few say little" in result.verdict


def test_it_fits_what_fit_would_on_a_file_that_ends_at_the_origin(fits):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"time": rng.uniform(0, 100, 600), "user": rng.integers(0, 200, 600)})
    events = Events(frame, time="time", sequences="user")
    now = tf_tpp.backtest(events, 10, model="const", steps=25, time_step=2, seed=7, folds=1, paths=5).table.start[0]
    [(options, given)] = fits
    assert (options.steps, options.time_step, options.seed) == (25, 2, 7)
    cut = Events(frame[frame.time <= now], time="time", sequences="user")
    rates = [PointProcess("poisson").fit(part).summary()["parameters"]["rate"] for part in (given, cut)]
    assert rates[0] == pytest.approx(rates[1])


def test_default_origins_begin_where_there_is_enough_to_fit_on():
    times = np.append(0, np.random.default_rng(0).uniform(70, 100, 60))
    result = tf_tpp.backtest(times, 5, model="hawkes", fits=1, paths=20)
    assert 10 < np.sum(times <= result.table.start[0]) < 20
    with pytest.raises(InputError, match="Too few events"):
        tf_tpp.backtest(times, 5, model="hawkes", folds=8)


def test_many_sequences_with_clocks_of_their_own_need_one_fold():
    gaps = np.random.default_rng(0).exponential(size=(300, 12))
    result = tf_tpp.backtest(list(gaps.cumsum(axis=1) - gaps[:, :1]), 3, model="poisson", paths=50)
    assert set(result.table.fold) == {1}
    assert "the model is better" in result.verdict
