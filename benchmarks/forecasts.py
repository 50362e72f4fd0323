"""Count forecasts on real records, beside those of Chronos-2 and of the seasonal mean. Linux only.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.forecasts --peers PYTHON. The parts are `accuracy` and `speed`; by default
both. `peers` only stores Chronos-2's forecasts. Once they are stored, `accuracy` needs no --peers.

Each record is forecast from up to 28 midnights of its second half: the next 24 hours, the next 7 days, and that week in
all. Ours is fitted with its defaults at every seventh. The loss is the pinball loss at 5%, 50% and 95%.
"""

import os
import sys
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.stats import gmean

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.measure import Cost, in_fresh_process, keep_to_core, of_call, of_process, side_by_side
from benchmarks.peers.process import theirs
from benchmarks.replays import DAY, HOUR, RECORDS, VIEWS, Replay, View
from original_port.startup import start_tensorflow
from tf_tpp.evaluation.baseline import pinball_loss
from tf_tpp.models import MODEL_NAMES
from tf_tpp.results import LEVELS

PARTS = ("accuracy", "speed", "peers")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tf-tpp", "benchmarks")
FORECASTERS = ("ours", "Chronos-2", "seasonal")
BUSY_RATE, BUSY_DAYS = 1_000_000, 3


def scores(name: str, model: str, paths: int | None, python: Path | None, cache: Path) -> pd.DataFrame:
    """A row for each forecaster and view: the `ratio` of its loss to Chronos-2's, and the share `held`."""
    start_tensorflow()
    replay, rows = Replay.of(name), []
    peer = replay.chronos(python, cache)
    for forecaster, answers in zip(FORECASTERS, (replay.ours(model, paths), peer, replay.seasonal()), strict=True):
        for view, quantiles in answers.items():
            actual = replay.actual(VIEWS[view])
            ratio = pinball_loss(actual, quantiles).mean() / pinball_loss(actual, peer[view]).mean()
            held = np.mean((quantiles[..., 0] <= actual) & (actual <= quantiles[..., 2]))
            rows.append({"record": name, "forecaster": forecaster, "view": view, "ratio": ratio, "held": held})
    return pd.DataFrame(rows)


def _report(name: str, table: pd.DataFrame) -> None:
    ours, seasonal = (table[table.forecaster == forecaster] for forecaster in ("ours", "seasonal"))
    ratios = ours.groupby("view").ratio.agg(gmean)
    held = table[table.view == "days"].groupby("forecaster").held.mean()
    row(
        name,
        *(f"{ratios[view]:.2f}" if view in ratios else "" for view in VIEWS),
        f"**{gmean(ours.ratio):.2f}**",
        f"{gmean(seasonal.ratio):.2f}",
        *(f"{held[forecaster]:.0%}" if len(held) else "" for forecaster in FORECASTERS),
    )


def accuracy(records: tuple[str, ...], cores: int, *how: object) -> None:
    print("Loss ÷ Chronos-2's, with geometric means; then the share of days inside their 90% interval.")
    header("record", *VIEWS, "all views", "seasonal, all views", *(f"held: {name}" for name in FORECASTERS))
    tables = []
    with side_by_side(cores) as pool:
        for table in pool.map(lambda name: in_fresh_process(scores, name, *how), records):
            tables.append(table)
            _report(table.record[0], table)
    _report("**all**", pd.concat(tables))


def _week_by_the_hour(busy: bool, paths: int) -> Cost | str:
    """The first forecast of a process, so that its tracing counts."""
    start_tensorflow()
    if busy:
        rng = np.random.default_rng(0)
        times = np.sort(rng.uniform(0, BUSY_DAYS * DAY, 2 * BUSY_RATE * BUSY_DAYS))
        times = times[rng.random(len(times)) < (1 - 0.6 * np.cos(2 * np.pi * times / DAY)) / 2]
        events = tf_tpp.Events(times + pd.Timestamp("2024-01-01").timestamp(), unit="s")
    else:
        events = tf_tpp.Events(Replay.of("bikes").dates)
    model = tf_tpp.PointProcess().fit(events, progress=False)
    try:
        return of_call(lambda: model.forecast(events, "7D", every="1h", paths=paths).to_frame())[0]
    except tf_tpp.InputError as error:
        print(error, file=sys.stderr)
        return "refused"


FIT_AND_FORECAST = """
import sys, numpy, tf_tpp
from original_port.startup import start_tensorflow
start_tensorflow()
events = tf_tpp.Events(numpy.load(sys.argv[1]), unit="s")
print(tf_tpp.PointProcess().fit(events).forecast(events, "7D", every="1h", paths=int(sys.argv[2])).counts("period"))
"""


def _whole_processes(name: str, paths: int, python: Path) -> list[str]:
    """Ours starts from an array of times, and Chronos-2 from hourly counts and a downloaded model. Medians of three."""
    replay = Replay.of(name)
    job = {"levels": LEVELS, "tasks": [replay.task(int(replay.times[-1]), View(HOUR, 7 * 24))]}
    with tempfile.TemporaryDirectory() as folder:
        np.save(file := Path(folder, "times.npy"), replay.times)
        ours = [of_process([sys.executable, "-c", FIT_AND_FORECAST, file, paths])[0] for _ in range(3)]
    peer = [of_call(theirs, python, "run_chronos.py", job)[0] for _ in range(3)]
    return [f"{sorted(costs)[1].time} s" for costs in (ours, peer)]


def speed(records: tuple[str, ...], paths: int, python: Path | None) -> None:
    keep_to_core(-1)
    header(f"a week by the hour, {paths:,} paths, one core", "cost")
    row("bikes, with tracing", in_fresh_process(_week_by_the_hour, False, paths))
    row(f"{BUSY_RATE:,} events a day, with tracing", in_fresh_process(_week_by_the_hour, True, paths))
    if python is None:
        return click.echo("Skipped: the whole processes, which need --peers.", err=True)
    header("a whole process, for a week by the hour", "ours: start, fit, forecast", "Chronos-2: start, load, forecast")
    for name in records:
        row(name, *_whole_processes(name, paths, python))


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--record", "records", multiple=True, type=click.Choice(list(RECORDS)), help="Repeatable.")
@click.option("--model", default=MODEL_NAMES[0], type=click.Choice(MODEL_NAMES), help="Ours, in `accuracy`.")
@click.option("--paths", default=1000, type=click.IntRange(1))
@click.option("--cores", default=1, type=click.IntRange(1, len(os.sched_getaffinity(0))), help="Records side by side.")
@click.option("--peers", "python", type=click.Path(exists=True, path_type=Path), help="The peers' Python.")
@click.option("--cache", default=CACHE, type=click.Path(file_okay=False, path_type=Path), help="Of peers' forecasts.")
def main(
    parts: tuple[str, ...],
    records: tuple[str, ...],
    model: str,
    paths: int,
    cores: int,
    python: Path | None,
    cache: Path,
) -> None:
    if "TF_TPP_DATA" not in os.environ:
        return click.echo("Skipped: TF_TPP_DATA is unset, so there are no real event files.")
    parts = parts or PARTS[:2]
    if "peers" in parts:
        for name in records or RECORDS:
            Replay.of(name).chronos(python, cache)
            click.echo(f"Chronos-2's forecasts of {name} are in {cache}", err=True)
    if "accuracy" in parts:
        accuracy(records or tuple(RECORDS), cores, model, paths, python, cache)
    if "speed" in parts:
        speed(records or ("bikes", "retail", "san_jacinto"), paths, python)


if __name__ == "__main__":
    main()
