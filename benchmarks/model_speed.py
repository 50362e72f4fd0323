"""Speed and memory of the default model on one core, each case in a fresh process (Linux).

    python -m benchmarks.model_speed [CASE ...]

Times are wall-clock. Tracing is included wherever a call is not named as a second one; importing TensorFlow is not.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click
import numpy as np

import tf_tpp

ONE_THREAD = {"TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def bursty_times(count: int) -> np.ndarray:
    """A Hawkes process of mean rate 1 (base 0.2, branching 0.8, two decays), generation by generation."""
    rng = np.random.default_rng(0)
    span = 1.1 * count + 1000
    generations = [rng.uniform(0, span, rng.poisson(0.2 * span))]
    while len(generations[-1]):
        parents = np.repeat(generations[-1], rng.poisson(0.8, len(generations[-1])))
        generations.append(parents + rng.exponential(rng.choice([1, 0.05], len(parents))))
    return np.unique(np.concatenate(generations))[:count]


def one_sequence(count: int) -> tf_tpp.Events:
    return tf_tpp.Events(bursty_times(count))


def short_marked(count: int) -> tf_tpp.Events:
    """Sequences of 40 events, with 10 marks that drift."""
    marks = np.cumsum(np.random.default_rng(1).poisson(0.5, count)) % 10
    return tf_tpp.Events(bursty_times(count), marks=marks, sequences=np.arange(count) // 40)


def lopsided(count: int) -> tf_tpp.Events:
    """100,000 sequences of two events beside one huge one, with 5,000 marks."""
    place = np.arange(count)
    marks = np.random.default_rng(1).zipf(1.2, count) % 5000
    return tf_tpp.Events(bursty_times(count), marks=marks, sequences=np.minimum(place // 2, 100_000))


def timed(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    began = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - began


def in_python(make: Callable[[int], tf_tpp.Events], count: int) -> str:
    events, model = make(count), tf_tpp.PointProcess()
    fit = timed(model.fit, events)
    fit_memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    first, second = (timed(model.score, events) for _ in range(2))
    last, many = events.select(-1), events.select(slice(-1000, None))
    _, predict, predict_many = (timed(model.predict, part) for part in (last, last, many))
    return (
        f"fit {fit:.2f} s in {fit_memory:.2f} GB; score {count / first / 1e6:.2f} million events/s, "
        f"a second time {count / second / 1e6:.2f}; second predict {predict * 1000:.0f} ms"
        + f", of 1,000 sequences {predict_many * 1000:.0f} ms"
        * (len(many.sequence_names) > 1)
    )


def simulation() -> str:
    events = one_sequence(100_000)
    model = tf_tpp.PointProcess().fit(events)
    began = time.perf_counter()
    paths = model.sample_paths(events, horizon=1000.0, paths=1000)
    seconds = time.perf_counter() - began
    return (
        f"1,000 paths of {len(paths.times) / 1000:,.0f} events {seconds:.2f} s; "
        f"one path of 100,000 events {timed(model.simulate, 100_000):.1f} s"
    )


def command() -> str:
    """The whole `tf-tpp fit` process beside a bare import, in alternation."""
    run = partial(timed, subprocess.run, check=True, capture_output=True)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "events.txt"), Path(folder, "model.keras")
        np.savetxt(source, bursty_times(100_000))
        fit = [sys.executable, "-m", "tf_tpp", "fit", source, "-o", target]
        rounds = [(run([sys.executable, "-c", "import tensorflow, keras"]), run(fit)) for _ in range(3)]
    bare, whole = map(statistics.median, zip(*rounds, strict=True))
    return f"tf-tpp fit on 100,000 events {whole:.2f} s; import {bare:.2f} s; ratio {whole / bare:.2f} (median of 3)"


CASES: dict[str, Callable[[], str]] = {
    "100k": partial(in_python, one_sequence, 100_000),
    "1m": partial(in_python, one_sequence, 1_000_000),
    "10m": partial(in_python, one_sequence, 10_000_000),
    "marked-100k": partial(in_python, short_marked, 100_000),
    "marked-1m": partial(in_python, short_marked, 1_000_000),
    "lopsided-1m": partial(in_python, lopsided, 1_000_000),
    "simulation": simulation,
    "command": command,
}


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
def main(cases: tuple[str, ...]) -> None:
    os.environ.update(ONE_THREAD)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for name in cases or CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
            print(f"{name}: {fresh.submit(CASES[name]).result()}", flush=True)


if __name__ == "__main__":
    main()
