"""Held-out loss of a model with its default settings, in nats per event on the last 20% of the events.

    python -m benchmarks.accuracy [--model NAME] [--peers PYTHON] [processes] [influence] [files] [dates] [taxi]

The last three parts read real event files from the folder TF_TPP_DATA. Given the Python of an environment with
benchmarks/peers/requirements.txt, LogNormMix is tuned and scored on the same events: it is EasyTPP's IntensityFree.
"""

import os
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.marked_hawkes import FOUR_MARKS, simulate
from benchmarks.peers import easytpp
from original_port.generators import PROCESSES
from tf_tpp.models import MODEL_NAMES

SEEDS = (1, 2, 3)


class File(NamedTuple):
    tick: float
    notebook: float  # the loss of the authors' notebook, measured apart from this script
    reading: dict[str, Any]


FILES = {
    "usgs_all_month.csv": File(0.001, 1.252, {}),
    "significant_earthquakes.csv": File(1, 0.657, {}),
    "sf_police_calls.csv": File(60, 0.822, {}),
    "glmcc_cell0.txt": File(0.01, 1.000, {}),
    "tideh_RT83.txt": File(1, 3.251, {"time": 1, "skip": 1}),
}
DATED_FILES: dict[str, dict[str, Any]] = {
    "usgs_all_month.csv": {},
    "significant_earthquakes.csv": {},
    "sf_police_calls.csv": {},
    "nyc_taxi_trips_2019-03.csv": {"time": "tpep_pickup_datetime"},
}


def split(events: tf_tpp.Events) -> tuple[tf_tpp.Events, tf_tpp.Events]:
    return events.split(int(0.8 * len(events)) / len(events))


def log_norm_mix(peers: Path | None, parts: easytpp.Parts) -> float:
    return easytpp.tuned(peers, "IntensityFree", parts) if peers else np.nan


def figure(value: float, form: str) -> str:
    return "" if np.isnan(value) else format(value, form)


def processes(model: str, peers: Path | None) -> None:
    """LogNormMix, which takes minutes to tune, gets the last seed's events."""
    header("process", "excess over the true process", "by seed", "90% intervals cover", "LogNormMix")
    means, theirs = [], []
    for name, generate in PROCESSES.items():
        excess, coverage = [], []
        for seed in SEEDS:
            np.random.seed(seed)
            times, true_loss = generate()
            train, test = split(tf_tpp.Events(times))
            score = tf_tpp.PointProcess(model).fit(train).score(test, intervals=True)
            if name == "s_poisson":  # its generator gives the expected loss; this is the loss on these very events
                true_loss = score.wait.mean()
            excess.append(score.nll - true_loss)
            coverage.append(score.coverage)
        means.append(np.mean(excess))
        by_seed = ", ".join(f"{value:.4f}" for value in excess)
        theirs.append(log_norm_mix(peers, (train, None, test)) - true_loss)
        covered = f"{min(coverage):.1%} to {max(coverage):.1%}"
        row(name, f"{means[-1]:.4f}", by_seed, covered, figure(theirs[-1], ".4f"))
    row("mean", f"{np.mean(means):.4f}", "", "", figure(float(np.mean(theirs)), ".4f"))


def influence() -> None:
    """The largest error among the 16 entries, on 40,000 events of four marks."""
    header("decay", "`hawkes`, by seed", "`multiscale`, by seed")
    names = list("abcd")
    for decay in (0.3, 1.0, 5.0):
        errors: dict[str, list[str]] = {"hawkes": [], "multiscale": []}
        for seed in SEEDS:
            times, marks = simulate(np.full(4, 0.2), FOUR_MARKS, decay, 40_000, np.random.default_rng([seed, 4]))
            events = tf_tpp.Events(times, marks=np.take(names, marks))
            for model, found in errors.items():
                table = tf_tpp.PointProcess(model).fit(events).influence(events).loc[names, names]
                found.append(f"{np.abs(table.to_numpy() - FOUR_MARKS).max():.3f}")
        row(str(decay), *(", ".join(found) for found in errors.values()))


