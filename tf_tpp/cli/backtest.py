"""`tf-tpp backtest`: would past forecasts have held?"""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tf_tpp
from original_port.startup import start_tensorflow
from tf_tpp.cli.display import COUNTS, check_outputs, print_table, spell_time, write_outputs
from tf_tpp.cli.inputs import about, read
from tf_tpp.cli.model_settings import model_settings
from tf_tpp.cli.options import (
    OUTPUT,
    file_argument,
    horizon_option,
    json_option,
    paths_option,
    reading_options,
    seed_option,
    table_option,
)
from tf_tpp.cli.output import print_json

if TYPE_CHECKING:
    from tf_tpp.evaluation.backtest_result import Backtest

FACTS = ("coverage", "mae", "naive_mae", "loss", "baseline_loss", "verdict")
LOSSES = {"loss": "{:,.2f}", "baseline_loss": "{:,.2f}"}


@click.command()
@file_argument
@horizon_option
@click.option("--every", metavar="H", help="Also judge each period of this length, such as 1D.")
@model_settings
@click.option("--folds", type=click.IntRange(1), metavar="N", help="Replay the last N horizons.  [default: up to 30]")
@click.option("--fits", type=click.IntRange(1), default=5, metavar="N", help="Fit anew at N of them.  [default: 5]")
@paths_option
@table_option
@click.option("--plot", type=OUTPUT, metavar="OUT.png", help="Draw the forecasts and the actual counts there.")
@json_option
@seed_option
@reading_options
def backtest(
    files: tuple[Path, ...],
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    seed: int,
    reading: dict[str, Any],
    **how: Any,
) -> None:
    """Forecast from earlier moments of FILE, knowing only the events before each, and see what came."""
    check_outputs(output, plot, *files)
    events = read(files, seed, reading)
    start_tensorflow()
    with about(*files):
        result = tf_tpp.backtest(events, seed=seed, **how)
    write_outputs(result, output, plot)
    if as_json:
        total = {"total": _facts(result.total), "by_sequence": result.by_sequence} if result.total else {}
        return print_json(_facts(result) | total)
    shown, means = result.total or result, {"forecasts": "{:,}", "coverage": "{:.0%}"} | LOSSES
    if shown.periods is None:
        columns = {"start": spell_time} | ({"sequence": "{}"} if len(events.sequence_names) > 1 else {})
        outcome = {"actual": "{:,}", "covered": lambda covered: "yes" if covered else "no", "previous": "{:,}"}
        print_table(shown.table, columns | COUNTS | outcome | LOSSES)
    else:
        print_table(shown.by_period, {"period": "{}"} | means)
    if result.total:
        click.echo("\nThat is the sum of the sequences. Those that do worst beside the baseline:")
        print_table(result.by_sequence.head(10), {"sequence": "{}"} | means)
    click.echo("\n" + "\n".join(textwrap.fill(sentence, 110) for sentence in result.sentences))


def _facts(result: Backtest) -> dict[str, Any]:
    facts = {name: getattr(result, name) for name in FACTS} | {"forecasts": result.table}
    return facts | ({} if result.periods is None else {"by_period": result.by_period})
