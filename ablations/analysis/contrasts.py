"""Paired differences between any two settings of a study, pooled over its processes."""

from dataclasses import replace

import pandas as pd

from ablations.analysis.claims import Comparison
from ablations.analysis.results import processes_of, score_grids
from ablations.analysis.verdicts import gather
from ablations.grid import Setting
from tf_tpp.confidence import Interval, t_interval


class Contrasts:
    def __init__(self, runs: pd.DataFrame) -> None:
        self.runs, self.grids = runs, score_grids(runs)
        self.processes, self.one_seed = tuple(processes_of(runs)), runs.seed.nunique() == 1

    def interval(self, a: Setting, b: Setting, level: float = 0.95) -> Interval:
        """Of score(a) − score(b). A study of one seed has only its face value, and its report says so."""
        interval = t_interval(gather(Comparison("same", (a,), (b,), self.processes), self.grids).sample, level)
        return replace(interval, half_width=0) if self.one_seed or a == b else interval

    def furthest_behind(self, a: Setting, b: Setting) -> tuple[str, float]:
        """The process on which score(a) − score(b) is largest, and its mean there."""
        means = (self.grids[a] - self.grids[b]).mean().to_dict()
        return max(means.items(), key=lambda item: item[1])
