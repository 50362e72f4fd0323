"""`tf-tpp check`: does a model fit?"""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import OUTPUT, after_option, json_option, model_and_file, reading_options, seed_option
from tf_tpp.cli.output import print_json
from tf_tpp.files import check_page_output, write_text

FACTS = ("ks_p", "ks_distance", "dependence_p", "autocorrelation", "coverage", "fitted_share", "rejected", "verdict")
COUNT_FACTS = ("rate_p", "marks_p", "level")


@click.command()
@model_and_file
@after_option
@click.option("-o", "--output", type=OUTPUT, metavar="REPORT.html", help="Write the verdict and its pictures there.")
@json_option
@seed_option
@reading_options
def check(model_file: Path, files: tuple[Path, ...], output: Path | None, as_json: bool, **how: Any) -> None:
    """Test whether the events of FILE could have come from MODEL, and name where it fails."""
    check_page_output(output, model_file, *files)
    model, events = load_and_read(model_file, files, **how)
    with about(*files):
        result = model.check(events)
    if output:
        from tf_tpp.cli.check_page import CheckPage  # matplotlib is slow to import

        page = CheckPage(result, model, model_file, files, how["reading"], how["forget"], how["after"])
        write_text(output, page.html())
        click.echo(f"Wrote {output}", err=True)
    if as_json:
        facts = {"events": result.score.events} | {name: getattr(result, name) for name in FACTS + COUNT_FACTS}
        facts |= {"by_sequence": result.by_sequence} if len(events.sequence_names) > 1 else {}
        return print_json(facts | {"misfits": list(map(asdict, result.misfits))})
    click.echo("\n".join(textwrap.fill(sentence, 110) for sentence in result.sentences))
