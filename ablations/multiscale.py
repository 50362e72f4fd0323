"""One run of our own default model with a part left out, on the events that the paper's models train and test on."""

import math
from typing import Any

import numpy as np

from ablations.grid import DEFAULT, Run
from ablations.sources import Dataset, Recorded
from tf_tpp import Events, PointProcess
from tf_tpp.data.columns import Columns


def _events(data: Recorded, kept: np.ndarray) -> Events:
    """One sequence keeps its dates. Several are cut at different moments, so each gets a clock of its own."""
    if len(data.offsets) > 2:
        parts = (np.split(values, data.offsets[1:-1]) for values in (np.nan_to_num(data.gaps), kept))
        return Events([gaps[own].cumsum() for gaps, own in zip(*parts, strict=True) if own.any()], tick=0)
    times = data.begins + np.nan_to_num(data.gaps)[kept].cumsum()
    fields = Columns(sequence=np.zeros(len(times), np.int32), recorded=times)
    return Events.from_fields(fields, data.timescale, 1, (), np.nan)


def fit(run: Run, data: Dataset) -> dict[str, Any]:
    gaps = np.diff(data.events, prepend=np.nan)
    recorded = data.recorded or Recorded(run.process, "", gaps, np.array([0, len(gaps)]))
    test = recorded.parts(DEFAULT.train_size)[1]
    without = None if run.setting.without == DEFAULT.without else run.setting.without
    model = PointProcess(seed=run.seed, without=without).fit(_events(recorded, ~test), progress=False)
    score = model.score(_events(recorded, np.ones(len(test), bool)))
    mnll = float(score.time_nll[test[score.index]].mean())
    return {"status": "ok" if math.isfinite(mnll) else "diverged", "mnll": mnll, "true_mnll": data.true_mnll}
