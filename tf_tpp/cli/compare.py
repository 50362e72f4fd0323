"""`tf-tpp compare`: which model suits a file."""

from pathlib import Path
from typing import Any

import click

import tf_tpp
from original_port.startup import start_tensorflow
from tf_tpp.cli.display import check_outputs, print_table, write_outputs
from tf_tpp.cli.inputs import about, read
from tf_tpp.cli.options import file_argument, json_option, reading_options, seed_option, table_option
from tf_tpp.cli.output import print_json, print_notices
from tf_tpp.models import MODEL_NAMES, VALUE_MODELS

COLUMNS = {
    "model": "{}",
    "nll": "{:.4f}",
    "gain": "{:z.4f}",
    "behind": "{:.4f}",
    "behind_low": "{:z.4f}",
    "behind_high": "{:z.4f}",
    "mae": "{:.5g}",
    "rmse": "{:.5g}",
    "accuracy": "{:.1%}",
    "coverage": "{:.1%}",
    "ks_p": "{:.2g}",
    "seconds": "{:.1f}",
}


@click.command()
@file_argument
@click.option("--models", metavar="A,B", help=f"Of {', '.join(MODEL_NAMES + VALUE_MODELS)}.  [default: all]")
@click.option("--split", type=click.Choice(["time", "sequence"]), help="What the first 80% are the first of.")
@click.option("--validation", type=click.Path(path_type=Path), metavar="FILE", help="With --test: events to stop by.")
@click.option("--test", type=click.Path(path_type=Path), metavar="FILE", help="Fit on all of FILE and score these.")
@table_option
@json_option
@seed_option
@reading_options
def compare(
    files: tuple[Path, ...],
    models: str | None,
    split: str | None,
    validation: Path | None,
    test: Path | None,
    output: Path | None,
    as_json: bool,
    seed: int,
    reading: dict[str, Any],
) -> None:
    """Fit each model on the first 80% of FILE and score it on the rest."""
    check_outputs(output, None, *files, validation, test)
    events = read(files, seed, reading)
    others = {name: read((path,), seed, reading) for name, path in (("validation", validation), ("test", test)) if path}
    names = None if models is None else [name.strip().lower() for name in models.split(",")]
    start_tensorflow()
    with about(*files, validation, test):
        result = tf_tpp.compare(events, names, split=split, seed=seed, **others)
    write_outputs(result, output)
    print_notices(f"{name}: {note}" for name, note in result.table.note.items() if note)
    if as_json:
        facts = {"test_events": result.test_events, "unit": events.unit, "best": result.best, "verdict": result.verdict}
        return print_json(facts | {"models": result.table.to_dict("index")})
    marked = result.table.accuracy.notna().any()
    print_table(result.to_frame().drop(columns=[] if marked else "accuracy"), COLUMNS)
    click.echo(
        f"\nnll: nats per event with times in {events.unit}; lower is better, and its sign means nothing.\n"
        "gain: Poisson's nll minus the model's. behind: the model's nll minus the best, with a paired 95% interval.\n"
        f"mae: of the median wait, and rmse: of the mean wait, in {events.unit}. "
        f"{'accuracy: of the likeliest mark. ' if marked else ''}coverage: of the 90% interval.\n\n{result.verdict}"
    )
