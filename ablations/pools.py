"""Where runs execute: worker processes on this machine, or a Dask cluster. Both hand back standard futures."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ablations.devices import device_variables
from tf_tpp.errors import InputError


@dataclass(frozen=True)
class Pool:
    submit: Callable[..., Future]
    capacity: Callable[[], int]  # how many runs to have in flight now
    logs: str  # where to look when a worker crashes


def _start_worker(device: str | None, log: Path | None) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if device is not None:
        os.environ.update(device_variables(device))
    if log is not None:
        with log.open("a") as file:  # TensorFlow's start-up noise comes from C++, past any Python setting
            os.dup2(file.fileno(), 2)

    def exit_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()


class _Worker:
    """One process with an executor of its own, so that its death breaks no other run."""

    def __init__(self, device: str | None = None, log: Path | None = None) -> None:
        self.arguments = (device, log)
        self.executor = self._spawn()
        self.future: Future | None = None

    def _spawn(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker, self.arguments)

    def submit(self, *call: Any) -> Future:
        try:
            self.future = self.executor.submit(*call)
        except BrokenProcessPool:
            self.executor = self._spawn()
            self.future = self.executor.submit(*call)
        return self.future


@contextmanager
def local_pool(devices: list[str], log: Path) -> Iterator[Pool]:
    others = set(multiprocessing.active_children())
    workers = [_Worker(device, log) for device in devices]

    def submit(*call: Any) -> Future:
        return next(worker for worker in workers if worker.future is None or worker.future.done()).submit(*call)

    try:
        yield Pool(submit, lambda: len(workers), str(log))
    finally:
        for process in set(multiprocessing.active_children()) - others:
            process.kill()
        for worker in workers:
            worker.executor.shutdown()


_dask_thread = threading.local()


def _in_own_process(*call: Any) -> Any:
    """Run in a child of this Dask thread: Keras is seeded through Python's `random`, which Dask draws from too."""
    if not hasattr(_dask_thread, "worker"):
        multiprocessing.current_process().daemon = False  # Dask's nanny starts daemons, which may have no children
        _dask_thread.worker = _Worker()
    return _dask_thread.worker.submit(*call).result()


@contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    """Runs go to the workers and results come back by value, so no disk is shared. Dask reruns a dead worker's run."""
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask. Install it with: pip install '.[cluster]'") from error
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from error
    with client:
        # One run more than there are threads, so that a worker that joins finds work.
        submit = partial(client.get_executor(pure=False).submit, _in_own_process)
        yield Pool(submit, lambda: sum(client.nthreads().values()) + 1, "the logs of the cluster's workers")
