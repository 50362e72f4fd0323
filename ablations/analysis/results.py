"""The table of runs, which all other analysis reads."""

from collections.abc import Iterable
from dataclasses import astuple

import numpy as np
import pandas as pd

from ablations.grid import DEFAULT, EVERY_AXIS, FIELDS, MODELS, PROCESSES, Setting, axis_cells
from ablations.store import Result, run_of

KEY = ("process", "model", "seed", *FIELDS[1:])
OUTCOME = ("status", "mnll", "std_mnll", "mae", "val_loss", "epochs", "stop_reason", "seconds")
COLUMNS = (*KEY, *OUTCOME, "true_mnll", "negative_share", "mass", "device", "onednn")
DETAILS = ("curve", "true_curve", "trace")
LEAST_MASS = 0.99  # of a density that counts as whole
MEASURES = ["mnll", "std_mnll", "mae", "val_loss", "true_mnll", "negative_share", "mass"]


def run_table(results: Iterable[Result]) -> pd.DataFrame:
    """One row per run, in the grid's order: `COLUMNS`, the run's `setting`, and its `DETAILS`.

    `std_mnll` is relative to the true process or, where there is none, to the default `nn` run of the same seed.
    What a run did not record is missing.
    """
    place = {cell: i for i, cell in enumerate(axis_cells(EVERY_AXIS))}
    model_place = {name: i for i, name in enumerate(MODELS)}
    process_place = {name: i for i, name in enumerate(PROCESSES)}

    def order(row: Result) -> tuple:
        setting = row["setting"]
        cell = (place.get(setting, len(place)), model_place.get(setting.model, len(MODELS)), astuple(setting))
        return *cell, process_place.get(row["process"], 0), row["seed"]

    settings = ((result, run_of(result).setting) for result in results)
    rows = sorted((result | vars(setting) | {"setting": setting} for result, setting in settings), key=order)
    kinds = dict.fromkeys(MEASURES, "float64") | {"epochs": "Int64", "onednn": "boolean"}
    runs = pd.DataFrame(rows, columns=[*COLUMNS, "setting", *DETAILS]).astype(kinds)
    default = {(row["process"], row["seed"]): row["mnll"] for row in rows if row["setting"] == DEFAULT}
    fallback = pd.Series([default.get(key) for key in zip(runs.process, runs.seed, strict=True)], dtype=float)
    runs["std_mnll"] = runs.mnll - runs.true_mnll.fillna(fallback)
    return runs


def processes_of(runs: pd.DataFrame) -> list[str]:
    present = set(runs.process)
    return [name for name in PROCESSES if name in present] + sorted(present - set(PROCESSES))


def invalid(runs: pd.DataFrame) -> pd.Series:
    """Whether each run's score is known not to be a likelihood."""
    return (runs.negative_share > 0) | (runs.mass < LEAST_MASS)


def score_grids(runs: pd.DataFrame, metric: str = "std_mnll") -> dict[Setting, pd.DataFrame]:
    """Each setting's `metric`, seeds by processes: infinite for a run with no finite score, NaN for no run."""
    scores = runs.assign(score=runs[metric].where(runs.mnll.notna(), np.inf))
    return {
        setting: part.pivot(index="seed", columns="process", values="score")
        for setting, part in scores.groupby("setting", sort=False)
    }
