"""Loading Keras and matplotlib in a process whose settings were made for something else."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

NOTEBOOK_BACKENDS = {"inline": "matplotlib_inline", "widget": "ipympl", "ipympl": "ipympl"}  # and their packages


class BackendError(ImportError):
    """Keras is already loaded on a backend other than TensorFlow."""


def forget_missing_plot_backend() -> None:
    """Drop an `MPLBACKEND` whose package is not installed, with which matplotlib, and so Keras, fails to load.

    Jupyter sets it for its own kernel, and whatever a cell starts inherits it, in any environment.
    """
    backend = os.environ.get("MPLBACKEND", "")
    module = backend.removeprefix("module://") if backend.startswith("module://") else NOTEBOOK_BACKENDS.get(backend)
    if module and find_spec(module.partition(".")[0]) is None:
        del os.environ["MPLBACKEND"]


def load_keras() -> None:
    """Import Keras on TensorFlow, whichever backend `keras.json` or the environment names. Both stay as they are."""
    if "keras" not in sys.modules:
        chosen = os.environ.get("KERAS_BACKEND")
        os.environ["KERAS_BACKEND"] = "tensorflow"
        try:
            import_module("keras")
        finally:
            del os.environ["KERAS_BACKEND"]
            if chosen is not None:
                os.environ["KERAS_BACKEND"] = chosen
    if (backend := import_module("keras").backend.backend()) != "tensorflow":
        raise BackendError(
            f"tf-tpp needs Keras's tensorflow backend, but Keras is already loaded with its {backend} backend. "
            "Restart Python or the notebook's kernel, and set the environment variable KERAS_BACKEND=tensorflow "
            "before Keras is imported."
        )
