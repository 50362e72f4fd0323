"""What a worker process does, in the local pool or on a cluster. Importing this does not import TensorFlow."""

import gc
import os
import platform
import time
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ablations.grid import Run
from ablations.sources import Source
from original_port import startup


def processor_name() -> str:
    """With its family and model where Linux gives them, as virtual machines call several generations by one name."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    generation = f" (family {facts['cpu family']}, model {facts['model']})" if "cpu family" in facts else ""
    return facts.get("model name", platform.machine()) + generation


@cache
def start_tensorflow() -> dict[str, Any]:
    """Set TensorFlow up for repeatable runs, and say what they run on."""
    # One thread, whatever the environment says, so that the numbers do not depend on the number of cores.
    os.environ.update(startup.ONE_THREAD | {"OMP_NUM_THREADS": "1"})
    # TensorFlow reads this as it loads. Left alone, it turns oneDNN on for some Intel processors only.
    onednn = os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1").lower() in ("1", "true")
    gpu = startup.start_tensorflow(quiet=False)  # its messages belong in the workers' log
    device = f"GPU: {gpu}" if gpu else f"CPU: {processor_name()}"
    versions = {name: version(name) for name in ("tf-tpp", "tensorflow", "keras", "numpy", "scipy")}
    return {"device": device, "onednn": onednn, "versions": versions | {"python": platform.python_version()}}


def execute(run: Run, source: Source) -> dict[str, Any]:
    """Do one run. On a CPU its `seconds` are processor time, which other load on the machine does not lengthen."""
    machine = start_tensorflow()
    import keras

    from ablations.fit import fit

    gc.collect()
    gc.freeze()  # what is alive now stays; later collections need not walk TensorFlow's modules
    data = source.dataset(run)
    clock = time.process_time if machine["device"].startswith("CPU") else time.perf_counter
    started = clock()
    result = fit(run, data)
    seconds = round(clock() - started, 2)
    keras.backend.clear_session()
    return result | {"seconds": seconds} | machine
