"""What the results say, in sentences. Every figure in them is computed from the runs."""

import pandas as pd

from ablations.analysis.claims import CLAIMS
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.results import LEAST_MASS, invalid
from ablations.analysis.sensitivity import Sensitivity, centre, sensitivities
from ablations.analysis.statistics import CONTRADICTED, NOT_TESTED, SUPPORTED, UNRESOLVED, judge
from ablations.analysis.stop_rule import on_stop_rule
from ablations.analysis.tables import number
from ablations.analysis.views import VIEWS
from ablations.analysis.wording import Finding, Point, listed
from ablations.grid import AXES, DEFAULT, Setting, axis_cells
from tf_tpp.confidence import MARGIN

TALLIES = {
    CONTRADICTED: "contradict {}",
    SUPPORTED: "support {}",
    UNRESOLVED: "leave {} unresolved",
    NOT_TESTED: "are too few to test {}",
}
EFFECTS = {
    CONTRADICTED: f"These choices move nn's score by more than {MARGIN}.",
    UNRESOLVED: f"For these, the seeds do not settle whether one change moves nn's score by {MARGIN}.",
    SUPPORTED: f"These choices move nn's score by less than {MARGIN}.",
}
SUSPECTS = {
    DEFAULT: "The default nn",
    Setting(component="no_positivity"): "Without the positive-weight constraint",
    Setting(activation="relu"): "With ReLU",
}


def on_hazards(contrasts: Contrasts, scores: pd.Series) -> list[Finding]:
    models = scores[scores.index.isin(AXES["models"].cells())].sort_values()
    if len(models) < 2:
        return []
    best, *others = models.index
    near = [other.model for other in others if judge("clearly", contrasts.interval(best, other)) != SUPPORTED]
    close = f", but {listed(near)} {'are' if len(near) > 1 else 'is'} not clearly worse" if near else ""
    where = "Mean scores over the processes" if len(contrasts.processes) > 1 else "Scores"
    ranking = ", ".join(f"{setting.model} {number(score)}" for setting, score in models.items())
    return [Finding(f"The {best.model} hazard scores best{close}.", f"{where}: {ranking}.", section="models")]


def _range(runs: pd.DataFrame, effect: Sensitivity) -> Point:
    best, worst = effect.scores.index[[0, -1]]
    topic = next((view.title.removesuffix(", nn") for view in VIEWS if view.axis == effect.field), effect.field)
    low, high = (f"{number(effect.scores[cell])} with {getattr(cell, effect.field)}" for cell in (best, worst))
    text = f"{topic}: from {low} to {high}."
    usual, brief = (runs.epochs[runs.setting == cell].median() for cell in (best, worst))
    if (runs.stop_reason[runs.setting == worst] == "worsened").all() and 2 * brief < usual:
        text += f" There a jump in validation loss ends every run, after a median of {brief:g} epochs, not {usual:g}."
    return Point(text, effect.field if set(effect.scores.index) <= set(axis_cells()) else "custom")


def on_axes(runs: pd.DataFrame, contrasts: Contrasts, scores: pd.Series) -> list[Finding]:
    if not (base := centre(scores)):
        return []
    effects, found = sensitivities(contrasts, scores, base), []
    for outcome, headline in EFFECTS.items():
        if points := [_range(runs, effect) for effect in effects if effect.negligible == outcome]:
            found.append(Finding(headline, "" if base == DEFAULT else f"Each is varied around {base.label}.", points))
    return found


def on_cost(runs: pd.DataFrame, table: pd.DataFrame) -> list[Finding]:
    def describe(row: pd.Series) -> str:
        return f"{number(row.score)} in {row.seconds:.1f} s a run"

    if len(table) < 2:
        return []
    best, choice = table.loc[table.score.idxmin()], table[table.as_good].iloc[0]
    if best.setting == choice.setting:
        headline = f"{best.setting.label} has the lowest mean score."
        text = [f"It is {describe(best)}. No faster setting is shown to be within {MARGIN} of it."]
        if doubtful := (table.matches == UNRESOLVED).sum():
            text.append(f"The seeds are too few to tell it from {doubtful} of the {len(table) - 1} others.")
    else:
        headline = f"The fastest setting shown to be within {MARGIN} of the best is {choice.setting.label}."
        text = [f"It scores {describe(choice)}; the best, {best.setting.label}, {describe(best)}."]
        process, shortfall = choice.furthest
        if shortfall >= MARGIN:
            text.append(f"That is a mean over the processes: on {process} it is {shortfall:.3f} behind.")
    if invalid(runs[runs.setting == choice.setting]).any():
        text.append("Not all its scores are likelihoods.")
    return [Finding(headline, " ".join(text), section="tradeoff")]


