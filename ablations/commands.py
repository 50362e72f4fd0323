"""What `run_all.sh` can be asked to do: list runs, train them, and report."""

import shlex
import shutil
import sys
from contextlib import AbstractContextManager
from datetime import timedelta
from pathlib import Path

import click

from ablations import archive
from ablations.analysis import tables
from ablations.analysis.report import build_report, write_figures, write_report, write_verdicts
from ablations.analysis.results import run_table
from ablations.analysis.tensorboard_logs import LINK, Logs, rebuild_logs
from ablations.cost import expected_seconds
from ablations.grid import Run
from ablations.pools import Pool
from ablations.runner import long_first, run_all
from ablations.sources import Source
from ablations.store import Result, Study, describe_data, run_of
from ablations.true_curves import true_curve
from tf_tpp.errors import InputError
from tf_tpp.files import write_text


def notice(text: str) -> None:
    click.echo(text, err=True)


def _tensorboard_command(study: Study) -> str:
    program = shutil.which("tensorboard", path=Path(sys.executable).parent) or "tensorboard"
    return shlex.join([program.removeprefix(f"{Path.cwd()}/"), "--logdir", str(study.folder / "tensorboard")])


def _with_true_curve(study: Study, result: Result) -> Result:
    """The result with the true process's losses beside its own curves. Those from an archive have them already."""
    if not study.synthetic or "curve" not in result or "true_curve" in result:
        return result
    return result | {"true_curve": true_curve(run_of(result), study.data["events"])}


def dry_run(runs: list[Run], source: Source, study: Study, workers: int) -> None:
    study.check_folder()
    done = study.load()
    seconds = {run: expected_seconds(run.setting, source.events) for run in runs if run not in done}
    for run in long_first(seconds, source.events):
        click.echo(f"{seconds[run]:6.0f} s  {run.label}")
    total = max([sum(seconds.values()) / workers, *seconds.values()])
    click.echo(
        f"{len(runs)} runs of {len({run.setting for run in runs})} settings, {len(runs) - len(seconds)} of them "
        f"already in {study.folder}. The rest take about {timedelta(seconds=round(total))} with {workers} workers."
    )


def train(runs: list[Run], source: Source, study: Study, pool: AbstractContextManager[Pool]) -> None:
    with study.claim():
        done = study.load()
        waiting = long_first((run for run in runs if run not in done), source.events)
        processes = list(dict.fromkeys(run.process for run in runs))
        data = describe_data(study.data, processes)
        notice(f"{len(runs)} runs on {data}; {len(runs) - len(waiting)} are already done.")
        left = 0
        if waiting:
            notice(f"Watch them with: {_tensorboard_command(study)}\nThen open:       {LINK}")
            logs = Logs(study.folder / "tensorboard", {run.setting for run in runs}, processes)

            def log(run: Run, result: Result) -> None:
                logs.add(run.setting, run.seed, run_table([_with_true_curve(study, result)]).to_dict("records"))

            with pool as workers:
                left = run_all(waiting, source, study, workers, log)
        if left < len(runs):
            _report(study, set(runs))
    if left:
        raise click.ClickException(
            f"{left} runs have no result because of crashes; see {workers.logs}. The same command tries them again."
        )


def rebuild_published(out: Path) -> None:
    study, results = archive.unpack(archive.PUBLISHED, out)
    with study.claim():
        for result in results:
            if not study.path(run := run_of(result)).exists():
                study.save(run, result)
        _report(study)


def rebuild(out: Path, export: Path | None) -> None:
    study = Study.open(out)
    if export and not study.synthetic:
        raise InputError("--export is for studies of the seven processes. To share this one, send its report.html.")
    if export and any(export.glob("*")) and not (export / "curves.json.xz").exists():
        raise InputError(f"{export} holds other files, which --export might overwrite. Choose an empty folder.")
    with study.claim():
        _report(study, export=export)


def _report(study: Study, shown: set[Run] | None = None, export: Path | None = None) -> None:
    """Make every derived file from all the folder's results, and print the main table for the `shown` runs."""
    results = [_with_true_curve(study, result) for result in study.load().values()]
    if not results:
        raise InputError(f"{study.folder} has no results yet.")
    runs = run_table(results)
    archive.write_results(study.folder, runs)
    notice("Writing the report and the logs ...")
    report = build_report(study, runs)
    write_report(report)
    rebuild_logs(report)
    if export:
        export.mkdir(parents=True, exist_ok=True)
        archive.pack(study, results, runs, export)
        write_verdicts(report, export)
        write_figures(report, export, ("png",))
        write_text(export / "README.md", report.render("README.md"))

    if shown:
        runs = runs[[Run(*key) in shown for key in zip(runs.setting, runs.process, runs.seed, strict=True)]]
    table = tables.main_table(runs)
    width = table.setting.str.len().max()
    click.echo(f"\nstd_mnll: {report.labels['std_mnll']}; lower is better.")
    click.echo(table.to_string(index=False, formatters={"setting": lambda label: label.ljust(width)}))
    if (runs.status != "ok").any():
        click.echo(tables.MARKS)
    click.echo(f"\nResults:     {study.folder / 'results.csv'}\nReport:      {study.folder / 'report.html'}")
    click.echo(f"TensorBoard: {_tensorboard_command(study)}\nThen open:   {LINK}")
