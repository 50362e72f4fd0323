"""Where `check` says that a model fails, and which events it knows from the fit."""

import numpy as np
import pandas as pd
import pytest

from tf_tpp import Events, PointProcess, load
from tf_tpp.diagnostics import expected

MONDAY = pd.Timestamp("2024-01-01")


def dates(days):
    return MONDAY + pd.to_timedelta(days, "D")


def poisson_days(rate, days, seed=0):
    rng = np.random.default_rng(seed)
    return np.sort(rng.uniform(0, days, rng.poisson(rate * days)))


def checked(events, model="poisson"):
    return PointProcess(model).fit(events).check(events)


def test_it_names_weekends_that_closed_though_the_waits_look_right():
    days = poisson_days(48, 16 * 7)
    check = checked(Events(dates(days[(days < 11 * 7) | (days % 7 < 5)]), start=MONDAY, end=dates(16 * 7)), "hawkes")
    assert check.ks_p > 0.05
    assert "does not fit" in check.headline
    assert "0 events came on Saturdays and Sundays between 2024-03-18 and 2024-04-22" in check.verdict


def test_it_names_the_local_hours_of_sparse_events_whose_waits_span_days():
    days = poisson_days(1, 400)
    stamps = dates(days[(days % 1 >= 4 / 24) & (days % 1 < 22 / 24)])
    [worst, *_] = checked(Events(stamps, timezone="America/New_York")).misfits
    assert (worst.test, worst.where, worst.observed) == ("hour", "from 22:00 to 04:00", 0)
    assert worst.expected == pytest.approx(len(stamps) / 4, rel=0.02)


def test_it_names_a_stretch_of_plain_numbers():
    times = np.append(poisson_days(10, 160), 100 + poisson_days(5, 20, 1))
    [misfit] = PointProcess.poisson(10).check(Events(times, start=0, end=160)).misfits
    assert (misfit.where, misfit.expected) == ("between 100 and 120", pytest.approx(200))


def test_dates_without_a_time_of_day_have_no_hours_to_test():
    check = checked(Events(dates(np.floor(poisson_days(20, 70)))))
    assert list(check.rate.p_values) == ["weekday", "stretch", "weekday and stretch"]


def test_the_expected_count_of_a_stretch_is_the_integral_of_the_intensity():
    times, after = poisson_days(1, 64), 16.0
    check = PointProcess.hawkes(0.5, 0.5, 2).check(Events(times, start=0, end=64).after(after))
    edges = np.linspace(after, 64, 17)
    integral = 0.5 * edges + 0.5 * -np.expm1(-2 * np.maximum(edges[:, None] - times, 0)).sum(axis=1)
    [table] = check.rate.tables()
    np.testing.assert_allclose(table.expected, np.diff(integral), rtol=1e-4)
    np.testing.assert_array_equal(table.observed, np.histogram(times, edges)[0])


def test_very_many_hours_are_checked_in_a_sample_of_the_sequences(monkeypatch):
    monkeypatch.setattr(expected, "MAX_PIECES", 20_000)
    rng = np.random.default_rng(0)
    events = Events(dates(rng.uniform(0, 30, 3000)), sequences=rng.integers(0, 100, 3000), start=MONDAY, end=dates(30))
    check = PointProcess.poisson(1 / 86400).check(events)
    assert check.rate.tables()[0].expected.sum() == pytest.approx(25 * 30)
    assert not check.rejected
    assert "in a sample" in check.verdict


def test_it_names_the_mark_that_is_wrong_and_when():
    days, rng = poisson_days(50, 40), np.random.default_rng(1)
    night = rng.random(len(days)) < np.where(days % 1 < 0.25, 0.4, 0.1)
    check = checked(Events(dates(days), marks=np.where(night, "alarm", rng.choice(list("abcdefghijkl"), len(days)))))
    assert check.rate_p > 0.05
    assert check.misfits[0].where == "with 'alarm' from 00:00 to 06:00"
    assert check.misfits[0].observed == np.sum(night & (days % 1 < 0.25))
    assert check.rejected


def test_it_finds_marks_that_follow_one_another_and_marks_that_are_new():
    times = poisson_days(1, 600)
    cycle = Events(times, marks=np.resize(["open", "work", "close"], len(times)))
    assert checked(cycle).misfits[0].test == "mark and mark before"
    marks = np.random.default_rng(0).choice(["open", "work", "close", "lost"], len(times), p=[0.3, 0.3, 0.3, 0.1])
    [misfit, *_] = PointProcess("poisson").fit(cycle).check(Events(times, marks=marks)).misfits
    assert (misfit.where, misfit.observed) == ("with a new mark", np.sum(marks[1:] == "lost"))


def test_of_hundreds_of_marks_the_commonest_are_named():
    times, rng = poisson_days(1, 1200), np.random.default_rng(1)
    events = Events(times, marks=np.where(rng.random(len(times)) < 0.2, -1, rng.integers(0, 400, len(times))))
    by_mark = PointProcess(steps=25).fit(events).check(events).marks.tables()[0]
    assert [label for (label,) in by_mark.index[[0, -1]]] == ["'-1'", "any rarer mark"]
    assert by_mark.expected.sum() == pytest.approx(len(times) - 1)


def test_an_outage_is_not_held_against_a_model_that_knows_it_for_one():
    days = poisson_days(50, 120)
    check = checked(Events(dates(days[np.abs(days - 60) > 15])))
    assert (check.holes, check.misfits) == (1, [])


def test_over_all_tests_a_true_model_passes_about_nineteen_times_in_twenty():
    def events(days, seed):
        stamps = dates(poisson_days(15, days, seed))
        return Events(stamps, marks=np.random.default_rng([seed, 1]).choice(list("aaabbc"), len(stamps)))

    truth = PointProcess("poisson").fit(events(4000, 1000))
    assert 2 <= sum(truth.check(events(21, seed)).rejected for seed in range(150)) <= 13


@pytest.mark.parametrize("tick", ["1ms", "1min", "1D"])
def test_the_fitted_share_holds_through_other_filters_and_windows(tick, tmp_path):
    stamps = dates(poisson_days(200, 100)).floor(tick)
    kept, early = np.random.default_rng(1).random(len(stamps)) < 0.3, stamps < dates(60)

    def share(fitted, given):
        PointProcess("poisson").fit(stamps[fitted]).save(tmp_path / "m.keras")
        return load(tmp_path / "m.keras").fitted_share(stamps[given])

    assert share(slice(None), kept) == 1
    assert share(slice(None), slice(5000, 5400, 20)) == 1
    assert share(kept, slice(None)) == pytest.approx(kept.mean(), abs=0.005)
    assert share(early, slice(None)) == pytest.approx(early.mean(), abs=0.005)
    assert share(early, ~early) == 0


def test_other_events_on_the_same_grid_were_not_fitted_on():
    ours, theirs = (dates(poisson_days(1000, 20, seed)).floor("min") for seed in (0, 1))
    assert PointProcess("poisson").fit(ours).fitted_share(theirs) == 0
    days = dates(np.floor(poisson_days(100, 30)))
    users = Events(days, sequences=np.random.default_rng(0).integers(0, 200, len(days)))
    train, test = users.split(0.8, "sequence")
    model = PointProcess("poisson").fit(train)
    assert (model.fitted_share(train), model.fitted_share(test)) == (1, 0)
    assert model.fitted_share(users) == pytest.approx(train.scored.sum() / users.scored.sum())
