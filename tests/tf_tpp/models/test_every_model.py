"""What must hold for all seven models."""

import numpy as np
import pytest
from scipy import integrate, stats

from tf_tpp import Events, InputError, PointProcess
from tf_tpp.models import base
from tf_tpp.models.inter_event_times import InterEventTimes


def marked(times, **options):
    return Events(times, marks=np.resize(["soon", "late", "late"], len(times)), tick=0, **options)


def test_the_residual_is_the_integral_of_the_intensity(any_model):
    events = marked([1.0, 1.2, 1.3, 3.8])
    waits = np.geomspace(1e-13, 2.5, 20_000)
    integral = integrate.trapezoid(any_model.intensity(events, 1.3 + waits), waits)
    score = any_model.score(events)
    assert score.residual[-1] == pytest.approx(integral, rel=5e-3)
    assert score.time_nll[-1] == pytest.approx(score.residual[-1] - np.log(any_model.intensity(events, 3.8)), abs=1e-4)


def test_quantiles_leave_the_right_chance_of_quiet(any_model):
    times = [1.0, 1.2, 1.3]
    prediction = any_model.predict(marked(times), now=1.4)

    def spent(end):
        return any_model.score(marked(times, end=end)).censored[0]

    for wait, quiet in ((prediction.low_wait, 0.95), (prediction.median_wait, 0.5)):
        assert np.exp(spent(1.4) - spent(1.4 + wait[0])) == pytest.approx(quiet, abs=1e-3)
    assert prediction.mark_probabilities.sum() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("what", ["time", "mark", "time and mark"])
def test_changing_an_event_changes_nothing_before_it(any_model, marked_events, what):
    times, marks = marked_events.times[:50], np.array(marked_events.mark_names)[marked_events.marks[:50]]
    other_times, other_marks = times.copy(), marks.copy()
    if "time" in what:
        other_times[30] = times[29:31].mean()
    if "mark" in what:
        other_marks[30] = {"soon": "late", "late": "soon"}[marks[30]]
    one, other = (
        any_model.score(Events(t, marks=m), intervals=True) for t, m in ((times, marks), (other_times, other_marks))
    )
    changed = one.index.tolist().index(30)
    np.testing.assert_array_equal(one.time_nll[:changed], other.time_nll[:changed])
    np.testing.assert_array_equal(one.mark_nll[:changed], other.mark_nll[:changed])
    np.testing.assert_array_equal(one.median_wait[: changed + 1], other.median_wait[: changed + 1])
    assert (one.time_nll[changed] != other.time_nll[changed]) == ("time" in what)  # no wait peeks at its own mark
    assert "mark" not in what or one.mark_nll[changed] != other.mark_nll[changed]


def test_a_sequence_is_scored_the_same_beside_another(any_model):
    alone = marked([2, 5, 6])
    beside = marked([*np.arange(51) * 0.37, 2, 5, 6], sequences=[0] * 51 + [1] * 3)
    np.testing.assert_allclose(any_model.score(beside).time_nll[-2:], any_model.score(alone).time_nll, atol=1e-5)
    one, two = any_model.predict(alone, 7), any_model.predict(beside, 7)
    assert two.median_wait[1] == pytest.approx(one.median_wait[0], rel=1e-4)
    np.testing.assert_allclose(two.mark_probabilities[1], one.mark_probabilities[0], atol=1e-4)


def test_the_size_of_a_chunk_changes_nothing(any_model, marked_events, monkeypatch):
    whole, prediction = any_model.score(marked_events), any_model.predict(marked_events)
    monkeypatch.setattr(base, "CHUNK", 67)  # sequences of 201 waits end exactly on a chunk's edge
    np.testing.assert_allclose(any_model.score(marked_events).time_nll, whole.time_nll, atol=1e-4)
    np.testing.assert_allclose(any_model.predict(marked_events).median_wait, prediction.median_wait, rtol=1e-4)


def test_simulated_first_waits_follow_the_prediction(any_model):
    events = marked([1.0, 1.2, 1.3])
    prediction = any_model.predict(events, now=1.4)
    paths = any_model.sample_paths(events, float(prediction.median_wait[0]), now=1.4, paths=2000)
    assert len(np.unique(paths.path)) / 2000 == pytest.approx(0.5, abs=0.04)
    assert paths.times.min() > 1.4


