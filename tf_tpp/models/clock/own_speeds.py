"""Speeds that each sequence has to itself, on top of a timeline that all share."""

from functools import cached_property

import numpy as np

from tf_tpp.data.covariates import keys
from tf_tpp.models.clock.timeline import Timeline


class OwnSpeeds:
    """Sequence `sequences[k]` runs at `speeds[k]` from the working time `knots[k]` until its next knot.

    Rows are sorted by sequence and then time, and each sequence has one at the timeline's first knot.
    """

    def __init__(self, timeline: Timeline, sequences: np.ndarray, knots: np.ndarray, speeds: np.ndarray) -> None:
        self.timeline, self.sequences, self.speeds = timeline, sequences, speeds
        self._keys, self._knots = keys(sequences, knots), knots
        self._firsts = np.flatnonzero(np.diff(sequences, prepend=-1))

    @cached_property
    def _passed(self) -> list[np.ndarray]:
        """The keys of the timeline's busy time, and of the sequence's own, at each knot."""
        shared = self.timeline.position(self._knots)
        own = np.cumsum(np.append(0, self.speeds[:-1] * np.maximum(np.diff(shared), 0)))
        return [keys(self.sequences, passed) for passed in (shared, own - own[self._firsts][self.sequences])]

    def _rows(self, among: np.ndarray, sequences: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.searchsorted(among, keys(sequences, values), "right") - 1, self._firsts[sequences])

    def speed(self, sequences: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self.speeds[self._rows(self._keys, sequences, times)]

    def stretch(self, sequences: np.ndarray, starts: np.ndarray, busy: np.ndarray, inverse: bool = False) -> np.ndarray:
        """From the timeline's busy time since the `starts` to the sequences' own, or back."""
        row, (source, target) = self._rows(self._keys, sequences, starts), self._passed
        into = self.timeline.position(starts) - source.imag[row]
        speeds = self.speeds
        if inverse:
            source, target, into, speeds = target, source, into * speeds[row], 1 / speeds
        found, reach = busy * speeds[row], source.imag[row] + into + np.nan_to_num(busy)
        last = self._rows(source, sequences, reach)
        far = np.flatnonzero((last > row) & np.isfinite(busy))  # otherwise no difference is taken
        row, last = row[far], last[far]
        ends = target.imag[last] + speeds[last] * (reach[far] - source.imag[last])
        found[far] = np.maximum(ends - target.imag[row] - speeds[row] * into[far], 1e-300)
        return found
