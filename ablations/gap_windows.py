"""Cutting sequences into the rows that the paper's models read."""

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.models.history import EventBatch


def gap_windows(gaps: np.ndarray, offsets: np.ndarray, time_step: int, fill: float) -> np.ndarray:
    """For each event, the `time_step` gaps before its own, oldest first: (events, time_step).

    `gaps` and `offsets` are as in `Events`, with no empty sequence. Where there is no such gap, it is `fill`.
    """
    before = np.full((time_step + 1, len(offsets) - 1), fill, float)
    newest_first = EventBatch(Columns(), offsets).recent(np.where(np.isnan(gaps), fill, gaps), before)
    return newest_first[:0:-1].T
