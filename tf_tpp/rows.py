"""Cutting sequences into the rows that the paper's models read."""

import numpy as np

from tf_tpp.models.steps import Steps


def gap_windows(gaps: np.ndarray, offsets: np.ndarray, time_step: int, fill: float) -> np.ndarray:
    """For each event, the `time_step` gaps before its own, oldest first: (events, time_step).

    `gaps` and `offsets` are as in `Events`, with no empty sequence. Where there is no such gap, it is `fill`.
    """
    unused, before = np.zeros(len(gaps)), np.full((time_step + 1, len(offsets) - 1), fill, float)
    newest_first = Steps(gaps, unused, unused, offsets).recent(np.where(np.isnan(gaps), fill, gaps), before)
    return newest_first[:0:-1].T
