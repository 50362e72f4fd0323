"""The wall time and peak memory of a process or a call, on Linux."""

import os
import queue
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    @property
    def time(self) -> str:
        digits = 0 if self.seconds >= 9.95 else 1 if self.seconds >= 1 else 2 if self.seconds >= 0.1 else 3
        return f"{self.seconds:.{digits}f}"

    def __str__(self) -> str:
        return f"{self.time} s, {self.gigabytes:.1f} GB"


def of_process(command: Sequence[Any]) -> tuple[Cost, str]:
    """Also the first megabyte of its output. The peak is its largest process's, and never below this one's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e9)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, process.args, stderr=errors.read())
        return cost, output.read(2**20)


def of_call[T](function: Callable[..., T], *arguments: Any, **options: Any) -> tuple[Cost, T]:
    """Also its result. The peak is that of the whole process while the call lasts."""
    Path("/proc/self/clear_refs").write_text("5")
    began = time.perf_counter()
    result = function(*arguments, **options)
    seconds = time.perf_counter() - began
    [peak] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(seconds, int(peak) * 1024 / 1e9), result


def in_fresh_process[T](function: Callable[..., T], *arguments: Any) -> T:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def keep_to_core(index: int) -> None:
    """Confine this thread, and whatever it starts, to one of the cores. Libraries then start one thread each."""
    os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[index]})


def side_by_side(cores: int) -> ThreadPoolExecutor:
    """Threads that each keep to a core of their own."""
    free: queue.Queue[int] = queue.Queue()
    for index in range(cores):
        free.put(index)
    return ThreadPoolExecutor(cores, initializer=lambda: keep_to_core(free.get()))
