"""What the loss means, on cases small enough to work out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from tf_tpp import Events, InputError, PointProcess


def test_first_events_are_history_only_without_a_window():
    score = PointProcess.poisson(1).score([[0, 3], [0, 1, 2, 3]])
    assert (score.events, score.total, score.nll) == (4, pytest.approx(6), pytest.approx(1.5))
    assert score.sequence.tolist() == [0, 1, 1, 1]
    assert score.to_frame()["time"].tolist() == [3, 1, 2, 3]


def test_a_window_scores_the_first_wait_and_the_censored_last():
    score = PointProcess.poisson(2).score(Events([0.5, 1, 2.5], start=0, end=4))
    assert -score.total == pytest.approx(-5.921, abs=5e-4)
    assert score.events == 3
    np.testing.assert_allclose(score.residual, [1, 1, 3])
    np.testing.assert_allclose(score.censored, [3])


@pytest.mark.parametrize(
    "events",
    [
        Events([np.arange(10) + 0.5, []], start=0, end=10),
        Events([np.arange(9) + 0.5, [4.2]], start=0, end=10),
        Events([np.arange(5) + 0.5, np.arange(5) + 100.5], start=[0, 100], end=[10, 110]),
    ],
)
def test_the_poisson_rate_counts_all_observed_time_and_no_other(events):
    assert PointProcess("poisson").fit(events).summary()["parameters"]["rate"] == pytest.approx(0.5)


def test_a_fast_process_has_a_negative_loss():
    times = np.random.default_rng(0).exponential(0.01, 20_000).cumsum()
    assert PointProcess("poisson").fit(times).score(times).nll == pytest.approx(-3.605, abs=0.02)


def test_hawkes_counts_both_the_history_and_the_quiet_since():
    model, times = PointProcess.hawkes(0.2, 0.8, 1), np.array([9.7, 9.8, 9.9])
    assert model.intensity(times, 10) == pytest.approx(2.17, abs=0.005)
    pending = 0.8 * np.exp(times - 10).sum()
    prediction = model.predict([*times, 10.5], now=10)
    for wait, level in ((prediction.low_wait, 0.05), (prediction.median_wait, 0.5), (prediction.high_wait, 0.95)):
        expected = optimize.brentq(lambda w, p=level: np.exp(-0.2 * w - pending * (1 - np.exp(-w))) - (1 - p), 0, 99)
        assert wait == pytest.approx([expected], rel=1e-5)


def test_now_is_the_windows_end_or_else_the_last_event():
    model = PointProcess.hawkes(0.2, 0.8, 1)
    assert model.predict([[1, 2], [5.5]]).now.tolist() == [5.5, 5.5]
    assert model.predict([[0, 2], [0, 5.5]]).now.tolist() == [2, 5.5]  # clocks of their own
    windowed = model.predict(Events([[1, 2], []], start=0, end=6))
    assert windowed.now.tolist() == [6, 6]
    assert windowed.median_wait[0] == pytest.approx(model.predict([1, 2], now=6).median_wait[0])
    assert windowed.median_wait[1] == pytest.approx(np.log(2) / 0.2)


def test_a_now_outside_the_record_is_pointed_out():
    model, times = PointProcess.poisson(1), [[10, 11.5], [3, 11]]
    assert model.predict(times, now=12).notes == []
    assert "1 of the 2 sequences has not begun" in model.predict(times, now=5).notes[0]
    assert "2 of the 2 sequences has been quiet" in model.forecast(times, 1, now=30).notes[0]
    with pytest.raises(InputError, match="no later than end="):
        model.predict(Events(times, end=12), now=13)


def test_a_date_that_cannot_be_written_has_a_reason():
    dates = ["2000-01-01", "6000-01-01"]
    model = PointProcess("poisson").fit(dates)
    assert model.predict(dates).notes == ["Some waits end too late to have a date."]
    with pytest.raises(InputError, match="last date"):
        model.simulate(20)


def test_hawkes_does_not_explain_a_mild_trend_by_an_explosive_branching():
    times = np.cumsum(np.random.default_rng(0).exponential(size=600) * np.linspace(1.15, 0.85, 600))
    found = PointProcess("hawkes").fit(times).summary()["parameters"]
    assert sum(found["branching"]) < 1
    assert min(found["decay"]) * np.ptp(times) > 0.999


def test_intensity_is_unknown_before_observation_begins():
    model = PointProcess.poisson(3)
    np.testing.assert_allclose(model.intensity([1, 2], [0.5, 1.5, 9]), [np.nan, 3, 3])
    np.testing.assert_allclose(model.intensity(Events([1, 2], start=0), [-1, 0.5]), [np.nan, 3])


def test_hawkes_scores_match_the_generators_own_likelihood(hawkes_times):
    times, log_likelihood = hawkes_times
    score = PointProcess.hawkes(0.2, 0.8, 1).score(Events(times, start=0))
    np.testing.assert_allclose(score.time_nll, -log_likelihood, atol=1e-5)


def test_hawkes_finds_the_maximum_likelihood(hawkes_times):
    times = hawkes_times[0][:1500]

    def loss(x):
        base, branching, decay = np.exp(x)
        ages = times[:, None] - times
        excitation = np.where(ages > 0, np.exp(-decay * np.abs(ages)), 0).sum(axis=1)
        offspring = branching * (1 - np.exp(-decay * (times[-1] - times))).sum()
        return (base * times[-1] + offspring - np.log(base + branching * decay * excitation).sum()) / len(times)

    best = optimize.minimize(loss, np.log([0.2, 0.8, 1]), method="L-BFGS-B")
    found = PointProcess("hawkes").fit(Events(times, start=0)).summary()["parameters"]
    np.testing.assert_allclose([found["base"], *found["branching"], *found["decay"]], np.exp(best.x), rtol=0.01)


def test_a_new_mark_is_scored_with_a_note_and_teaches_the_fit_nothing():
    marks = ["a", "b"] * 4 + ["a", "new"]
    train, test = Events(np.arange(10.0), marks=marks).split(0.8)
    model = PointProcess("poisson").fit(train)
    score = model.score(test)
    assert model.mark_names == ("a", "b")
    assert score.mark_nll[1] > score.mark_nll[0] + 1
    assert "never seen" in score.notes[0]


def test_marks_are_matched_by_name():
    model = PointProcess("poisson").fit(Events(np.arange(1001.0), marks=["b"] + ["a", "b", "b", "b"] * 250))
    assert model.score(Events([0, 1], marks=["b", "b"])).mark_nll == pytest.approx(-np.log(0.75), abs=0.01)
    np.testing.assert_allclose(model.predict(Events([0], marks=["b"])).mark_probabilities, [[0.25, 0.75]], atol=0.01)


def test_a_model_knows_the_events_it_was_fitted_on(hawkes_times):
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(hawkes_times[0] * 60, "s").round("us")
    train, test = Events(dates).split(0.75)
    model = PointProcess("poisson").fit(train)
    assert (model.fitted_share(train), model.fitted_share(test)) == (1, 0)
    assert model.fitted_share(Events(dates)) == pytest.approx(0.75, abs=0.03)
    assert model.fitted_share(Events(dates[3000:6000])) > 0.99


MARKED = Events([0, 1, 3], marks=["a", "b", "a"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: PointProcess("lstm"), "no model 'lstm'"),
        (lambda: PointProcess("hawkes", encoder="gru"), "no setting 'encoder'"),
        (lambda: PointProcess("nn", encoder="attention"), "no encoder"),
        (lambda: PointProcess(seed=-1), "seed"),
        (lambda: PointProcess(learning_rate=0), "learning rate"),
        (lambda: PointProcess.hawkes(1, [0.1, 0.2], 1), "one positive decay"),
        (lambda: PointProcess().score([1, 2]), "not fitted"),
        (lambda: PointProcess().fit([1, 2, 4]), "Too few events"),
        (lambda: PointProcess("poisson").fit([1]), "Too few events"),
        (lambda: PointProcess.poisson(1).score([1]), "no event to score"),
        (lambda: PointProcess.poisson(1).predict([1], now="noon"), "not a finite number"),
        (lambda: PointProcess("poisson").fit(MARKED).score([0, 1]), "marks="),
        (lambda: PointProcess("poisson").fit(MARKED).score(Events([0, 1], marks=["x", "y"])), "none of these marks"),
        (lambda: PointProcess("poisson").fit([0, 1]).score(["2020-01-01", "2020-01-02"]), "units may differ"),
    ],
)
def test_misuse_gets_a_clear_error(call, words):
    with pytest.raises(InputError, match=words):
        call()
