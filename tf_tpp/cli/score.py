"""`tf-tpp score`: how surprising some events are."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.display import check_outputs, print_table, spell_time
from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import OUTPUT, after_option, json_option, model_and_file, reading_options, seed_option
from tf_tpp.cli.output import print_json, print_notices
from tf_tpp.errors import InputError
from tf_tpp.files import write_csv


@click.command()
@model_and_file
@after_option
@click.option("--per-event", type=OUTPUT, metavar="OUT.csv", help="Write each event's loss there.")
@click.option("--per-sequence", type=OUTPUT, metavar="OUT.csv", help="Write the sequences there, most unusual first.")
@click.option(
    "--predictions",
    is_flag=True,
    help="Predict every event, however many; --per-event then has its mean wait and each mark's probability.",
)
@json_option
@seed_option
@reading_options
def score(
    model_file: Path,
    files: tuple[Path, ...],
    per_event: Path | None,
    per_sequence: Path | None,
    predictions: bool,
    as_json: bool,
    **how: Any,
) -> None:
    """Say how surprising the events of FILE are to MODEL."""
    check_outputs(per_event, None, model_file, *files)
    check_outputs(per_sequence, None, model_file, *files)
    if per_event and per_sequence and per_event.resolve() == per_sequence.resolve():
        raise InputError(f"Both tables would be written to {per_event}. Give each its own name.")
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.score(events)
        errors, notes = result.point_errors(result.events) if predictions else result.point_errors()
        tables: dict[Path | None, Any] = {
            per_event: partial(result.to_frame, predictions),
            per_sequence: result.by_sequence,
        }
        for path in filter(None, tables):
            write_csv(path, tables[path]())
            click.echo(f"Wrote {path}", err=True)
    print_notices(notes := result.notes + notes)
    baseline = result.poisson_nll
    if as_json:
        facts = {"nll": result.nll, "events": result.events, "unit": events.unit, "gain": baseline - result.nll}
        return print_json(facts | {"value_nll": result.value_nll} | errors | {"notes": notes})
    marks = "" if errors["accuracy"] is None else f", and the likeliest mark an accuracy of {errors['accuracy']:.1%}"
    values = "" if result.value_nll is None else f"The values' loss is {result.value_nll:.4f} nats per event.\n"
    click.echo(
        f"{result.nll:.4f} nats per event over {result.events:,} events, times in {events.unit}; lower is better.\n"
        f"Their best constant rate scores {baseline:.4f}, so the gain is {baseline - result.nll:z.4f}.\n"
        f"The mean wait has an rmse of {errors['rmse']:.5g}{marks}.\n{values}\n"
        "The most surprising events:"
    )
    columns = {"sequence": "{}"} if len(events.sequence_names) > 1 else {}
    print_table(result.to_frame().nlargest(5, "nll"), columns | {"time": spell_time, "mark": "{}", "nll": "{:.2f}"})
    if columns:
        click.echo("\nThe most unusual sequences, with the chance that a given one is so odd:")
        print_table(
            result.by_sequence().head(5), columns | {"events": "{:,}", "expected": "{:,.1f}", "chance": "{:.2g}"}
        )
