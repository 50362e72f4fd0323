"""`check` and `compare`, on events whose true process is known."""

from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import tf_tpp
from original_port import generate_hawkes1
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.evaluation.compare import dominant_events, paired_interval

CASES = Path(__file__).with_name("cases")


def hawkes_events(seed, n=5000):
    np.random.seed(seed)
    return Events(generate_hawkes1(n=n)[0], start=0)


def test_check_rejects_a_poisson_fit_of_hawkes_events_and_says_what_it_was_fitted_on():
    events = hawkes_events(0)
    train, test = events.split(0.8)
    model = PointProcess("poisson").fit(train)
    assert model.check(test).ks_p < 1e-6
    assert "does not fit" in model.check(test).verdict
    assert "fitted on" not in model.check(test).verdict
    assert "fitted on these events" in model.check(train).verdict
    assert "fitted on about 80% of" in model.check(events).verdict


def test_check_rejects_the_true_model_in_about_one_seed_in_twenty():
    truth = PointProcess.hawkes(0.2, 0.8, 1)
    checks = [truth.check(hawkes_events(seed)) for seed in range(120)]
    assert 1 <= sum(check.ks_p < 0.05 for check in checks) <= 12
    assert sum(check.rejected for check in checks) <= 14
    assert np.mean([check.coverage for check in checks]) == pytest.approx(0.9, abs=0.003)


def test_check_allows_for_censoring_in_short_windows():
    rng = np.random.default_rng(0)
    events = Events([rng.uniform(0, 2, rng.poisson(2)) for _ in range(3000)], start=0, end=2)
    assert not PointProcess.poisson(1).check(events).rejected
    assert PointProcess.poisson(1.2).check(events).rejected


def test_check_finds_dependence_that_the_ks_test_cannot():
    gaps = np.sort(np.random.default_rng(0).exponential(size=(100, 20)), axis=1).ravel()
    check = PointProcess.poisson(1).check(gaps.cumsum())
    assert check.ks_p > 0.05
    assert check.rejected
    assert "depend on one another" in check.verdict


def test_paired_intervals_cover_the_mean_of_a_dependent_series():
    series = signal.lfilter([1], [1, -0.9], np.random.default_rng(0).normal(size=(600, 4000)))
    assert np.mean([low < 0 < high for low, high in map(paired_interval, series)]) == pytest.approx(0.95, abs=0.03)


def test_compare_says_when_a_classical_model_is_as_good():
    result = tf_tpp.compare(hawkes_events(1), ["multiscale", "poisson", "hawkes"])
    assert result.test_events == 1000
    assert result.table.gain["poisson"] == 0
    assert result.table.behind_low["poisson"] > 0.1
    assert "classical poisson is worse" in result.verdict
    assert result.best == "hawkes"
    assert "It is a classical model: the neural ones add nothing here." in result.verdict


def test_compare_says_when_a_classical_model_that_is_not_the_best_is_as_good():
    result = tf_tpp.compare(np.random.default_rng(1).exponential(size=20_000).cumsum(), ["poisson", "hawkes"])
    assert f"The classical {result.table.index[1]} is as good" in result.verdict


def test_gain_has_no_unit_and_errors_have_one():
    times = hawkes_events(2, 1000).times
    minutes, seconds = (tf_tpp.compare(times * k, ["hawkes"]).table.loc["hawkes"] for k in (1, 60))
    assert seconds.gain == pytest.approx(minutes.gain, abs=1e-4)
    assert seconds.mae == pytest.approx(60 * minutes.mae, rel=1e-3)


def test_sequences_with_clocks_of_their_own_are_split_whole():
    rng = np.random.default_rng(0)
    sequences = [np.append(0, rng.exponential(size=5).cumsum()) for _ in range(10)]
    result = tf_tpp.compare(sequences, ["poisson"])
    rate, waited = 40 / sum(s[-1] for s in sequences[:8]), sum(s[-1] for s in sequences[8:])
    assert result.table.nll["poisson"] == pytest.approx(rate * waited / 10 - np.log(rate))


def test_a_model_that_cannot_be_fitted_leaves_the_others_their_rows():
    result = tf_tpp.compare(hawkes_events(3, 12), ["nn", "poisson"])
    assert result.best == "poisson"
    assert "Too few events" in result.table.note["nn"]
    with pytest.raises(InputError, match="no model 'hawks'"):
        tf_tpp.compare(hawkes_events(3, 12), ["hawks"])


def test_the_two_parts_of_a_cut_window_share_no_time():
    rng = np.random.default_rng(0)
    events = Events([rng.uniform(0, 10, rng.poisson(10)) for _ in range(2000)], start=0, end=10)
    train, test = events.split(0.8)
    truth, hawkes = PointProcess.poisson(1), PointProcess.hawkes(0.5, 0.5, 1)
    assert hawkes.score(train).total + hawkes.score(test).total == pytest.approx(hawkes.score(events).total)
    score = truth.score(test, intervals=True)
    assert score.total == pytest.approx(2000 * (10 - train.ends[0]))
    assert (score.nll, score.poisson_nll) == pytest.approx((1, 1), abs=0.04)
    assert not truth.check(test).rejected


def test_a_missing_interval_has_a_reason():
    assert "One test event" in tf_tpp.compare([1, 2.5, 4.1, 7], ["poisson"]).table.note["poisson"]


def test_a_chance_match_with_the_fitted_events_is_not_mentioned():
    times = np.random.default_rng(0).exponential(size=1000).cumsum()
    check = PointProcess("poisson").fit(times[:3]).check(times)
    assert check.fitted_share == pytest.approx(2 / 999)
    assert "fitted on" not in check.verdict


def test_compare_says_when_a_few_long_waits_make_it_unsure():
    verdict = tf_tpp.compare(np.loadtxt(CASES / "one_long_gap.txt"), ["multiscale", "poisson"]).verdict
    assert "a few long waits make the comparison unsure" in verdict
    assert "as good" not in verdict


def test_ordinary_differences_are_not_blamed_on_a_few_events():
    rng = np.random.default_rng(0)
    blamed = [dominant_events(rng.normal(0.05, 1, 100), rng.exponential(size=100)) for _ in range(200)]
    assert not any(blamed)
    assert dominant_events(np.append(np.zeros(99), 50), np.arange(100.0)[::-1]) == "a few events"


def test_a_fit_whose_network_dies_stops_as_diverged():
    with pytest.raises(InputError, match="diverged"):
        PointProcess("nn", learning_rate=10).fit(np.loadtxt(CASES / "dead_nn.txt"))


def test_a_fit_that_barely_moves_has_not_diverged():
    model = PointProcess("nn", steps=25, learning_rate=1e-9).fit(times := hawkes_events(0, 100))
    assert model.score(times).nll > PointProcess("poisson").fit(times).score(times).nll + 1
