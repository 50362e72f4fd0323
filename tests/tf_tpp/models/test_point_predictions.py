"""The mean wait and the marks' probabilities, and the `rmse` and `accuracy` that come from them."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import integrate

import tf_tpp
from tf_tpp import Events, PointProcess
from tf_tpp.cli import main
from tf_tpp.inference.distribution import Distribution


@pytest.mark.parametrize(("base", "branching", "decay"), [(0.2, 0.8, 1), (1e-3, 0.9, 500), (1, 0, 1)])
def test_the_mean_is_the_integral_of_the_survival(base, branching, decay):
    times = np.array([1.0, 1.001, 1.003, 4.0, 5.0])
    score = PointProcess.hawkes(base, branching, decay).score(Events(times, tick=0))
    waits = np.geomspace(1e-9, 40 / base, 20_000)
    counts = np.array([np.exp(-decay * (time - times[times <= time])).sum() for time in times[:-1]])
    means = integrate.trapezoid(np.exp(-base * waits + branching * counts[:, None] * np.expm1(-decay * waits)), waits)
    np.testing.assert_allclose(score.mean_wait, means, rtol=0.003)
    assert score.rmse == pytest.approx(np.sqrt(np.mean((np.diff(times) - means) ** 2)), rel=0.005)
    assert not score.rests_on_tail.any()
    assert score.accuracy is score.mark_probabilities is None


def test_a_mean_that_rests_on_the_tail_is_flagged():
    """After the burst, only about e^−6 of the waits outlast it, and those are a million times as long."""
    score = PointProcess.hawkes(1e-3, 0.9, 1000).score(Events(1 + 1e-6 * np.arange(8), tick=0))
    assert score.rests_on_tail[[0, -1]].tolist() == [False, True]
    assert "rest on the tail" in score.point_errors()[1][0]


def test_a_model_that_loses_mass_gives_the_mean_of_the_waits_that_end(fit_once):
    model, events = fit_once("exp"), Events([1.0, 1.2, 2.0], marks=["soon", "late", "late"], tick=0)
    waits = np.geomspace(1e-9, 1e4, 5000)
    rates = model.intensity(Events([1.0, 1.2], marks=["soon", "late"], tick=0), 1.2 + waits)
    density = rates * np.exp(-integrate.cumulative_trapezoid(rates, waits, initial=0))
    expected = integrate.trapezoid(waits * density, waits) / integrate.trapezoid(density, waits)
    assert model.score(events).mean_wait[-1] == pytest.approx(expected, rel=0.01)


def test_the_mean_follows_the_clock_and_leaves_out_the_tail_for_holes(office_model, office_events):
    """Simulated waits have no such tail either."""
    last = np.flatnonzero(office_events.from_time(office_events.times).hour == 16)[-1]
    past = office_events.before(now := office_events.times[last])
    paths = office_model.sample_paths(past, "12h", paths=1500)
    waits = paths.times[np.diff(paths.path, prepend=-1) > 0] - now
    score = office_model.score(office_events.after(now))
    assert score.mean_wait[0] == pytest.approx(waits.mean(), abs=3 * waits.std() / np.sqrt(len(waits)))


def test_the_marks_probabilities_are_those_that_the_loss_charges(fit_once, marked_events):
    score = (model := fit_once("multiscale")).score(marked_events)
    frame = score.to_frame(predictions=True)
    charged = np.where(frame.mark == "soon", frame.p_soon, frame.p_late) * (1 - model._vocabulary.novelty)
    np.testing.assert_allclose(-np.log(charged), score.mark_nll, atol=1e-4)
    assert score.accuracy == np.mean(charged > 0.5 * (1 - model._vocabulary.novelty)) > 0.9
    np.testing.assert_allclose(score.sample(2).mean_wait, score.mean_wait[[0, -1]], rtol=1e-3)


def test_scoring_alone_predicts_nothing(fit_once, marked_events, monkeypatch):
    for name in ("means", "likeliest_marks", "mark_chances"):
        monkeypatch.setattr(Distribution, name, lambda *_: pytest.fail("predicted"))
    assert "mean_wait" not in fit_once("hawkes").score(marked_events).to_frame()


def test_the_commands_report_them(tmp_path, monkeypatch):
    """A constant rate predicts the mean wait and the commonest mark of its training events."""
    monkeypatch.chdir(tmp_path)
    times = np.random.default_rng(0).exponential(size=101).cumsum()
    pd.DataFrame({"time": times, "kind": ["b", *["a", "a", "a", "b"] * 25]}).to_csv("e.csv", index=False)
    PointProcess("poisson").fit(tf_tpp.read_events("e.csv", mark="kind")).save("m.keras")

    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False).stdout

    scored = json.loads(run("score m.keras e.csv --json --predictions --per-event out.csv"))
    compared = json.loads(run("compare e.csv --test e.csv --mark kind --models poisson --json"))["models"]["poisson"]
    for found in (scored, compared):
        assert (found["rmse"], found["accuracy"]) == pytest.approx((np.diff(times).std(), 0.75), rel=1e-3)
    assert pd.read_csv("out.csv").p_a.tolist() == pytest.approx([0.75] * 100, abs=0.01)
    assert "accuracy of 75.0%" in run("score m.keras e.csv")
