"""Three costs of the default model that the tables by size do not show."""

import statistics
import sys
from pathlib import Path

import numpy as np

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.measure import Cost, in_fresh_process, of_call, of_process
from benchmarks.workloads import one_sequence


def _command_over_import(file: Path) -> float:
    fit = [sys.executable, "-m", "tf_tpp", "fit", file, "-o", file.with_suffix(".keras")]
    bare = [sys.executable, "-c", "import tensorflow, keras"]
    return statistics.median(of_process(fit)[0].seconds / of_process(bare)[0].seconds for _ in range(3))


def _long_paths(file: Path) -> tuple[Cost, float]:
    events = tf_tpp.read_events(file)
    model = tf_tpp.PointProcess().fit(events)
    yesterday = events.times[events.times > events.times[-1] - 86_400]  # as the rate follows the time of day
    cost, paths = of_call(model.sample_paths, events, horizon=yesterday[1000] - yesterday[0], paths=1000)
    return cost, len(paths.times) / 1000


def _lopsided_fit() -> Cost:
    place = np.arange(1_000_000)
    marks = np.random.default_rng(1).zipf(1.2, len(place)) % 5000
    events = tf_tpp.Events(one_sequence(len(place)).time, marks=marks, sequences=np.minimum(place // 2, 100_000))
    return of_call(tf_tpp.PointProcess().fit, events)[0]


def special_cases(file: Path) -> None:
    """`file` holds 100,000 events in one sequence."""
    header("case", "cost")
    ratio = _command_over_import(file)
    row("`tf-tpp fit` of 100,000 in one ÷ importing TensorFlow and Keras, median of three", f"{ratio:.1f}")
    cost, length = in_fresh_process(_long_paths, file)
    row(f"1,000 forecast paths of {length:,.0f} events on average", cost)
    lopsided = "a fit of 1,000,000 events with 5,000 marks, in one long sequence and 100,000 of two events"
    row(lopsided, in_fresh_process(_lopsided_fit))
