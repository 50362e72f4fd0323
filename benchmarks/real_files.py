"""All seven models on the real files, with seeds and intervals: the tables of docs/study/real_files.md.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.real_files [--seeds N]
"""

import os
from pathlib import Path
from typing import Any

import click
import pandas as pd

import tf_tpp
from ablations.analysis.tables import number, to_markdown
from original_port.startup import start_tensorflow
from tf_tpp.confidence import t_interval

# What a user would have to say about each file; nothing about the models.
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "earthquakes, one month": ("usgs_all_month.csv", {}),
    "large earthquakes": ("significant_earthquakes.csv", {}),
    "police calls": ("sf_police_calls.csv", {}),
    "police calls by address": (
        "sf_police_calls.csv",
        {"sequence": "Address", "top": 100, "start": "2018-11-18 15:31", "end": "2018-11-21 19:14"},
    ),
    "taxi pick-ups": ("nyc_taxi_trips_2019-03.csv", {"time": "tpep_pickup_datetime"}),
    "GLMCC spikes": ("glmcc_cell0.txt", {}),
    "grasshopper spikes": ("grasshopper_spike_times1.txt", {}),
    "retweets": ("tideh_RT83.txt", {"time": 1}),
    "Taxi, with marks": ("taxi_train.json", {}),
}


@click.command(help=__doc__)
@click.option("--seeds", default=3)
def main(seeds: int) -> None:
    if "TF_TPP_DATA" not in os.environ:
        return click.echo("Skipped: TF_TPP_DATA is unset, so there are no real event files.")
    start_tensorflow()
    gains, behind = [], []
    for case, (name, reading) in CASES.items():
        path = Path(os.environ["TF_TPP_DATA"], name)
        results = [tf_tpp.compare(tf_tpp.read_events(path, seed=s, **reading), seed=s) for s in range(1, seeds + 1)]
        runs = pd.concat(result.table for result in results).groupby("model")
        gain = {model: t_interval(runs.get_group(model).gain) for model in results[0].models if model != "poisson"}
        cells = {model: f"{number(value.mean)} ± {number(value.half_width)}" for model, value in gain.items()}
        gains.append({"events": case, "test events": f"{results[0].test_events:,}"} | cells)
        first = results[0].table
        spans = {model: f"{number(first.behind_low[model])} to {number(first.behind_high[model])}" for model in gain}
        behind.append({"events": case} | spans | {results[0].best: "best"})
        click.echo(gains[-1], err=True)
    click.echo(f"Gain over Poisson, mean ± half the 95% interval over {seeds} seeds:\n")
    click.echo(to_markdown(pd.DataFrame(gains).fillna("")))
    click.echo("Loss minus the best model's with seed 1, paired 95% interval over test events:\n")
    click.echo(to_markdown(pd.DataFrame(behind).fillna("")))


if __name__ == "__main__":
    main()
