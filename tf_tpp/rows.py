"""Cutting sequences into the rows that the paper's models read."""

import numpy as np


def gap_windows(gaps: np.ndarray, offsets: np.ndarray, time_step: int, fill: float) -> np.ndarray:
    """For each event, the `time_step` gaps before its own, oldest first: (events, time_step).

    `gaps` and `offsets` are as in `Events`. Where a sequence has no such gap, the window holds `fill`.
    """
    sequence_start = np.repeat(offsets[:-1], np.diff(offsets))
    known = np.where(np.isnan(gaps), fill, gaps)
    padded = np.concatenate([np.full(time_step, fill), known])
    windows = np.lib.stride_tricks.sliding_window_view(padded, time_step)[:-1]
    position = np.arange(len(gaps)) - sequence_start
    return np.where(np.arange(time_step, 0, -1) <= position[:, None], windows, fill)
