"""The multivariate Hawkes process, and who sets off whom."""

import numpy as np
import pytest
from scipy import linalg
from scipy.optimize import approx_fprime

import tf_tpp
from benchmarks.marked_hawkes import FOUR_MARKS, simulate, sparse_influence
from tests.tf_tpp.models.stored_cases import STORED, events_for
from tf_tpp import Events, InputError, PointProcess
from tf_tpp.diagnostics import influence
from tf_tpp.models import hawkes_marked
from tf_tpp.models.hawkes_marked_fit import MarkedLikelihood
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.plots.influence import influence_figure

BASE = np.array([0.1, 0.3, 0.2, 0.15])


def generated(matrix, count, base=None, decay=2.0):
    base = np.full(len(matrix), 0.2) if base is None else base
    times, marks = simulate(base, matrix, decay, count, np.random.default_rng(count))
    return Events(times, marks=marks)


def in_order(table):
    order = sorted(table.index, key=int)
    return table.loc[order, order].to_numpy()


@pytest.fixture(scope="module")
def events():
    return generated(FOUR_MARKS, 40_000, BASE)


@pytest.fixture(scope="module")
def truth():
    return PointProcess.hawkes(BASE, FOUR_MARKS, 2)


def test_intensity_and_loss_are_the_textbook_sums():
    branching, decay = np.stack([FOUR_MARKS, FOUR_MARKS.T / 3]), np.array([0.5, 4.0])
    times, marks = np.array([0.5, 0.7, 1.9, 2.0, 2.05]), np.array([2, 0, 0, 3, 1])

    def rates(t):
        kernels = decay[:, None] * np.exp(-decay[:, None] * (t - times[times < t]))
        return BASE + np.einsum("je,jek->k", kernels, branching[:, marks[times < t]])

    model, events = PointProcess.hawkes(BASE, branching, decay), Events(times, marks=marks, start=0, end=3, tick=0)
    found = model.intensity(events, [0.6, 2.5], by_mark=True)
    np.testing.assert_allclose(found, [rates(0.6), rates(2.5)], rtol=1e-5)
    np.testing.assert_allclose(found.sum(axis=1), model.intensity(events, [0.6, 2.5]), rtol=1e-5)
    integral = 3 * BASE.sum() + np.sum(branching[:, marks].sum(axis=2) * -np.expm1(-decay[:, None] * (3 - times)))
    logs = sum(np.log(rates(t)[mark]) for t, mark in zip(times, marks, strict=True))
    assert model.score(events).total == pytest.approx(integral - logs, abs=1e-4)


