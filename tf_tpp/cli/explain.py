"""`tf-tpp explain`: what a model has learned."""

import textwrap
from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import OUTPUT, json_option, model_and_file, reading_options, seed_option
from tf_tpp.cli.output import print_json
from tf_tpp.files import check_page_output, input_name, write_text


@click.command()
@model_and_file
@click.option("-o", "--output", type=OUTPUT, metavar="OUT.html", help="Write the sentences and their pictures there.")
@json_option
@seed_option
@reading_options
def explain(model_file: Path, files: tuple[Path, ...], output: Path | None, as_json: bool, **how: Any) -> None:
    """Show what MODEL has learned, on the events of FILE: the level, rhythms, and what drives the rate."""
    check_page_output(output, model_file, *files)
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.explain(events)
    if output:
        write_text(output, result.html(f"What {model_file.name} sees in {Path(input_name(files)).name}"))
        click.echo(f"Wrote {output}", err=True)
    if as_json:
        rhythm = None if result.rhythm is None else result.rhythm.reset_index(names="hour")
        tables: dict[str, Any] = {"level": result.level.reset_index(), "rhythm": rhythm, "response": result.response}
        for name, found in (("effects", result.effects), ("lags", result.lags)):
            tables[name] = {column: table.reset_index() for column, table in found.items()}
        tables["holidays"] = None if result.holidays is None else result.holidays.reset_index()
        tables["influence"] = None if result.influence is None else result.influence.to_dict("index")
        tables["sequences"] = result.sequences
        return print_json({"unit": events.unit, "sentences": result.sentences, "cycles": list(result.cycles), **tables})
    click.echo("\n".join(textwrap.fill(sentence, 110) for sentence in result.sentences.values()))
