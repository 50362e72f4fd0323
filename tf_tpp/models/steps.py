"""What a history encoder reads, and the two ways it remembers: by a linear recurrence, or by keeping the last values.

Both start each run of steps from a given state. Fitting passes whole sequences and simulation one step of many
paths, so the history has one definition.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

START = -1  # the mark of the step that opens a sequence, which is not an event


@dataclass(frozen=True)
class Steps:
    """Runs of consecutive events, stored flat. No run is empty."""

    gaps: np.ndarray  # (steps,) the wait that led to each event; NaN where there is none
    marks: np.ndarray  # (steps,) the model's mark codes, or START
    clock: np.ndarray  # (steps,) local seconds since a Monday 00:00; zeros if the model has no use for them
    offsets: np.ndarray  # (runs + 1,)

    @cached_property
    def firsts(self) -> np.ndarray:
        return self.offsets[:-1]

    @cached_property
    def lasts(self) -> np.ndarray:
        return self.offsets[1:] - 1

    def recur(self, keep: np.ndarray, add: np.ndarray, state: np.ndarray) -> np.ndarray:
        """s[i] = keep[i] s[i − 1] + add[i] along each run, from s = `state`.

        Shapes: keep and add broadcast to (channels, steps), the shape returned; state (channels, runs).
        """
        values = np.empty((len(state), len(self.gaps)))
        values[:] = add
        values[:, self.firsts] += (keep if keep.shape[1] == 1 else keep[:, self.firsts]) * state
        if len(self.firsts) == len(self.gaps) or not values.size:
            return values
        # The recurrence is a bidiagonal system, which BLAS solves in one pass.
        band = np.empty((*values.shape, 2))
        np.negative(keep, out=band[..., 0])
        band[:, self.firsts, 0] = 0
        solved = blas.dtbsv(1, band.reshape(-1, 2).T, values.ravel(), trans=1, diag=1, overwrite_x=1)
        return solved.reshape(values.shape)

    def recent(self, values: np.ndarray, state: np.ndarray) -> np.ndarray:
        """The last `depth` values at each step, newest first.

        Shapes: values (steps,); state (depth, runs), the result at the step before each run; returns (depth, steps).
        """
        depth, runs = state.shape
        places = np.arange(len(values)) + depth * np.repeat(np.arange(1, runs + 1), np.diff(self.offsets))
        line = np.empty(len(values) + state.size, values.dtype)
        line[places] = values
        lags = np.arange(depth)[:, None]
        line[places[self.firsts] - 1 - lags] = state
        return line[places - lags]
