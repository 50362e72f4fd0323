"""Single runs: the variants' models, the reference scores, and what a run records."""

import keras
import numpy as np
import pytest
import scipy.integrate
import scipy.stats

from ablations.fit import build, fit
from ablations.gap_windows import gap_windows
from ablations.grid import DEFAULT, PROCESSES, Run, Setting
from ablations.heads import OnePerceptron, OnePerceptronTanh
from ablations.probes import validity
from ablations.sources import Recorded, Synthetic
from ablations.true_curves import true_curve, true_losses
from ablations.truth import true_intensity

T = np.random.default_rng(0).exponential(size=400).cumsum()


@pytest.mark.parametrize("process", PROCESSES)
def test_the_true_intensity_gives_the_reference_score(process):
    data = Synthetic(100).dataset(Run(DEFAULT, process, 3))
    losses = []
    for i in range(80, 100):
        past, gap = data.events[:i], data.events[i] - data.events[i - 1]
        tau = gap * np.linspace(1e-4, 1, 4001) ** 3
        rate = true_intensity(process, past, tau)
        losses.append(scipy.integrate.simpson(rate, x=tau) - np.log(rate[-1]))
    assert np.mean(losses) == pytest.approx(data.true_mnll, abs=1e-6)
    np.testing.assert_allclose(true_losses(process, data.events)[79:], losses, atol=1e-5)


def test_the_true_curve_is_taken_on_the_rows_that_train_and_validate():
    """The true loss of a gap of s_poisson is the gap itself."""
    run = Run(Setting(train_size=0.4, time_step=5), "s_poisson", 2)
    gaps = build(run.setting, 2).set_data(Synthetic(513).dataset(run).events, train_size=0.4).dT_train_target
    expected = {"loss": gaps[:159].mean(), "val_loss": gaps[159:].mean()}  # 80% of the 199 rows
    assert true_curve(run, 513) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("setting", "weights", "constrained"),
    [  # the RNN has 4,224 weights
        (DEFAULT, 4224 + 64 + 4160 + 4160 + 65, 3),
        (Setting(layers=3, units=2), 4224 + 2 + 130 + 6 + 6 + 3, 4),
        (Setting(component="no_hidden_layer"), 4224 + 64 + 4160 + 65, 2),
        (Setting(component="no_positivity"), 4224 + 64 + 4160 + 4160 + 65, 0),
        (Setting(component="one_perceptron"), 4224 + 1 + 65, 1),
        (Setting(component="one_perceptron_tanh"), 4224 + 65, 1),
        (Setting(model="const", encoder="gru", time_step=3), 3 * (4224 + 64) + 65, 0),
        (Setting(model="const", encoder="lstm", time_step=3), 4 * 4224 + 65, 0),
        (Setting(model="const", encoder="mlp"), 21 * 64 + 65, 0),
        (Setting(model="const", encoder="linear"), 21, 0),
    ],
    ids=lambda value: getattr(value, "label", ""),
)
def test_variants_have_the_right_weights_and_reload(setting, weights, constrained, tmp_path):
    npp = build(setting, 1).set_data(T).set_model()
    assert npp.model.count_params() == weights
    assert sum(weight.constraint is not None for weight in npp.model.weights) == constrained
    npp.model.save(tmp_path / "model.keras")
    LL = keras.saving.load_model(tmp_path / "model.keras")([npp.dT_test_input, npp.dT_test_target])[0]
    np.testing.assert_allclose(-LL[:, 0], npp.scores(), atol=1e-4)


def test_one_perceptron_is_log_logistic():
    head, tau = OnePerceptron(), np.array([[0.1], [1], [7]], "float32")
    head.build([(None, 1), (None, 1)])
    head.set_weights([np.array([[1.5]]), np.array([[-1.5]]), np.zeros(1)])
    expected = scipy.stats.fisk(1.5, scale=2).logpdf(tau)
    np.testing.assert_allclose(head([tau, np.full_like(tau, np.log(2))])[0], expected, atol=1e-5)


def test_validity_finds_missing_mass_and_negative_hazards():
    npp = build(Setting(component="one_perceptron_tanh"), 1).set_data(T).set_model()
    assert isinstance(npp.layer_hazard, OnePerceptronTanh)
    npp.layer_hazard.set_weights([np.full((64, 1), 1 / 64), np.zeros(1)])
    # Φ runs from softplus(−1) to softplus(1), so the mass is sigmoid(1) − sigmoid(−1).
    assert validity(npp) == pytest.approx({"negative_share": 0, "mass": np.tanh(0.5)}, abs=1e-5)
    npp.layer_hazard.set_weights([np.full((64, 1), -1 / 64), np.zeros(1)])
    assert validity(npp)["negative_share"] == 1


@pytest.mark.parametrize(
    ("setting", "status"),
    [(Setting(model="exp", learning_rate=1000), "diverged"), (Setting(learning_rate=100), "collapsed")],
)
def test_a_failed_fit_is_a_result(setting, status):
    run = Run(setting, "hawkes2", 1)
    result = fit(run, Synthetic(1000).dataset(run))
    assert result["status"] == status
    assert len(result["curve"]["val_loss"]) == result["epochs"] > 0


@pytest.mark.parametrize("offsets", [[0, 400], [0, 1, 150, 400]], ids=["one sequence", "three"])
def test_scores_on_a_file_are_in_its_unit(offsets):
    gaps, run = np.diff(T, prepend=0), Run(Setting(model="const", time_step=5), "file", 1)
    gaps[offsets[:-1]] = np.nan
    minutes, seconds = (fit(run, Recorded("f", "", gaps * k, np.array(offsets)).dataset(run)) for k in (1, 60))
    assert minutes["mnll"] == pytest.approx(1, abs=0.3)
    assert seconds["mnll"] - minutes["mnll"] == pytest.approx(np.log(60), abs=1e-4)
    assert seconds["mae"] / minutes["mae"] == pytest.approx(60, rel=1e-3)


def test_windows_stay_within_their_sequence():
    windows = gap_windows(np.array([np.nan, 1, 2, 3, 7, 8]), np.array([0, 4, 6]), 2, fill=-1)
    assert windows.tolist() == [[-1, -1], [-1, -1], [-1, 1], [1, 2], [-1, -1], [-1, 7]]


def test_each_sequence_gives_its_last_fifth_to_the_test_part():
    gaps = np.array([np.nan, *range(1, 10), np.nan, 11, 12, 13, 14])
    data = Recorded("f", "", gaps, np.array([0, 10, 15])).dataset(Run(Setting(train_size=0.4), "f", 1))
    _, train, _, test = data.events
    assert data.scale == pytest.approx(np.mean([1, 2, 3, 4, 5, 6, 7, 11, 12, 13]))
    np.testing.assert_allclose(train * data.scale, [4, 5, 6, 7, 12, 13])
    np.testing.assert_allclose(test * data.scale, [8, 9, 14])
