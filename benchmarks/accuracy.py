"""Held-out loss of a model with its default settings, in nats per event on the last 20% of the events.

    python -m benchmarks.accuracy [--model NAME] [processes] [files] [dates] [taxi]

All parts but `processes` read real event files from the folder TF_TPP_DATA.
"""

import os
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np

import tf_tpp
from benchmarks.markdown import header, row
from original_port.generators import PROCESSES
from tf_tpp.models import MODEL_NAMES

SEEDS = (1, 2, 3)


class File(NamedTuple):
    tick: float
    notebook: float  # the loss of the authors' notebook and of a tuned LogNormMix, measured apart from this script
    log_norm_mix: float
    reading: dict[str, Any]


FILES = {
    "usgs_all_month.csv": File(0.001, 1.252, 1.174, {}),
    "significant_earthquakes.csv": File(1, 0.657, 0.660, {}),
    "sf_police_calls.csv": File(60, 0.822, 0.752, {}),
    "glmcc_cell0.txt": File(0.01, 1.000, 0.964, {}),
    "tideh_RT83.txt": File(1, 3.251, 2.266, {"time": 1, "skip": 1}),
}
DATED_FILES: dict[str, dict[str, Any]] = {
    "usgs_all_month.csv": {},
    "significant_earthquakes.csv": {},
    "sf_police_calls.csv": {},
    "nyc_taxi_trips_2019-03.csv": {"time": "tpep_pickup_datetime"},
}


def split(events: tf_tpp.Events) -> tuple[tf_tpp.Events, tf_tpp.Events]:
    return events.split(int(0.8 * len(events)) / len(events))


def processes(model: str) -> None:
    header("process", "excess over the true process", "by seed", "90% intervals cover")
    means = []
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
        row(name, f"{means[-1]:.4f}", by_seed, f"{min(coverage):.1%} to {max(coverage):.1%}")
    row("mean", f"{np.mean(means):.4f}", "", "")


def files(model: str, folder: Path) -> None:
    """On plain numbers, as the peers had them: spread over the tick, and scaled to a mean gap of 1."""
    header("file", "events", "notebook", "LogNormMix", model, "by seed", "lead over LogNormMix")
    leads = []
    for name, file in FILES.items():
        recorded = tf_tpp.read_events(folder / name, **file.reading).recorded
        times = np.sort(recorded + file.tick * np.random.default_rng(0).random(len(recorded)))
        train, test = split(tf_tpp.Events(times / np.diff(times).mean(), tick=0))
        losses = [tf_tpp.PointProcess(model, seed).fit(train).score(test).nll for seed in SEEDS]
        leads.append(file.log_norm_mix - statistics.mean(losses))
        figures = (f"{loss:.3f}" for loss in (file.notebook, file.log_norm_mix, statistics.mean(losses)))
        row(name, f"{len(times):,}", *figures, ", ".join(f"{loss:.3f}" for loss in losses), f"{leads[-1]:+.3f}")
    row("median", "", "", "", "", "", f"{statistics.median(leads):+.3f}")


def dates(model: str, folder: Path) -> None:
    """What the default model gains from knowing the dates."""
    header("file", "calendar chosen", "gain from dates")
    for name, reading in DATED_FILES.items():
        train, test = split(tf_tpp.read_events(folder / name, **reading))
        plain, dated = (tf_tpp.PointProcess(calendar=calendar).fit(train) for calendar in (False, True))
        gain = plain.score(test).nll - dated.score(test).nll
        row(name, dated.summary()["parameters"]["calendar"], f"{gain:+.3f}")


def taxi(model: str, folder: Path) -> None:
    """The published protocol: train on the training file, choose on the development file, score the test file."""
    header("seed", "test events", "log-likelihood", "of times", "of marks")
    train, validation, test = (tf_tpp.read_events(folder / f"taxi_{part}.json") for part in ("train", "dev", "test"))
    scores = [tf_tpp.PointProcess(model, seed).fit(train, validation=validation).score(test) for seed in SEEDS]
    parts = np.array([[-score.nll, -score.time_nll.mean(), -score.mark_nll.mean()] for score in scores])
    for label, values in zip((*SEEDS, "mean"), (*parts, parts.mean(axis=0)), strict=True):
        row(str(label), f"{scores[0].events:,}", *(f"{value:.4f}" for value in values))


ON_REAL_DATA: dict[str, Callable[[str, Path], None]] = {"files": files, "dates": dates, "taxi": taxi}


@click.command(help=__doc__)
@click.option("--model", type=click.Choice(MODEL_NAMES), default="multiscale")
@click.argument("parts", nargs=-1, type=click.Choice(["processes", *ON_REAL_DATA]))
def main(model: str, parts: tuple[str, ...]) -> None:
    for part in parts or ("processes", *ON_REAL_DATA):
        if part == "processes":
            processes(model)
        elif "TF_TPP_DATA" in os.environ:
            ON_REAL_DATA[part](model, Path(os.environ["TF_TPP_DATA"]))
        else:
            print(f"Skipping {part}: TF_TPP_DATA is unset.")


if __name__ == "__main__":
    main()
