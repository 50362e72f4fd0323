"""The options of `run_all.sh` and `python -m ablations`."""

import sys
from pathlib import Path
from typing import Any

import click

from ablations import grid, selection
from ablations.devices import assign_devices
from ablations.grid import DATED_PARTS, DEFAULT, EVERY_AXIS, FULL_SIZE, MODELS, PROCESSES, QUICK_MAX_UNITS, Run
from ablations.pools import cluster_pool, local_pool
from ablations.sources import Source, Synthetic
from ablations.store import Study
from tf_tpp.cli.options import reading_options
from tf_tpp.errors import InputError

QUICK_EVENTS = 10_000
LOGS = Path("logs")
FOLDER = click.Path(file_okay=False, path_type=Path)
CHOOSING = {"quick", "seeds", "axes", "models", "processes", "events", "set", "data"}
RUNNING = {"plan", "workers", "scheduler", "dry_run"}
EXCLUDES = {
    "published": CHOOSING | RUNNING | {"report", "export"},
    "report": CHOOSING | RUNNING,
    "plan": CHOOSING,
    "data": {"processes"},
    "set": {"axes"},
    "scheduler": {"workers"},
}


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.option("--quick", is_flag=True, help=f"Preview every axis on {QUICK_EVENTS:,} hawkes2 events, into logs/quick.")
@click.option("--published", is_flag=True, help="No training: report on our own results, into logs/published.")
@click.option("--plan", is_flag=True, help="Train exactly the runs behind our own results.")
@click.option("--report", is_flag=True, help="No training: make a folder's report and logs again.")
@click.option("--export", type=FOLDER, help="With --report: also write the compact form that docs/study holds.")
@click.option("--seeds", type=click.IntRange(1, 100), metavar="N", help="Use seeds 1 to N.  [default: 1]")
@click.option("--axes", metavar="A,B", help=f"Of {', '.join(EVERY_AXIS)}.  [default: all but the last]")
@click.option("--models", metavar="A,B", help=f"Of {', '.join(MODELS)}.")
@click.option("--processes", metavar="A,B", help=f"Of {', '.join(PROCESSES)}.")
@click.option(
    "--events", type=click.IntRange(1, selection.MAX_EVENTS), metavar="N", help="Per process; a file's last N."
)
@click.option("--set", multiple=True, metavar="FIELD=A,B", help="Your own grid: the product of these values.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="[default: one a core, or two a GPU]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")
@click.option("--out", type=FOLDER, help="The study's folder.  [default: logs/study]")
@click.option("--dry-run", is_flag=True, help="List the runs and the time they should take.")
@click.option("--data", type=click.Path(path_type=Path), metavar="FILE", help="Your own events, read as follows.")
@reading_options
def main(reading: dict[str, Any], **options: Any) -> None:
    """Run the ablation study of the fully neural point process. Run the same command again to resume it."""
    try:
        _dispatch({name: value for name, value in options.items() if value not in (None, False, ())}, reading)
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        raise click.ClickException(f"{error}. Finished runs are safe, and the same command resumes.") from error
    except KeyboardInterrupt:
        click.echo("\nStopped. Finished runs are safe, and the same command resumes.", err=True)
        sys.exit(130)


def _dispatch(given: dict[str, Any], reading: dict[str, Any]) -> None:
    for name, excluded in EXCLUDES.items():
        if name in given and (clash := sorted(excluded & given.keys())):
            raise InputError(f"--{name} cannot be combined with --{clash[0].replace('_', '-')}.")
    if reading and "data" not in given:
        raise InputError(f"--{next(iter(reading)).replace('_', '-')} says how to read a file, so it needs --data FILE.")
    if "export" in given and "report" not in given:
        raise InputError("--export needs --report.")
    from ablations import commands  # brings in the plotting libraries, which --help does not need

    if "published" in given:
        return commands.rebuild_published(given.get("out", LOGS / "published"))
    if "report" in given:
        return commands.rebuild(given.get("out", LOGS / "study"), given.get("export"))

    runs, source, name = _choose(given, reading)
    selection.check_size(runs, source)
    study = Study(given.get("out", LOGS / name), source.identity)
    if "scheduler" in given and "dry_run" not in given:
        return commands.train(runs, source, study, cluster_pool(given["scheduler"]))
    devices = assign_devices(given.get("workers"))
    if "dry_run" in given:
        return commands.dry_run(runs, source, study, len(devices))
    return commands.train(runs, source, study, local_pool(devices, study.folder / "workers.log"))


def _choose(given: dict[str, Any], reading: dict[str, Any]) -> tuple[list[Run], Source, str]:
    """The runs, their events, and the default name of their folder."""
    if "plan" in given:
        return grid.plan(), Synthetic(FULL_SIZE), "study"
    quick, seeds = "quick" in given, given.get("seeds", 1)
    events = given.get("events", QUICK_EVENTS if quick else None)
    cells = selection.choose_cells(given.get("axes"), given.get("models"), given.get("set", ()))
    if quick and "set" not in given:
        cells = [cell for cell in cells if cell.units <= QUICK_MAX_UNITS]
    if "data" in given:
        source, notices = selection.read_source(given["data"], reading, events)
        for notice in notices:
            click.echo(notice, err=True)
        with_reference = dict.fromkeys([*cells, DEFAULT])  # scores on a file are relative to the default nn
        return grid.runs_of(with_reference, [source.name], seeds), source, source.name
    cells = [cell for cell in cells if cell.without not in DATED_PARTS] or cells  # the processes have no dates
    processes = selection.names(given.get("processes", "hawkes2" if quick else None), PROCESSES, "--processes")
    return grid.runs_of(cells, processes, seeds), Synthetic(events or FULL_SIZE), "quick" if quick else "study"
