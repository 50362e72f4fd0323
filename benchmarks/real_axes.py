"""The study's axes on five real files, and which of its conclusions carry over: writes docs/study/real_axes.md.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.real_axes, which trains or resumes a study of each file under --logs and
stores the runs in docs/study/real_axes.csv. Without TF_TPP_DATA it makes the page again from those stored runs.
"""

import os
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd

from ablations import archive, cli
from ablations.analysis import tables
from ablations.analysis.claims import CLAIMS
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.findings import on_hazards
from ablations.analysis.results import COLUMNS, run_table, score_grids
from ablations.analysis.sensitivity import BETTER, WORSE, standings
from ablations.analysis.statistics import CONTRADICTED, SUPPORTED, UNRESOLVED
from ablations.analysis.verdicts import decide
from ablations.grid import AXES, DEFAULT, QUICK_MAX_UNITS, Setting
from ablations.store import Study
from benchmarks.real_files import CASES
from tf_tpp.confidence import MARGIN
from tf_tpp.files import write_csv, write_text

SEEDS = 3
PUBLISHED_AXES = ("models", "train_size", "learning_rate", "activation", "optimizer", "layers", "units", "component")
TEMPLATE = Path(__file__).with_name("real_axes_template.md")
FILES = ("earthquakes, one month", "large earthquakes", "police calls", "taxi pick-ups", "GLMCC spikes")
# C2, C3, C4 and C8 are about single processes. C1 is too, but without their names it is the study's main claim.
GENERAL = {name: claim for name, claim in CLAIMS.items() if name not in ("C2", "C3", "C4", "C8")}
GENERAL["C1"] = replace(CLAIMS["C1"], statement="nn wins by a wide margin")


def train(data: Path, logs: Path) -> pd.DataFrame:
    """The runs of every file, with its number of `events`."""
    found = []
    for case in FILES:
        name, reading = CASES[case]
        out = logs / Path(name).stem
        options = {"axes": ",".join(PUBLISHED_AXES), "seeds": SEEDS, "data": data / name, "out": out} | reading
        cli.main(["--quick", *(f"--{key}={value}" for key, value in options.items())], standalone_mode=False)
        study = Study.open(out)
        runs = run_table(study.load().values()).query(f"seed <= {SEEDS}")
        found.append(runs[list(COLUMNS)].assign(process=case, events=study.data["events"]))
    return pd.concat(found).drop(columns="true_mnll")


def claim_table(runs: pd.DataFrame, on_processes: pd.Series) -> pd.DataFrame:
    """Each general claim's verdict on the processes, on all the files by the same tests, and on each file alone."""
    files, rows = list(runs.process.unique()), []
    grids = score_grids(runs, "mnll")  # std_mnll is 0 for the default nn, which would hide how that varies
    for name, claim in GENERAL.items():
        verdict, evidence = decide(claim.on(files), grids, SEEDS)
        single = [] if name == "C6" else [decide(claim.on([file]), grids, SEEDS)[0] for file in files]
        counts = " / ".join(str(single.count(each)) for each in (SUPPORTED, CONTRADICTED, UNRESOLVED))
        interval = evidence.interval
        rows.append(
            {
                "claim": f"{name}. {claim.statement}",
                "processes": on_processes[name],
                "files": verdict,
                "single files": counts if single else "",
                "deciding test": evidence.test.label,
                "effect [95%]": f"{interval.mean:+.3f} [{interval.low:+.3f}, {interval.high:+.3f}]",
            }
        )
    return pd.DataFrame(rows)


def clear_effects(contrasts: Contrasts) -> dict[Setting, str]:
    """The settings one change from the default that are clearly better or worse than it, by the report's test."""
    found: dict[Setting, str] = {}
    for axis in AXES.values():
        cells = [replace(DEFAULT, **{axis.field: value}) for value in axis.values]
        others = [cell for cell in cells if cell != DEFAULT and cell in contrasts.grids]
        found |= standings(contrasts, DEFAULT, others)
    return {cell: standing for cell, standing in found.items() if standing in (BETTER, WORSE)}


def effect_table(files: Contrasts, processes: Contrasts) -> pd.DataFrame:
    """Each setting that has a clear effect on the processes or on the files, with its score on each file."""
    effects = {"processes": clear_effects(processes), "files": clear_effects(files)}
    runs = files.runs[files.runs.setting.isin(effects["processes"] | effects["files"])]
    table = tables.by_process(runs, runs.setting.map(lambda cell: cell.label), "std_mnll").drop(columns="seeds")
    for place, (name, found) in enumerate(effects.items(), 1):
        table.insert(place, name, [found.get(cell, "–") for cell in runs.setting.unique()])
    return table


def answer(claims: pd.DataFrame) -> list[str]:
    """The lines that say which verdicts carry over."""
    settled = claims.processes != UNRESOLVED
    groups = {
        "Same verdict on the files": settled & (claims.files == claims.processes),
        "Opposite verdict on the files": settled & (claims.files != claims.processes) & (claims.files != UNRESOLVED),
        "Left open by the files": settled & (claims.files == UNRESOLVED),
        "Settled only by the files": ~settled & (claims.files != UNRESOLVED),
    }
    same, opposite, unsettled, _ = (int(rows.sum()) for rows in groups.values())
    lines = [
        f"**Of the {settled.sum()} verdicts from the synthetic processes that real files can test, {same} carry over, "
        f"{opposite} turn round and {unsettled} stay open.**\n"
    ]
    for title, rows in groups.items():
        lines += [f"- **{title}**"] if rows.any() else []
        for row in claims[rows].to_dict("records"):
            verdict = f"{row['processes']} on the processes" if row["files"] == UNRESOLVED else row["files"]
            alone = row["single files"].split(" / ")
            count = f" Of the single files, {alone[0]} for and {alone[1]} against." if alone[1:] else ""
            lines.append(f"    - {row['claim']}: {verdict}.{count}")
    return lines


def page(stored: Path) -> str:
    results = archive.read_results(stored)
    runs, sizes = run_table(results), {result["process"]: result["events"] for result in results}
    files, processes = Contrasts(runs), Contrasts(run_table(archive.read_results(archive.PUBLISHED / "results.csv")))
    claims = claim_table(runs, pd.read_csv(archive.PUBLISHED / "verdicts.csv").set_index("claim").verdict)
    means = pd.Series({cell: grid.mean().mean() for cell, grid in files.grids.items()})
    [hazards] = on_hazards(files, means)
    return TEMPLATE.read_text(encoding="utf-8").format(
        answer="\n".join(answer(claims)),
        hazards=f"**{hazards.headline}** {hazards.text.replace('processes', 'files')}",
        claims=tables.to_markdown(claims),
        effects=tables.to_markdown(effect_table(files, processes)),
        runs=f"{len(runs):,}",
        files="; ".join(f"{name} ({events:,} events)" for name, events in sizes.items()),
        marks=tables.MARKS,
        margin=MARGIN,
        seeds=SEEDS,
        units=QUICK_MAX_UNITS,
    )


@click.command(help=__doc__)
@click.option("--logs", type=cli.FOLDER, default=cli.LOGS / "real_axes", show_default=True)
def main(logs: Path) -> None:
    stored = archive.PUBLISHED / "real_axes.csv"
    if "TF_TPP_DATA" in os.environ:
        write_csv(stored, train(Path(os.environ["TF_TPP_DATA"]), logs))
    write_text(stored.with_suffix(".md"), text := page(stored))
    click.echo(text)


if __name__ == "__main__":
    main()
