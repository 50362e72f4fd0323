import os
import subprocess
import sys
import time

import numpy as np
import pytest

from ablations.grid import PROCESSES, axis_cells
from ablations.store import Study

SMALL = ["--axes", "models", "--processes", "hawkes2", "--events", "1500", "--seeds", "2"]  # eight runs


class Command:
    """`python -m ablations` on a small study, in a process group of its own."""

    def __init__(self, out, *options):
        self.out = out
        self.process = subprocess.Popen(
            [sys.executable, "-m", "ablations", *SMALL, "--out", str(out), *options],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        )

    def files(self):
        return {path.name: path.stat().st_mtime_ns for path in self.out.glob("runs/[!.]*.json")}

    def wait_for_results(self, count):
        deadline = time.monotonic() + 180
        while len(self.files()) < count:
            assert self.process.poll() is None, self.process.stderr.read()
            assert time.monotonic() < deadline
            time.sleep(0.02)

    def finish(self):
        self.stdout, self.stderr = self.process.communicate(timeout=300)
        return self.process.returncode

    def numbers(self):
        results = Study.open(self.out).load()
        return {run: (r["mnll"], r["mae"], r["curve"], r["trace"]) for run, r in results.items()}


@pytest.fixture
def command():
    started = []
    yield lambda *arguments: started.append(Command(*arguments)) or started[-1]
    for each in started:
        each.process.kill()


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The small study, run to its end by one worker."""
    study = Command(tmp_path_factory.mktemp("undisturbed"), "--workers", "1")
    assert study.finish() == 0, study.stderr
    return study


@pytest.fixture
def made_up():
    """Makes results whose `std_mnll` is `effect(setting, process, seed)` plus a part that the seed's events share."""

    def make(effect, seeds=5, noise=0.0005, cells=None, processes=PROCESSES):
        rng, results = np.random.default_rng(0), []
        shared = {(p, s): rng.normal(0, 0.02) for p in processes for s in range(1, seeds + 1)}
        for cell in cells or axis_cells():
            for (process, seed), luck in shared.items():
                score = effect(cell, process, seed) + luck + rng.normal(0, noise)
                results.append(
                    {
                        **vars(cell),
                        "process": process,
                        "seed": seed,
                        "status": "diverged" if np.isnan(score) else "collapsed" if score > 2 else "ok",
                        "mnll": 1 + score,
                        "true_mnll": 1.0,
                        "mae": 0.7,
                        "val_loss": 1 + abs(cell.time_step - 10),
                        "epochs": 2,
                        "stop_reason": "plateau",
                        "seconds": cell.units / 10,
                        "curve": {"loss": [1.5, 1.25], "val_loss": [1.75, 1.125]},
                        "device": "CPU: made up",
                        "versions": {"tensorflow": "0"},
                    }
                )
        return results

    return make
