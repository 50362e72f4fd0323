"""The factors of a clock that are known in advance, laid over a stretch of time."""

from collections.abc import Sequence

import numpy as np

from tf_tpp.data.timescale import DAY, YEAR, Timescale
from tf_tpp.models.clock.rhythm import SLOT, Rhythm
from tf_tpp.models.parts import Part


class Factor(Part):
    """A speed that is known in advance, such as a cycle's or a covariate's. Its times count from `Timescale.epoch`."""

    def knots(self, first: float, last: float) -> np.ndarray:
        """Times, at least from `first` to `last`, between which the speed may be taken as constant."""
        raise NotImplementedError

    def speeds(self, knots: np.ndarray) -> np.ndarray:
        """The mean speed between each of these ascending times and the next."""
        raise NotImplementedError

    def doubts(self, times: np.ndarray) -> np.ndarray:
        """The standard deviation of its log speed on the day of each time, as a share of that."""
        return np.zeros(times.shape)


class Timeline:
    """The map between working time and busy time: the rhythm, times a speed that is constant between knots.

    The knots are the factors' and the changes of the wall clock, from `first` to a little after `last`. Beyond them
    only the rhythm goes on. Without a `scale`, times are read on the wall clock as they are.

    If there are `given` factors, which are covariates and holidays, `undriven` is the timeline without those.
    """

    def __init__(
        self,
        rhythm: Rhythm,
        factors: Sequence[Factor],
        scale: Timescale | None,
        first: float,
        last: float,
        given: Sequence[Factor] = (),
    ) -> None:
        self.epoch = epoch = scale.epoch if scale else 0.0
        self.undriven = Timeline(rhythm, factors, scale, first, last) if given else None
        scale = scale if scale and scale.origin is not None else None
        self.dated, self.given = scale is not None, given
        knots = [factor.knots(first + epoch, last + epoch) - epoch for factor in (*factors, *given)]
        if scale and scale.origin is not None and scale.origin.tz is not None:
            knots.append(_clock_changes(scale, first, last + YEAR))
        self.rhythm, self.knots = rhythm, np.unique(np.concatenate([[first], *knots]))
        self.shifts = np.zeros(len(self.knots))  # from working time to the wall clock
        if scale:
            self.shifts = np.rint(np.nan_to_num(scale.clock(self.knots) - self.knots))
        self.speeds = np.ones(len(self.knots))
        for factor in (*factors, *given):
            self.speeds[:-1] *= factor.speeds(self.knots + epoch)
        between = self._within(np.arange(len(self.knots) - 1), self.knots[:-1], np.diff(self.knots))
        self.passed, self.ends = np.append(0, np.cumsum(between)), np.append(self.knots[1:], np.inf)

    def _segment(self, times: np.ndarray) -> np.ndarray | int:
        return np.searchsorted(self.knots[1:], times, "right") if len(self.knots) > 1 else 0

    def _within(self, segment: np.ndarray | int, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return self.speeds[segment] * self.rhythm.to_busy(starts + self.shifts[segment], lengths)

    def wall(self, times: np.ndarray) -> np.ndarray:
        """Working times on the wall clock, as `Timescale.clock` gives them."""
        return times + self.shifts[self._segment(times)]

    def from_wall(self, clock: np.ndarray) -> np.ndarray:
        return clock - self.shifts[self._segment(clock - self.shifts[self._segment(clock - self.shifts[0])])]

    def speed(self, times: np.ndarray) -> np.ndarray:
        segment = self._segment(times)
        return self.speeds[segment] * self.rhythm.speed(times + self.shifts[segment])

    def position(self, times: np.ndarray) -> np.ndarray:
        """The busy time from the first knot until each of the times."""
        segment = self._segment(times)
        knots = np.broadcast_to(self.knots[segment], times.shape)
        return self.passed[segment] + self._within(segment, knots, times - knots)

    def to_busy(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The busy time in waits. Between two knots no difference is taken, so that tiny waits keep their digits."""
        segment = self._segment(starts)
        busy = self._within(segment, starts, lengths)
        if len(far := np.flatnonzero(starts + lengths > self.ends[segment])):
            busy[far] = np.maximum(self.position(starts[far] + lengths[far]) - self.position(starts[far]), 1e-300)
        return busy

    def to_plain(self, starts: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """The inverse of `to_busy`."""
        segment = self._segment(starts)
        lengths = self.rhythm.to_plain(starts + self.shifts[segment], busy / self.speeds[segment])
        if len(far := np.flatnonzero(starts + lengths > self.ends[segment])):
            target = self.position(starts[far]) + busy[far]
            last = np.searchsorted(self.passed, target, "right") - 1
            rest = (target - self.passed[last]) / self.speeds[last]
            lengths[far] = self.knots[last] - starts[far] + self.rhythm.to_plain((self.knots + self.shifts)[last], rest)
        return lengths


def place_among(starts: np.ndarray, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each value, the last place in its row of the ascending `starts` that is not above it."""
    cell, last = np.zeros(values.shape, np.intp), starts.shape[1] - 1
    for bit in reversed(range(last.bit_length())):
        further = np.minimum(cell + 2**bit, last)
        cell = np.where(starts[rows, further] <= values, further, cell)
    return cell


def _clock_changes(scale: Timescale, first: float, last: float) -> np.ndarray:
    """When the wall clock is put forward or back, within 200 years. That happens on the quarter hour."""

    def jumps(times: np.ndarray) -> np.ndarray:
        return np.abs(np.diff(scale.clock(times) - times)) > 1

    days = np.arange(first - (first + scale.epoch) % SLOT, min(last, first + 200 * YEAR) + DAY, DAY)
    slots = days[:-1][jumps(days), None] + np.arange(0, DAY + 1, SLOT)
    return slots[:, 1:][jumps(slots)]