@pytest.mark.parametrize("form", ["bare", "windows", "history"])
def test_the_fit_has_the_loss_that_scoring_reports_and_its_gradient(form, events):
    times, marks = events.times[:300] + 1, np.array(events.mark_names)[events.marks[:300]]
    windows = {"start": 0, "end": times[-1] + 1} if form == "windows" else {}
    few = Events(times, marks=marks, sequences=np.arange(300) // 110, **windows)
    few = few.split(0.5)[1].after(times[160]) if form == "history" else few
    few.scored_from = -np.inf  # the fit counts the whole of the wait across the cut
    vocabulary, rng = Vocabulary.of(few), np.random.default_rng(0)
    likelihood = MarkedLikelihood(InterEventTimes.of(few, vocabulary), 1.0, np.arange(4), 4)

    def at(logs):
        return likelihood.at(np.exp(logs[2:]).reshape(4, 9), np.exp(logs[:2]))

    point = at(logs := np.append([-1, 1.5], rng.uniform(-3, -1, 36)))
    given = PointProcess.hawkes(point.base, point.branching, point.decay, vocabulary.mark_names)
    assert point.loss == pytest.approx(given.score(few).total, abs=0.01)
    gradient = np.append(point.gradient[:, 9:].sum(axis=0), point.gradient[:, :9])
    slopes = [approx_fprime(logs, lambda x: at(x).loss, step) for step in (0.01, -0.01)]
    assert gradient == pytest.approx(np.mean(slopes, axis=0), abs=0.02)


def test_the_fit_finds_the_matrix_and_keeps_it_in_a_file(events, tmp_path):
    (model := PointProcess("hawkes").fit(events)).save(tmp_path / "m.keras")
    loaded = tf_tpp.load(tmp_path / "m.keras")
    np.testing.assert_allclose(in_order(loaded.influence(events)), FOUR_MARKS, atol=0.05)
    assert loaded.summary()["parameters"]["decay"] == pytest.approx([2], rel=0.05)
    assert loaded.score(events).nll == model.score(events).nll


def test_taking_events_out_gives_the_true_matrix(truth, events, monkeypatch):
    monkeypatch.delattr(hawkes_marked.MarkedHawkes, "influence")
    monkeypatch.setattr(influence, "MOST", 40)
    np.testing.assert_allclose(in_order(truth.influence(events)), FOUR_MARKS, atol=0.03)


def test_the_default_model_finds_the_links(monkeypatch):
    monkeypatch.setattr(influence, "MOST", 80)
    events = generated(FOUR_MARKS, 9000, BASE)
    np.testing.assert_allclose(in_order(PointProcess(steps=400).fit(events).influence(events)), FOUR_MARKS, atol=0.15)


def test_a_hundred_marks_are_not_fitted_to_noise():
    matrix = sparse_influence(100, np.random.default_rng(0))
    train, test = generated(matrix, 25_000).split(0.8)
    model = PointProcess("hawkes").fit(train)
    assert model.summary()["parameters"]["spectral_radius"] == pytest.approx(0.6, abs=0.12)
    assert model.score(test).nll < PointProcess.hawkes(np.full(100, 0.2), matrix, 2).score(test).nll + 0.05


def test_marks_that_tell_nothing_cost_nothing(hawkes_times):
    times = hawkes_times[0][:5000]
    train, test = Events(times, marks=np.random.default_rng(0).integers(20, size=5000)).split(0.8)
    plain = PointProcess.hawkes(0.2, 0.8, 1).score(test).nll
    assert PointProcess("hawkes").fit(train).score(test).nll == pytest.approx(plain + np.log(20), abs=0.015)


def test_beyond_the_limit_rare_marks_act_as_one_and_it_says_so(events, monkeypatch):
    monkeypatch.setattr(hawkes_marked, "MAX_NAMED", 2)
    model = PointProcess("hawkes").fit(events)
    assert "The other 2 act as one" in str(model.summary())
    with pytest.warns(UserWarning, match="The other 2 act as one"):
        table = model.influence(events)
    counts = events.to_frame().mark.value_counts()
    common, rare = list(counts.index[:2]), list(counts.index[2:])
    expected = FOUR_MARKS[np.ix_(list(map(int, common)), list(map(int, rare)))].sum(axis=1)
    np.testing.assert_allclose(table.loc[common, rare].sum(axis=1), expected, atol=0.07)
    drawn = model.simulate(8000, sequences=40).to_frame().mark.value_counts(normalize=True)
    np.testing.assert_allclose(drawn[counts.index], counts / counts.sum(), atol=0.03)


def test_forecasts_by_mark_have_the_means_of_the_theory(truth):
    """The excess x of the intensities over the base follows x' = decay (Aᵀ (base + x) − x)."""
    system = np.zeros((9, 9))  # of x, the counts, and 1
    system[:4, :4], system[:4, 8] = 2 * (FOUR_MARKS.T - np.eye(4)), 2 * FOUR_MARKS.T @ BASE
    system[4:8, :4], system[4:8, 8] = np.eye(4), BASE
    start = 2 * FOUR_MARKS[1] * np.exp(-2 * np.array([0.3, 0.2, 0.1])).sum()
    expected = (linalg.expm(3 * system) @ np.concatenate([start, np.zeros(4), [1]]))[4:8]
    forecast = truth.forecast(Events([9.7, 9.8, 9.9], marks=[1, 1, 1], tick=0), 3, now=10, paths=8000)
    np.testing.assert_allclose(forecast.counts("mark").mean_count, expected, rtol=0.06)


def test_the_law_of_long_counts_is_that_of_generated_events(truth, events):
    counting, counts = truth._distribution.model.counting(), np.bincount((events.times // 50).astype(int))[1:-1]
    assert counting.rate == pytest.approx(counts.mean() / 50, rel=0.03)
    assert counting.dispersion == pytest.approx(counts.var() / counts.mean(), rel=0.2)


def test_an_explosive_matrix_stops_with_a_message():
    with pytest.raises(InputError, match="exploded"):
        PointProcess.hawkes([1, 1], [[0, 2], [2, 0]], 1).forecast(Events([1.0], marks=[0]), 50, paths=40)


def test_the_sentence_and_the_picture_name_the_strongest_link(events):
    model = PointProcess.hawkes(BASE, FOUR_MARKS, 2, marks=["0", "b", "$c", "d"])
    table = model.influence(events)
    assert "one 'b' sets off 0.50 of '$c'" in influence.on_influence(table)
    assert "No mark" in influence.on_influence(table / 10)
    np.testing.assert_allclose(influence_figure(table).axes[0].images[0].get_array(), FOUR_MARKS)


def test_a_stored_model_with_marks_by_frequency_shares_its_branching_out():
    model, events = tf_tpp.load(STORED / "format_1_hawkes.keras"), events_for("hawkes")
    table = model.influence(events)
    assert table.sum(axis=1).tolist() == pytest.approx([sum(model.summary()["parameters"]["branching"])] * len(table))
