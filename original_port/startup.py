"""Starting TensorFlow in a process that is ours: a command or a worker. The library leaves its host's settings be."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

from original_port.host import load_keras

# Batches of a few hundred rows are too small to gain from threads.
ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
DEFAULTS = ONE_THREAD | {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_FORCE_GPU_ALLOW_GROWTH": "true"}
FORCED = {"KERAS_BACKEND": "tensorflow", "MPLBACKEND": "agg"}  # pictures only ever go to files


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
def start_tensorflow(quiet: bool = True) -> str | None:
    """Set TensorFlow and Keras up for repeatable float32 arithmetic, and return the name of the GPU, if one is used.

    If `quiet`, a line that names the GPU replaces TensorFlow's start-up messages, which heed no setting.
    """
    os.environ.update(DEFAULTS | dict(os.environ) | FORCED)
    with _uncollected(), _stderr_closed() if quiet else nullcontext():
        load_keras()
        import keras
        import tensorflow as tf

        gpus = tf.config.list_physical_devices("GPU")
    keras.config.set_floatx("float32")
    tf.config.experimental.enable_op_determinism()
    tf.config.experimental.enable_tensor_float_32_execution(False)  # TF32 keeps 10 of float32's 23 bits
    if not gpus:
        return None
    name = tf.config.experimental.get_device_details(gpus[0]).get("device_name", gpus[0].name)
    if quiet:
        print(f"Using the GPU {name}. CUDA_VISIBLE_DEVICES= keeps to the processor.", file=sys.stderr)
    return name
