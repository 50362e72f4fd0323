"""The clock of each simulated path, from now on."""

import numpy as np

from tf_tpp.models.clock import Clock, WaitClocks
from tf_tpp.models.clock.timeline import Timeline


class FutureClocks:
    """Path p continues the sequence `sequences[p]` from its `now`. Lengths and busy times count from there.

    On top of the timeline, each path has its own speed in each of some cells, of which the last runs on.
    """

    def __init__(
        self,
        clock: Clock,
        past: WaitClocks,
        timeline: Timeline,
        now: np.ndarray,
        horizon: float,
        paths: int,
        rng: np.random.Generator,
    ) -> None:
        starts, speeds = now[:, None], np.ones((len(now), paths, 1))
        if clock.level and past.filtered:
            starts, speeds = clock.level.draw(past.filtered, timeline, now, horizon, paths, rng)
        if clock.doubt:
            speeds *= rng.gamma(1 / clock.doubt.variance, clock.doubt.variance, (paths, 1)) + 1e-9
        self.timeline, self.now, self.sequences = timeline, now, np.repeat(np.arange(len(now)), paths)
        self.starts = self._on_timeline(starts - now[:, None])  # (sequences, cells)
        passed = np.zeros(speeds.shape)
        np.cumsum(speeds[..., :-1] * np.diff(self.starts)[:, None], axis=2, out=passed[..., 1:])
        self.speeds, self.passed = (values.reshape(len(self.sequences), -1) for values in (speeds, passed))

    def _on_timeline(self, lengths: np.ndarray) -> np.ndarray:
        return self.timeline.to_busy(np.repeat(self.now, lengths.shape[1]), lengths.ravel()).reshape(lengths.shape)

    def to_busy(self, lengths: np.ndarray) -> np.ndarray:
        """(paths, lengths) the busy time that passes within each length of time."""
        busy = self._on_timeline(np.tile(lengths, (len(self.now), 1)))
        own = np.arange(len(busy))[:, None]
        cell = _cell(self.starts, own, busy)
        at = np.arange(len(self.sequences))[:, None], cell[self.sequences]
        return self.passed[at] + self.speeds[at] * (busy - self.starts[own, cell])[self.sequences]

    def times(self, paths: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The working times by which these paths have had this much busy time."""
        cell, own = _cell(self.passed, paths, busy), self.sequences[paths]
        on_timeline = self.starts[own, cell] + (busy - self.passed[paths, cell]) / self.speeds[paths, cell]
        return self.now[own] + self.timeline.to_plain(self.now[own], on_timeline)


def _cell(starts: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the last place in its row of the ascending `starts` that is not above it."""
    cell, last = np.zeros(values.shape, np.intp), starts.shape[1] - 1
    for bit in reversed(range(last.bit_length())):
        further = np.minimum(cell + 2**bit, last)
        cell = np.where(starts[rows, further] <= values, further, cell)
    return cell
