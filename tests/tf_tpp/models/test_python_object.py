"""A model as a researcher handles it: with layers of their own, copied, pickled, and given wrong arguments."""

import copy
import json
import pickle

import keras
import numpy as np
import pytest
from keras import ops
from scipy import stats

import tf_tpp
from tests.tf_tpp.models.test_storage import rewritten
from tf_tpp import Events, InputError, PointProcess

TIMES = np.random.default_rng(0).weibull(3, 1500).cumsum()


class Weibull(keras.layers.Layer):
    def __init__(self, sign=1, **kwargs):
        super().__init__(**kwargs)
        self.sign, self.dense = sign, keras.layers.Dense(2, kernel_initializer="zeros")

    def call(self, h, tau):
        log_k, log_s = ops.split(self.dense(h), 2, axis=1)
        return ops.exp(self.sign * ops.exp(log_k) * (ops.log(tau) - log_s))


class Smoother(keras.layers.Layer):
    def __init__(self, units, **kwargs):
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(units, "tanh")

    def call(self, z):
        return self.dense(ops.mean(z, axis=1))


@pytest.fixture(scope="module")
def weibull():
    return PointProcess(hazard=Weibull(), encoder=Smoother(2), time_step=3, steps=200).fit(TIMES)


def test_a_hazard_of_ones_own_is_fitted_scored_checked_and_forecast(weibull):
    law, score = stats.weibull_min(3), weibull.score(TIMES)
    assert score.nll == pytest.approx(-law.logpdf(np.diff(TIMES)).mean(), abs=0.01)
    np.testing.assert_allclose(score.mean_wait.mean(), law.mean(), rtol=0.03)
    assert stats.kstest(score.residual, "expon").pvalue > 0.01
    assert str(weibull.check(TIMES))
    assert weibull.forecast(TIMES, 20, paths=200).counts().mean_count[0] == pytest.approx(20 / law.mean(), abs=1.2)


def test_an_encoder_of_ones_own_is_trained_and_the_given_one_left_alone(hawkes_times, tmp_path):
    train, test = Events(hawkes_times[0][:3000]).split(0.8)
    layers = [keras.Input((5, 1)), keras.layers.Conv1D(4, 2, activation="tanh"), keras.layers.Flatten()]
    given = (encoder := keras.Sequential(layers)).get_weights()[0]
    model = PointProcess("const", encoder=encoder, time_step=5, steps=150).fit(train)
    assert model.score(test).nll < PointProcess("poisson").fit(train).score(test).nll - 0.1
    np.testing.assert_array_equal(encoder.get_weights()[0], given)
    model.save(tmp_path / "m.keras")
    loaded = tf_tpp.load(tmp_path / "m.keras", [keras.Sequential, keras.layers.Conv1D, keras.layers.Flatten])
    assert loaded.score(test).nll == model.score(test).nll


def test_loading_takes_classes_from_the_caller_alone(weibull, tmp_path, monkeypatch):
    weibull.save(path := tmp_path / "m.keras")
    assert tf_tpp.load(path, layers=[Weibull, Smoother]).score(TIMES).nll == weibull.score(TIMES).nll
    monkeypatch.setitem(keras.saving.get_custom_objects(), "Weibull", Weibull)
    with pytest.raises(InputError, match=r"layers=\[.*Weibull"):
        tf_tpp.load(path, layers=[Smoother])

    def name_a_function(config):
        record = json.loads(config["config"]["record"])
        record["settings"]["hazard"]["config"]["dtype"] = {"module": "math", "class_name": "function", "config": "exp"}
        config["config"]["record"] = json.dumps(record)

    with pytest.raises(InputError, match="no code that a file names"):
        tf_tpp.load(rewritten(path, tmp_path / "other.keras", name_a_function), layers=[Weibull, Smoother])


@pytest.mark.parametrize("name", ["multiscale", "pc", "hawkes"])
def test_copies_give_the_same_numbers(name, fit_once, marked_events):
    model = fit_once(name)
    score = model.score(marked_events)
    for other in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert (other.score(marked_events).total, other.summary()) == (score.total, model.summary())
    assert pickle.loads(pickle.dumps(score)).accuracy == score.accuracy


def test_models_go_to_a_joblib_worker_and_come_back(weibull):
    with pytest.importorskip("joblib.externals.loky").ProcessPoolExecutor(1) as worker:  # `Parallel` would start two
        score, fitted = (worker.submit(call, TIMES).result() for call in (weibull.score, PointProcess("poisson").fit))
    assert score.nll == pytest.approx(weibull.score(TIMES).nll)
    assert fitted.predict(TIMES).median_wait[0] == pytest.approx(np.log(2) * np.diff(TIMES).mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        (lambda: PointProcess(TIMES), "Events go to fit"),
        (lambda: PointProcess(encoder=Smoother), r"Smoother\(\.\.\.\)"),
        (lambda: PointProcess("multiscale", encoder=Smoother(2)), "such as 'nn'"),
        (lambda: PointProcess(hazard=np.exp), "takes a Keras layer"),
        (lambda: PointProcess(hazard=Weibull(sign=-1)).fit(TIMES), "must rise"),
        (lambda: PointProcess(hazard=Smoother(2)).fit(TIMES), "must take h of shape"),
        (lambda: PointProcess(encoder=keras.layers.Dense(2)).fit(TIMES), "Flatten or pool"),
        (lambda: PointProcess(calendar="no"), "True or False"),
        (lambda: PointProcess.poisson("1"), "positive number"),
        (lambda: PointProcess.hawkes([1, 1], [0.1, 0.2], 1), "2 × 2 matrix"),
        (lambda: PointProcess.poisson(1).intensity(TIMES, 1.0, "a"), "index"),
        (lambda: PointProcess.poisson(1).intensity(TIMES, 1.0, by_mark=True), "leave out by_mark"),
        (lambda: PointProcess.poisson(1).influence(TIMES), "marks="),
        (lambda: PointProcess.poisson(1).save(None), "takes a path"),
        (lambda: tf_tpp.load("m.keras", layers=[Weibull()]), "list of classes"),
        (lambda: tf_tpp.compare(TIMES, "hawkes"), "list of names"),
    ],
)
def test_a_wrong_argument_gets_the_remedy(call, remedy):
    with pytest.raises(InputError, match=remedy):
        call()
