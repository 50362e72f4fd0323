"""The protocol of `NPP`: rows, shuffling, validation, stopping, saving."""

import subprocess
import sys
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from click.testing import CliRunner

from original_port import NPP, Rows, depth_search, training
from original_port import npp as npp_module
from original_port.__main__ import main
from original_port.loop import epoch_function

T = np.random.default_rng(0).exponential(size=500).cumsum()


def small(type_hazard="NN", seed=0):
    return NPP(3, 4, type_hazard, size_nn=4, size_div=8, seed=seed).set_data(T).set_model().compile(0.01)


def test_t_max_sees_the_test_part():
    assert NPP(3, 4, "pc").set_data(np.append(T, T[-1] + 500)).t_max == pytest.approx(500.5)


def test_a_smaller_training_part_lies_just_before_the_same_test_part():
    times = np.arange(101.0).cumsum()[:100]  # event i comes after a gap of i
    npp = NPP(3, 4, "const").set_data(times, train_size=0.2)
    assert sorted(npp.dT_train_target[:, 0]) == list(range(64, 80))
    assert npp.dT_test_target[:, 0].tolist() == list(range(80, 100))
    assert npp.dT_test_input[0, :, 0].tolist() == [77, 78, 79]


def test_ready_made_rows_equal_rows_cut_from_times():
    gaps = np.diff(T)
    windows = np.array([gaps[i - 3 : i] for i in range(3, len(gaps))])
    ready, cut = NPP(3, 4, "NN").set_data(Rows(windows[:396], gaps[3:399], windows[396:], gaps[399:])), small()
    for name in ("dT_train_input", "dT_train_target", "dT_test_input", "dT_test_target"):
        np.testing.assert_array_equal(getattr(ready, name), getattr(cut, name))


def test_the_global_generator_is_left_alone():
    np.random.seed(5)
    small()
    assert np.random.rand() == np.random.RandomState(5).rand()


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (np.append(T, T[-1]), "strictly increasing"),
        (T[::-1], "strictly increasing"),
        (np.append(T, np.nan), "finite"),
        (T[:6], "Too few events"),
        (np.arange(100.0), "gaps that vary"),
    ],
)
def test_bad_times(times, message):
    with pytest.raises(ValueError, match=message):
        NPP(3, 4, "NN").set_data(times)


def test_unknown_names():
    with pytest.raises(ValueError, match="type_hazard"):
        NPP(3, 4, "weibull")
    npp = small()
    with pytest.raises(ValueError, match="optimizer"):
        npp.compile(optimizer="sgd")
    weights = npp.get_named_weights()
    weights["spare"] = weights.pop("rnn_bias")
    with pytest.raises(ValueError, match=r"Missing: \['rnn_bias'\]. Extra: \['spare'\]"):
        npp.set_named_weights(weights)


def test_the_first_80_percent_are_reshuffled_each_epoch_and_the_rest_validate(monkeypatch):
    trained_on, orders = [], []

    def spy(model, history, tau, batch_size):
        trained_on.append(tau)
        return lambda order: orders.append(order) or 0.0

    monkeypatch.setattr(npp_module, "epoch_function", spy)
    npp = small().fit_eval(epochs=3)
    np.testing.assert_array_equal(trained_on[0], npp.dT_train_target[:316])  # of 396 rows
    assert [sorted(order) for order in orders] == [list(range(316))] * 3
    assert len({tuple(order) for order in orders}) == 3
    LL = npp.model([npp.dT_train_input[316:], npp.dT_train_target[316:]])[0]
    assert npp.val_loss == pytest.approx(-np.mean(LL), abs=1e-6)


def test_an_epoch_with_a_short_last_batch_equals_keras_batch_by_batch():
    ours, stock = small(), small()
    stock.model.compile(keras.optimizers.Adam(0.01))
    x, y, order = ours.dT_train_input, ours.dT_train_target, np.random.default_rng(0).permutation(300)
    loss = epoch_function(ours.model, x[:300], y[:300], 128)(order)
    history = stock.model.fit([x[order], y[order]], batch_size=128, shuffle=False, verbose=0).history
    assert loss == pytest.approx(history["loss"][0], abs=1e-5)
    for a, b in zip(ours.model.get_weights(), stock.model.get_weights(), strict=True):
        np.testing.assert_allclose(a, b, atol=1e-5)


