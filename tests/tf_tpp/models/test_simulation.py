import numpy as np
import pytest
from scipy import stats

from tf_tpp import Events, InputError, PointProcess
from tf_tpp.inference import simulation
from tf_tpp.inference.sampler import Sampler


def test_poisson_paths_have_poisson_counts_and_a_stated_order():
    paths = PointProcess.poisson(2).sample_paths([[0, 1], [0, 50]], 5.0, paths=3000)
    counts = np.bincount(paths.sequence * 3000 + paths.path, minlength=6000)
    assert (counts.mean(), counts.var()) == (pytest.approx(10, abs=0.15), pytest.approx(10, abs=0.6))
    ahead = paths.times - np.array([1, 50])[paths.sequence]
    assert stats.kstest(ahead, stats.uniform(0, 5).cdf).pvalue > 0.001
    np.testing.assert_array_equal(np.lexsort((paths.times, paths.path, paths.sequence)), np.arange(len(ahead)))


@pytest.mark.parametrize(("paths", "repeats"), [(4000, 1), (30, 40)])
def test_hawkes_counts_have_the_known_mean_with_and_without_drafts(paths, repeats):
    model, times = PointProcess.hawkes(0.2, 0.8, 1), np.array([9.7, 9.8, 9.9])
    start = 0.2 + 0.8 * np.exp(times - 10).sum()  # the mean intensity relaxes from here to 1, at the rate 0.2
    expected = 10 + (start - 1) * (1 - np.exp(-2)) / 0.2
    total = sum(len(model.sample_paths(times, 10.0, now=10, paths=paths, seed=seed).times) for seed in range(repeats))
    assert total / paths / repeats == pytest.approx(expected, abs=3.5 * 13 / np.sqrt(paths * repeats))


def test_drafts_give_the_events_that_drawing_one_by_one_would(monkeypatch):
    """Each event's residual under the final history is the exponential that was drawn for it."""
    drawn = []
    fresh = Sampler._fresh
    monkeypatch.setattr(Sampler, "_fresh", lambda *a: drawn.append(fresh(*a)) or drawn[-1])
    model = PointProcess.hawkes(0.2, [0.4, 0.4], [1, 20])
    residuals = model.score(model.simulate(2000)).residual
    assert len(drawn) < 1000
    np.testing.assert_allclose(residuals[0], drawn[0]["target"][0, 0], rtol=1e-4)
    np.testing.assert_allclose(residuals[1:41], drawn[1]["target"][0, :40], rtol=2e-3)


def test_a_seed_fixes_a_simulation():
    model = PointProcess.hawkes(0.2, 0.5, 1)
    first, again, other = (model.simulate(50, seed=seed).times for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert first[0] != other[0]


def test_events_are_shared_among_sequences_and_begin_at_the_start():
    events = PointProcess.poisson(1).simulate(10, sequences=3, start=100)
    assert np.diff(events.offsets).tolist() == [4, 3, 3]
    assert events.times.min() > 100


def test_an_explosion_stops_with_a_message_but_a_short_horizon_is_answered():
    model = PointProcess.hawkes(0.2, 1.5, 1)
    for paths in (3, 100):
        with pytest.raises(InputError, match="exploded"):
            model.sample_paths([1, 2, 3], 1000.0, paths=paths)
    assert len(model.sample_paths([1, 2, 3], 3.0, paths=100).times) > 100


def test_the_default_model_does_not_feed_on_its_own_bursts():
    growing = np.cumsum(np.random.default_rng(0).exponential(size=1000) * np.geomspace(1, 0.01, 1000))
    paths = PointProcess(steps=300).fit(growing).sample_paths(growing, 5.0, paths=50)
    assert 250 < len(paths.times) / 50 < 2500  # the last rate would give 500


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.simulate(10**9),
        lambda model: model.sample_paths([0], 1.0, paths=10**9),
        lambda model: model.sample_paths([0], 1e9, paths=100),
        lambda model: model.sample_paths([0], 1e9, paths=1),
        lambda model: model.sample_paths([0], 20.0, paths=10**7),
    ],
)
def test_requests_past_the_limits_are_refused_early(call, monkeypatch):
    rounds = iter(range(1500))
    draw = Sampler.draw
    monkeypatch.setattr(Sampler, "draw", lambda self: (next(rounds), draw(self))[1])
    with pytest.raises(InputError, match="limit"):
        call(PointProcess.poisson(1))


def test_the_limit_holds_where_no_forecast_of_it_does(monkeypatch):
    monkeypatch.setattr(simulation, "MAX_SIMULATED_EVENTS", 1000)
    with pytest.raises(InputError, match="limit"):
        PointProcess.poisson(1).sample_paths([0], 11.0, paths=100)


@pytest.mark.parametrize("horizon", [0, -1, np.inf, np.nan, "soon"])
def test_a_horizon_is_a_positive_number(horizon):
    with pytest.raises(InputError, match="horizon"):
        PointProcess.poisson(1).sample_paths(Events([0]), horizon)


def test_a_model_that_loses_mass_simulates_the_waits_that_end(hawkes_times):
    model = PointProcess("exp", steps=25, time_step=2).fit(hawkes_times[0][:200])
    inner = model._distribution.model
    inner.head.set_weights([np.ones_like(w) if w.size == 1 else np.zeros_like(w) for w in inner.head.get_weights()])
    events = model.simulate(3000, sequences=1000)
    assert "Only waits that end" in events.notices[0]

    def cdf(wait):  # of the hazard e^(1 − τ), which leaves a chance of e^−e that no event comes
        return np.expm1(np.e * np.expm1(-wait / inner.unit)) / np.expm1(-np.e)

    assert stats.kstest(events.gaps, cdf).pvalue > 0.001
