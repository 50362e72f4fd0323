"""The port against the numbers that the authors' notebook itself gave. `pytest -s` prints each largest error."""

import json
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from original_port import NPP, PROCESSES
from original_port.loop import epoch_function

REFERENCE = Path(__file__).parent / "reference"
GENERATORS = json.loads((REFERENCE / "generators.json").read_text())


def agree(quantity, ours, theirs, tolerance, relative=False):
    assert np.shape(ours) == np.shape(theirs)
    error = np.max(np.abs(np.asarray(ours, "float64") - theirs) / (np.abs(theirs) if relative else 1))
    print(f"\nagreement {quantity} {error:.1e}")
    assert error <= tolerance, quantity


@pytest.mark.parametrize("seed", GENERATORS["seeds"])
@pytest.mark.parametrize("process", PROCESSES)
def test_generators(process, seed):
    np.random.seed(int(seed))
    T, score = PROCESSES[process]()
    expected = GENERATORS["seeds"][seed][process]
    assert len(T) == 100_000
    agree("times", T[GENERATORS["index"]], np.array(expected["times"]), 5e-12, relative=True)
    agree("score", score, expected["score"], 2e-11)


@pytest.fixture(params=sorted(REFERENCE.glob("*.npz")), ids=lambda path: path.stem)
def reference(request):
    return dict(np.load(request.param))


def weights(reference, stage):
    return {key.split("/")[1]: value for key, value in reference.items() if key.startswith(f"{stage}/")}


def model_at(reference, stage):
    config = json.loads(str(reference["config"]))
    optimizer = config.pop("optimizer")
    npp = NPP(**config).set_data(reference["T"]).set_model().compile(1e-3, optimizer)
    return npp.set_named_weights(weights(reference, stage))


def test_data(reference):
    npp = model_at(reference, "start")
    ours = {"train_target": npp.dT_train_target, "test_target": npp.dT_test_target, "t_max": npp.t_max}
    for key, value in (ours | {"mu": npp.rnn.mu_x, "sigma": npp.rnn.sigma_x}).items():
        agree("data", value, reference[key], 1e-12, relative=True)


def test_gradients(reference):
    npp = model_at(reference, "start")
    with tf.GradientTape() as tape:
        npp.model([tf.constant(rows[:256], "float32") for rows in (npp.dT_train_input, npp.dT_train_target)])
        (loss,) = npp.model.losses
    gradients = dict(zip(npp.get_named_weights(), tape.gradient(loss, npp.model.weights), strict=True))
    for name, expected in weights(reference, "gradient").items():
        agree("gradients", gradients[name], expected, 1e-5)


def test_sixty_updates_by_keras(reference):
    npp = model_at(reference, "start")
    losses = []
    for i in range(60):
        rows = slice(256 * (i % 6), 256 * (i % 6 + 1))
        npp.model.reset_metrics()
        losses.append(npp.model.train_on_batch([npp.dT_train_input[rows], npp.dT_train_target[rows]]))
    agree("step_losses", losses, reference["step_losses"], 6e-5)
    for name, value in npp.get_named_weights().items():
        agree("trained_weights", value, reference[f"trained/{name}"], 1e-5)


def test_sixty_updates_by_the_loop_of_fit_eval(reference):
    npp = model_at(reference, "start")
    epoch = epoch_function(npp.model, npp.dT_train_input[:1536], npp.dT_train_target[:1536], 256)
    losses = [epoch(np.arange(1536)) for _ in range(10)]
    agree("step_losses", losses, reference["step_losses"].reshape(10, 6).mean(axis=1), 6e-5)
    for name, value in npp.get_named_weights().items():
        agree("trained_weights", value, reference[f"trained/{name}"], 1e-5)


def test_scores(reference):
    npp = model_at(reference, "trained")
    outputs = npp.model([npp.dT_test_input, npp.dT_test_target])
    for name, value in zip(["LL", "log_l", "Int_l"], outputs, strict=True):
        agree("outputs", value, reference[name], 1e-4)
    agree("mnll", npp.scores().mean(), reference["mnll"], 2e-5)
    agree("mae", npp.mean_absolute_error(), reference["mae"], 1e-4)

    mean_gap = np.full((npp.n_test, 1), npp.dT_train_target.mean())
    cells_off = np.abs(npp.median_prediction(1e-4 * mean_gap, 100 * mean_gap) - reference["median"])
    cells_off /= 100 * mean_gap / 2**13
    agree("median_rows_off", (cells_off > 1e-6).sum(), 0, 2)
    assert cells_off.max() <= 1
