"""What the results say, in sentences. Every figure in them is computed from the runs."""

import pandas as pd

from ablations.analysis.results import processes_of
from ablations.analysis.statistics import CONTRADICTED, NOT_TESTED, SUPPORTED, UNRESOLVED
from ablations.analysis.tables import number
from ablations.grid import AXES, DEFAULT, Setting
from tf_tpp.intervals import MARGIN

HEADINGS = {SUPPORTED: "Supported", CONTRADICTED: "Contradicted", UNRESOLVED: "Unresolved", NOT_TESTED: "Not tested"}


def _quoted(row: pd.Series) -> str:
    return f"“{row.statement}” ({', '.join(filter(None, [row.claim, row.caveat]))})"


def on_claims(verdicts: pd.DataFrame) -> list[str]:
    if (verdicts.verdict == NOT_TESTED).all():
        return [f"No claim of the published study gets a verdict here. {verdicts.note.iloc[0]}"]
    sentences = []
    for verdict, heading in HEADINGS.items():
        part = verdicts[verdicts.verdict == verdict]
        if len(part):
            claims = [_quoted(row) for _, row in part.iterrows()]
            sentences.append(f"{heading}, {len(part)} of the study's {len(verdicts)} claims: {'; '.join(claims)}.")
    return sentences


def on_axes(runs: pd.DataFrame, scores: pd.Series) -> list[str]:
    """The four hazards, then the nn axes by how far their best and worst settings lie apart."""
    where = "averaged over the processes" if len(processes_of(runs)) > 1 else "on the test events"
    sentences = []
    models = scores[scores.index.isin(AXES["models"].cells())].sort_values()
    if len(models) > 1:
        ranking = ", ".join(f"{setting.model} {number(score)}" for setting, score in models.items())
        sentences.append(f"The hazards at their defaults, best first, in nats per event {where}: {ranking}.")
    spans = {}
    for name, axis in AXES.items():
        cells = {cell: value for cell, value in axis.cells().items() if cell.model == "nn" and "@" not in value}
        own = scores[scores.index.isin(cells)]
        if len(own) > 1:
            ends = f"{number(own.min())} with {cells[own.idxmin()]}, {number(own.max())} with {cells[own.idxmax()]}"
            spans[f"{name} ({ends})"] = own.max() - own.min()
    ranked = sorted(spans, key=lambda text: -spans[text])
    if large := [text for text in ranked if spans[text] >= MARGIN]:
        sentences.append(f"What moves nn's mean score most, from its best setting to its worst: {'; '.join(large)}.")
    if small := [text for text in ranked if spans[text] < MARGIN]:
        sentences.append(f"What moves it by less than {MARGIN}: {'; '.join(small)}.")
    return sentences


def on_cost(table: pd.DataFrame) -> list[str]:
    def describe(row: pd.Series) -> str:
        return f"{row.setting.label} ({number(row.score)}, {row.seconds:.1f} s a run)"

    best, cheapest = table.loc[table.score.idxmin()], table[table.as_good].iloc[0]
    if best.setting == cheapest.setting:
        return [f"The best setting is {describe(best)}, and no cheaper one is shown to be within {MARGIN} of it."]
    return [f"The best setting is {describe(best)}. The cheapest within {MARGIN} of it is {describe(cheapest)}."]


def on_validity(runs: pd.DataFrame) -> list[str]:
    subjects = {
        DEFAULT: "The default nn",
        Setting(component="no_positivity"): "Without the constraint it",
        Setting(activation="relu"): "With ReLU it",
    }
    sentences = []
    for setting, subject in subjects.items():
        part = runs[(runs.setting == setting) & runs.mass.notna()]
        if len(part):
            sentences.append(
                f"{subject} has a negative hazard in {(part.negative_share > 0).sum()} of {len(part)} runs "
                f"and a mean probability mass of {part.mass.mean():.3f}."
            )
    return [" ".join(["A likelihood needs no negative hazard and a mass of 1.", *sentences])] if sentences else []


def findings(runs: pd.DataFrame, costs: pd.DataFrame, verdicts: pd.DataFrame | None) -> list[str]:
    sentences = [] if verdicts is None else on_claims(verdicts)
    if len(costs):
        sentences += on_axes(runs, costs.set_index("setting").score) + on_cost(costs)
    sentences += on_validity(runs)
    if (failed := (runs.status != "ok").sum()) > 0:
        sentences.append(
            f"{failed} of {len(runs):,} runs collapsed or diverged. They stay in the tables and figures, marked; "
            "the rankings above leave out settings that have a run with no finite score."
        )
    if runs.seed.nunique() == 1:
        sentences.append("There is one seed, so no intervals: small differences may be noise. Add --seeds 5.")
    return sentences