def _faults(runs: pd.DataFrame) -> str:
    negative, short = (runs.negative_share > 0).sum(), runs.mass[runs.mass < LEAST_MASS]
    faults = [f"the hazard goes negative in {negative} of {len(runs)} runs"] if negative else []
    if len(short):
        faults.append(f"{len(short)} of {len(runs)} runs lack probability, {1 - short.mean():.0%} on average")
    return ", and ".join(faults) or f"valid in {len(runs)} of {len(runs)} runs"


def on_validity(runs: pd.DataFrame) -> list[Finding]:
    parts = dict(iter(runs[runs.mass.notna()].groupby("setting", sort=False)))
    points = [f"{name}: {_faults(parts.pop(setting))}." for setting, name in SUSPECTS.items() if setting in parts]
    faulty = sorted((part for part in parts.values() if invalid(part).any()), key=lambda part: -invalid(part).mean())
    points += [f"{part.setting.iloc[0].label}: {_faults(part)}." for part in faulty[:3]]
    if len(faulty) > 3:
        points.append(f"The table has {len(faulty) - 3} more.")
    headline = "Not every score is a likelihood." if invalid(runs).any() else "nn's scores are valid likelihoods."
    text = "That takes a hazard that is never negative, and probabilities that sum to 1."
    if invalid(runs).any():
        text += f" Of the {runs.mass.notna().sum():,} nn runs examined, {invalid(runs).sum():,} fall short."
    return [Finding(headline, text, [Point(point) for point in points], "validity")] if points else []


def on_claims(verdicts: pd.DataFrame) -> list[Finding]:
    if (verdicts.verdict == NOT_TESTED).all():
        return [Finding("No claim of the published study gets a verdict here.", verdicts.note.iloc[0])]
    counts = verdicts.verdict.value_counts()
    tally = listed(words.format(counts[verdict]) for verdict, words in TALLIES.items() if verdict in counts)
    against = [f"“{row.statement}”" for row in verdicts[verdicts.verdict == CONTRADICTED].itertuples()]
    text = f"Contradicted: {listed(against)}." if against else ""
    return [Finding(f"Of the published study's {len(verdicts)} claims, our runs {tally}.", text, section="verdicts")]


def claims_by_verdict(verdicts: pd.DataFrame) -> dict[str, list[Point]]:
    """The short list of the verdicts: each claim in a line, with what must be said beside it."""
    parts = {verdict: verdicts[verdicts.verdict == verdict] for verdict in TALLIES}
    return {
        verdict.replace("_", " "): [
            Point(f"“{row.statement}” ({row.claim}). {row.caveat}".strip(), CLAIMS[str(row.claim)].axis)
            for row in part.itertuples()
        ]
        for verdict, part in parts.items()
        if len(part)
    }


def findings(contrasts: Contrasts, costs: pd.DataFrame, verdicts: pd.DataFrame | None) -> list[Finding]:
    runs, found = contrasts.runs, []
    if verdicts is not None:
        found += on_claims(verdicts)
    if len(costs):
        scores = costs.set_index("setting").score
        found += on_hazards(contrasts, scores) + on_axes(runs, contrasts, scores)
    found += on_stop_rule(contrasts) + on_cost(runs, costs) + on_validity(runs)
    if (failed := (runs.status != "ok").sum()) > 0:
        text = "They stay in the tables and figures, marked. Rankings leave out a setting with a diverged run."
        found.append(Finding(f"{failed} of {len(runs):,} runs collapsed or diverged.", text))
    return found
