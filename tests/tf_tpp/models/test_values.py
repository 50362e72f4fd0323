"""Values on events, on records whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import integrate, stats

import tf_tpp
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.cli import main

MU, K, ALPHA, C, P, BETA, LEAST = 0.5, 0.015, 1.5, 0.01, 1.3, np.log(10), 3.0


def catalogue(rng, end, first=None):
    """ETAS by its generations. With a `first` shock at time 0, only that shock's descendants."""
    times = rng.uniform(0, end, rng.poisson(MU * end)) if first is None else np.zeros(1)
    sizes, found = LEAST + rng.exponential(1 / BETA, len(times)) if first is None else np.array([first]), []
    while len(times):
        found.append(pd.DataFrame({"time": times, "magnitude": sizes}))
        times = np.repeat(times, rng.poisson(K * np.exp(ALPHA * (sizes - LEAST)) * C ** (1 - P) / (P - 1)))
        times = times + stats.lomax(P - 1, scale=C).rvs(len(times), rng)
        times = times[times < end]
        sizes = LEAST + rng.exponential(1 / BETA, len(times))
    return pd.concat(found).sort_values("time")


@pytest.fixture(scope="module")
def quakes():
    events = Events(catalogue(np.random.default_rng(0), 6000), time="time", values="magnitude")
    return events, {name: PointProcess(name).fit(events) for name in ("etas", "multiscale")}


def test_etas_finds_its_parameters_and_its_intensity_is_the_sum_of_powers(quakes):
    events, model = quakes[0], quakes[1]["etas"]
    own = model.summary()["parameters"]
    assert [own["alpha"], own["p"], own["m0"]] == pytest.approx([ALPHA, P, LEAST], rel=0.06)
    assert [own["mu"], own["K"], own["c"]] == pytest.approx([MU, K, C], rel=0.3)
    for time in events.times[[50, 900, -1]] + [1e-4, 0.02, 3]:
        ages, sizes = (part[events.times < time] for part in (time - events.times, events.fields["value"][:, 0]))
        powers = own["K"] * np.exp(own["alpha"] * (sizes - own["m0"])) * (ages + own["c"]) ** -own["p"]
        assert model.intensity(events, [time])[0] == pytest.approx(own["mu"] + powers.sum(), rel=0.002)


def test_the_default_model_gains_from_magnitudes_what_etas_does(quakes, tmp_path):
    frame = catalogue(np.random.default_rng(1), 3000)
    later = Events(frame, time="time", values="magnitude")
    quakes[1]["multiscale"].save(tmp_path / "m.keras")
    ours, etas = tf_tpp.load(tmp_path / "m.keras").score(later), quakes[1]["etas"].score(later)
    assert ours.nll < etas.nll + 0.01 < PointProcess("hawkes").fit(quakes[0]).score(later).nll - 0.02
    assert ours.value_nll == pytest.approx(-stats.expon(LEAST, 1 / BETA).logpdf(frame.magnitude).mean(), abs=0.03)


@pytest.mark.parametrize("name", ["etas", "multiscale"])
def test_a_shock_larger_than_any_seen_gets_its_aftershocks(quakes, name):
    rng, size = np.random.default_rng(2), quakes[0].fields["value"].max() + 0.7
    truth = np.median([np.sum(catalogue(rng, 7, size).magnitude[1:] >= 4) for _ in range(100)]) + 0.1 * 7 * MU
    frame = pd.concat([quakes[0].to_frame(), pd.DataFrame({"time": [6001.0], "magnitude": [size]})])
    forecast = quakes[1][name].forecast(
        Events(frame, time="time", values="magnitude"), 7, only="magnitude>=4", paths=100
    )
    assert truth / 2 < forecast.counts().median_count[0] < 2 * truth


@pytest.mark.parametrize(
    "law", [stats.lognorm(1.2, scale=30), stats.pareto(2.5), stats.norm(-5, 2), stats.poisson(2), stats.bernoulli(0.1)]
)
def test_values_are_drawn_from_their_distribution_tail_and_all(law):
    rng = np.random.default_rng(3)
    model = PointProcess("poisson").fit(Events(np.arange(20_000.0), values={"v": law.rvs(20_000, rng)}))
    drawn, levels = model.simulate(100_000).fields["value"][:, 0], [0.05, 0.5, 0.99, 0.999]
    assert np.quantile(drawn, levels) == pytest.approx(law.ppf(levels), rel=0.2, abs=0.3)
    assert drawn.mean() == pytest.approx(law.mean(), rel=0.05)


