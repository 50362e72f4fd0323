"""`tf-tpp simulate`: new events from a model or from one of the paper's processes."""

import shlex
from pathlib import Path

import click

from tf_tpp.cli.display import check_outputs
from tf_tpp.cli.inputs import load
from tf_tpp.cli.options import OUTPUT, json_option, seed_option
from tf_tpp.cli.output import print_json, print_notices
from tf_tpp.data.limits import MAX_GENERATED_EVENTS
from tf_tpp.errors import InputError
from tf_tpp.files import write_csv


@click.command()
@click.argument("source", metavar="MODEL|PROCESS")
@click.option("-n", "count", type=click.IntRange(1), required=True, metavar="N", help="How many events, in all.")
@click.option("-o", "--output", type=OUTPUT, required=True, metavar="OUT.csv", help="Where to write them.")
@click.option("--sequences", type=click.IntRange(1), default=1, metavar="N", help="Of a model: share them among N.")
@click.option("--start", metavar="TIME", help="Of a model.  [default: 0, or the last date it was fitted on]")
@click.option("--covariates", multiple=True, metavar="FILE", help="Of a model: their values from --start on.")
@json_option
@seed_option
def simulate(
    source: str,
    count: int,
    output: Path,
    sequences: int,
    start: str | None,
    covariates: tuple[str, ...],
    as_json: bool,
    seed: int,
) -> None:
    """Draw new events from MODEL, or from a PROCESS of the paper.

    The processes are s_poisson, n_poisson, s_renewal, n_renewal, self_correcting, hawkes1 and hawkes2.
    """
    import numpy as np
    import pandas as pd

    from original_port.generators import PROCESSES

    if source.lower() in PROCESSES:
        check_outputs(output, None)
        if sequences > 1 or start is not None or covariates:
            raise InputError(
                "A process gives one sequence from time 0, so it takes no --sequences, --start or --covariates."
            )
        if count > MAX_GENERATED_EVENTS:
            raise InputError(f"A process gives up to {MAX_GENERATED_EVENTS:,} events, which is the limit. Lower -n.")
        np.random.seed(seed)
        table = pd.DataFrame({"time": PROCESSES[source.lower()](n=count)[0]})
    elif Path(source).exists():
        check_outputs(output, None, Path(source), *map(Path, covariates))
        model = load(Path(source))
        events = model.simulate(count, sequences=sequences, start=start, covariates=covariates or None, seed=seed)
        print_notices(events.notices)
        table = events.to_frame() if sequences > 1 else events.to_frame().drop(columns="sequence")
        options = ["--forget"] * bool(model.reading) + [
            f"--{name} {name}" for name in ("sequence", "mark") if name in table
        ]
        options += [f"--value {shlex.quote(name)}" for name in events.value_names] + ["--time time"] * bool(
            events.value_names
        )
        print_notices([f"To read these events with this model, give {' '.join(options)}."] if options else [])
    else:
        raise InputError(f"{source} is neither a model's file nor one of the processes {', '.join(PROCESSES)}.")
    write_csv(output, table)
    print_json({"events": len(table)}) if as_json else click.echo(f"Wrote {len(table):,} events to {output}")
