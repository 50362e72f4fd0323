"""Accuracy against training time."""

import numpy as np
import pandas as pd

from ablations.analysis.claims import Comparison
from ablations.analysis.results import processes_of, score_grids
from ablations.analysis.statistics import SUPPORTED
from ablations.analysis.verdicts import gather
from tf_tpp.intervals import MARGIN, t_interval


def tradeoff(runs: pd.DataFrame) -> pd.DataFrame:
    """Settings by mean training time, with their mean score over the processes and whether they match the best.

    `behind` is the paired difference from the best. A setting is `as_good` as the best if its score is within the
    margin and, where they share several seeds, no_worse(setting, best) holds pooled. `frontier` marks those that no
    faster setting beats. Settings with a diverged run are left out. Times are those of a setting's first seed, as later
    seeds may be added on another machine.
    """
    processes, grids, rows = tuple(processes_of(runs)), score_grids(runs), []
    for setting, part in runs.groupby("setting", sort=False):
        scores = grids[setting].reindex(columns=processes).dropna().mean(axis=1)
        if len(scores) and np.isfinite(scores).all():
            interval = t_interval(scores)
            seconds = part.seconds[part.seed == part.seed.min()].mean()
            rows.append((setting, seconds, interval.mean, interval.half_width, interval.n, any(part.status != "ok")))
    table = pd.DataFrame(rows, columns=["setting", "seconds", "score", "half_width", "seeds", "collapsed"])
    if table.empty:
        return table
    table = table.sort_values("seconds", ignore_index=True)
    best = table.setting[table.score.idxmin()]
    tests = [gather(Comparison("no_worse", (setting,), (best,), processes), grids) for setting in table.setting]
    shown = [evidence.seeds < 2 or evidence.outcome() == SUPPORTED for evidence in tests]
    table["behind"] = [evidence.interval for evidence in tests]
    table["as_good"] = (table.score < table.score.min() + MARGIN) & np.array(shown)
    table["frontier"] = table.score == table.score.cummin()
    return table
