"""The cost of explanations, places, cases, covariates, values and influence, by command and in Python. Linux only.

Run: python -m benchmarks.features. A cell has the seconds of the command and of the Python call, and the peak memory.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.measure import Cost, in_fresh_process, of_call, of_process, side_by_side
from original_port.startup import start_tensorflow

DAYS, START = 200, pd.Timestamp("2024-01-01")
Task = tuple[str, Callable[[tf_tpp.PointProcess, tf_tpp.Events], Any]]  # the command's words, and the call
EXPLAIN: Task = "explain -o page.html", lambda model, events: model.explain(events).html()
FORECAST: Task = "forecast --horizon 7D --every 1D", lambda model, events: model.forecast(events, "7D", every="1D")
UNTIL: Task = "predict --until end", lambda model, events: model.predict(events, until="end")
SUM: Task = "forecast --horizon 1h --sum size", lambda model, events: model.forecast(events, "1h", sum="size")
CHECK: Task = "check", lambda model, events: model.check(events).verdict
FEATURES: dict[str, tuple[str, dict[str, str], list[Task]]] = {  # the model, how the file is read, and what is asked
    "20 places": ("multiscale", {"sequence": "place"}, [FORECAST, CHECK, EXPLAIN]),
    "cases": ("multiscale", {"sequence": "case", "mark": "kind"}, [UNTIL, CHECK, EXPLAIN]),
    "covariates": ("multiscale", {"covariates": "weather.csv", "holidays": "US"}, [FORECAST, EXPLAIN]),
    "values": ("multiscale", {"values": "size"}, [SUM]),
    "etas": ("etas", {"values": "size"}, [SUM]),
    "marked hawkes": ("hawkes", {"mark": "kind"}, [EXPLAIN]),
}


def _write(count: int, folder: Path) -> None:
    """Cases of four steps on average, that begin by day and less often in rain."""
    rng = np.random.default_rng(0)
    weather = pd.DataFrame({"time": pd.date_range(START, periods=DAYS + 14), "rain": rng.exponential(size=DAYS + 14)})
    chances = np.exp(-0.3 * weather.rain[:DAYS])
    case = np.repeat(np.arange(count), rng.geometric(0.25, count))[:count]
    begun = rng.choice(DAYS, count, p=chances / chances.sum()) + rng.beta(4, 3, count)
    times = START + pd.to_timedelta(begun[case] + rng.exponential(0.03, count), "D").as_unit("us")
    columns = {"case": case, "place": case % 20, "kind": rng.integers(8, size=count), "size": rng.lognormal(size=count)}
    pd.DataFrame({"time": times, **columns}).to_csv(folder / "events.csv", index=False)
    weather.to_csv(folder / "weather.csv", index=False)


def _calls(feature: str, folder: Path) -> list[Cost]:
    os.chdir(folder)
    start_tensorflow()
    name, reading, tasks = FEATURES[feature]
    events = tf_tpp.read_events("events.csv", time="time", **reading)
    fit, model = of_call(tf_tpp.PointProcess(name).fit, events)
    return [fit, *(of_call(call, model, events)[0] for _, call in tasks)]


def _cells(feature: str, count: int) -> list[str]:
    name, reading, tasks = FEATURES[feature]
    with tempfile.TemporaryDirectory() as scratch:
        in_fresh_process(_write, count, folder := Path(scratch))
        options = [f"--{key.replace('values', 'value')}={value}" for key, value in reading.items()] + ["--time=time"]
        lines = [f"fit events.csv --model {name} -o m.keras", *(f"{words} m.keras events.csv" for words, _ in tasks)]
        program = ["env", "-C", folder, sys.executable, "-m", "tf_tpp"]
        commands = [of_process([*program, *line.split(), *options])[0] for line in lines]
        calls = in_fresh_process(_calls, feature, folder)
    return [f"{a.time} / {b.time} s, {a.gigabytes:.1f} GB" for a, b in zip(commands, calls, strict=True)]


@click.command(help=__doc__)
@click.option("--feature", "features", multiple=True, default=list(FEATURES), type=click.Choice(list(FEATURES)))
@click.option("--size", "sizes", multiple=True, default=(1000, 100_000, 1_000_000), type=click.IntRange(1000))
@click.option("--cores", default=1, type=click.IntRange(1, len(os.sched_getaffinity(0))), help="Jobs side by side.")
def main(features: tuple[str, ...], sizes: tuple[int, ...], cores: int) -> None:
    header("", "", *(f"{count:,} events" for count in sizes))
    with side_by_side(cores) as pool:
        jobs = {feature: [pool.submit(_cells, feature, count) for count in sizes] for feature in features}
        for feature, columns in jobs.items():
            asked = ["fit", *(words.removesuffix(" -o page.html") for words, _ in FEATURES[feature][2])]
            for words, *cells in zip(asked, *(column.result() for column in columns), strict=True):
                row(feature, f"`{words}`", *cells)


if __name__ == "__main__":
    main()
