"""Ours and the peers on the same events, each in a fresh process with its imports done."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tf_tpp
from benchmarks import marked_hawkes
from benchmarks.markdown import header, row
from benchmarks.measure import in_fresh_process, of_call
from benchmarks.peers.easytpp import CHANGES, USUAL, Parts, for_easytpp
from benchmarks.peers.process import theirs
from original_port.generators import PROCESSES

# The change with the lowest validation loss; `--tune` repeats the search.
CHOSEN: dict[tuple[str, str], dict[str, float]] = {
    ("Taxi", "IntensityFree"): {"units": 64},
    ("Taxi", "FullyNN"): {},
    ("hawkes2", "IntensityFree"): {"rate": 0.03},
    ("hawkes2", "FullyNN"): {"rate": 0.03},
}
TRUE_DECAYS = {"hawkes1": [1.0], "hawkes2": [1.0, 20.0]}
MARKS = 10, 50


def taxi() -> Parts:
    folder = Path(os.environ["TF_TPP_DATA"])
    train, validation, test = (tf_tpp.read_events(folder / f"taxi_{part}.json") for part in ("train", "dev", "test"))
    return train, validation, test


def synthetic(process: str) -> Parts:
    np.random.seed(11)  # a seed that neither the study nor the accuracy benchmark uses
    train, test = tf_tpp.Events(PROCESSES[process]()[0]).split(0.8)
    return train, None, test


def marked(marks: int) -> Parts:
    """100,000 events of a multivariate Hawkes process with a decay of 1."""
    rng = np.random.default_rng([11, marks])
    matrix = marked_hawkes.sparse_influence(marks, rng)
    times, codes = marked_hawkes.simulate(np.full(marks, 0.2), matrix, 1.0, 100_000, rng)
    train, test = tf_tpp.Events(times, marks=codes).split(0.8)
    return train, None, test


def ours(model: str, parts: Parts) -> dict[str, Any]:
    train, validation, test = parts
    fit, fitted = of_call(tf_tpp.PointProcess(model).fit, train, validation=validation)
    score = fitted.score(test)
    rate = score.events / min(of_call(fitted.score, test)[0].seconds for _ in range(5))
    return {"fit": fit.seconds, "nll": score.nll, "events": score.events, "score_rate": rate}


def _neural_sets() -> dict[str, Parts]:
    return ({"Taxi": taxi()} if "TF_TPP_DATA" in os.environ else {}) | {"hawkes2": synthetic("hawkes2")}


def tune(python: Path) -> None:
    header("events", "model", *USUAL, "validation loss", "fit")
    for name, parts in _neural_sets().items():
        for model, change in itertools.product(("IntensityFree", "FullyNN"), CHANGES):
            result = theirs(python, "run_easytpp.py", for_easytpp(parts) | {"model": model} | USUAL | change)
            row(name, model, *(USUAL | change).values(), f"{result['validation']:.4f}", f"{result['fit']:.0f} s")


def _report(name: str, model: str, result: dict[str, Any], own: dict[str, Any]) -> None:
    if result["events"] != own["events"]:
        raise SystemExit(f"{model} scored {result['events']} events, not {own['events']}.")
    rate = f"{result['score_rate'] / 1e6:.2f}" if "score_rate" in result else ""
    row(name, model, f"{result['nll']:.4f}", f"{result['fit']:.3g} s", f"{result['fit'] / own['fit']:.1f}", rate)


def _median(run: Callable[..., dict[str, Any]], *arguments: Any) -> dict[str, Any]:
    """The middle one of three runs, for fits too short to time once."""
    return sorted((run(*arguments) for _ in range(3)), key=lambda result: result["fit"])[1]


def _score_parameters(parameters: list[Any], test: tf_tpp.Events) -> dict[str, Any]:
    base, branching, decay = parameters
    score = tf_tpp.PointProcess.hawkes(base, branching, decay, test.mark_names or None).score(test)
    return {"nll": score.nll, "events": score.events}


def _header() -> None:
    header("events", "model", "test loss", "fit", "÷ ours", "million events scored a second")


def neural(python: Path) -> None:
    _header()
    for name, parts in _neural_sets().items():
        own = in_fresh_process(ours, "multiscale", parts)
        _report(name, "**`multiscale`**", own, own)
        for model in ("IntensityFree", "FullyNN"):
            job = for_easytpp(parts) | {"model": model} | USUAL | CHOSEN[name, model]
            _report(name, f"EasyTPP {model}", theirs(python, "run_easytpp.py", job), own)


def classical(python: Path) -> None:
    _header()
    sets = [(name, synthetic(name), decays) for name, decays in TRUE_DECAYS.items()]
    for name, parts, decays in sets + [(f"{marks} marks", marked(marks), [1.0]) for marks in MARKS]:
        own, train = _median(in_fresh_process, ours, "hawkes", parts), parts[0]
        _report(name, "**`hawkes`**", own, own)
        streams = [train.times[train.marks == code] for code in range(len(train.mark_names))] or [train.times]
        # Hawkes has no marks, and tick's likelihood fit has one term.
        for library in ["Hawkes"] * (len(streams) == 1) + ["tick", "tick, least squares"] * (len(decays) == 1):
            job = {"model": library, "streams": [times.tolist() for times in streams], "decays": decays}
            result = _median(theirs, python, "run_hawkes.py", job)
            _report(name, library, result | in_fresh_process(_score_parameters, result["parameters"], parts[2]), own)
