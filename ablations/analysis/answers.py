"""The answer with which a figure's section begins, where no finding gives one. It is computed from the runs."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.sensitivity import BETTER, SAME, UNSETTLED, WORSE, standings
from ablations.analysis.tables import number
from ablations.analysis.views import BY_VALIDATION, View, series_of
from ablations.analysis.wording import Finding, Point, listed
from ablations.grid import DEFAULT
from tf_tpp.confidence import MARGIN

STANDINGS = {
    BETTER: "clearly better with {}",
    WORSE: "clearly worse with {}",
    SAME: "about the same with {}",
}
KEY = f"“Clearly” is by more than {MARGIN} on the mean over the processes, and “about the same” by less."


def _means(runs: pd.DataFrame, by: str, metric: str) -> pd.Series:
    """Over the seeds and then the processes, lowest first."""
    return runs.groupby([by, "process"], sort=False)[metric].mean().groupby(by, sort=False).mean().sort_values()


def _extremes(view: View, points: pd.DataFrame) -> Finding:
    named = points.series + " " + points.value if points.series.nunique() > 1 else points.value
    means = _means(points.assign(name=named), "name", view.metric).dropna()
    if means.empty:
        return Finding("No run here has a finite score.")
    what = "error" if view.metric == "mae" else "score"
    least = f"The mean {what} is least with {means.index[0]}, at {number(means.iloc[0])}"
    most = f", and greatest with {means.index[-1]}, at {number(means.iloc[-1])}" if len(means) > 1 else ""
    return Finding(f"{least}{most}.")


def _against_default(view: View, line: pd.DataFrame, contrasts: Contrasts) -> str:
    """How the other values of one line stand against the axis's default value. Empty if either is missing."""
    cells, usual = list(line.setting[line.value != BY_VALIDATION].unique()), getattr(DEFAULT, view.axis)
    base = replace(cells[0], **{view.axis: usual})
    if base not in cells or len(cells) < 2:
        return ""
    values: dict[str, list[object]] = {}
    for cell, standing in standings(contrasts, base, [cell for cell in cells if cell != base]).items():
        values.setdefault(standing, []).append(getattr(cell, view.axis))
    clauses = [words.format(listed(values[standing])) for standing, words in STANDINGS.items() if standing in values]
    against, open_values = f"the default, {usual}", values.get(UNSETTLED)
    if not clauses:
        return f"The seeds do not settle how {base.label} with {listed(values[UNSETTLED])} compares with {against}."
    unsettled = f" The seeds leave {listed(open_values)} open." if open_values else ""
    scores = ", and ".join(filter(None, [", ".join(clauses[:-1]), clauses[-1]]))
    return f"Against {against}, {base.label} scores {scores}.{unsettled}"


def is_paired(view: View) -> bool:
    """Whether the view's answer sets each value against the default's, in the words of `KEY`."""
    return view.metric == "std_mnll" and view.axis not in ("models", "custom", "stop_rule")


def view_answer(view: View, points: pd.DataFrame, contrasts: Contrasts) -> Finding:
    if not is_paired(view):
        return _extremes(view, points)
    lines = [points[points.series == name] for name in sorted(series_of(points), key=lambda name: name != "nn")]
    sentences = list(filter(None, (_against_default(view, line, contrasts) for line in lines)))
    if not sentences:
        return _extremes(view, points)
    return Finding(sentences[0], points=[Point(sentence) for sentence in sentences[1:]])


def intensity_answer(runs: pd.DataFrame) -> Finding:
    """From the traces that the figure shows: each model's distance from the truth or, without one, its swing."""

    def log_factor(trace: dict) -> float:
        model = np.array(trace["model"], float)
        with np.errstate(all="ignore"):
            distance = np.abs(np.log(model / np.array(trace.get("true", np.nanmedian(model)), float)))
        durations = np.outer(trace["gaps"], np.diff(trace["fractions"], prepend=0))
        return float(np.average(distance[finite := np.isfinite(distance)], weights=durations[finite]))

    shown = runs[runs.seed == runs.groupby("process").seed.transform("min")]
    factors = np.exp(_means(shown.assign(distance=shown.trace.map(log_factor)), "model", "distance"))
    each = listed(f"{factor:.2f} for {model}" for model, factor in factors.items())
    if runs.true_mnll.notna().any():
        headline, level = f"On these events, {factors.index[0]} follows the true intensity most closely.", "the truth"
    else:
        headline, level = f"On these events, {factors.index[-1]}'s intensity swings most.", "its median"
    return Finding(headline, points=[Point(f"As a geometric mean over time, the factor from {level} is {each}.")])