def test_a_second_prediction_is_not_traced_again(any_model, marked_events, monkeypatch):
    any_model.predict(marked_events)
    monkeypatch.setattr(type(any_model._distribution.model), "encode", lambda *_: pytest.fail("traced again"))
    assert any_model.predict(marked([1.0, 2.0]), now=2.1).low_wait[0] > 0


@pytest.mark.parametrize("name", ["multiscale", "const", "pc", "hawkes"])
def test_simulated_events_pass_their_own_models_test(name, fit_once):
    model = fit_once(name)
    events = model.simulate(3000, sequences=10)
    assert (len(events), events.mark_names) == (3000, ("late", "soon"))
    assert stats.kstest(model.score(events).residual, "expon").pvalue > 0.001


def test_lost_mass_and_missing_medians_are_reported(fit_once):
    prediction = fit_once("exp").predict(marked([1.0, 2.0]), now=500)
    assert np.isinf(prediction.median_wait).all()
    assert "does not integrate to 1" in prediction.notes[0]
    assert "no median" in prediction.notes[-1]
    assert "integrate" not in str(fit_once("pc").predict(marked([1.0, 2.0]), now=500).notes)


def test_a_loss_that_is_not_finite_has_a_reason():
    regular = np.random.default_rng(0).gamma(20, size=200).cumsum()
    score = PointProcess("exp", steps=200, time_step=2).fit(regular).score([0, 20, 1e6])
    assert not np.isfinite(score.nll)
    assert "not finite" in score.notes[-1]


def test_the_last_bin_runs_on_and_the_network_starts_from_zero(fit_once):
    far = fit_once("pc").intensity(marked([1.0, 2.0]), [1e3, 1e6])
    assert far[0] == far[1] > 0
    assert fit_once("nn").score(marked([0, 1e-28])).residual[0] < 1e-5


@pytest.mark.parametrize("encoder", ["gru", "linear"])
def test_the_papers_models_take_other_encoders(encoder, hawkes_times):
    train, test = Events(hawkes_times[0][:3000]).split(0.8)
    model = PointProcess("const", encoder=encoder, time_step=5, steps=150).fit(train)
    assert model.score(test).nll < PointProcess("poisson").fit(train).score(test).nll - 0.03


@pytest.mark.parametrize("name", ["multiscale", "const"])
def test_a_seed_fixes_the_fit(name, hawkes_times):
    times = hawkes_times[0][:150]
    options = {"steps": 25} | ({"time_step": 2} if name == "const" else {})
    first, again, other = (PointProcess(name, seed, **options).fit(times).score(times).nll for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("name", ["multiscale", "exp"])
def test_a_huge_learning_rate_is_a_clear_stop(name, hawkes_times):
    model = PointProcess(name, learning_rate=1e6, steps=50)
    with pytest.raises(InputError, match="lower learning rate"):
        model.fit(hawkes_times[0][:150])
    with pytest.raises(InputError, match="not fitted"):
        model.summary()


@pytest.mark.parametrize("name", ["multiscale", "nn", "hawkes"])
def test_gaps_over_nine_orders_of_magnitude_give_a_finite_loss(name):
    train, test = Events(np.cumsum(10 ** np.random.default_rng(0).uniform(-3, 6, 240))).split(0.8)
    assert PointProcess(name).fit(train).score(test).nll < PointProcess("poisson").fit(train).score(test).nll


def test_skipping_the_events_that_cannot_matter_changes_no_history(any_model, hawkes_times):
    parts = np.split(hawkes_times[0], [1, 30, 60, 11_900])
    events = Events(parts, marks=[np.where(part % 1 < 0.5, "soon", "late") for part in parts], end=parts[-1][-1] + 1)
    model = any_model._distribution.model
    waits = model.timed(InterEventTimes.of(events, any_model._vocabulary))[0]
    rows = np.array([5, 6, 31, 70, 11_000, 11_030, 11_903, 11_904, len(waits) - 1])
    assert len(waits.leading_to(rows, 20)[0]) < 200
    from_all = model.histories(waits, np.arange(len(waits))).take(rows)
    for name, found in model.histories(waits, rows).items():
        np.testing.assert_allclose(found, from_all[name], rtol=1e-5, atol=1e-5)
