"""The daily and weekly rhythm of dated events, as a clock that runs fast in busy hours and slow in quiet ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tf_tpp.data.timescale import WEEK
from tf_tpp.models.parts import Part

SLOT = 900  # seconds
SLOTS = WEEK // SLOT
STRONG = 0.3  # earthquake catalogues reach 0.24; bikes and shops pass 0.8
EDGES = np.arange(SLOTS + 1) * float(SLOT)


@dataclass(frozen=True)
class Rhythm(Part):
    """Busy time, which passes at `speeds[k]` in the k-th quarter of an hour of the week, and at 1 on average.

    The quarters begin `shift` seconds late, which can put events that are scheduled in the middle of one.
    Without speeds, busy time is plain time. Unless it `follows_clock_changes`, a wait keeps to the wall clock that it
    began on, even if summer time begins or ends within it.
    """

    name = "rhythm"
    speeds: Sequence[float] | np.ndarray = ()
    follows_clock_changes: bool = True
    shift: float = 0.0

    def __post_init__(self) -> None:
        if self and not (self._speeds.shape == (SLOTS,) and (self._speeds > 0).all()):
            raise ValueError(f"Expected {SLOTS} positive speeds. Received: shape {self._speeds.shape}")

    def __bool__(self) -> bool:
        return len(self.speeds) > 0

    @cached_property
    def _speeds(self) -> np.ndarray:
        return np.asarray(self.speeds, np.float64)

    @cached_property
    def _passed(self) -> np.ndarray:
        return np.append(0, np.cumsum(self._speeds)) * SLOT

    @property
    def weekly(self) -> bool:
        return bool(self) and bool(np.ptp(self._speeds.reshape(7, -1), axis=0).any())

    @property
    def strong(self) -> bool:
        """Whether the events keep to a calendar, as people's do."""
        return bool(self) and bool(self._speeds.std() > STRONG)

    @property
    def day_speeds(self) -> np.ndarray:
        """(7,) the mean speed on each weekday."""
        return self._speeds.reshape(7, -1).mean(axis=1) if self else np.ones(7)

    @property
    def hour_speeds(self) -> np.ndarray:
        """(7, 24) the mean speed in each hour of each weekday."""
        return self._speeds.reshape(7, 24, -1).mean(axis=2) if self else np.ones((7, 24))

    def speed(self, clock: np.ndarray) -> np.ndarray:
        return self._speeds[_slot(clock - self.shift)] if self else np.ones(len(clock))

    def to_busy(self, clock: np.ndarray, waits: np.ndarray) -> np.ndarray:
        """The busy time in waits that begin at `clock`."""
        return _stretch((clock - self.shift) % WEEK, waits, EDGES, self._passed) if self else waits

    def to_plain(self, clock: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The inverse of `to_busy`."""
        if not self:
            return busy
        return _stretch(np.interp((clock - self.shift) % WEEK, EDGES, self._passed), busy, self._passed, EDGES)


def _slot(clock: np.ndarray) -> np.ndarray:
    return (clock // SLOT % SLOTS).astype(np.intp)


def _stretch(start: np.ndarray, length: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """f(start + length) − f(start), for the broken line f through (x, y), continued week after week."""
    finite = np.isfinite(length)
    weeks, end = np.divmod(start + np.where(finite, length, 0), x[-1])
    across = weeks * y[-1] + np.interp(end, x, y) - np.interp(start, x, y)
    slot = np.minimum(np.searchsorted(x, start, "right"), SLOTS) - 1
    within = (start + length <= x[slot + 1]) | ~finite  # no difference is taken here, so tiny waits keep their digits
    return np.where(within, length * (np.diff(y) / np.diff(x))[slot], across)
