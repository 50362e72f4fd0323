"""The level: a speed of the clock that is filtered from the counts of earlier steps, and drawn for later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tf_tpp.models.clock.level_filter import (
    MEDIUM,
    SHOCK,
    SLOW,
    TREND,
    WEEKDAY,
    Belief,
    Dynamics,
    LevelFilter,
    Posterior,
    Steps,
)
from tf_tpp.models.clock.record import Record
from tf_tpp.models.clock.timeline import Timeline
from tf_tpp.models.parts import Part

AHEAD = 8  # steps that a wait looks ahead: a whole week, and the last runs on
LONGEST_QUIET = 32  # of a longer run of empty steps, only this many are filtered
MAX_CELLS, MAX_STEPS = 30_000_000, 4000  # drawn for one forecast, over all paths and in one; then the level is held
LOG_RANGE = 15.0  # a speed beyond e^±15 is as good as any


@dataclass(frozen=True)
class Outlook:
    """The level over each wait, as it could be known when the wait began.

    A wait runs at its `speed` for the `room` left in its step, and then through the row of `speeds` and `spans` of
    that `step`. Room and spans are in the timeline's busy time.
    """

    step: np.ndarray  # (waits,)
    speed: np.ndarray
    room: np.ndarray
    speeds: np.ndarray  # (steps, AHEAD)
    spans: np.ndarray

    def stretch(self, rows: np.ndarray | slice, lengths: np.ndarray, inverse: bool = False) -> np.ndarray:
        """From the timeline's busy time since the waits began to the level's, or back."""
        speed, room = self.speed[rows], self.room[rows]
        speed, room = (1 / speed, room * speed) if inverse else (speed, room)
        found = lengths * speed
        if len(far := np.flatnonzero(lengths > room)):
            speeds, spans = self.speeds[step := self.step[rows][far]], self.spans[step]
            speeds, spans = (1 / speeds, spans * speeds) if inverse else (speeds, spans)
            starts = np.c_[room[far], spans[:, :-1]].cumsum(axis=1)
            found[far] = (room * speed)[far] + (np.clip(lengths[far, None] - starts, 0, spans) * speeds).sum(axis=1)
        return found

    def speed_after(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        speed = self.speed[rows]
        far = np.flatnonzero(lengths > self.room[rows])
        step, rest = self.step[rows[far]], (lengths - self.room[rows])[far]
        speed[far] = self.speeds[step, (self.spans[step, :-1].cumsum(axis=1) < rest[:, None]).sum(axis=1)]
        return speed


class Filtered(NamedTuple):
    """The steps of a record, and what was expected of each before it, as a mean over the candidates."""

    steps: Steps
    number: np.ndarray
    of_wait: np.ndarray  # (waits,) the row of the step that each began in
    state: np.ndarray  # (steps, states)
    variance: np.ndarray  # (steps,) of the log rate
    last: tuple[Belief, Posterior]  # of each sequence's last step, as `LevelFilter.draw` takes them


@dataclass(frozen=True)
class Grid:
    """Numbered steps: local days if there is no `anchor`, else steps of a `width` from it."""

    timeline: Timeline
    width: float
    anchor: float | None

    def number(self, times: np.ndarray, parts: int = 1) -> np.ndarray:
        since = self.timeline.wall(times) if self.anchor is None else times + (self.timeline.epoch - self.anchor)
        return np.clip(since // (self.width / parts), -(2**52), 2**52).astype(np.int64)

    def start(self, number: np.ndarray, parts: int = 1) -> np.ndarray:
        since = number * (self.width / parts)
        return self.timeline.from_wall(since) if self.anchor is None else since - (self.timeline.epoch - self.anchor)

    def spans(self, number: np.ndarray) -> np.ndarray:
        starts, ends = self.start(number.ravel()), self.start(number.ravel() + 1)
        return self.timeline.to_busy(starts, ends - starts).reshape(number.shape)

    def sizes(self, number: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The `size` and the `driven` of these steps, as `Steps` has them."""
        spans, undriven = self.spans(number), self.timeline.undriven
        if not undriven:
            return spans / self.width, np.zeros((*number.shape, 2))
        usual = Grid(undriven, self.width, self.anchor).spans(number)
        driven, middles = np.log((spans + 1e-300) / (usual + 1e-300)), self.start(number) + self.width / 2
        doubt = sum(factor.doubts(middles + self.timeline.epoch) for factor in self.timeline.given)
        return usual / self.width, np.stack([driven, doubt * (self.anchor is None) + 0 * driven], axis=-1)


