"""`tf-tpp score`: how surprising some events are."""

from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.display import check_outputs, print_table, spell_time, write_outputs
from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import OUTPUT, after_option, json_option, model_and_file, reading_options, seed_option
from tf_tpp.cli.output import print_json, print_notices


@click.command()
@model_and_file
@after_option
@click.option("--per-event", type=OUTPUT, metavar="OUT.csv", help="Write each event's loss there.")
@json_option
@seed_option
@reading_options
def score(model_file: Path, files: tuple[Path, ...], per_event: Path | None, as_json: bool, **how: Any) -> None:
    """Say how surprising the events of FILE are to MODEL."""
    check_outputs(per_event, None, model_file, *files)
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.score(events)
    write_outputs(result, per_event)
    print_notices(result.notes)
    baseline = result.poisson_nll
    if as_json:
        facts = {"nll": result.nll, "events": result.events, "unit": events.unit, "gain": baseline - result.nll}
        return print_json(facts | {"notes": result.notes})
    click.echo(
        f"{result.nll:.4f} nats per event over {result.events:,} events, times in {events.unit}; lower is better.\n"
        f"Their best constant rate scores {baseline:.4f}, so the gain is {baseline - result.nll:z.4f}.\n\n"
        "The most surprising events:"
    )
    columns = {"sequence": "{}"} if len(events.sequence_names) > 1 else {}
    print_table(result.to_frame().nlargest(5, "nll"), columns | {"time": spell_time, "mark": "{}", "nll": "{:.2f}"})
