"""The clock of each simulated path, from now on."""

import numpy as np

from tf_tpp.models.clock import Clock, Clocks
from tf_tpp.models.clock.shares import PlaceClocks
from tf_tpp.models.clock.timeline import Timeline, place_among


class FutureClocks:
    """Path p continues the sequence `sequences[p]` from its `now`. Lengths and busy times count from there.

    On top of the timeline, each path has its own speed in each of some cells, of which the last runs on.
    """

    def __init__(
        self,
        clock: Clock,
        past: Clocks,
        timeline: Timeline,
        now: np.ndarray,
        horizon: float,
        paths: int,
        rng: np.random.Generator,
    ) -> None:
        own = now.max(keepdims=True) if clock.shares else now
        starts, speeds = own[:, None], np.ones((len(own), paths, 1))
        if clock.level and past.filtered:
            starts, speeds = clock.level.draw(past.filtered, timeline, own, horizon, paths, rng)
        if isinstance(past, PlaceClocks):
            cells, speeds = past.draw(starts[0], speeds[0], horizon, rng)
            starts = np.c_[now, np.tile(cells[1:], (len(now), 1))]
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
        cell = place_among(self.starts, own, busy)
        at = np.arange(len(self.sequences))[:, None], cell[self.sequences]
        return self.passed[at] + self.speeds[at] * (busy - self.starts[own, cell])[self.sequences]

    def times(self, paths: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The working times by which these paths have had this much busy time."""
        cell, own = place_among(self.passed, paths, busy), self.sequences[paths]
        on_timeline = self.starts[own, cell] + (busy - self.passed[paths, cell]) / self.speeds[paths, cell]
        return self.now[own] + self.timeline.to_plain(self.now[own], on_timeline)
