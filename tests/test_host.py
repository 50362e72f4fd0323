"""Commands and library in processes whose Keras and matplotlib settings were made for something else."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

import original_port
import tf_tpp
from original_port.host import forget_missing_plot_backend
from tf_tpp.cli import main

LIBRARY = """
import os, numpy as np, original_port, tf_tpp
tf_tpp.PointProcess
import keras

class Own(keras.layers.Layer):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.dense = keras.layers.Dense(2)
    def call(self, z):
        return self.dense(z[:, :, 0])

T = np.random.default_rng(0).exponential(size=200).cumsum()

def losses():
    yield tf_tpp.PointProcess("const", steps=25, time_step=2, encoder=Own()).fit(T).score(T).nll
    yield original_port.NPP(2, 3, "NN", size_nn=3, seed=1).set_data(T).set_model().compile().fit_eval(1).mnll

under_float64 = list(losses())
tf_tpp.PointProcess(steps=25).fit(T).save("model.keras")
tf_tpp.load("model.keras").forecast(T, horizon=2, paths=10).plot()
assert (keras.config.floatx(), keras.layers.Dense(1).dtype) == ("float64", "float64")
assert "KERAS_BACKEND" not in os.environ
keras.config.set_floatx("float32")
keras.config.set_dtype_policy("float32")
assert list(losses()) == under_float64
"""

COMMAND = """
import numpy as np
from tf_tpp.cli import main
np.savetxt("events.csv", np.random.default_rng(0).exponential(size=200).cumsum())
main(["fit", "events.csv", "--model", "poisson", "-o", "model.keras"], standalone_mode=False)

import keras, pytest, tensorflow as tf
assert keras.layers.Dense(1).dtype == "float32"
assert not tf.config.experimental.tensor_float_32_execution_enabled()
with pytest.raises(RuntimeError, match="determinism is enabled"):
    tf.random.uniform([1])
"""


@pytest.mark.parametrize("script", [LIBRARY, COMMAND], ids=["library", "command"])
def test_under_a_notebooks_plot_backend_and_a_keras_json_for_other_work(script, tmp_path):
    (tmp_path / "keras.json").write_text(settings := json.dumps({"floatx": "float64", "backend": "jax"}))
    environment = os.environ | {"KERAS_HOME": str(tmp_path), "MPLBACKEND": "module://ipympl.backend_nbagg"}
    environment.pop("KERAS_BACKEND", None)
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "keras.json").read_text() == settings


@pytest.mark.parametrize(
    ("backend", "kept"),
    [("module://matplotlib_inline.backend_inline", True), ("svg", True), ("module://absent.backend", False)],
)
def test_only_a_plot_backend_that_is_missing_is_dropped(monkeypatch, backend, kept):
    monkeypatch.setenv("MPLBACKEND", backend)
    forget_missing_plot_backend()
    assert os.environ.get("MPLBACKEND") == (backend if kept else None)


def test_another_keras_backend_that_is_already_loaded_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "keras", SimpleNamespace(backend=SimpleNamespace(backend=lambda: "torch")))
    for package, name in [(tf_tpp, "PointProcess"), (tf_tpp, "load"), (original_port, "NPP")]:
        with pytest.raises(ImportError, match=r"already loaded with its torch backend.*KERAS_BACKEND=tensorflow"):
            getattr(package, name)
    tf_tpp.Events([1.0, 2.0, 4.0])  # which needs no Keras
    monkeypatch.setattr("tf_tpp.cli.inputs.start_tensorflow", lambda: None)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.keras").touch()
    refused = CliRunner().invoke(main, ["simulate", "model.keras", "-n", "5", "-o", "new.csv"])
    assert (refused.exit_code, "torch backend" in refused.stderr) == (2, True)
