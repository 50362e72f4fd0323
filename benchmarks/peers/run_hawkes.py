"""Fit a Hawkes process by maximum likelihood. Reads a job as JSON on standard input and prints the result as JSON."""

import json
import sys
import time
from typing import Any

import Hawkes
import numpy as np
from tick.hawkes import HawkesExpKern


def with_hawkes(times: np.ndarray, decays: list[float]) -> tuple[Any, Any, Any]:
    """It is told how many terms there are."""
    if not Hawkes.model.cython_import:
        sys.exit("The Hawkes library could not compile its Cython code, and would be unfairly slow.")
    model = Hawkes.estimator().set_kernel("exp", num_exp=len(decays)).set_baseline("const")
    found = model.fit(times, [0, times[-1]]).parameter
    return found["mu"], found["alpha"], found["beta"]


def with_tick(times: np.ndarray, decays: list[float]) -> tuple[Any, Any, Any]:
    """It cannot fit a decay, so it is told the true one."""
    model = HawkesExpKern(decays[0], gofit="likelihood", penalty="none", solver="agd", step=0.01, tol=1e-7)
    model.fit([times])
    return model.baseline[0], model.adjacency[0], decays


def main() -> None:
    job = json.load(sys.stdin)
    fit, times = {"Hawkes": with_hawkes, "tick": with_tick}[job["model"]], np.array(job["times"])
    began = time.perf_counter()
    base, branching, decay = fit(times, job["decays"])
    seconds = time.perf_counter() - began
    print(json.dumps({"fit": seconds, "parameters": [base, list(np.ravel(branching)), list(np.ravel(decay))]}))


if __name__ == "__main__":
    main()
