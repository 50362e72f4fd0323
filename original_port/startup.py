"""Starting TensorFlow in a process that is ours: a command or a worker. The library leaves its host's settings be."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib import import_module

# Batches of a few hundred rows are too small to gain from threads.
ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
DEFAULTS = ONE_THREAD | {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}


@contextmanager
def _stderr_closed() -> Iterator[None]:
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Modules live as long as the process. Searching them for garbage would take a third of a short command's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def start_tensorflow(quiet: bool = True) -> None:
    """Import TensorFlow and Keras; if `quiet`, without the start-up messages, which heed no setting."""
    os.environ.update(DEFAULTS | dict(os.environ) | {"KERAS_BACKEND": "tensorflow"})
    with _uncollected(), _stderr_closed() if quiet else nullcontext():
        import_module("keras")
        import_module("tensorflow").config.list_physical_devices()
