"""Which of nn's settings move its score, by the paired tests that the claims use."""

from dataclasses import dataclass, replace

import pandas as pd

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.statistics import CONTRADICTED, SUPPORTED, UNRESOLVED, judge, strict_level
from ablations.grid import DEFAULT, FIELDS, Setting


@dataclass(frozen=True)
class Sensitivity:
    field: str
    scores: pd.Series  # of the settings that differ in this field alone, best first
    negligible: str  # the outcome for "no value moves the score by the margin"


def centre(scores: pd.Series) -> Setting | None:
    """The nn setting to vary: the default or, in a grid that lacks it, the best."""
    own = [setting for setting in scores.sort_values().index if setting.model == "nn"]
    return DEFAULT if DEFAULT in own else next(iter(own), None)


def sensitivities(contrasts: Contrasts, scores: pd.Series, base: Setting) -> list[Sensitivity]:
    """Each field that the study varies around `base`, by the range of its scores, widest first."""
    found = []
    for field in FIELDS[1:]:
        line = scores[[replace(cell, **{field: getattr(base, field)}) == base for cell in scores.index]].sort_values()
        if others := [cell for cell in line.index if cell != base]:
            strict = strict_level(len(others))
            moves = any(judge("same", contrasts.interval(cell, base, strict)) == CONTRADICTED for cell in others)
            flat = all(judge("same", contrasts.interval(cell, base)) == SUPPORTED for cell in others)
            found.append(Sensitivity(field, line, CONTRADICTED if moves else SUPPORTED if flat else UNRESOLVED))
    return sorted(found, key=lambda each: each.scores.min() - each.scores.max())
