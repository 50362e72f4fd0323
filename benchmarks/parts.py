"""What each part of the default model earns on real files and on mishaps: the later tables of docs/study/parts.md.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.parts [--seeds N]. For the first, `./run_all.sh --axes multiscale`.
Without TF_TPP_DATA, only the mishaps are run.
"""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import tf_tpp
from ablations.analysis import parts
from ablations.analysis.tables import to_markdown
from ablations.grid import DEFAULT, OURS
from original_port.startup import start_tensorflow
from tf_tpp.models import PARTS

CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "quakes": ("usgs_all_month.csv", {}),
    "large quakes": ("significant_earthquakes.csv", {}),
    "police, with outcomes": ("sf_police_calls.csv", {"mark": "Disposition"}),
    "spikes": ("glmcc_cell0.txt", {}),
    "retweets": ("tideh_RT83.txt", {"time": 1}),
    "invoices": ("online_retail_invoices.csv.gz", {"time": "time"}),
    "airports": ("nyc_flight_disruptions_2013.csv.gz", {"time": "scheduled", "sequence": "origin"}),
    "Taxi": ("taxi_train.json", {}),
    "permits": (
        "permit_receipts.csv.gz",
        {"time": "time:timestamp", "sequence": "case:concept:name", "mark": "concept:name"},
    ),
}


def losses(name: str, seed: int) -> Iterator[tuple[str, float]]:
    """On the last 20% of the events. A block or factor that the whole model does not hold needs no fit."""
    file, reading = CASES[name]
    events = tf_tpp.read_events(Path(os.environ["TF_TPP_DATA"], file), **reading)
    train, test = events.split(by="time" if events.shared_clock else "sequence")
    whole = tf_tpp.PointProcess(seed=seed).fit(train, progress=False)
    yield DEFAULT.without, (loss := whole.score(test).nll)
    settings = whole._distribution.model.settings.data
    held = {spec["name"].replace("cycle", "cycles") for spec in (*settings["factors"], *settings["blocks"])}
    for part in PARTS:
        model = tf_tpp.PointProcess(seed=seed, without=part)
        yield part, model.fit(train, progress=False).score(test).nll if part in held | {"wary", "hedge"} else loss


def mishaps(seed: int) -> Iterator[dict[str, Any]]:
    """Poisson events of rate 1, and then what each safeguard is there for."""
    gaps = np.random.default_rng(seed).exponential(size=2500)

    def loss(model: tf_tpp.PointProcess, later: np.ndarray) -> float:
        train, test = tf_tpp.Events(np.append(gaps[:2000], later).cumsum()).split()
        return model.fit(train, progress=False).score(test).nll

    def width(model: tf_tpp.PointProcess, past: np.ndarray) -> float:
        total = model.fit(times := past.cumsum(), progress=False).forecast(times, 150.0).counts().iloc[0]
        return total.high_count - total.low_count

    def error(model: tf_tpp.PointProcess) -> float:
        rng = np.random.default_rng(seed)
        rates = rng.gamma(1, 1, 500)
        owners = np.repeat(np.arange(500), rng.poisson(20 * rates))
        events = tf_tpp.Events(rng.uniform(0, 20, len(owners)), sequences=owners)
        table = model.fit(events, progress=False).forecast(events, 10.0, paths=200).counts("sequence")
        return float(np.sqrt(np.mean((table.mean_count - 10 * rates[table.sequence.astype(int)]) ** 2)))

    cases: dict[str, tuple[str, Callable[[tf_tpp.PointProcess], float]]] = {
        "drift": ("loss once the rate is ten times as high", partial(loss, later=gaps[2000:] / 10)),
        "hedge": ("loss on 500 waits, one of them 1,000 long", partial(loss, later=np.append(1000, gaps[2001:]))),
        "wary": ("width of the count's interval 150 ahead, from 300 events", partial(width, past=gaps[:300])),
        "outages": (
            "the same from 2,500 events, with a hole of 1,000 among them",
            partial(width, past=np.insert(gaps, 1500, 1000)),
        ),
        "own_rate": ("error in the expected counts of 500 sequences with rates of their own", error),
    }
    for part, (name, measure) in cases.items():
        both = (measure(tf_tpp.PointProcess(seed=seed, without=without)) for without in (None, part))
        yield {"part": part, "measure": name} | dict(zip(("with", "without"), both, strict=True))


@click.command(help=__doc__)
@click.option("--seeds", default=3, type=click.IntRange(2))
def main(seeds: int) -> None:
    start_tensorflow()
    found = pd.DataFrame(row for seed in range(1, seeds + 1) for row in mishaps(seed))
    click.echo(to_markdown(found.groupby(["part", "measure"], sort=False).mean().map("{:.2f}".format).reset_index()))
    if "TF_TPP_DATA" not in os.environ:
        return
    rows = []
    for name in CASES:
        for seed in range(1, seeds + 1):
            rows += [(OURS, name, seed, *loss) for loss in losses(name, seed)]
        runs = pd.DataFrame(rows, columns=["model", "process", "seed", "without", "mnll"])
        click.echo(parts.table(runs[runs.process == name]).to_string(index=False), err=True)
    click.echo(f"{parts.answer(runs)}\n\n{parts.CAPTION}\n\n{to_markdown(parts.table(runs))}")


if __name__ == "__main__":
    main()
