"""Our events as jobs for `run_easytpp.py`, and the settings that its models choose among."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

import tf_tpp
from benchmarks.peers.process import theirs

PIECE = 64  # events in each of the pieces that EasyTPP needs a long sequence cut into
USUAL: dict[str, float] = {"units": 32, "rate": 0.01, "batch": 32}
CHANGES: list[dict[str, float]] = [{}, {"rate": 0.003}, {"rate": 0.03}, {"units": 64}, {"batch": 128}]
Parts = tuple[tf_tpp.Events, tf_tpp.Events | None, tf_tpp.Events]  # to train on, to validate on, and to score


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


def tuned(python: Path, model: str, parts: Parts) -> float:
    """The model's test loss, with the change of settings that has the lowest validation loss."""
    job = for_easytpp(parts) | {"model": model} | USUAL
    best = min((theirs(python, "run_easytpp.py", job | change) for change in CHANGES), key=lambda r: r["validation"])
    if best["events"] != parts[2].scored.sum():
        raise SystemExit(f"{model} scored {best['events']} events, not {parts[2].scored.sum()}.")
    return best["nll"]
