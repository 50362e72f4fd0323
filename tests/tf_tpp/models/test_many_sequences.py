"""Customers, cases and places, on records whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import integrate, stats

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.cli import main

MONDAY, DAY = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1)
STEPS = ["open", "work", "review", "close"]


def record(days, sequences, **more):
    return Events(MONDAY + pd.to_timedelta(days, "D").as_unit("us"), sequences=sequences, **more)


@pytest.mark.parametrize("name", ["multiscale", "poisson", "hawkes"])
def test_the_quiet_after_a_last_event_counts(name):
    rng = np.random.default_rng(0)
    events = record(rng.uniform(0, 100, 1000), rng.integers(500, size=1000))
    forecast = PointProcess(name).fit(events).forecast(events, "10D")
    total, truth = forecast.counts().iloc[0], 0.2 * len(events.sequence_names)
    assert total.mean_count == pytest.approx(truth, rel=0.15)
    assert total.low_count < truth < total.high_count
    assert "already seen" in forecast.notes[-1]
    assert "as one stream" in forecast.notes[-1]


@pytest.fixture(scope="module")
def cases():
    """600 cases begun over 100 days, whose four steps lie half a day apart on average."""
    rng = np.random.default_rng(1)
    days = np.c_[rng.uniform(0, 100, 600), rng.exponential(0.5, (600, 3))].cumsum(axis=1).ravel()
    events = record(days[days < 100], np.arange(2400)[days < 100] // 4, marks=np.tile(STEPS, 600)[days < 100])
    return PointProcess().fit(events), events, 4 - np.diff(events.offsets)


def test_a_closed_case_stays_closed(cases, tmp_path):
    model, events, left = cases
    model.save(tmp_path / "m.keras")
    more = tf_tpp.load(tmp_path / "m.keras").predict(events).chance_of_more
    assert more[left == 0].max() < 0.05
    assert more[left > 0].min() > 0.8
    assert model.forecast(events, "7D").counts().mean_count[0] == pytest.approx(left.sum(), rel=0.15)


@pytest.mark.parametrize("until", ["close", "end"])
def test_the_time_that_remains(cases, until):
    prediction = cases[0].predict(record([50.0], ["new"], marks=["open"]), until=until)
    waits = np.r_[prediction.low_wait, prediction.median_wait, prediction.high_wait] / 86400
    assert waits == pytest.approx(stats.gamma(3, scale=0.5).ppf([0.05, 0.5, 0.95]), rel=0.25)
    with pytest.raises(InputError, match="until= takes"):
        cases[0].predict(cases[1], until="shut")


def test_the_chance_of_an_end_is_part_of_the_likelihood():
    rng = np.random.default_rng(2)
    sizes = rng.geometric(0.3, 800)
    days = np.concatenate([rng.uniform(0, 50) + rng.exponential(size=size).cumsum() for size in sizes])
    model = PointProcess().fit(Events(days, sequences=np.repeat(np.arange(800), sizes)))
    waits = np.geomspace(1e-6, 1e4, 2000)
    mass = integrate.simpson(np.exp(-model.score([[0, wait] for wait in waits]).time_nll) * waits, np.log(waits))
    assert mass == pytest.approx(0.7, abs=0.05)
    assert model.predict([0.0]).chance_of_more[0] == pytest.approx(mass, abs=0.002)


def test_the_total_holds_as_far_ahead_as_the_record_is_long():
    """Pareto/NBD customers: each has a rate and a lifetime of its own."""
    rng, count = np.random.default_rng(10), 6000
    joined, lives = rng.uniform(0, 90, count), np.minimum(rng.exponential(1 / rng.gamma(0.6, 1 / 80, count)), 540)
    owners = np.repeat(np.arange(count), rng.poisson(lives * rng.gamma(0.55, 1 / 75, count)))
    days = np.append(joined, joined[owners] + rng.uniform(0, lives[owners]))
    events = Events(days[days < 270], sequences=np.append(np.arange(count), owners)[days < 270])
    model = PointProcess().fit(events)
    far, near = (model.forecast(events, ahead).counts().iloc[0] for ahead in (270, 30))
    assert far.low_count < np.sum((days > 270) & (days < 540)) < far.high_count
    assert near.high_count / near.low_count < 1.35


def test_sequences_with_clocks_of_their_own_stop_in_forecasts_but_not_in_scores():
    gaps = np.random.default_rng(3).exponential(size=(400, 6))
    events = Events(list(gaps.cumsum(axis=1) - gaps[:, :1]))
    model = PointProcess().fit(events)
    assert model.score(events).nll == pytest.approx(1, abs=0.06)
    assert model.forecast([0.0, 1.0], 100).counts().mean_count[0] == pytest.approx(4, abs=0.5)


def test_the_chance_of_any_event_is_exact_to_one_path():
    rng = np.random.default_rng(9)
    events = Events(rng.uniform(0, 100, 20_000), sequences=rng.integers(200, size=20_000), start=0, end=100)
    table = PointProcess("poisson").fit(events).forecast(events, 0.7, paths=100).counts("sequence")
    assert table.chance_of_any.tolist() == pytest.approx([1 - np.exp(-0.7)] * 200, abs=0.021)


def test_an_odd_sequence_ranks_first(cases):
    model, events, _ = cases
    odd = pd.DataFrame({"sequence": "odd", "time": MONDAY + pd.to_timedelta([1, 2, 30, 31], "D"), "mark": STEPS[::-1]})
    table = model.score(Events(pd.concat([events.to_frame(), odd]), sequences="sequence", marks="mark")).by_sequence()
    assert table.sequence[0] == "odd"
    assert (table.chance < 0.05).mean() < 0.08


@pytest.mark.parametrize("dated", [True, False])
def test_each_sequence_has_its_own_rate(dated):
    rng, rates = np.random.default_rng(4), np.geomspace(0.05, 20, 20)
    sizes = np.maximum(rng.poisson(60 * rates), 1)
    days, owners = rng.uniform(0, 60, sizes.sum()), np.repeat(np.arange(20), sizes)
    events = record(days, owners) if dated else Events(days, sequences=owners)
    table = PointProcess().fit(events).forecast(events, "10D" if dated else 10, paths=500).counts("sequence")
    truth, own = rates[table.sequence.astype(int)], sizes[table.sequence.astype(int)] / 60
    assert np.sum((table.mean_count / 10 - truth) ** 2 / truth) < (1.3 if dated else 2) * np.sum(
        (own - truth) ** 2 / truth
    )


@pytest.fixture(scope="module")
def stations():
    """Ten stations with 40 trips a day: even ones at about 8, odd ones at about 17. All share the weather."""
    rng = np.random.default_rng(5)
    sizes = rng.poisson(40 * rng.lognormal(-0.03, 0.25, (140, 1)), (140, 10))
    day, station = (np.repeat(index.ravel(), sizes.ravel()) for index in np.indices(sizes.shape))
    events = record(day + rng.normal(8 + 9 * (station % 2), 1) / 24, station)
    return PointProcess(steps=300).fit(events.before(events.to_time(MONDAY + 56 * DAY)).select(slice(8))), events, sizes


def test_each_station_has_its_own_rhythm_even_if_the_fit_never_saw_it(stations):
    model, events, _ = stations
    table = model.forecast(events, "1D", now=MONDAY + 70 * DAY, every="12h", paths=200).counts("sequence", "period")
    busy = (table.period == 1) == (table.sequence.astype(int) % 2 == 0)
    assert table.mean_count[busy].tolist() == pytest.approx([40] * 10, rel=0.2)
    assert table.mean_count[~busy].max() < 2
    assert not model.check(events.after(events.to_time(MONDAY + 120 * DAY))).ks_distance > 0.03


def test_the_interval_of_the_sum_holds(stations):
    model, events, sizes = stations
    made = [model.forecast(events, "7D", now=MONDAY + day * DAY, every="1D", paths=300) for day in range(56, 140, 7)]
    table, actual = pd.concat(one.counts("period") for one in made), sizes[56:].sum(axis=1)
    assert np.mean((table.low_count <= actual) & (actual <= table.high_count)) == pytest.approx(0.9, abs=0.08)


def test_a_steady_place_has_narrower_intervals_than_an_erratic_one():
    rng, spreads = np.random.default_rng(8), np.array([0.4, 0, 0, 0, 0, 0])
    sizes = rng.poisson(100 * np.exp(spreads * rng.normal(size=(100, 6))))
    day, place = (np.repeat(index.ravel(), sizes.ravel()) for index in np.indices(sizes.shape))
    events = record(day + rng.beta(4, 4, len(day)), place, end=MONDAY + 100 * DAY)
    table = PointProcess(steps=300).fit(events).forecast(events, "1D").counts("sequence").set_index("sequence")
    widths = table.high_count / table.low_count
    assert widths["0"] > 1.4 * widths.drop("0").max()  # in truth they are 3.9 and 1.4


def test_a_check_names_a_station_whose_rhythm_is_wrong():
    rng = np.random.default_rng(6)
    days, station = rng.uniform(0, 28, 4000), rng.integers(4, size=4000)
    events = record(np.where(station == 2, days // 1 + days % 1 / 2, days), station)  # it keeps to the mornings
    check = PointProcess("poisson").fit(events).check(events)
    assert check.misfits[0].where == "in '2' from 12:00 to 24:00"
    assert check.by_sequence.sequence[0] == "2"


def test_a_backtest_judges_the_sum_and_each_sequence():
    rng = np.random.default_rng(7)
    days, owners = rng.uniform(0, 60, 3000), rng.choice(3, 3000, p=[0.1, 0.3, 0.6])
    result = tf_tpp.backtest(record(days, owners, end=MONDAY + 60 * DAY), "5D", every="1D", model="poisson", folds=4)
    assert result.total.periods.actual.tolist() == np.bincount(days.astype(int))[40:].tolist()
    assert result.total.table.mean_count.tolist() == pytest.approx([250] * 4, rel=0.06)
    assert result.total.coverage >= 0.75 > result.coverage  # one rate suits the sum, but not the sequences
    assert result.by_sequence.sequence.iloc[-1] == "1"
    assert "Their sum:" in result.sentences


def test_explain_tells_the_stations_apart(stations, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stations[0].save("m.keras")
    stations[1].to_frame()[::3].to_csv("trips.csv", index=False)
    line = "explain m.keras trips.csv --sequence sequence --json -o page.html"
    found = json.loads(CliRunner().invoke(main, line.split(), catch_exceptions=False).stdout)
    assert all(abs(row["busiest_hour"] + 0.5 - 8 - 9 * (int(row["sequence"]) % 2)) < 2 for row in found["sequences"])
    assert found["sentences"]["The sequences"] in (tmp_path / "page.html").read_text()
