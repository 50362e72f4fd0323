"""The clock of each simulated path, from now on."""

import numpy as np

from tf_tpp.models.clock import Clock, Clocks
from tf_tpp.models.clock.drivers import Driven
from tf_tpp.models.clock.shares import PlaceClocks
from tf_tpp.models.clock.timeline import Timeline, place_among
from tf_tpp.models.clock.unknown import draw_unknown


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
        driven: Driven | None = None,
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
        if driven:
            cells, more = draw_unknown(driven, now + timeline.epoch, horizon, paths, timeline.dated, rng)
            starts, speeds = _product(starts, speeds, np.maximum(cells - timeline.epoch, now[:, None]), more)
        self.own = driven.own_speeds(timeline, now.max() + horizon) if driven else None
        self.timeline, self.now, self.sequences = timeline, now, np.repeat(np.arange(len(now)), paths)
        self.starts = self._on_timeline(starts - now[:, None])  # (sequences, cells)
        passed = np.zeros(speeds.shape)
        np.cumsum(speeds[..., :-1] * np.diff(self.starts)[:, None], axis=2, out=passed[..., 1:])
        self.speeds, self.passed = (values.reshape(len(self.sequences), -1) for values in (speeds, passed))

    def _on_timeline(self, lengths: np.ndarray) -> np.ndarray:
        sequences = np.repeat(np.arange(len(self.now)), lengths.shape[1])
        busy = self.timeline.to_busy(self.now[sequences], lengths.ravel())
        return (self.own.stretch(sequences, self.now[sequences], busy) if self.own else busy).reshape(lengths.shape)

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
        if self.own:
            on_timeline = self.own.stretch(own, self.now[own], on_timeline, inverse=True)
        return self.now[own] + self.timeline.to_plain(self.now[own], on_timeline)


def _product(
    starts: np.ndarray, speeds: np.ndarray, other_starts: np.ndarray, other_speeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Of two sets of cells that begin together: starts (sequences, cells) and speeds (sequences or 1, paths, cells)."""
    cells, each = np.sort(np.c_[starts, other_starts[:, 1:]], axis=1), np.arange(len(starts))[:, None]
    one, other = (
        np.take_along_axis(values, place_among(own, each, cells)[:, None], axis=2)
        for own, values in ((starts, speeds), (other_starts, other_speeds))
    )
    return cells, one * other
