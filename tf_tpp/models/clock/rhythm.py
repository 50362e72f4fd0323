"""The daily and weekly rhythm of dated events, as a clock that runs fast in busy hours and slow in quiet ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from tf_tpp.data.timescale import WEEK
from tf_tpp.models.parts import Part

DAY = WEEK // 7
SLOT = 900  # seconds
SLOTS = WEEK // SLOT
EDGES = np.arange(SLOTS + 1) * float(SLOT)
FOLDS = 5


@dataclass(frozen=True)
class Rhythm(Part):
    """Busy time, which passes at `speeds[k]` in the k-th quarter of an hour of the week, and at 1 on average.

    Without speeds, busy time is plain time. Unless it `follows_clock_changes`, a wait keeps to the wall clock that it
    began on, even if summer time begins or ends within it.
    """

    name = "rhythm"
    speeds: Sequence[float] | np.ndarray = ()
    follows_clock_changes: bool = True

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

    def speed(self, clock: np.ndarray) -> np.ndarray:
        return self._speeds[_slot(clock)] if self else np.ones(len(clock))

    def to_busy(self, clock: np.ndarray, waits: np.ndarray) -> np.ndarray:
        """The busy time in waits that begin at `clock`."""
        return _stretch(clock % WEEK, waits, EDGES, self._passed) if self else waits

    def to_plain(self, clock: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The inverse of `to_busy`."""
        return _stretch(np.interp(clock % WEEK, EDGES, self._passed), busy, self._passed, EDGES) if self else busy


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


def find_rhythm(clock: np.ndarray, waits: np.ndarray, observed: np.ndarray) -> Rhythm:
    """The smoothed rate by time of day, or of week, that best predicts left-out days; none if a flat rate does.

    The waits begin at `clock`, and end in an event where `observed`.
    """
    # Days go to the folds in turn. The cycle of folds and weekdays closes after FOLDS weeks.
    cycle = FOLDS * SLOTS
    begin, end = clock / SLOT, (clock + waits) / SLOT
    counts = np.bincount((end[observed] // 1 % cycle).astype(np.intp), minlength=cycle)
    exposure = np.maximum(_time_before(end, cycle) - _time_before(begin, cycle), 0)
    fold = np.arange(cycle) // (SLOTS // 7) % FOLDS
    counts, exposure = (
        np.stack([(values * (fold == k)).reshape(FOLDS, SLOTS).sum(axis=0) for k in range(FOLDS)])
        for values in (counts, exposure)
    )
    if exposure.sum(axis=0).reshape(7, -1).sum(axis=0).min() <= 0 or (counts.sum(axis=1) > 0).sum() < 2:
        return Rhythm()

    def gain(hours: float, trust: float) -> float:
        """The log-likelihood of where in its fold each event falls, less that under a flat rate."""
        total = 0.0
        for own, time in zip(counts, exposure, strict=True):
            if own.any() and time.any():
                speeds = _profile(counts.sum(axis=0) - own, exposure.sum(axis=0) - time, hours, trust)
                total += own @ np.log(speeds) - own.sum() * np.log(time @ speeds / time.sum())
        return total

    gains = {(hours, trust): gain(hours, trust) for trust in (0.0, 0.03, 0.3, 5.0) for hours in (4, 2, 1, 0.4, 0.1)}
    best = max(gains, key=lambda setting: gains[setting] - 2 * bool(setting[1]))
    return Rhythm(_profile(counts.sum(axis=0), exposure.sum(axis=0), *best)) if gains[best] > 3 else Rhythm()


def _time_before(positions: np.ndarray, slots: int) -> np.ndarray:
    """The time spent in each slot of a cycle between 0 and each position, summed over the positions."""
    cycles, rest = np.divmod(positions, slots)
    slot = np.minimum(rest.astype(np.intp), slots - 1)
    passed = len(slot) - np.cumsum(np.bincount(slot, minlength=slots))
    return cycles.sum() + passed + np.bincount(slot, rest - slot, minlength=slots)


def _profile(counts: np.ndarray, exposure: np.ndarray, hours: float, trust: float) -> np.ndarray:
    """Speeds smoothed over `hours`. The more `trust`, the further a weekday may depart from the common day."""

    def smooth(values: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter1d(values.astype(float), hours * 3600 / SLOT, mode="wrap")

    expected = exposure * counts.sum() / exposure.sum()
    daily = [smooth(values.reshape(7, -1).sum(axis=0)) + 0.1 for values in (counts, expected)]
    speeds = np.tile(daily[0] / daily[1], 7)
    by_day = [1 + trust * values.reshape(7, -1).sum(axis=1) / 10 for values in (counts, expected * speeds)]
    speeds *= np.repeat(by_day[0] / by_day[1], SLOTS // 7)  # a level per weekday, which may jump at midnight
    speeds *= (1 + trust * smooth(counts)) / (1 + trust * smooth(expected * speeds))
    return speeds / speeds.mean()
