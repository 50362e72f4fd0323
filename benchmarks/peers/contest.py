"""Ours and the peers on the same events, each in a fresh process with its imports done."""

import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.measure import in_fresh_process, of_call
from benchmarks.peers.process import theirs
from original_port.generators import PROCESSES

PIECE = 64  # events in each of the pieces that EasyTPP needs a long sequence cut into
USUAL: dict[str, float] = {"units": 32, "rate": 0.01, "batch": 32}
CHANGES: list[dict[str, float]] = [{}, {"rate": 0.003}, {"rate": 0.03}, {"units": 64}, {"batch": 128}]
# The change with the lowest validation loss; `--tune` repeats the search.
CHOSEN: dict[tuple[str, str], dict[str, float]] = {
    ("Taxi", "IntensityFree"): {"units": 64},
    ("Taxi", "FullyNN"): {},
    ("hawkes2", "IntensityFree"): {"rate": 0.03},
    ("hawkes2", "FullyNN"): {"rate": 0.03},
}
TRUE_DECAYS = {"hawkes1": [1.0], "hawkes2": [1.0, 20.0]}
Parts = tuple[tf_tpp.Events, tf_tpp.Events | None, tf_tpp.Events]  # to train on, to validate on, and to score


def taxi() -> Parts:
    folder = Path(os.environ["TF_TPP_DATA"])
    train, validation, test = (tf_tpp.read_events(folder / f"taxi_{part}.json") for part in ("train", "dev", "test"))
    return train, validation, test


def synthetic(process: str) -> Parts:
    np.random.seed(11)  # a seed that neither the study nor the accuracy benchmark uses
    train, test = tf_tpp.Events(PROCESSES[process]()[0]).split(0.8)
    return train, None, test


def ours(model: str, parts: Parts) -> dict[str, Any]:
    train, validation, test = parts
    fit, fitted = of_call(tf_tpp.PointProcess(model).fit, train, validation=validation)
    score = fitted.score(test)
    rate = score.events / min(of_call(fitted.score, test)[0].seconds for _ in range(5))
    return {"fit": fit.seconds, "nll": score.nll, "events": score.events, "score_rate": rate}


def _sequence(times: np.ndarray, marks: np.ndarray | None = None) -> dict[str, list[Any]]:
    gaps = np.diff(times, prepend=times[0])
    return {"gaps": gaps.tolist(), "marks": [0] * len(gaps) if marks is None else marks.tolist()}


def for_easytpp(parts: Parts) -> dict[str, Any]:
    """Its models score all but the first event of a sequence, as ours do."""
    train, validation, test = parts
    if validation is not None:
        names = sorted(train.mark_names)
        job: dict[str, Any] = {"marks": len(names), "history": []}
        for part, events in (("train", train), ("validation", validation), ("test", test)):
            codes = np.searchsorted(names, events.mark_names)[events.marks]
            job[part] = [_sequence(events.times[a:b], codes[a:b]) for a, b in itertools.pairwise(events.offsets)]
        return job
    pieces = [_sequence(train.times[i : i + PIECE + 1]) for i in range(0, len(train) - 1, PIECE)]
    held, half = len(pieces) // 10, PIECE // 2
    # Test pieces overlap, and only their second halves count. A longer one would be unlike any seen in training.
    times = np.append(train.times[-half - 1 :], test.times[test.scored])
    begins = range(0, len(times) - half - 1, half)
    job = {"marks": 1, "train": pieces[:-held], "validation": pieces[-held:]}
    job["test"] = [_sequence(times[i : i + PIECE + 1]) for i in begins]
    return job | {"history": [_sequence(times[i : i + half + 1]) for i in begins]}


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
    score = tf_tpp.PointProcess.hawkes(*parameters).score(test)
    return {"nll": score.nll, "events": score.events}


def contest(python: Path) -> None:
    header("events", "model", "test loss", "fit", "÷ ours", "million events scored a second")
    for name, parts in _neural_sets().items():
        own = in_fresh_process(ours, "multiscale", parts)
        _report(name, "**`multiscale`**", own, own)
        for model in ("IntensityFree", "FullyNN"):
            job = for_easytpp(parts) | {"model": model} | USUAL | CHOSEN[name, model]
            _report(name, f"EasyTPP {model}", theirs(python, "run_easytpp.py", job), own)
    for name, decays in TRUE_DECAYS.items():
        parts = synthetic(name)
        own = _median(in_fresh_process, ours, "hawkes", parts)
        _report(name, "**`hawkes`**", own, own)
        for library in ("Hawkes", "tick")[: 2 if len(decays) == 1 else 1]:  # tick's likelihood fit has one term
            job = {"model": library, "times": parts[0].times.tolist(), "decays": decays}
            result = _median(theirs, python, "run_hawkes.py", job)
            _report(name, library, result | in_fresh_process(_score_parameters, result["parameters"], parts[2]), own)