def files(model: str, folder: Path, peers: Path | None) -> None:
    """On plain numbers, the same for all: spread over the tick, and scaled to a mean gap of 1."""
    header("file", "events", "notebook", "LogNormMix", model, "by seed", "lead over LogNormMix")
    leads = []
    for name, file in FILES.items():
        recorded = tf_tpp.read_events(folder / name, **file.reading).recorded
        times = np.sort(recorded + file.tick * np.random.default_rng(0).random(len(recorded)))
        train, test = split(tf_tpp.Events(times / np.diff(times).mean(), tick=0))
        losses = [tf_tpp.PointProcess(model, seed).fit(train).score(test).nll for seed in SEEDS]
        theirs = log_norm_mix(peers, (train, None, test))
        leads.append(theirs - statistics.mean(losses))
        figures = (figure(loss, ".3f") for loss in (file.notebook, theirs, statistics.mean(losses)))
        row(name, f"{len(times):,}", *figures, ", ".join(f"{loss:.3f}" for loss in losses), figure(leads[-1], "+.3f"))
    row("median", "", "", "", "", "", figure(statistics.median(leads), "+.3f"))


def dates(folder: Path) -> None:
    """What the default model gains from knowing the dates."""
    header("file", "calendar chosen", "gain from dates")
    for name, reading in DATED_FILES.items():
        train, test = split(tf_tpp.read_events(folder / name, **reading))
        plain, dated = (tf_tpp.PointProcess(calendar=calendar).fit(train) for calendar in (False, True))
        gain = plain.score(test).nll - dated.score(test).nll
        row(name, dated.summary()["parameters"]["calendar"], f"{gain:+.3f}")


def taxi(model: str, folder: Path, peers: Path | None) -> None:
    """The published protocol: train on the training file, choose on the development file, score the test file."""
    header("seed", "test events", "log-likelihood", "of times", "of marks", "rmse", "accuracy")
    train, validation, test = (tf_tpp.read_events(folder / f"taxi_{part}.json") for part in ("train", "dev", "test"))
    scores = [tf_tpp.PointProcess(model, seed).fit(train, validation=validation).score(test) for seed in SEEDS]
    parts = np.array([[-s.nll, -s.time_nll.mean(), -s.mark_nll.mean(), s.rmse, s.accuracy] for s in scores])
    for label, values in zip((*SEEDS, "mean"), (*parts, parts.mean(axis=0)), strict=True):
        row(str(label), f"{scores[0].events:,}", *(f"{value:.4f}" for value in values))
    if peers:
        row("LogNormMix", f"{scores[0].events:,}", f"{-log_norm_mix(peers, (train, validation, test)):.4f}", *[""] * 4)


GENERATED, REAL = ("processes", "influence"), ("files", "dates", "taxi")


@click.command(help=__doc__)
@click.option("--model", type=click.Choice(MODEL_NAMES), default="multiscale")
@click.option("--peers", type=click.Path(exists=True, path_type=Path), help="The peers' Python.")
@click.argument("parts", nargs=-1, type=click.Choice(GENERATED + REAL))
def main(model: str, peers: Path | None, parts: tuple[str, ...]) -> None:
    folder = Path(os.environ.get("TF_TPP_DATA", ""))
    runs: dict[str, Callable[[], None]] = {
        "processes": partial(processes, model, peers),
        "influence": influence,
        "files": partial(files, model, folder, peers),
        "dates": partial(dates, folder),
        "taxi": partial(taxi, model, folder, peers),
    }
    for part in parts or runs:
        if part in GENERATED or "TF_TPP_DATA" in os.environ:
            runs[part]()
        else:
            print(f"Skipping {part}: TF_TPP_DATA is unset.")


if __name__ == "__main__":
    main()
