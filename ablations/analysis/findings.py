"""What the results say, in sentences. Every figure in them is computed from the runs."""

from dataclasses import dataclass, field

import pandas as pd

from ablations.analysis.results import processes_of
from ablations.analysis.statistics import CONTRADICTED, NOT_TESTED, SUPPORTED, UNRESOLVED
from ablations.analysis.tables import number
from ablations.analysis.views import VIEWS
from ablations.grid import AXES, DEFAULT, Setting
from tf_tpp.intervals import MARGIN

HEADLINES = {
    CONTRADICTED: "Our runs contradict {} of the published study's {} claims.",
    SUPPORTED: "They support {}.",
    UNRESOLVED: "They leave {} unresolved: the noise between seeds is too large to tell.",
    NOT_TESTED: "They are too few to test {}.",
}
LEAST_MASS = 0.99  # of a density that counts as whole


@dataclass
class Finding:
    headline: str
    text: str = ""
    points: list[str] = field(default_factory=list)


def on_hazards(runs: pd.DataFrame, scores: pd.Series) -> list[Finding]:
    models = scores[scores.index.isin(AXES["models"].cells())].sort_values()
    if len(models) < 2:
        return []
    near = [setting.model for setting in models.index[1:] if models[setting] < models.iloc[0] + MARGIN]
    close = f", but {' and '.join(near)} {'are' if len(near) > 1 else 'is'} within {MARGIN} of it" if near else ""
    where = "Mean scores over the processes" if len(processes_of(runs)) > 1 else "Scores"
    ranking = ", ".join(f"{setting.model} {number(score)}" for setting, score in models.items())
    return [Finding(f"The {models.index[0].model} hazard scores best{close}.", f"{where}: {ranking}.")]


def on_axes(scores: pd.Series) -> list[Finding]:
    """The nn axes by how far their best and worst settings lie apart."""
    spans = {}
    for name, axis in AXES.items():
        cells = {cell: value for cell, value in axis.cells().items() if cell.model == "nn" and "@" not in value}
        own = scores[scores.index.isin(cells)]
        if len(own) > 1:
            topic = next(view.x_label for view in VIEWS if view.axis == name)
            ends = [f"{number(own[cell])} with {cells[cell]}" for cell in (own.idxmin(), own.idxmax())]
            spans[f"{topic[0].upper()}{topic[1:]}: from {ends[0]} to {ends[1]}."] = own.max() - own.min()
    ranked = sorted(spans, key=lambda text: -spans[text])
    large, small = [text for text in ranked if spans[text] >= MARGIN], [text for text in ranked if spans[text] < MARGIN]
    both = [
        Finding("These choices move nn's score,", "the largest first:", large),
        Finding(f"These choices move nn's score by less than {MARGIN}.", "", small),
    ]
    return [finding for finding in both if finding.points]


def on_cost(table: pd.DataFrame) -> list[Finding]:
    def describe(row: pd.Series) -> str:
        return f"{number(row.score)} in {row.seconds:.1f} s a run"

    if len(table) < 2:
        return []
    best, cheapest = table.loc[table.score.idxmin()], table[table.as_good].iloc[0]
    if best.setting == cheapest.setting:
        text = f"It scores {describe(best)}, and no faster one is shown to be within {MARGIN} of it."
        return [Finding(f"The best setting is {best.setting.label}.", text)]
    headline = f"The fastest setting within {MARGIN} of the best is {cheapest.setting.label}."
    return [Finding(headline, f"It scores {describe(cheapest)}; the best, {best.setting.label}, {describe(best)}.")]


def on_validity(runs: pd.DataFrame) -> list[Finding]:
    subjects = {
        DEFAULT: "The default nn",
        Setting(component="no_positivity"): "Without the positive-weight constraint",
        Setting(activation="relu"): "With ReLU",
    }
    points, invalid = [], False
    for setting, subject in subjects.items():
        part = runs[(runs.setting == setting) & runs.mass.notna()]
        negative, short = (part.negative_share > 0).sum(), part.mass[part.mass < LEAST_MASS]
        faults = [f"the hazard goes negative in {negative} of {len(part)} runs"] if negative else []
        if len(short):
            faults.append(f"{1 - short.mean():.0%} of the probability is missing in {len(short)} of {len(part)} runs")
        if len(part):
            points.append(f"{subject}: {', and '.join(faults) or f'valid in {len(part)} of {len(part)} runs'}.")
        invalid |= bool(faults)
    headline = "Not every score is a likelihood." if invalid else "These scores are valid likelihoods."
    text = "That takes a hazard that is never negative, and probabilities that sum to 1."
    return [Finding(headline, text, points)] if points else []


def on_claims(verdicts: pd.DataFrame) -> list[Finding]:
    if (verdicts.verdict == NOT_TESTED).all():
        return [Finding("No claim of the published study gets a verdict here.", verdicts.note.iloc[0])]
    found = []
    for verdict, headline in HEADLINES.items():
        part = verdicts[verdicts.verdict == verdict]
        if len(part) or verdict == CONTRADICTED:  # its headline introduces the others
            points = [f"“{row.statement}” ({row.claim}). {row.caveat}".strip() for row in part.itertuples()]
            found.append(Finding(headline.format(len(part), len(verdicts)), "", points))
    return found


def findings(runs: pd.DataFrame, costs: pd.DataFrame, verdicts: pd.DataFrame | None) -> list[Finding]:
    found = []
    if runs.seed.nunique() == 1:
        found.append(Finding("There is one seed, so small differences may be noise.", "Add --seeds 5 for intervals."))
    if len(costs):
        scores = costs.set_index("setting").score
        found += on_hazards(runs, scores) + on_axes(scores) + on_cost(costs)
    found += on_validity(runs)
    if (failed := (runs.status != "ok").sum()) > 0:
        text = "They stay in the tables and figures, marked. Rankings leave out a setting with a diverged run."
        found.append(Finding(f"{failed} of {len(runs):,} runs collapsed or diverged.", text))
    return found + ([] if verdicts is None else on_claims(verdicts))
