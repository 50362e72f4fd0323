"""The default model: a proper distribution that learns what is there, and nothing else."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from scipy import integrate, stats
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from original_port import generate_self_correcting
from tf_tpp import Events, PointProcess
from tf_tpp.models.multiscale import hazard


@pytest.fixture(scope="module")
def hawkes_model(hawkes_times):
    return PointProcess().fit(hawkes_times[0][:9000])


@pytest.mark.parametrize("chance", [0.0, 0.01])
def test_the_hazard_is_the_taped_derivative_of_a_cumulative_hazard_that_starts_at_zero(chance):
    rng = np.random.default_rng(0)
    terms = hazard.coefficients(
        rng.normal(size=(2, 200)), rng.normal(size=(hazard.output_count(4), 200)), np.float64(1.5)
    )
    tau = tf.constant(np.append(1e-200, np.geomspace(1e-5, 20, 199)))
    with tf.GradientTape() as tape:
        tape.watch(tau)
        intensity, cumulative = hazard.hazard(terms, tau)
        log_hazard = tf.math.log(intensity)
        if chance:
            log_hazard, cumulative = hazard.hedged(log_hazard, cumulative, tau, chance)
    np.testing.assert_allclose(np.exp(log_hazard)[1:], tape.gradient(cumulative, tau)[1:], rtol=1e-6)
    assert 0 <= cumulative[0] < 1e-9


@pytest.mark.parametrize("history", [[-3, 0], [-0.03, -0.02, -0.01, 0], [-2e4, -1e4, 0]])
def test_the_density_integrates_to_one(hawkes_model, history):
    waits = np.geomspace(1e-12, 1e9, 3000)
    score = hawkes_model.score(Events([[*history, wait] for wait in waits], tick=0))
    density = np.exp(-score.time_nll.reshape(len(waits), -1)[:, -1])
    assert integrate.simpson(density * waits, np.log(waits)) == pytest.approx(1, abs=1e-4)


def test_it_comes_close_to_the_true_process_with_honest_intervals(hawkes_model, hawkes_times):
    score = hawkes_model.score(Events(hawkes_times[0]).split(0.75)[1], intervals=True)
    assert score.nll == pytest.approx(-hawkes_times[1][9000:].mean(), abs=0.012)
    assert score.coverage == pytest.approx(0.9, abs=0.02)


def test_the_wait_after_a_burst_is_far_shorter(hawkes_model, hawkes_times):
    past = hawkes_times[0][:500] - hawkes_times[0][499] - 20
    burst, lone = hawkes_model.predict([[*past, *np.linspace(-1, 0, 10)], [*past, 0]]).median_wait
    assert burst < lone / 3


def test_a_prediction_from_the_recent_events_equals_one_from_all(hawkes_model, hawkes_times):
    times = hawkes_times[0]
    from_all = hawkes_model.score(Events(times).split(0.9999)[1], intervals=True).median_wait[-1]
    assert hawkes_model.predict(times[:-1]).median_wait[0] == pytest.approx(from_all, rel=1e-4)


def test_heavy_tails_give_a_sound_median():
    times = np.random.default_rng(0).lognormal(0, 2, 6000).cumsum()
    score = PointProcess(steps=3000).fit(times).score(times, intervals=True)
    assert np.quantile(score.median_wait, [0.05, 0.95]) == pytest.approx([1, 1], abs=0.25)


@pytest.mark.parametrize("mean", [3000, 0.003])
def test_any_time_scale_works_with_defaults(mean):
    times = np.random.default_rng(1).exponential(mean, 3000).cumsum()
    assert PointProcess().fit(times).predict(times).median_wait[0] == pytest.approx(mean * np.log(2), rel=0.1)


def test_unit_and_origin_change_nothing(hawkes_times):
    scores = []
    for times in (hawkes_times[0][:1000] * 60 + 1e5, hawkes_times[0][:1000]):
        train, test = Events(times).split(0.8)
        scores.append(PointProcess().fit(train).score(test, intervals=True))
    seconds, minutes = scores
    assert seconds.events == 200
    assert seconds.nll - np.log(60) == pytest.approx(minutes.nll, abs=1e-3)
    assert seconds.mae == pytest.approx(60 * minutes.mae, rel=1e-3)


def test_the_test_part_does_not_reach_the_fit(hawkes_times):
    times = hawkes_times[0][:1000]
    stretched = np.append(times[:800], times[799] + 1000 * (times[800:] - times[799]))
    one, other = (PointProcess(steps=50).fit(Events(t).split(0.8)[0]).score(times) for t in (times, stretched))
    np.testing.assert_array_equal(one.time_nll, other.time_nll)


def test_random_marks_cannot_be_predicted():
    rng = np.random.default_rng(2)
    train, test = Events(rng.exponential(size=24_000).cumsum(), marks=rng.integers(2, size=24_000)).split(1 / 6)
    score = PointProcess().fit(train).score(test)
    assert score.events == 20_000
    assert 1.67 < score.nll < 1.715


def test_marks_that_depend_on_the_wait_are_learned_and_simulated(fit_once, marked_events):
    model = fit_once("multiscale")
    assert model.score(marked_events).mark_nll.mean() < 0.3
    events = model.simulate(2000, sequences=40)
    assert np.mean((events.marks == events.mark_names.index("soon")) == (events.gaps < 0.3)) > 0.8
    start = Events([1.0, 1.2], marks=["late", "soon"])
    paths = model.sample_paths(start, 30.0, paths=1500)
    first_marks = paths.marks[np.unique(paths.path, return_index=True)[1]]
    assert first_marks.mean() == pytest.approx(model.predict(start).mark_probabilities[0, 1], abs=0.04)


def test_thousands_of_marks_keep_a_proper_distribution_and_repeats_are_learned():
    rng = np.random.default_rng(3)
    marks = np.repeat(rng.permutation(1500), 2)
    events = Events(rng.exponential(size=3000).cumsum(), marks=marks)
    model = PointProcess(steps=200).fit(events)
    assert model.score(events).mark_nll[::2].mean() < 1  # a repeat; by frequency alone it would cost 7.3
    chances = model.predict(events.before(events.times[-2])).mark_probabilities[0]
    assert chances.sum() == pytest.approx(1, abs=1e-4)
    assert model.mark_names[chances.argmax()] == str(marks[-1])


@pytest.mark.parametrize("factor", [100, 0.01])
def test_it_follows_a_rate_far_outside_its_training(factor):
    rng = np.random.default_rng(4)
    gaps = rng.exponential(size=4000) * np.repeat([1, factor], 2000)
    train, test = Events(gaps.cumsum()).split(0.5)
    assert PointProcess().fit(train).score(test).time_nll[300:].mean() < 1 + np.log(factor) + 0.15


def test_a_hole_in_the_record_costs_tens_of_nats(hawkes_model):
    assert 10 < hawkes_model.score([0, 1, 1e5]).time_nll[-1] < 50


def test_equal_gaps_are_predicted():
    times = np.arange(150.0) * 7
    assert PointProcess().fit(times).predict(times).median_wait[0] == pytest.approx(7, rel=0.01)


def test_the_fewest_events_allowed_give_a_sensible_model():
    train, test = Events(np.random.default_rng(5).exponential(size=2021).cumsum()).split(21 / 2021)
    assert PointProcess().fit(train).score(test).nll < 1.25


def test_a_daily_rhythm_is_found_and_forecast(office_model, office_events):
    assert office_model.summary()["parameters"]["calendar"] == "time of day"
    paths = office_model.sample_paths(office_events, 2 * 86400.0, paths=100)
    hours = office_events.from_time(paths.times).hour
    assert np.mean((hours >= 9) & (hours < 17)) == pytest.approx(8 / 9.6, abs=0.06)
    assert len(hours) / 100 == pytest.approx(2 * 4000 / 28 * 0.4, rel=0.15)


def test_the_calendar_keeps_the_density_proper_and_its_own_zone(office_model, office_events):
    moments = office_events.times[-1] + np.linspace(1e-6, 40_000, 20_000)
    integral = integrate.trapezoid(office_model.intensity(office_events, moments), moments)
    dates = office_events.from_time(np.append(office_events.times, moments[-1]))
    assert office_model.score(dates).residual[-1] == pytest.approx(integral, rel=2e-3)
    assert office_model.score(dates.tz_convert("Asia/Tokyo")).nll == pytest.approx(office_model.score(dates).nll)
    assert office_model.simulate(5).timezone == "America/New_York"


def test_quiet_weekends_are_found_in_dates_without_a_time_of_day():
    days = pd.date_range("2021-01-04", periods=140)
    events = Events(days.repeat(np.random.default_rng(6).poisson(np.where(days.day_of_week < 5, 10, 1))))
    model = PointProcess().fit(events)
    assert "day of week" in model.summary()["parameters"]["calendar"]
    simulated = model.simulate(2000, sequences=10)
    assert np.mean(simulated.from_time(simulated.times).day_of_week >= 5) == pytest.approx(2 / 52, abs=0.025)


def test_dates_without_a_rhythm_are_left_unused(hawkes_times):
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(hawkes_times[0][:2000] * 600, "s")
    assert PointProcess().fit(dates).summary()["parameters"]["calendar"] == "not used"


def test_progress_and_logs(tmp_path, capsys, hawkes_times):
    times = hawkes_times[0]
    PointProcess(steps=50).fit(times[:300], validation=times[300:400], progress=True, log_dir=tmp_path)
    printed = capsys.readouterr()
    assert "Fitting" in printed.err
    assert not printed.out
    log = EventAccumulator(str(tmp_path)).Reload()
    assert [event.step for event in log.Tensors("network_1/loss")] == [25, 50]
    assert any(tag.endswith("validation_loss") for tag in log.Tags()["tensors"])


@pytest.mark.parametrize("count", [100, 300, 1000])
def test_counts_over_as_long_as_a_small_poisson_record_carry_the_doubt_of_its_rate(count):
    times = np.random.default_rng(count).exponential(size=count).cumsum()
    paths = PointProcess().fit(times).sample_paths(times, np.ptp(times), paths=400)
    counts, truth = np.bincount(paths.path, minlength=400), stats.nbinom(count - 1, 0.5)  # Poisson, gamma rate
    assert np.quantile(counts, [0.05, 0.5, 0.95]) == pytest.approx(truth.ppf([0.05, 0.5, 0.95]), abs=0.5 * truth.std())
    assert counts.min() > truth.ppf(1e-6)  # no path holds a hole


def test_a_process_that_does_return_to_its_mean_is_learned_from_few_events():
    np.random.seed(0)
    times = generate_self_correcting(n=3000)[0]
    paths = PointProcess().fit(times).sample_paths(times, 100.0, paths=100)
    assert np.bincount(paths.path).std() < 2  # Poisson counts would have 10