FALLING = list(np.linspace(2, 1, 10))


@pytest.mark.parametrize(
    ("losses", "epochs", "reason", "best_epoch"),
    [
        ([1.0, 0.9, 0.949, 0.951, 0.1], 4, "worsened", 2),
        ([1.0] * 30, 15, "plateau", 1),  # not at 5 or 10, and the earlier epoch wins a tie
        ([*FALLING, 1, 1, 1, 1, 0.9991, 0.5], 15, "plateau", 15),
        ([*FALLING, 1, 1, 1, 1, 0.9989, *[1] * 10], 20, "plateau", 15),
        ([*FALLING, 0.9, *[0.92] * 20], 20, "plateau", 11),
        ([1.0, 0.9, np.nan, 0.1], 3, "non_finite", 2),
        ([1.0, -np.inf, 0.1], 2, "non_finite", 1),
        (FALLING, 10, "max_epochs", 10),
    ],
)
def test_stop_rules(losses, epochs, reason, best_epoch):
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1, use_bias=False)])
    stopping = NPP.CustomEarlyStopping()
    stopping.set_model(model)
    stopping.on_train_begin()
    for epoch, loss in enumerate(losses):
        model.set_weights([np.array([[epoch + 1.0]])])
        stopping.on_epoch_end(epoch, {"val_loss": loss})
        if model.stop_training:
            break
    stopping.on_train_end()
    assert (epoch + 1, stopping.stop_reason, model.get_weights()[0].item()) == (epochs, reason, best_epoch)


def test_no_finite_epoch_is_an_error():
    npp = small("const")
    npp.set_named_weights(npp.get_named_weights() | {"output_bias": np.array([200.0])})
    with pytest.raises(FloatingPointError, match="no finite validation loss"):
        npp.fit_eval()


def test_a_second_fit_continues_and_a_seed_repeats():
    npp = small().fit_eval(epochs=4)
    first = npp.history["loss"]
    assert len(npp.fit_eval(epochs=2).history["loss"]) == 2
    assert npp.history["loss"][0] < first.min()
    np.testing.assert_array_equal(small().fit_eval(epochs=4).history["loss"], first)
    assert not np.array_equal(
        small(seed=1).get_named_weights()["rnn_kernel"], small().get_named_weights()["rnn_kernel"]
    )


def test_models_load_in_safe_mode_in_a_fresh_process(tmp_path):
    for name in ("const", "exp", "pc", "NN"):
        npp = small(name)
        npp.model.train_on_batch([npp.dT_train_input, npp.dT_train_target])
        npp.model.save(tmp_path / f"{name}.keras")
        np.savez(tmp_path / name, x=npp.dT_test_input, y=npp.dT_test_target, scores=npp.scores())
    script = """
import keras, numpy as np
from original_port import NPP
for name in ("const", "exp", "pc", "NN"):
    saved = np.load(f"{name}.npz")
    LL = keras.saving.load_model(f"{name}.keras", safe_mode=True)([saved["x"], saved["y"]])[0]
    np.testing.assert_allclose(-LL[:, 0], saved["scores"], atol=1e-5)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_training_picks_by_validation_loss_not_test_score(monkeypatch):
    val_losses = {5: 0.4, 10: 0.2, 20: 0.3, 40: 0.5}

    def fake(time_step, size_rnn, type_hazard, seed):
        fit = SimpleNamespace(time_step=time_step, val_loss=val_losses[time_step], mnll=1 / time_step, mae=size_rnn)
        fit.set_data = fit.set_model = fit.compile = fit.fit_eval = lambda *_: fit
        return fit

    monkeypatch.setattr(depth_search, "NPP", fake)
    best = training().training("NN", T)
    assert (best.time_step, best.mnll, best.mae) == (10, 0.1, 64)


@pytest.mark.parametrize("demo", ["demo1", "demo2"])
def test_demos_score_four_hazards_near_the_truth(demo):
    result = CliRunner().invoke(main, [demo, "--process", "s_poisson", "--events", "600"])
    rows = [line.split() for line in result.stdout.splitlines()[1:]]
    assert [row[0] for row in rows] == ["const", "exp", "pc", "NN"]
    assert all(abs(float(row[5])) < 0.3 and float(row[2]) - float(row[5]) == pytest.approx(1) for row in rows)
