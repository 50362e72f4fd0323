"""What the reference values cannot see in the layers, and seeded properties of the neural hazard."""

import keras
import numpy as np
import pytest
import scipy.integrate
import tensorflow as tf

from original_port import HAZARD_NN, RNN_PP, HAZARD_const, HAZARD_exp, HAZARD_pc


def built(layer, units=3):
    layer.build([(None, 1), (None, units)])
    return layer


def outputs(layer, tau, h):
    tau = np.reshape(tau, (-1, 1))
    return [out.numpy()[:, 0] for out in layer([tf.constant(tau), tf.constant(np.broadcast_to(h, (len(tau), len(h))))])]


def random_network(seed, constrained=True):
    """A float64 network of random shape, whose random weights have been through their constraints."""
    rng = np.random.default_rng(seed)
    activation = ["tanh", "sigmoid", "softplus"][seed % 3]
    keras.config.set_dtype_policy("float64")
    try:
        shape = int(rng.integers(1, 5)), int(rng.integers(2, 20))
        layer = built(HAZARD_NN(*shape, bool(seed % 2), activation=activation, non_negative=constrained))
    finally:
        keras.config.set_dtype_policy("float32")
    for weight in layer.weights:
        value = tf.constant(rng.normal(size=weight.shape))
        weight.assign(weight.constraint(value) if weight.constraint else value)
    return layer.normalize_input(rng.exponential(size=50)), rng.normal(size=3)


@pytest.mark.parametrize("seed", range(12))
def test_cumulative_hazard_never_decreases_under_the_constraint(seed):
    layer, h = random_network(seed)
    assert np.diff(outputs(layer, np.logspace(-8, 6, 400), h)[2]).min() >= -1e-12


def test_it_can_decrease_without_the_constraint():
    networks = [random_network(seed, constrained=False) for seed in range(4)]
    assert min(np.diff(outputs(layer, np.logspace(-8, 6, 400), h)[2]).min() for layer, h in networks) < -1e-3


@pytest.mark.parametrize("seed", range(12))
def test_taped_hazard_equals_a_finite_difference(seed):
    layer, h = random_network(seed)
    tau = np.logspace(-2, 1, 30)
    slope = (outputs(layer, tau * (1 + 1e-5), h)[2] - outputs(layer, tau * (1 - 1e-5), h)[2]) / (2e-5 * tau)
    np.testing.assert_allclose(np.exp(outputs(layer, tau, h)[1]), slope, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("layer", [HAZARD_const(), HAZARD_exp(), HAZARD_pc(4, 2.0)], ids=type)
def test_closed_forms_integrate_their_hazard(layer):
    h, tau = np.array([0.3, -1, 2]), np.linspace(0, 1.7, 20_001)
    _, log_l, Int_l = outputs(layer, tau, h)
    np.testing.assert_allclose(Int_l, scipy.integrate.cumulative_trapezoid(np.exp(log_l), tau, initial=0), atol=2e-3)


def test_a_flat_cumulative_hazard_scores_the_floor():
    layer = built(HAZARD_NN(2, 4))
    layer.elapsed.kernel.assign(np.zeros((1, 4)))
    assert outputs(layer, [1.0], np.ones(3))[1] == pytest.approx(np.log(1e-10))


def test_pc_bins_are_closed_on_the_left_and_end_at_t_max():
    layer = built(HAZARD_pc(2, 2.0))
    layer.set_weights([np.zeros((3, 2)), np.log(np.expm1([3.0, 5.0]))])
    _, log_l, Int_l = outputs(layer, [0.5, 1.0, 2.0, 9.0], np.ones(3))
    np.testing.assert_allclose(np.exp(log_l), [3, 5, 0, 0], rtol=1e-6)
    np.testing.assert_allclose(Int_l, [1.5, 3, 8, 8], rtol=1e-6)


def test_kernels_start_as_separate_absolute_glorot_draws():
    keras.utils.set_random_seed(0)
    layer = built(HAZARD_NN(3, 64), 64)
    for dense in (layer.elapsed, *layer.hidden, layer.last):
        kernel, limit = dense.kernel.numpy(), np.sqrt(6 / sum(dense.kernel.shape))
        assert 0 <= kernel.min() < kernel.max() <= limit
        assert kernel.mean() == pytest.approx(limit / 2, rel=0.25)
    assert not np.array_equal(layer.hidden[0].kernel, layer.hidden[1].kernel)
    assert layer.history.kernel.numpy().min() < 0
    assert layer.elapsed.bias is None
    assert built(HAZARD_exp()).a.numpy() == 1


def test_the_constraint_is_lifted_kernel_by_kernel():
    layer = built(HAZARD_NN(2, 4, non_negative=[True, False, True]))
    assert [w.path.split("/")[-2] for w in layer.weights if w.constraint] == ["elapsed", "output"]
    assert layer.hidden[0].kernel.numpy().min() >= 0
    with pytest.raises(ValueError, match="Expected 3 flags"):
        HAZARD_NN(2, 4, non_negative=[True])


@pytest.mark.parametrize("time_step", [1, 7])
def test_rnn_is_keras_simple_rnn(time_step):
    gaps = np.random.default_rng(0).exponential(size=(5, time_step, 1)).astype("float32")
    ours, stock = RNN_PP(8, time_step).normalize_input(gaps), keras.layers.SimpleRNN(8)
    ours.build(gaps.shape)
    np.testing.assert_allclose(ours.U.numpy() @ ours.U.numpy().T, np.eye(8), atol=1e-5)
    ours.b.assign(np.linspace(-1, 1, 8))
    stock.build(gaps.shape)
    stock.set_weights(ours.get_weights())
    z = (np.log(gaps) - np.log(gaps).mean()) / np.log(gaps).std()
    np.testing.assert_allclose(ours(gaps), stock(z), atol=1e-5)
