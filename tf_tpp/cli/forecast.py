"""`tf-tpp forecast`: counts in the time ahead."""

from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.display import COUNTS, check_outputs, print_table, spell_time, write_outputs
from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import (
    OUTPUT,
    horizon_option,
    json_option,
    model_and_file,
    now_option,
    paths_option,
    reading_options,
    seed_option,
)
from tf_tpp.cli.output import print_json, print_notices

SUMS = dict.fromkeys(["mean_sum", "low_sum", "median_sum", "high_sum"], "{:,.1f}")
LABELS: dict[str, dict[str, Any]] = {
    "sequence": {"sequence": "{}"},
    "period": {"period": "{}", "start": spell_time},
    "mark": {"mark": "{}"},
}


@click.command()
@model_and_file
@horizon_option
@now_option
@click.option("--every", metavar="H", help="Also count by periods of this length, such as 1h.")
@click.option("--only", multiple=True, metavar="TEST", help="Count only events such as 'magnitude>=6'. Repeatable.")
@click.option("--sum", "summed", metavar="COL", help="Also total this value of the events.")
@paths_option
@click.option("-o", "--output", type=OUTPUT, metavar="OUT.csv", help="Write every breakdown there.")
@click.option("--plot", type=OUTPUT, metavar="OUT.png", help="Draw a fan chart there.")
@json_option
@seed_option
@reading_options
def forecast(
    model_file: Path,
    files: tuple[Path, ...],
    horizon: str,
    now: str | None,
    every: str | None,
    only: tuple[str, ...],
    summed: str | None,
    paths: int | None,
    output: Path | None,
    plot: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Forecast how many events will follow those of FILE, by simulating MODEL."""
    check_outputs(output, plot, model_file, *files)
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.forecast(
            events, horizon, now=now, every=every, only=only, sum=summed, paths=paths, seed=how["seed"]
        )
    write_outputs(result, output, plot)
    print_notices(result.notes)
    if as_json:
        facts = {
            "unit": events.unit,
            "horizon": result.horizon,
            "paths": result.path_count,
            "notes": result.notes,
        }
        facts |= {
            "forecasts": result.counts("sequence"),
            "total": result.counts().to_dict("records")[0],
        }
        finer = (by for by in result.breakdowns if {"period", "mark"} & set(by))
        return print_json(facts | {f"by_{'_'.join(by)}": result.counts(*by) for by in finer})
    if result.shared_now is not None:
        click.echo(f"From {spell_time(events.from_time(result.shared_now))}.")
    click.echo(result)
    for by, wanted in (("period", every), ("mark", model.mark_names), ("sequence", len(events.sequence_names) > 1)):
        if wanted:
            table = result.counts(by)
            click.echo()
            ordered = table if by == "period" else table.sort_values("mean_count", ascending=False, kind="stable")
            print_table(ordered, LABELS[by] | COUNTS | {"chance_of_any": "{:.1%}"} | SUMS)
