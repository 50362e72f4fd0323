"""Forecasts of one stream, on records whose true rate is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.inference.tally import PeriodTally

MONDAY, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)


def dates(rate, days, top, seed=0):
    """Poisson events at `rate(t)` a day, which is at most `top`, for t in days since a Monday."""
    rng = np.random.default_rng(seed)
    t = np.sort(rng.uniform(0, days, rng.poisson(top * days)))
    return MONDAY + pd.to_timedelta(t[rng.random(len(t)) * top < rate(t)], "D").as_unit("us")


def fitted(times, **window):
    events = Events(times, **window)
    return PointProcess(steps=300).fit(events), events


def daily(model, events, days=7, **options):
    return model.forecast(events, f"{days}D", every="1D", **options).counts("period")


@pytest.fixture(scope="module")
def weather():
    """300 a day on average, with office hours, quiet weekends, and days that differ by 20%."""
    shocks = np.random.default_rng(1).lognormal(-0.02, 0.2, 200)

    def rate(t):
        return 300 * shocks[t.astype(int)] * (1 - np.cos(2 * np.pi * t)) * np.where(t % 7 < 5, 1.2, 0.5)

    times = dates(rate, 200, 1400)
    return *fitted(times, end=MONDAY + 98 * DAY), times


def test_daily_intervals_hold_on_a_busy_record(weather):
    model, _, times = weather
    events, actual = Events(times), np.bincount((times - MONDAY).days)[98:196]
    table = pd.concat(daily(model, events, now=MONDAY + day * DAY) for day in range(98, 196, 7))
    assert np.mean((table.low_count <= actual) & (actual <= table.high_count)) == pytest.approx(0.9, abs=0.07)
    assert (table.high_count / table.low_count).median() < 2.4  # the truth is about 2


@pytest.mark.parametrize("kind", ["weather", "poisson", "hawkes", "regular"])
def test_counting_by_period_agrees_with_simulation(kind, request):
    if kind == "weather":
        model, events, horizon = *request.getfixturevalue(kind)[:2], 2 * 86400
    elif kind == "regular":
        model, events, horizon = *fitted(np.random.default_rng(0).gamma(4, 0.25, 6000).cumsum()), 400
    else:
        model = PointProcess.poisson(1) if kind == "poisson" else PointProcess.hawkes(0.5, 0.5, 2)
        events, horizon = model.simulate(300), 400
    forecast = model.forecast(events, horizon, every=horizon / 2, paths=1500)
    assert isinstance(forecast._tally, PeriodTally)
    paths, table = forecast.paths, forecast.counts("period")
    counts = np.bincount(paths.path * 2 + (paths.times > paths.now + horizon / 2)).reshape(-1, 2)
    np.testing.assert_allclose(table.mean_count, counts.mean(axis=0), rtol=0.03)
    widths = np.ptp(np.quantile(counts, [0.05, 0.95], axis=0), axis=0)
    np.testing.assert_allclose(table.high_count - table.low_count, widths, rtol=0.2)


def test_a_stream_too_busy_to_simulate_is_counted_by_mark():
    rng = np.random.default_rng(0)
    events = Events(rng.exponential(size=4000).cumsum(), marks=rng.random(4000) < 0.25)
    forecast = PointProcess("poisson").fit(events).forecast(events, 1e7, every=1e6)
    np.testing.assert_allclose(forecast.counts("period", "mark").mean_count, [750_000, 250_000] * 10, rtol=0.06)
    with pytest.raises(InputError, match="limit"):
        _ = forecast.paths


def test_intervals_narrow_when_the_days_become_calm():
    """Days differ by 40% at first, and by 5% after the fit."""
    shocks = np.exp(np.random.default_rng(2).normal(size=200) * np.where(np.arange(200) < 80, 0.4, 0.05))
    times = dates(lambda t: 150 * shocks[t.astype(int)] * (1 - np.cos(2 * np.pi * t)), 200, 900)
    model = fitted(times, end=MONDAY + 80 * DAY)[0]
    wild, calm = (daily(model, Events(times), now=MONDAY + day * DAY) for day in (80, 199))
    assert (wild.high_count / wild.low_count).median() > 3  # the truth is 3.9
    assert (calm.high_count / calm.low_count).median() < 2  # and 1.4


def test_the_level_knows_only_earlier_events(weather):
    model, _, times = weather
    whole, part = (model.score(times[:stop]).time_nll for stop in (20_000, 10_000))
    np.testing.assert_allclose(whole[:9_999], part, rtol=1e-5, atol=1e-5)


def test_score_predict_and_simulate_describe_one_process(weather, tmp_path):
    model, _, times = weather
    model.save(tmp_path / "m.keras")
    events = Events(times[:30_000])
    scored = model.score(events.split(0.9999)[1], intervals=True).median_wait[-1]
    assert tf_tpp.load(tmp_path / "m.keras").predict(times[:29_999]).median_wait[0] == pytest.approx(scored, rel=1e-3)
    assert stats.kstest(model.score(model.simulate(6000, sequences=4)).residual, "expon").statistic < 0.02


def test_a_trend_is_followed():
    model, events = fitted(dates(lambda t: 10 + t, 100, 110), end=MONDAY + 100 * DAY)
    total = model.forecast(events, "14D").counts().iloc[0]
    assert total.low_count < 1638 < total.high_count < 2300
    assert total.median_count == pytest.approx(1638, rel=0.08)


@pytest.mark.parametrize("opens", [False, True])
def test_a_lasting_change_of_the_week_is_followed(opens):
    times = dates(lambda t: 48.0 * ((t % 7 < 5) | ((t >= 126) == opens)), 182, 48)
    means = daily(*fitted(times, end=MONDAY + 182 * DAY)).median_count
    assert means.tolist() == pytest.approx([48] * 5 + [48 * opens] * 2, rel=0.2, abs=1)


def test_three_wet_tuesdays_in_a_wet_season_are_no_change_of_the_week():
    wet = np.random.default_rng(3).random(154) < 0.25
    wet[[127, 134, 141, 148]], wet[-3:] = [False, True, True, True], False
    times = dates(lambda t: 200 * np.where(wet[t.astype(int)], 0.4, 1) * (1 - np.cos(2 * np.pi * t)), 154, 400)
    assert daily(*fitted(times, end=MONDAY + 154 * DAY)).median_count[1] == pytest.approx(200, rel=0.15)


def test_a_stormy_week_among_many_storms_is_no_new_level():
    """Storms last three days, and overlap."""
    stormy = np.convolve(np.random.default_rng(4).random(154) < 0.1, np.ones(3), "same") > 0
    stormy[-8:] = [False] + [True] * 7
    times = dates(lambda t: 60 * np.where(stormy[t.astype(int)], 4, 1) * (1 - np.cos(2 * np.pi * t)), 154, 480)
    model = fitted(times, end=MONDAY + 140 * DAY)[0]
    assert daily(model, Events(times, end=MONDAY + 154 * DAY)).median_count[6] < 150  # calm days have 60, storms 240


def test_a_sudden_fall_is_followed_within_ten_days():
    shocks = np.random.default_rng(0).lognormal(0, 0.15, 135)
    times = dates(lambda t: np.where(t < 120, 100, 40) * shocks[t.astype(int)] * (1 - np.cos(2 * np.pi * t)), 135, 400)
    model = fitted(times, end=MONDAY + 110 * DAY)[0]
    assert daily(model, Events(times, end=MONDAY + 130 * DAY)).median_count[3] == pytest.approx(40, rel=0.25)


def test_two_weeks_show_a_shop_that_is_mostly_closed():
    times = dates(lambda t: 300.0 * ((t % 7 < 5) & (np.abs(t % 1 * 24 - 13) < 4)), 14, 300)
    model, events = fitted(times, end=MONDAY + 14 * DAY)
    table = model.forecast(events, "7D", every="1h").counts("period")
    open_hours = (table.start.dt.day_of_week < 5) & table.start.dt.hour.between(9, 16)
    assert table.mean_count[open_hours].sum() == pytest.approx(500, rel=0.1)
    assert table.mean_count[~open_hours].sum() < 5


def test_a_year_and_a_tide_are_found():
    def rate(t):
        return 6 * (1 + 0.5 * np.cos(2 * np.pi * t / 365.25)) * (1 + 0.6 * np.sin(2 * np.pi * t * 24 / 12.42))

    model, events = fitted(dates(rate, 740, 15))
    assert np.divide(model.summary()["parameters"]["cycles"], 3600) == pytest.approx([8766, 12.42], rel=1e-3)
    months = model.forecast(events, "180D", every="30D", paths=50).counts("period").mean_count
    assert months.tolist() == pytest.approx(rate(np.arange(740, 920, 0.01)).reshape(6, -1).mean(axis=1) * 30, rel=0.15)
    assert "highest in January" in str(model.explain(events)) or "highest in December" in str(model.explain(events))


@pytest.mark.parametrize("name", ["poisson", "hawkes"])
def test_intervals_carry_the_doubt_of_a_short_record(name):
    events = Events(np.random.default_rng(3).uniform(0, 100, 25), start=0, end=100)
    total = PointProcess(name).fit(events).forecast(events, 100, paths=4000).counts().iloc[0]
    assert [total.low_count, total.high_count] == pytest.approx(stats.nbinom(25, 0.5).ppf([0.05, 0.95]), abs=2.5)


@pytest.mark.parametrize("name", ["multiscale", "poisson", "hawkes"])
def test_an_outage_is_named_and_does_not_lower_the_rate(name):
    events = Events(dates(lambda t: 50.0 * (np.abs(t - 45) > 15), 90, 50))
    model = PointProcess(name).fit(events)
    forecast = model.forecast(events, "7D")
    assert forecast.counts().mean_count[0] == pytest.approx(350, rel=0.06)
    for said in (*model.summary()["outages"], *forecast.notes):
        assert "2024-01-30" in said
        assert "2024-03-01" in said
    assert len(forecast.notes) == 1


@pytest.mark.parametrize(("stamp", "bound"), [("1970-01-01", "start"), ("1900-01-01", "start"), ("2999-12-31", "end")])
def test_placeholder_dates_stop_a_model(stamp, bound):
    times = dates(lambda t: 35 + 0 * t, 60, 35).append(pd.DatetimeIndex([stamp] * 3))
    with pytest.raises(InputError, match=f"3 of the .* {stamp}.* {bound}=, such as") as raised:
        PointProcess("poisson").fit(times)
    way_on = {bound: str(raised.value).split("such as ")[-1][:10]}
    events = Events(times, **way_on)
    assert len(events) == len(times) - 3
    assert PointProcess("poisson").fit(events).summary()["parameters"]["rate"] * 86400 == pytest.approx(35, rel=0.05)


def test_a_day_that_is_forecast_is_not_history():
    days = dates(lambda t: 14 + 386.0 * (t // 1 == 60), 70, 400).normalize()
    now = MONDAY + 60 * DAY
    model, cut = fitted(days[days < now])
    pd.testing.assert_frame_equal(daily(model, Events(days), 2, now=now), daily(model, cut, 2))
    assert daily(model, cut, 2).mean_count.tolist() == pytest.approx([14, 14], rel=0.2)


def test_dates_that_end_on_a_friday_are_followed_by_the_weekend():
    table = daily(*fitted(dates(lambda t: 50.0 * (t % 7 < 5), 68, 50).normalize()), 3)
    assert table.start[0].day_name() == "Saturday"
    assert table.mean_count.tolist() == pytest.approx([0, 0, 50], rel=0.1, abs=0.5)


@pytest.mark.parametrize("count", [40, 150])
def test_a_scheduled_job_is_predicted_to_the_minute(count):
    model, events = fitted(pd.bdate_range(MONDAY, periods=count) + pd.Timedelta(hours=9))
    row, monday = model.predict(events).to_frame().iloc[0], MONDAY + count // 5 * 7 * DAY + pd.Timedelta(hours=9)
    assert abs(row.median_time - monday) < pd.Timedelta(minutes=1)
    assert row.high_time - row.low_time < pd.Timedelta(minutes=20)


def test_times_and_lengths_may_be_dates_and_durations(weather):
    model, events, _ = weather
    moments = pd.date_range(MONDAY + 50 * DAY, periods=3, freq="5h")
    expected = model.intensity(events, [events.to_time(moment) for moment in moments])
    for given in (moments, moments.to_numpy(), list(moments.astype(str))):
        np.testing.assert_array_equal(model.intensity(events, given), expected)
    assert model.sample_paths(events, "2h", paths=2).horizon == 7200


def test_an_explanation_gives_the_rhythm_and_the_level(weather, tmp_path):
    model, events, _ = weather
    explanation = model.explain(events)
    assert explanation.rhythm.mean().tolist() == pytest.approx([1.2] * 5 + [0.5] * 2, rel=0.15)
    assert explanation.rhythm.mean(axis=1).rolling(16, center=True).mean().idxmax() == pytest.approx(12, abs=1)
    assert explanation.level.level[10:].tolist() == pytest.approx([300] * (len(explanation.level) - 10), rel=0.15)
    explanation.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("<img") == 3


def test_an_explanation_of_a_hawkes_process_gives_its_kernel(hawkes_times):
    explanation = PointProcess.hawkes(0.2, 0.8, 1).explain(hawkes_times[0])
    table = explanation.response
    np.testing.assert_allclose(table.extra, 0.8 * -np.expm1(-table.lag), atol=0.01)
    assert "sets off 0.80 further" in str(explanation)
    assert "hardly changes" in str(PointProcess.poisson(1).explain(hawkes_times[0]))
