"""Accuracy against training time."""

import numpy as np
import pandas as pd

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.statistics import SUPPORTED, judge
from tf_tpp.confidence import t_interval


def tradeoff(contrasts: Contrasts) -> pd.DataFrame:
    """Settings by mean training time, with their mean score over the processes and whether they match the best.

    `behind` is the paired difference from the best, `matches` the outcome of no_worse on it, and `furthest` the
    process with the largest difference, and that difference. `frontier` marks those that no faster setting beats.
    Settings with a diverged run are left out. Times come from the study's commonest device wherever a setting has run
    on it.
    """
    runs = contrasts.runs
    usual, rows = next(iter(runs.device.mode()), None), []
    for setting, part in runs.groupby("setting", sort=False):
        scores = contrasts.grids[setting].reindex(columns=contrasts.processes).dropna().mean(axis=1)
        if len(scores) and np.isfinite(scores).all():
            interval = t_interval(scores)
            timed = part[part.device == usual] if usual in set(part.device) else part
            seconds = timed.groupby("process").seconds.mean().mean()
            rows.append((setting, seconds, interval.mean, interval.half_width, interval.n, any(part.status != "ok")))
    table = pd.DataFrame(rows, columns=["setting", "seconds", "score", "half_width", "seeds", "collapsed"])
    if table.empty:
        return table
    table = table.sort_values("seconds", ignore_index=True)
    best = table.setting[table.score.idxmin()]
    table["behind"] = [contrasts.interval(setting, best) for setting in table.setting]
    table["furthest"] = [contrasts.furthest_behind(setting, best) for setting in table.setting]
    table["matches"] = [judge("no_worse", interval) for interval in table.behind]
    table["as_good"] = table.matches == SUPPORTED
    table["frontier"] = table.score == table.score.cummin()
    return table
