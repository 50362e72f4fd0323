"""The clock of each simulated path, from now on."""

import numpy as np

from tf_tpp.models.clock.timeline import Timeline


class FutureClocks:
    """Path p continues the sequence `sequences[p]` from its `now`. Lengths and busy times count from there."""

    def __init__(self, timeline: Timeline, now: np.ndarray, sequences: np.ndarray) -> None:
        self.timeline, self.now, self.sequences = timeline, now, sequences

    def to_busy(self, length: float) -> np.ndarray:
        """(paths,) the busy time that passes within this length of time."""
        return self.timeline.to_busy(self.now, np.full(len(self.now), length))[self.sequences]

    def times(self, paths: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The working times by which these paths have had this much busy time."""
        now = self.now[self.sequences[paths]]
        return now + self.timeline.to_plain(now, busy)
