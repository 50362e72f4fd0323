"""A clock as some waits see it."""

from dataclasses import dataclass, field

import numpy as np

from tf_tpp.models.clock.level import Filtered, Outlook
from tf_tpp.models.clock.own_speeds import OwnSpeeds
from tf_tpp.models.clock.timeline import Timeline


@dataclass(frozen=True)
class WaitClocks:
    """The clock as each of some waits sees it. Methods take the waits' `rows`, and lengths from their beginning."""

    timeline: Timeline
    opened: np.ndarray
    outlook: Outlook | None = None
    filtered: Filtered | None = None
    own: OwnSpeeds | None = None
    sequence: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int32))  # of each wait, if there are `own`

    def _known(self, rows: np.ndarray | slice, lengths: np.ndarray) -> np.ndarray:
        busy = self.timeline.to_busy(self.opened[rows], lengths)
        return self.own.stretch(self.sequence[rows], self.opened[rows], busy) if self.own else busy

    def to_busy(self, rows: np.ndarray | slice, lengths: np.ndarray) -> np.ndarray:
        busy = self._known(rows, lengths)
        return self.outlook.stretch(rows, busy) if self.outlook else busy

    def speed(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        speed = self.timeline.speed(self.opened[rows] + lengths)
        if self.own:
            speed *= self.own.speed(self.sequence[rows], self.opened[rows] + lengths)
        if self.outlook:
            speed *= self.outlook.speed_after(rows, self._known(rows, lengths))
        return speed

    def to_plain(self, rows: np.ndarray, elapsed: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """(rows, columns) how much longer than `elapsed` it takes until each row's `busy` more has passed."""
        rows, elapsed, more = np.repeat(rows, busy.shape[1]), np.repeat(elapsed, busy.shape[1]), busy.ravel()
        if self.outlook:
            spent = self._known(rows, elapsed)
            more = self.outlook.stretch(rows, self.outlook.stretch(rows, spent) + more, inverse=True) - spent
        if self.own:
            more = self.own.stretch(self.sequence[rows], self.opened[rows] + elapsed, more, inverse=True)
        return self.timeline.to_plain(self.opened[rows] + elapsed, np.maximum(more, 0)).reshape(busy.shape)
