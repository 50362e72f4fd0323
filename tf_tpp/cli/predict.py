"""`tf-tpp predict`: the next event of each sequence."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.display import check_outputs, print_table, spell_time, write_outputs
from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import (
    json_option,
    model_and_file,
    now_option,
    reading_options,
    seed_option,
    table_option,
)
from tf_tpp.cli.output import print_json, print_notices


@click.command()
@model_and_file
@now_option
@click.option("--until", metavar="MARK", help="Wait instead for this mark or, with 'end', for the last event.")
@table_option
@json_option
@seed_option
@reading_options
def predict(
    model_file: Path,
    files: tuple[Path, ...],
    now: str | None,
    until: str | None,
    output: Path | None,
    as_json: bool,
    **how: Any,
) -> None:
    """Predict the next event of each sequence in FILE: the median wait, its 90% interval, and the mark."""
    from tf_tpp.data.durations import spell_duration  # pandas is slow to import, and --help does not need it

    check_outputs(output, None, model_file, *files)
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.predict(events, now, until=until, seed=how["seed"])
    write_outputs(result, output)
    print_notices(result.notes)
    table, wait = result.to_frame(), partial(spell_duration, unit=events.unit)
    chances = () if result.mark_probabilities is None else result.mark_probabilities
    if as_json:
        if result.mark_names:
            table["mark_probabilities"] = [dict(zip(result.mark_names, own.tolist(), strict=True)) for own in chances]
        return print_json({"unit": events.unit, "predictions": table, "notes": result.notes})
    if len(table) > 1:
        waits = dict.fromkeys(["median_wait", "low_wait", "high_wait"], wait)
        percents = dict.fromkeys(["mark_probability", "chance_of_more", "chance_of_reaching"], "{:.0%}")
        if table.chance_of_more.min() < 1:  # those that have ended would fill the screen
            table = table.sort_values("chance_of_more", ascending=False, kind="stable")
        return print_table(table, {"sequence": "{}", "now": spell_time, **waits, "mark": "{}", **percents})
    row = table.iloc[0]
    click.echo(
        f"From {spell_time(row.now)}, the median wait is {wait(row.median_wait)} ({spell_time(row.median_time)}).\n"
        f"90% interval: {wait(row.low_wait)} to {wait(row.high_wait)} "
        f"({spell_time(row.low_time)} to {spell_time(row.high_time)})."
    )
    if result.chance_of_reaching is not None:
        click.echo(f"That is the wait until {until!r}, which comes with a chance of {row.chance_of_reaching:.0%}.")
    elif row.chance_of_more < 1:
        click.echo(f"The chance of another event at all is {row.chance_of_more:.1%}.")
    for own in chances:
        likeliest = sorted(zip(own, result.mark_names, strict=True), reverse=True)[:5]
        click.echo(f"Likeliest marks: {', '.join(f'{name!r} {chance:.1%}' for chance, name in likeliest)}.")
