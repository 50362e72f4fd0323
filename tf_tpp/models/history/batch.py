"""What a feature block reads, and the two ways it remembers: by a linear recurrence, or by keeping the last values.

Both start each run of events from a given state. Fitting passes whole sequences and simulation one event of many
paths, so the history has one definition.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from tf_tpp.data.columns import Columns

NO_EVENT = -1  # the mark of a row that stands for a sequence's start or end


@dataclass(frozen=True)
class EventBatch:
    """Runs of consecutive events, stored flat. No run is empty.

    `fields` holds each event's own, such as `sequence` and `mark` (the model's code, or NO_EVENT), and:
        gap: the busy time that led to it; NaN where that is unknown.
        clock: local seconds since a Monday 00:00, if a block `reads_clock`.
    A block may add columns for the blocks after it.
    """

    fields: Columns
    offsets: np.ndarray  # (runs + 1,)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.fields[name]

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def is_event(self) -> np.ndarray:
        return self["mark"] != NO_EVENT

    @cached_property
    def firsts(self) -> np.ndarray:
        return self.offsets[:-1]

    @cached_property
    def lasts(self) -> np.ndarray:
        return self.offsets[1:] - 1

    def values(self, count: int) -> np.ndarray:
        """(events, count) the numbers on the events, with NaN where there are none."""
        return np.where(self.is_event[:, None], self.fields.get("value", np.nan), np.full(count, np.nan))

    def recur(self, keep: np.ndarray, add: np.ndarray, state: np.ndarray) -> np.ndarray:
        """s[i] = keep[i] s[i − 1] + add[i] along each run, from s = `state`.

        Shapes: keep and add broadcast to (channels, events), the shape returned; state (channels, runs).
        """
        values = np.empty((len(state), len(self)))
        values[:] = add
        values[:, self.firsts] += (keep if keep.shape[1] == 1 else keep[:, self.firsts]) * state
        if len(self.firsts) == len(self) or not values.size:
            return values
        # The recurrence is a bidiagonal system, which BLAS solves in one pass.
        band = np.empty((*values.shape, 2))
        np.negative(keep, out=band[..., 0])
        band[:, self.firsts, 0] = 0
        solved = blas.dtbsv(1, band.reshape(-1, 2).T, values.ravel(), trans=1, diag=1, overwrite_x=1)
        return solved.reshape(values.shape)

    def average(self, values: np.ndarray, spans: np.ndarray | float, state: np.ndarray) -> np.ndarray:
        """Moving averages over `spans` (channels, 1) of events."""
        weights = np.atleast_2d(1 / spans)
        return self.recur(1 - weights, weights * values, state)

    def recent(self, values: np.ndarray, state: np.ndarray) -> np.ndarray:
        """The last `depth` values at each event, newest first.

        Shapes: values (events,); state (depth, runs), the result just before each run; returns (depth, events).
        """
        depth, runs = state.shape
        places = np.arange(len(values)) + depth * np.repeat(np.arange(1, runs + 1), np.diff(self.offsets))
        line = np.empty(len(values) + state.size, values.dtype)
        line[places] = values
        lags = np.arange(depth)[:, None]
        line[places[self.firsts] - 1 - lags] = state
        return line[places - lags]
