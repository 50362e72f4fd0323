"""`tf-tpp info`: how a file was read."""

from pathlib import Path
from typing import Any

import click

import tf_tpp
from tf_tpp.cli.options import file_argument, json_option, reading_options, seed_option
from tf_tpp.cli.output import print_json, print_notices


@click.command()
@file_argument
@json_option
@seed_option
@reading_options
def info(files: tuple[Path, ...], as_json: bool, seed: int, reading: dict[str, Any]) -> None:
    """Say how FILE is read: what was used, filtered, skipped and spread."""
    from tf_tpp.reading.summary import as_text, describe

    facts = describe(tf_tpp.read_events(files, seed=seed, **reading))
    if as_json:
        print_json(facts)
    else:
        click.echo(as_text(facts))
    print_notices(facts["notices"])
