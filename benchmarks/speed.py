"""Time and peak memory of everything that users call: the tables of docs/performance.md. Linux only.

Run: python -m benchmarks.speed. The parts are `commands`, `scaling`, `special`, `per-event`, `study`, and against
other libraries `neural` and `classical`, or `peers` for both; by default all.
"""

import itertools
import os
import sys
import tempfile
from pathlib import Path

import click

import tf_tpp
from benchmarks import workloads
from benchmarks.interfaces import Job, Outcome
from benchmarks.markdown import header, row
from benchmarks.measure import Cost, in_fresh_process, keep_to_core, of_call, of_process, side_by_side
from benchmarks.special_cases import special_cases
from tf_tpp.files import write_csv
from tf_tpp.models import MODEL_NAMES

SIZES = (1000, 100_000, 1_000_000)
PARTS = ("commands", "scaling", "special", "per-event", "study", "peers")
CONTESTS = ("neural", "classical")


def generated(folder: Path, shape: str, count: int) -> Path:
    if not (path := folder / f"{shape}-{count}.csv").exists():
        in_fresh_process(workloads.write, shape, count, path)
    return path


def _cell(command: Outcome, call: Outcome) -> str:
    if isinstance(command, str) or isinstance(call, str):
        print(f"Refused: {command}; {call}", file=sys.stderr)
        return "refused"
    return f"{command.time} / {call.time} s, {command.gigabytes:.1f} / {call.gigabytes:.1f} GB"


def commands(folder: Path, models: tuple[str, ...], sizes: tuple[int, ...], cores: int) -> None:
    """A cell is the command, then the Python call."""
    files = list(itertools.product(workloads.SHAPES, sizes))
    jobs = [Job(model, shape, count, generated(folder, shape, count)) for model in models for shape, count in files]

    def run(job: Job) -> dict[str, tuple[Outcome, Outcome]]:
        with tempfile.TemporaryDirectory() as own:
            return job.run(Path(own))

    with side_by_side(cores) as pool:
        results = pool.map(run, jobs)
        for model in models:
            by_file = list(itertools.islice(results, len(files)))
            header(f"`{model}`", *(f"{count:,} in {shape}" for shape, count in files))
            for name in by_file[0]:
                row(f"`{name}`", *(_cell(*result[name]) for result in by_file))


def _fit_and_predict(file: Path, shape: str) -> tuple[Cost, Cost, Cost]:
    events, model = tf_tpp.read_events(file, **workloads.SHAPES[shape][1]), tf_tpp.PointProcess()
    fit, _ = of_call(model.fit, events)
    score, _ = of_call(model.score, events)
    model.predict(events.select(0))
    return fit, score, of_call(model.predict, events.select(-1))[0]


def scaling(folder: Path) -> None:
    """The default model in Python, each size in a fresh process."""
    header("events", "fit", "÷ the fit of 100,000", "million events scored a second", "second `predict`")
    for shape in workloads.SHAPES:
        fits = []
        for count in (100_000, 1_000_000, 10_000_000):
            fit, score, predict = in_fresh_process(_fit_and_predict, generated(folder, shape, count), shape)
            fits.append(fit.seconds)
            rates = f"{count / score.seconds / 1e6:.2f}", f"{1000 * predict.seconds:.0f} ms"
            row(f"{count:,} in {shape}", fit, f"{fits[-1] / fits[0]:.1f}", *rates)


def _write_scores(file: Path, shape: str) -> tuple[Cost, Cost, Cost]:
    events = tf_tpp.read_events(file, **workloads.SHAPES[shape][1])
    scoring, score = of_call(tf_tpp.PointProcess().fit(events).score, events)
    writing, _ = of_call(lambda: write_csv(file.with_suffix(".out.csv"), score.to_frame()))
    return scoring, of_call(score.point_errors)[0], writing


def per_event(folder: Path) -> None:
    """What `score` spends its time on, with the default model."""
    header("events", "scoring", "`rmse` and `accuracy`", "`--per-event`")
    for shape in workloads.SHAPES:
        costs = in_fresh_process(_write_scores, generated(folder, shape, 1_000_000), shape)
        row(f"1,000,000 in {shape}", *(f"{cost.seconds:.2f} s" for cost in costs))


def study(folder: Path, cores: int) -> None:
    def cost(out: str, *options: object) -> Cost:
        return of_process([sys.executable, "-m", "ablations", "--out", folder / out, *options])[0]

    def one_run(file: tuple[int, str]) -> Cost:
        count, shape = file
        reading = [f"--sequence={workloads.SHAPES[shape][1]['sequence']}"] if shape == "many" else []
        data = generated(folder, shape, count)
        return cost(f"{shape}-{count}", "--data", data, *reading, "--axes", "models", "--models", "nn")

    header("`python -m ablations`", "cost")
    row("`--quick`", cost("quick", "--quick"))
    row("`--quick` again, with nothing left to run", cost("quick", "--quick"))
    row("`--published`", cost("published", "--published"))
    row("`--report` on that folder", cost("published", "--report"))
    files = list(itertools.product(SIZES, workloads.SHAPES))
    with side_by_side(cores) as pool:
        for (count, shape), result in zip(files, pool.map(one_run, files), strict=True):
            row(f"one `nn` run and its report, `--data` of {count:,} in {shape}", result)


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS + CONTESTS))
@click.option("--model", "models", multiple=True, default=MODEL_NAMES, type=click.Choice(MODEL_NAMES))
@click.option("--size", "sizes", multiple=True, default=SIZES, type=click.IntRange(1000))
@click.option("--cores", default=1, type=click.IntRange(1, len(os.sched_getaffinity(0))), help="Jobs side by side.")
@click.option("--peers", "python", type=click.Path(exists=True, path_type=Path), help="The peers' Python.")
@click.option("--tune", is_flag=True, help="Search the peers' settings on validation events, and time nothing.")
def main(
    parts: tuple[str, ...], models: tuple[str, ...], sizes: tuple[int, ...], cores: int, python: Path | None, tune: bool
) -> None:
    if not python and (tune or {"peers", *CONTESTS} & set(parts)):
        raise click.UsageError("Give --peers the Python of an environment with benchmarks/peers/requirements.txt.")
    parts = ("peers",) if tune else parts or PARTS
    with tempfile.TemporaryDirectory() as scratch:
        if "commands" in parts:
            commands(Path(scratch), models, sizes, cores)
        if "study" in parts:
            study(Path(scratch), cores)
        keep_to_core(-1)
        if "scaling" in parts:
            scaling(Path(scratch))
        if "per-event" in parts:
            per_event(Path(scratch))
        if "special" in parts:
            special_cases(generated(Path(scratch), "one", 100_000))
    if python:
        from benchmarks.peers import contest  # last, as a child process's peak memory starts from its parent's

        if tune:
            return contest.tune(python)
        for name, run in zip(CONTESTS, (contest.neural, contest.classical), strict=True):
            if {"peers", name} & set(parts):
                run(python)


if __name__ == "__main__":
    main()
