"""Which of nn's settings move its score, by the paired tests that the claims use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.statistics import CONTRADICTED, SUPPORTED, UNRESOLVED, judge, strict_level
from ablations.grid import DEFAULT, FIELDS, Setting

BETTER, WORSE, SAME, UNSETTLED = "better", "worse", "same", "unsettled"


@dataclass(frozen=True)
class Sensitivity:
    field: str
    scores: pd.Series  # of the settings that differ in this field alone, best first
    negligible: str  # the outcome for "no value moves the score by the margin"


def centre(scores: pd.Series) -> Setting | None:
    """The nn setting to vary: the default or, in a grid that lacks it, the best."""
    own = [setting for setting in scores.sort_values().index if setting.model == "nn"]
    return DEFAULT if DEFAULT in own else next(iter(own), None)


def standings(contrasts: Contrasts, base: Setting, others: Sequence[Setting]) -> dict[Setting, str]:
    """Whether each of `others` is better or worse than `base` by the margin, or within it."""
    found = {}
    for cell in others:
        strict = contrasts.interval(cell, base, strict_level(len(others)))
        if judge("same", strict) == CONTRADICTED:
            found[cell] = WORSE if strict.mean > 0 else BETTER
        else:
            found[cell] = SAME if judge("same", contrasts.interval(cell, base)) == SUPPORTED else UNSETTLED
    return found


def sensitivities(contrasts: Contrasts, scores: pd.Series, base: Setting) -> list[Sensitivity]:
    """Each field that the study varies around `base`, by the range of its scores, widest first."""
    found = []
    for field in FIELDS[1:]:
        line = scores[[replace(cell, **{field: getattr(base, field)}) == base for cell in scores.index]].sort_values()
        if others := [cell for cell in line.index if cell != base]:
            outcomes = set(standings(contrasts, base, others).values())
            moves, flat = outcomes & {BETTER, WORSE}, outcomes == {SAME}
            found.append(Sensitivity(field, line, CONTRADICTED if moves else SUPPORTED if flat else UNRESOLVED))
    return sorted(found, key=lambda each: each.scores.min() - each.scores.max())
