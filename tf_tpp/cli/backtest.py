"""`tf-tpp backtest`: would past forecasts have held?"""

from pathlib import Path
from typing import Any

import click

import tf_tpp
from original_port.startup import start_tensorflow
from tf_tpp.cli.display import COUNTS, check_outputs, print_table, spell_time, write_outputs
from tf_tpp.cli.inputs import about, read
from tf_tpp.cli.options import (
    OUTPUT,
    file_argument,
    horizon_option,
    json_option,
    model_option,
    paths_option,
    reading_options,
    seed_option,
    table_option,
)
from tf_tpp.cli.output import print_json


@click.command()
@file_argument
@horizon_option
@model_option
@click.option("--folds", type=click.IntRange(1), metavar="N", help="How many horizons to replay.  [default: up to 5]")
@paths_option
@table_option
@click.option("--plot", type=OUTPUT, metavar="OUT.png", help="Draw the forecasts and the actual counts there.")
@json_option
@seed_option
@reading_options
def backtest(
    file: Path, output: Path | None, plot: Path | None, as_json: bool, seed: int, reading: dict[str, Any], **how: Any
) -> None:
    """Replay the last few horizons of FILE, each from a model fitted on the earlier events only."""
    check_outputs(output, plot, file)
    events = read(file, seed, reading)
    start_tensorflow()
    with about(file):
        result = tf_tpp.backtest(events, seed=seed, **how)
    write_outputs(result, output, plot)
    if as_json:
        facts = {name: getattr(result, name) for name in ("coverage", "mae", "naive_mae", "verdict")}
        return print_json(facts | {"forecasts": result.table})
    columns = {"start": spell_time} | ({"sequence": "{}"} if len(events.sequence_names) > 1 else {})
    outcome = {"actual": "{:,}", "covered": lambda covered: "yes" if covered else "no", "previous": "{:,}"}
    print_table(result.table, columns | COUNTS | outcome)
    click.echo(f"\n{result.verdict}")
