"""Covariates and holidays, on generated events whose true rate is known."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import signal

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.cli import main
from tf_tpp.diagnostics.effects import on_effect
from tf_tpp.models.clock import Clock
from tf_tpp.models.clock.fit import find_factors, find_places
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.options import FitOptions
from tf_tpp.models.vocabulary import Vocabulary

START, DAYS, RATE = pd.Timestamp("2024-01-01"), 90, 8


def dates(hours):
    return START + pd.to_timedelta(hours, "h")


def wander(rng, size, kept):
    return signal.lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.normal(size=size))


def hours_of_events(rng, rates):
    counts = rng.poisson(rates)
    return np.repeat(np.arange(len(rates)), counts) + rng.random(counts.sum())


def waits_of(events):
    return InterEventTimes.of(events, Vocabulary.of(events))


def clock_of(events):
    return find_factors(Clock(), waits_of(events), FitOptions(calendar=events.dated))


def warmth(degrees):
    return -(((degrees - 18) / 10) ** 2) / 2


class World:
    """A step, a curved and a lingering effect and a useless column, with a week of the table beyond the events."""

    def __init__(self):
        rng, hours = np.random.default_rng(2), np.arange(24 * (DAYS + 7))
        rain, advert = (1.0 * (wander(rng, len(hours), kept) > cut) for kept, cut in ((0.95, 0.7), (0.7, 1.2)))
        degrees = 15 + 6 * wander(rng, len(hours), 0.97) + 3 * np.sin(2 * np.pi * hours / 24)
        lingering = signal.lfilter([0, 0.25], [1, -0.75], advert)
        self.rates = RATE * np.exp(-0.5 * rain + warmth(degrees) + 0.8 * lingering + 0.6 * np.cos(np.pi * hours / 12))
        columns = {"rain": rain, "$<b>degrees$": degrees, "advert": advert, "junk": wander(rng, len(hours), 0.98)}
        self.table = pd.DataFrame({"time": dates(hours), **columns})
        self.times = dates(hours_of_events(rng, self.rates[: 24 * DAYS]))
        self.model = PointProcess(steps=100).fit(self.events(self.table))

    def events(self, table):
        return Events(self.times, end=dates(24 * DAYS), covariates=table)


@pytest.fixture(scope="module")
def world():
    return World()


def inside(table, truth):
    return (table.low <= truth + 1e-6) & (truth - 1e-6 <= table.high)


def test_each_effect_is_recovered_within_its_interval(world):
    seen = world.model.explain(world.events(world.table))
    rain, degrees, advert = seen.effects.values()
    assert inside(rain, np.exp([0, -0.5])).all()
    assert rain.high[1] / rain.low[1] < 1.15
    assert rain.seen[1] == pytest.approx(world.table.rain[: 24 * DAYS].mean(), abs=0.02)
    assert "few occasions" not in on_effect("rain", rain, None, "seconds")
    assert "like 1 held for only 0.30%" in on_effect("rain", rain.assign(seen=[0.997, 0.003]), None, "seconds")
    usual = (degrees.ratio == 1).idxmax()
    assert inside(degrees, np.exp(warmth(degrees.index) - warmth(usual))).all()
    assert degrees.high.iloc[[0, -1]].max() < 0.7  # it is a hump, and surely so
    assert inside(advert, np.exp([0, 0.8])).all()
    assert advert.low[1] > 1.5
    assert list(seen.lags) == ["advert"]
    lags = seen.lags["advert"]
    assert inside(lags, 1 - 0.75 ** (lags.index / 3600)).all()
    assert lags.high.iloc[0] < 0.2
    assert "No effect of 'junk' showed" in str(seen)
    assert "<b>" not in (page := seen.html())
    assert page.count("<img") == 6


def test_a_forecast_follows_the_rows_after_the_last_event(world):
    forecast = world.model.forecast(world.events(world.table.drop(columns="junk")), "7D", every="6h")
    truth = world.rates[24 * DAYS :].reshape(-1, 6).sum(axis=1)
    assert np.abs(np.log(forecast.counts("period").mean_count / truth)).mean() < 0.06
    assert forecast.notes == []


def test_past_the_tables_end_a_forecast_widens_and_forgets_the_last_value(world):
    def week(rain, rows):
        table = world.table.assign(rain=world.table.rain.where(world.table.index < 24 * DAYS - 3, rain))
        return world.model.forecast(world.events(table[:rows]), "7D", every="1h")

    known, wet, dry = week(0, None), week(1, 24 * DAYS), week(0, 24 * DAYS)
    assert "ends, or lacks values of 'rain'" in wet.notes[0]
    sure, unsure = (np.log(own.counts().high_count / own.counts().low_count)[0] for own in (known, dry))
    assert unsure > 1.5 * sure
    ratios = wet.counts("period").mean_count / dry.counts("period").mean_count
    assert ratios[0] < 0.75
    assert ratios[72:].mean() == pytest.approx(1, abs=0.05)


def test_a_value_acts_within_a_wait_and_never_before_its_row(world):
    def intensity(table):
        events = Events(world.times[world.times < dates(1000)], covariates=table)
        return world.model.intensity(events, dates(np.array([500, 1000.9, 1000.999, 1001.001])))

    dry = world.table.assign(rain=0.0)
    later = dry.copy()
    later.loc[1001:, "rain"], later.loc[1001:, "advert"] = 1.0, 1 - later.advert[1001:]
    ratios = intensity(later) / intensity(dry)
    np.testing.assert_allclose(ratios[:3], 1, 1e-9)
    assert ratios[3] == pytest.approx(np.exp(-0.5), abs=0.07)


def test_the_file_keeps_the_effects_and_missing_covariates_are_named(world, tmp_path):
    world.model.save(tmp_path / "model.keras")
    loaded, events = tf_tpp.load(tmp_path / "model.keras"), world.events(world.table)
    assert loaded.score(events).nll == world.model.score(events).nll
    with pytest.raises(InputError, match=r"needs the covariates 'rain', .* none were given.*covariates="):
        loaded.score(world.events(None))
    with pytest.raises(InputError, match="needs the covariates 'advert', but the table has only 'rain'"):
        loaded.predict(world.events(world.table.drop(columns="advert")))
    with pytest.raises(InputError, match="knows the covariate 'rain' as numbers"):
        loaded.score(world.events(world.table.assign(rain="yes")))
    assert "drawn at random" in loaded.simulate(50).notices[0]


def test_useless_covariates_leave_the_clock_as_it_was():
    rng, hours = np.random.default_rng(0), np.arange(24 * 60)
    times = dates(hours_of_events(rng, 5 * np.exp(0.4 * wander(rng, len(hours), 0.99) + np.cos(np.pi * hours / 12))))
    table = {"time": dates(hours), "walk": rng.normal(size=len(hours)).cumsum(), "kind": rng.choice([*"abc"], 1440)}
    plain, given = (clock_of(Events(times, covariates=own)).specs() for own in (None, table))
    assert given.pop(1) == {"name": "drivers", "specs": [], "unused": ["walk", "kind"], "sizes": {}}
    assert given == plain


def speeds(clock, events, hours):
    timeline = clock.record(waits_of(events)).timeline
    return timeline.speed(events.to_time(START) + 3600 * np.asarray(hours))


def test_a_holiday_takes_the_weekends_shape_also_in_the_future():
    rng, hours = np.random.default_rng(0), np.arange(24 * 180)
    resting = (hours // 24 % 7 >= 5) | np.isin(hours // 24, [0, 14, 49, 147, 170])  # 1 and 15 January, 19 February, ...
    rates = np.where(resting, 2 + 6 * (abs(hours % 24 - 14) < 3), 2 + 30 * (hours % 24 == 8) + 4 * (hours % 24 > 8))
    events = Events(dates(hours_of_events(rng, rates)), timezone="Asia/Tokyo", holidays="US")
    clock, july = clock_of(events), 24 * (pd.Timestamp("2024-07-04") - START).days + np.array([8.5, 14.5])
    ratios = speeds(clock, events, july) / speeds(clock, events, july + 24 * 7)
    np.testing.assert_allclose(ratios, [2 / 32, 8 / 6], 0.4)


def commuters(days_off, days=200):
    """Half as many trips at weekends, and on the `days_off` of 2024."""
    rng, hours = np.random.default_rng(0), np.arange(24 * days)
    resting = (hours // 24 % 7 >= 5) | np.isin(
        hours // 24, [(pd.Timestamp(f"2024-{d}") - START).days for d in days_off]
    )
    rates = np.where(resting, 1 + 3 * (abs(hours % 24 - 14) < 3), 2 + 30 * (hours % 24 == 8))
    return Events(dates(hours_of_events(rng, rates * rng.lognormal(0, 0.1, days).repeat(24))), end=dates(24 * days))


AMERICAN = ["01-01", "01-15", "02-19", "05-27", "06-19", "07-04"]


def test_holidays_are_found_and_forecast_without_being_named():
    events = commuters(AMERICAN)
    model = PointProcess(steps=300).fit(events)
    assert model.summary()["days_off"] == "match the public holidays of US"
    later = commuters(AMERICAN, 245)  # until Labor Day
    forecast = model.forecast(later, "2D", every="1D")
    assert forecast.counts("period").median_count.tolist() == pytest.approx([39, 78], rel=0.25)
    assert "Labor Day" in forecast.notes[-1]
    assert not model.forecast(events, "7D").notes


@pytest.mark.parametrize(
    ("days_off", "days", "country"),
    [
        (["01-01", "01-08", "02-12", "02-23", "03-20", "04-29", "05-03", "05-06", "07-15"], 200, "JP"),
        (["01-01", "03-29", "04-01", "05-01", "05-09", "05-20"], 200, "DE"),
        (["01-01", "03-29", "04-01", "05-01"], 125, None),  # many countries have these, and later differ
        (["01-10", "02-06", "03-14", "04-17", "06-04"], 200, None),
        ([f"04-{day:02}" for day in range(8, 13)], 200, None),  # a week's closure, at the end of Ramadan
        ([], 200, None),
    ],
)
def test_a_country_is_taken_only_if_the_days_off_tell_which(days_off, days, country):
    found = clock_of(commuters(days_off, days)).holidays
    assert (found and found.region) == country


def test_holidays_can_be_left_out():
    assert not find_factors(Clock(), waits_of(commuters(AMERICAN)), FitOptions(without="holidays")).holidays


def test_covariates_that_act_only_together():
    rng, hours = np.random.default_rng(0), np.arange(24 * 70)
    wet, cold = wander(rng, len(hours), 0.8), wander(rng, len(hours), 0.9)
    rates = 3 + 15 * ((wet > 0) & (cold > 0))
    table = {"time": dates(hours), "wet": wet, "cold": cold}
    events = Events(dates(hours_of_events(rng, rates[: 24 * 60])), covariates=table)
    found = speeds(Clock.of(clock_of(events).specs()), events, hours[24 * 60 :] + 0.5)
    wet, cold = wet[24 * 60 :], cold[24 * 60 :]
    neither, one, both = (np.median(found[(wet * a > 0.3) & (cold * b > 0.3)]) for a, b in ((-1, -1), (1, -1), (1, 1)))
    assert one / neither < 1.4  # a product of single effects would give the same ratio twice
    assert both / one > 3.5


@pytest.mark.parametrize("places", [True, False])
def test_a_series_by_sequence_moves_only_its_own(places):
    rng, hours, names = np.random.default_rng(0), np.arange(24 * 40), [*"abcd"]
    offers = np.repeat(rng.random((4, 41)) < 0.3, 24, axis=1)
    offers[:, -24:] = [[True], [False], [False], [False]]
    times = [
        dates(hours_of_events(rng, 3 * 2.0 ** own[hours])) if places else hours_of_events(rng, 3 * 2.0 ** own[hours])
        for own in offers
    ]
    days, unit = 24.0 * np.tile(np.arange(41), 4), 3600 if places else 1
    table = {
        "time": dates(days) if places else days,
        "sequence": np.repeat(names, 41),
        "offer": offers[:, ::24].ravel(),
    }
    events = Events(times, sequences=names, end=dates(960) if places else 960, covariates=table)
    waits = waits_of(events)
    clock = find_places(waits, FitOptions()) if places else clock_of(events)
    [effect] = clock.drivers.effects
    assert np.ptp(effect.curve[1:-1]) * sum(effect.weights) == pytest.approx(np.log(2), abs=0.08)

    clocks, rows = clock.over(waits), waits.offsets[1:] - 1
    lengths = waits["length"][rows] + 30 * unit
    grid = (np.arange(3000) + 0.5) / 3000
    integrals = [
        length * clocks.speed(np.full(3000, row), length * grid).mean()
        for row, length in zip(rows, lengths, strict=True)
    ]
    busy = clocks.to_busy(rows, lengths)
    np.testing.assert_allclose(busy, integrals, 0.002)
    np.testing.assert_allclose(clocks.to_plain(rows, np.zeros(4), busy[:, None])[:, 0], lengths, 1e-6)
    if places:
        forecast = PointProcess(steps=60).fit(events).forecast(events, "1D")
        np.testing.assert_allclose(forecast.counts("sequence").mean_count, [144, 72, 72, 72], 0.15)


def test_a_fixed_feature_tells_of_a_sequence_before_its_events_do():
    rng = np.random.default_rng(0)
    plans = np.tile(["free", "paid"], 200)
    times = [
        np.sort(rng.uniform(0, 100, rng.poisson(rng.gamma(8, 1 / 8) * (4 + 8 * (plan == "paid"))))) for plan in plans
    ]
    table = pd.DataFrame({"sequence": np.arange(400), "plan": plans, "shoe": rng.normal(size=400)})
    model = PointProcess(steps=100).fit(Events(times, start=0, end=100, covariates=table))
    newcomers = Events([[], []], start=0, end=1e-3, covariates=table[["sequence", "plan"]])
    np.testing.assert_allclose(model.forecast(newcomers, 100).counts("sequence").mean_count, [4, 12], 0.2)


def test_the_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[3] / "docs/covariates.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
    said = ""
    for line in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)[0].splitlines():
        result = CliRunner().invoke(main, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        said += " ".join(result.stdout.split())
    assert "When 'rain' is" in said
    assert "A public holiday (US)" in said
    counts = pd.read_csv("week.csv").dropna(subset="period").mean_count.to_numpy()
    assert counts[3] < 0.7 * counts[[0, 1, 2]].max()  # 4 July
