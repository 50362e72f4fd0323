"""Which GPUs or cores this machine's workers get."""

import os
import shutil
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

import click
import psutil

WORKERS_PER_GPU = 2
TRIAL = [sys.executable, "-m", "ablations.gpu_trial"]
TRIAL_SECONDS = 300  # loading TensorFlow from a cluster's shared disk can take minutes


def _nvidia_smi(field: str, *options: str) -> str:
    """Empty where there is no driver, or no answer."""
    if not shutil.which("nvidia-smi"):
        return ""
    query = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader", *options]
    answer = subprocess.run(query, capture_output=True, text=True)
    return "" if answer.returncode else answer.stdout


def visible_gpus() -> list[str]:
    if not (listed := _nvidia_smi("index").split()):
        return []
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(listed))
    return [gpu for gpu in chosen.replace(" ", "").split(",") if gpu not in ("", "-1")]


def device_variables(device: str) -> dict[str, str]:
    """The environment that keeps a process to one GPU, or to none. Numbers are nvidia-smi's, unless the user's."""
    order = {} if "CUDA_VISIBLE_DEVICES" in os.environ else {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    return order | {"CUDA_VISIBLE_DEVICES": device}


def _fault(gpu: str) -> str | None:
    """Why TensorFlow cannot compute on this GPU. It is tried in a process that ends, and so leaves the GPU free."""
    environment = os.environ | device_variables(gpu)
    try:
        trial = subprocess.run(TRIAL, env=environment, capture_output=True, text=True, timeout=TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        return f"no answer in {TRIAL_SECONDS} s"
    if not trial.returncode:
        return None
    return trial.stderr.strip().rpartition("\n")[2][:300] or f"it stops with status {trial.returncode}"


def usable_gpus() -> list[str]:
    gpus = visible_gpus()
    with ThreadPoolExecutor() as threads:
        faults = dict(zip(gpus, threads.map(_fault, gpus), strict=True))
    for gpu in filter(faults.get, gpus):
        click.echo(
            f"nvidia-smi lists GPU {gpu}, but TensorFlow cannot use it: {faults[gpu]}\n"
            f"  For details: CUDA_VISIBLE_DEVICES={gpu} {' '.join(TRIAL)}",
            err=True,
        )
    return [gpu for gpu in gpus if not faults[gpu]]


def _cores() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def assign_devices(workers: int | None) -> list[str]:
    """Each worker's CUDA_VISIBLE_DEVICES, which the user is told.

    By default two workers share a GPU. One in exclusive mode never gets more than one. Without a GPU that works,
    each core has a worker.
    """
    if not (gpus := usable_gpus()):
        count = workers or _cores()
        click.echo(f"Using {_workers(count)} on the CPU.", err=True)
        return [""] * count
    shared = [gpu for gpu in gpus if "exclusive" not in _nvidia_smi("compute_mode", "-i", gpu).lower()]
    count = workers or len(gpus) + (WORKERS_PER_GPU - 1) * len(shared)
    devices = gpus[:count] + list(islice(cycle(shared), max(count - len(gpus), 0)))
    uses = (
        f"{_workers(n)} on GPU {gpu}" + ("" if gpu in shared else " (its exclusive mode allows no more)")
        for gpu, n in Counter(devices).items()
    )
    click.echo(f"Using {', '.join(uses)}.", err=True)
    return devices


def _workers(count: int) -> str:
    return f"{count} worker{'s' * (count != 1)}"
