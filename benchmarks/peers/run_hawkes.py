"""Fit a Hawkes process by maximum likelihood. Reads a job as JSON on standard input and prints the result as JSON."""

import json
import sys
import time
from typing import Any

import Hawkes
import numpy as np
from tick.hawkes import HawkesExpKern


def with_hawkes(streams: list[np.ndarray], decays: list[float]) -> tuple[Any, Any, Any]:
    """It is told how many terms there are."""
    if not Hawkes.model.cython_import:
        sys.exit("The Hawkes library could not compile its Cython code, and would be unfairly slow.")
    [times] = streams
    model = Hawkes.estimator().set_kernel("exp", num_exp=len(decays)).set_baseline("const")
    found = model.fit(times, [0, times[-1]]).parameter
    return found["mu"], found["alpha"], found["beta"]


def with_tick(streams: list[np.ndarray], decays: list[float]) -> tuple[Any, Any, Any]:
    """It cannot fit a decay, so it is told the true one. With marks it fails from its own start, so it gets one."""
    tolerance, start = (1e-7, None) if len(streams) == 1 else (1e-5, 0.1 / len(streams))
    model = HawkesExpKern(decays[0], gofit="likelihood", penalty="none", solver="agd", step=0.01, tol=tolerance)
    model.fit(streams, start=start)
    return model.baseline, model.adjacency.T, decays


def with_tick_least_squares(streams: list[np.ndarray], decays: list[float]) -> tuple[Any, Any, Any]:
    """Its default estimator, which is not the maximum of the likelihood."""
    model = HawkesExpKern(decays[0], penalty="none")
    model.fit(streams)
    return model.baseline, model.adjacency.T, decays


FITS = {"Hawkes": with_hawkes, "tick": with_tick, "tick, least squares": with_tick_least_squares}


def main() -> None:
    job = json.load(sys.stdin)
    streams = [np.array(times) for times in job["streams"]]  # one for each mark
    began = time.perf_counter()
    parameters = FITS[job["model"]](streams, job["decays"])
    seconds = time.perf_counter() - began
    print(json.dumps({"fit": seconds, "parameters": [np.asarray(part).tolist() for part in parameters]}))


if __name__ == "__main__":
    main()
