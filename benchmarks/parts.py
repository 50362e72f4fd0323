"""What each part of the default model earns on real files, marks and all: the second table of docs/study/parts.md.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.parts [--seeds N]. For the first, `./run_all.sh --axes multiscale`.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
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
    train, test = events.split(by="sequence" if name == "Taxi" else "time")  # its sequences have clocks of their own
    whole = tf_tpp.PointProcess(seed=seed).fit(train, progress=False)
    yield DEFAULT.without, (loss := whole.score(test).nll)
    settings = whole._distribution.model.settings.data
    held = {spec["name"].replace("cycle", "cycles") for spec in (*settings["factors"], *settings["blocks"])}
    for part in PARTS:
        model = tf_tpp.PointProcess(seed=seed, without=part)
        yield part, model.fit(train, progress=False).score(test).nll if part in held | {"wary", "hedge"} else loss


@click.command(help=__doc__)
@click.option("--seeds", default=3, type=click.IntRange(2))
def main(seeds: int) -> None:
    start_tensorflow()
    rows = []
    for name in CASES:
        for seed in range(1, seeds + 1):
            rows += [(OURS, name, seed, *loss) for loss in losses(name, seed)]
        runs = pd.DataFrame(rows, columns=["model", "process", "seed", "without", "mnll"])
        click.echo(parts.table(runs[runs.process == name]).to_string(index=False), err=True)
    click.echo(f"{parts.answer(runs)}\n\n{parts.CAPTION}\n\n{to_markdown(parts.table(runs))}")


if __name__ == "__main__":
    main()
