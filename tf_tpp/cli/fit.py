"""`tf-tpp fit`: from a file of events to a model file."""

from pathlib import Path
from typing import Any

import click

import tf_tpp
from original_port.startup import start_tensorflow
from tf_tpp.cli.inputs import about, read
from tf_tpp.cli.model_settings import model_settings
from tf_tpp.cli.options import OUTPUT, file_argument, json_option, reading_options, seed_option
from tf_tpp.cli.output import print_json, print_notices
from tf_tpp.files import check_output


@click.command()
@file_argument
@click.option("-o", "--output", type=OUTPUT, required=True, metavar="MODEL.keras", help="Where to write the model.")
@model_settings
@click.option("--log-dir", type=click.Path(file_okay=False), help="Write learning curves there, for TensorBoard.")
@json_option
@seed_option
@reading_options
def fit(
    files: tuple[Path, ...],
    output: Path,
    log_dir: str | None,
    as_json: bool,
    seed: int,
    reading: dict[str, Any],
    **settings: Any,
) -> None:
    """Fit a model on all the events of FILE."""
    check_output(output, *files)
    if output.suffix != ".keras":
        raise tf_tpp.InputError(f"A model's file must end in .keras. Use -o {output.with_suffix('.keras')}.")
    events = read(files, seed, reading)
    start_tensorflow()
    model = tf_tpp.PointProcess(seed=seed, **settings)
    with about(*files):
        model.fit(events, log_dir=log_dir)
    model.save(output)
    if events.covariates and model.name != "multiscale":
        print_notices([f"The {model.name} model ignores covariates and holidays. The default model uses them."])
    print_json(model.summary()) if as_json else click.echo(model.summary())
    click.echo(f"Wrote {output}", err=True)