def test_the_density_of_a_value_integrates_to_one():
    rng = np.random.default_rng(4)
    model = PointProcess("poisson").fit(Events(np.arange(500.0), values={"v": rng.lognormal(size=500)}))
    grid = np.sinh(np.linspace(-7, 7, 20_001))
    losses = model.score(Events(np.arange(len(grid) + 1.0), values={"v": np.append(1, grid)})).value_losses
    assert integrate.trapezoid(np.exp(-losses), grid) == pytest.approx(1, abs=0.01)


def test_a_sum_has_the_interval_of_a_compound_poisson_even_with_refunds():
    rng = np.random.default_rng(5)
    events = Events(rng.exponential(size=20_000).cumsum(), values={"amount": rng.normal(1, 4, 20_000)})
    model = PointProcess("poisson").fit(events)
    for horizon in (0.5, 20):
        sizes = rng.poisson(horizon, 100_000)
        truth = np.quantile(rng.normal(sizes, 4 * np.sqrt(sizes)), [0.05, 0.5, 0.95])
        row = model.forecast(events, horizon, sum="amount", paths=5000).counts().iloc[0]
        assert [row.low_sum, row.median_sum, row.high_sum] == pytest.approx(truth, rel=0.1, abs=0.7)
        assert row.mean_sum == pytest.approx(horizon, rel=0.06, abs=0.1)


def test_a_customer_s_amounts_follow_their_earlier_ones():
    rng, owners = np.random.default_rng(6), np.repeat(np.arange(200), 15)
    amounts = rng.lognormal(3 * (owners % 2), 0.3)
    events = Events(rng.uniform(0, 100, 3000), sequences=owners, values={"amount": amounts})
    table = PointProcess(steps=200).fit(events).forecast(events, 10, sum="amount").counts("sequence")
    totals = table.groupby(table.sequence.astype(int) % 2)[["mean_sum", "mean_count"]].sum()
    each = totals.mean_sum / totals.mean_count
    assert each[0] < 4
    assert 15 < each[1] < 25


def test_the_commands_take_values_and_name_what_is_wrong(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    catalogue(np.random.default_rng(7), 500).to_csv("q.csv", index=False)

    def run(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    assert "needs one value" in run("fit q.csv --time time --model etas -o m.keras").stderr
    assert run("fit q.csv --time time --value magnitude --model etas -o m.keras").exit_code == 0
    said = run("forecast m.keras q.csv --horizon 9 --only magnitude>=4 --sum magnitude -o f.csv --plot f.png").stdout
    assert "events with magnitude >= 4 expected" in said
    row = pd.read_csv("f.csv").iloc[0]
    assert 4 < row.mean_sum / row.mean_count < 5
    assert "no value 'depth'" in run("forecast m.keras q.csv --horizon 9 --only depth>4").stderr
    assert run("simulate m.keras -n 50 -o s.csv").exit_code == 0
    assert pd.read_csv("s.csv").magnitude.min() >= LEAST
    with pytest.raises(InputError, match="compares a value with a number"):
        tf_tpp.load("m.keras").forecast(tf_tpp.read_events("q.csv", time="time", values="magnitude"), 9, only="big")


@pytest.mark.parametrize("marked", [False, True])
def test_refunds_with_a_long_tail_keep_their_mean(marked):
    rng = np.random.default_rng(8)
    refund = rng.random(10_000) < 0.2
    amounts = np.where(refund, -rng.lognormal(2, 2, 10_000), rng.lognormal(5, 1, 10_000))
    events = Events(np.arange(10_000.0), marks=refund if marked else None, values={"amount": amounts})
    drawn = PointProcess("poisson").fit(events).simulate(200_000).fields["value"][:, 0]
    assert drawn[drawn < 0].sum() / 20 == pytest.approx(amounts[refund].sum(), rel=0.25)
    assert drawn.mean() == pytest.approx(amounts.mean(), rel=0.05)