@dataclass(frozen=True)
class Level(Part):
    """Attributes:
    width, anchor, parts: of its `Grid`, and how many parts a step has, such as hours.
    rate: the events in a unit of the timeline's busy time, at a speed of 1.
    dispersion: the variance of a part's count over its mean, if its speed were known; `step_dispersion` is a step's.
    flutter: the variance of a part's speed around its step's.
    shocks: whether the fading states and the flutter belong to the clock. If not, they are left to the history.
    until, latest, latest_variance: when training ended, and what lasts of the state then. Later records start there.
    """

    name = "level"
    width: float
    anchor: float | None
    parts: int
    rate: float
    dispersion: float
    step_dispersion: float
    flutter: float
    dynamics: Dynamics
    shocks: bool = True
    until: float = 0.0
    latest: Sequence[float] = ()
    latest_variance: float = 1.0

    @cached_property
    def filter(self) -> LevelFilter:
        return LevelFilter(self.dynamics, self.anchor is None)

    def grid(self, timeline: Timeline) -> Grid:
        return Grid(timeline, self.width, self.anchor)

    def steps(self, record: Record) -> tuple[Steps, np.ndarray, np.ndarray]:
        """The steps from each sequence's beginning to its end, their numbers, and the row of each wait's."""
        grid = self.grid(record.timeline)
        own = grid.number(record.opened)
        new = np.append(True, (own[1:] > own[:-1]) | (record.sequence[1:] != record.sequence[:-1]))
        number, sequence = own[new], record.sequence[new]
        closing = np.append(sequence[1:] != sequence[:-1], True)
        following = np.where(closing, grid.number(record.ends)[sequence] + 1, np.roll(number, -1))
        sizes = np.clip(following - number, 1, LONGEST_QUIET)
        rows = np.cumsum(sizes) - sizes
        last, number = np.maximum(following - 1, number), np.repeat(number - rows, sizes) + np.arange(sizes.sum())
        number[(rows + sizes - 1)[closing]] = last[closing]
        sequence = np.repeat(sequence, sizes)
        before, after = (record.until(grid.start(number + ahead), sequence) for ahead in (0, 1))
        count, watched = (np.maximum(b - a, 0) / self.step_dispersion for a, b in zip(before, after, strict=True))
        offsets = np.searchsorted(sequence, np.arange(len(record.begins) + 1))
        steps = Steps(count, self.rate * watched, *grid.sizes(number), number % 7, offsets)
        return steps, number, rows[np.cumsum(new) - 1]

    def start(self, record: Record) -> Belief:
        """The filter's state before each sequence: as training left it for a later or an empty one, else unknown."""
        since = (record.begins + record.timeline.epoch - self.until) / self.width
        later = (since > -1) | (np.diff(record.offsets) == 1)
        means = np.zeros((len(since), self.filter.noise.shape[1]))
        means[later, : len(self.latest)] = self.latest
        wander = np.maximum(since, 0) * np.mean(self.filter.noise[:, SLOW, SLOW])
        return self.filter.start(means, np.where(later, np.minimum(self.latest_variance + wander, 1), 1))

    def filtered(self, record: Record) -> Filtered:
        steps, number, of_wait = self.steps(record)
        last, lasts, candidates = self.start(record), steps.offsets[1:] - 1, len(self.filter.noise)
        state, variance = np.empty((len(number), last.mean.shape[2])), np.empty((len(number), candidates))
        for runs, rows, belief, seen in self.filter.run(steps, self.start(record)):
            state[rows], variance[rows] = belief.mean.sum(axis=1), seen.prior_variance[..., 0]
            if (ending := rows == lasts[runs]).any():
                for kept, part in zip(last, belief, strict=True):
                    kept[runs[ending]] = part[ending]
        seen = self.filter.observe(last, steps, lasts)
        return Filtered(steps, number, of_wait, state / candidates, variance.mean(axis=1), (last, seen))

    def outlook(self, record: Record, filtered: Filtered) -> Outlook:
        grid, own, step = self.grid(record.timeline), self.filter, filtered.of_wait
        ahead = filtered.number[:, None] + np.arange(AHEAD + 1)
        logs, state, transition = np.empty(ahead.shape), filtered.state, own.transition.mean(axis=0)
        for k in range(AHEAD + 1):
            logs[:, k], state = self._log_speed(state, ahead[:, k]), state @ transition.T
        spans = grid.spans(ahead)
        if self.shocks:  # the mean effect of those yet to come
            usual = own.shock_variances(np.ones(1), np.zeros((1, 2)))[0]
            logs += np.log((own.chances * np.exp(own.means + usual / 2)).sum(axis=1).mean())
        speeds = np.exp(np.clip(logs, -LOG_RANGE, LOG_RANGE))
        speed, spans[:, -1] = speeds[step, 0], np.inf
        if self.shocks:  # the step so far, and then the part so far, tell of their shocks
            odd = (own.chances * (own.spreads + own.means**2))[:, :3].sum(axis=1).mean()
            speed = speed * self._so_far(record, 1, speed, 1 / (filtered.variance + odd)[step], self.step_dispersion)
            if self.flutter:
                speed = speed * self._so_far(record, self.parts, speed, 1 / self.flutter, self.dispersion)
        left = np.maximum(grid.start(filtered.number + 1)[step] - record.opened, 0)
        return Outlook(step, speed, record.timeline.to_busy(record.opened, left), speeds[:, 1:], spans[:, 1:])

    def _so_far(
        self, record: Record, parts: int, speed: np.ndarray, shape: np.ndarray | float, dispersion: float
    ) -> np.ndarray:
        """The mean of a gamma factor with a prior mean of 1, given the events since its step or part began."""
        grid = self.grid(record.timeline)
        number = grid.number(record.opened, parts)
        new = np.append(True, (number[1:] != number[:-1]) | (record.sequence[1:] != record.sequence[:-1]))
        starts = np.minimum(grid.start(number[new], parts), record.opened[new])
        (events, watched), own = record.until(starts, record.sequence[new]), np.cumsum(new) - 1
        prior, expected = shape * dispersion, self.rate * speed * np.maximum(record.watched - watched[own], 0)
        return (prior + record.events - events[own]) / (prior + expected)

    def _log_speed(self, state: np.ndarray, number: np.ndarray) -> np.ndarray:
        loading = self.filter.loadings[number % 7]
        loading[..., [MEDIUM, SHOCK]] = self.shocks
        return (state * loading).sum(axis=-1)

    def lasting(self, state: np.ndarray) -> np.ndarray:
        """A state without its fading parts."""
        return np.where(np.isin(np.arange(len(state)), [TREND, MEDIUM, SHOCK]), 0, state)

    def draw(
        self,
        filtered: Filtered,
        timeline: Timeline,
        now: np.ndarray,
        horizon: float,
        paths: int,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """When each cell of the future begins (sequences, cells), and its speed (sequences, paths, cells).

        The record must end `now`. The last cell runs on, at what lasts of the level.
        """
        grid, room = self.grid(timeline), max(MAX_CELLS // (len(now) * paths), 1)
        count = int(min(horizon / self.width + 2, MAX_STEPS, room))
        parts = self.parts if self.shocks and self.flutter and count * self.parts <= room else 1
        number = grid.number(now)[:, None] + np.arange(count)
        logs = np.empty((len(now), paths, count + 1))
        states = self.filter.draw(*filtered.last, number[:, 0] % 7, grid.sizes(number), paths, rng)
        for step, state in enumerate(states):
            logs[..., step] = self._log_speed(state, number[:, step, None])
        logs[..., -1] = state[..., SLOW] + state[..., WEEKDAY:].sum(axis=-1) / 7
        speeds = np.repeat(np.exp(np.clip(logs, -LOG_RANGE, LOG_RANGE)), parts, axis=2)[..., : count * parts + 1]
        if parts > 1:
            speeds[..., :-1] *= rng.gamma(1 / self.flutter, self.flutter, (len(now), paths, count * parts)) + 1e-9
        starts = grid.start(number[:, :1] * parts + np.arange(count * parts + 1), parts)
        return np.maximum.accumulate(np.maximum(starts, now[:, None]), axis=1), speeds
