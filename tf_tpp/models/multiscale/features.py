"""The default model's memory: a few dozen numbers that sum up the past at scales from one event to hundreds.

`BLOCKS` lists the blocks of a new fit. Spans are in events, and rates in events of the history's unit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import optimize, special

from tf_tpp.data.timescale import DAY
from tf_tpp.models.history import NO_EVENT, EventBatch, FeatureBlock

LONGEST_SPAN = 512
SHORT_SPAN = 16  # where the clock follows all that is slower than a burst


@dataclass(frozen=True)
class Sample:
    """The training events, which a block may take its settings from."""

    batch: EventBatch
    unit: float
    marks: Sequence[int]  # the codes, commonest first
    periods: Sequence[int]  # in days, of the cycles whose phase is worth knowing
    longest: int = LONGEST_SPAN  # of the blocks' spans
    watched: np.ndarray | None = None  # (2, sequences) the events and the time of each, if they come and go
    warped: bool = False  # whether the gaps are already measured by a model of aftershocks
    may_drift: bool = True

    @property
    def paced(self) -> bool:
        """Whether the clock or an earlier block follows the rate, or nothing is to."""
        return self.longest == SHORT_SPAN or self.watched is not None or self.warped or not self.may_drift

    @cached_property
    def log_gaps(self) -> np.ndarray:
        """The known ones, in `unit`."""
        return np.log(self.batch["gap"][~np.isnan(self.batch["gap"])] / self.unit)

    @cached_property
    def typical(self) -> float:
        return float(self.log_gaps.mean())


class Block(FeatureBlock):
    """A block of the default model."""

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        """The block for these training events, or None if it has nothing to say of them."""
        return cls()


class Unscaled(Block):
    """A block whose features are already of the right size."""

    def scaling(self, sample: np.ndarray) -> np.ndarray:
        return np.ones(sample.shape[1])


def _column(values: Sequence[float]) -> np.ndarray:
    return np.array(values, float)[:, None]


def _kept(rates: Sequence[float], longest: float, batch: EventBatch) -> np.ndarray:
    """The share of a count that outlasts each gap. Even in a burst it fades, within `longest` events."""
    return np.exp(np.clip(-_column(rates) * batch["relative_gap"], -30, -1 / longest))


def _pass_on_gaps(batch: EventBatch, log_gaps: np.ndarray) -> None:
    log_gaps = np.clip(log_gaps, -40, 40)
    batch.fields.update(log_gap=log_gaps, relative_gap=np.where(np.isnan(batch["gap"]), 1, np.exp(log_gaps)))


@dataclass(frozen=True)
class OwnRate(Block):
    """Makes the unit the sequence's own mean gap, as if it had begun with so many `events` in so much `time`.

    That is the posterior under a gamma prior. Simulated events move it too, so forecasts carry its uncertainty.
    It passes on the number of events that the unit rests on, for `hazard.slowed`.
    """

    name = "own_rate"
    passes_on = ("evidence",)
    events: float
    time: float

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        if sample.watched is None:
            return None
        events, time = sample.watched[0], sample.watched[1] / sample.unit

        def loss(logs: np.ndarray) -> float:
            a, b = np.exp(logs[0]), np.exp(logs[0] + logs[1])
            fit = special.gammaln(a + events) - special.gammaln(a) + a * np.log(b) - (a + events) * np.log(b + time)
            return float(-fit.mean())

        logs = optimize.minimize(loss, np.zeros(2), bounds=[(-3, 10), (-10, 10)]).x
        return cls(float(np.exp(logs[0])), float(np.exp(logs.sum())))

    def initial_state(self) -> np.ndarray:
        return np.array([self.events, self.time])

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = batch["gap"] / batch["unit"]
        sums = batch.recur(np.ones((1, 1)), np.stack([~np.isnan(gaps), np.nan_to_num(gaps)]), state)
        batch.fields["unit"] = batch["unit"] * sums[1] / sums[0]
        batch.fields["evidence"] = sums[0]
        return sums[:0], sums


@dataclass(frozen=True)
class Gaps(Block):
    """Gives later blocks the `relative_gap` and its `log_gap`, which is `typical` where unknown."""

    name = "gaps"
    typical: float

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        return cls(sample.typical) if sample.paced else None

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        _pass_on_gaps(batch, np.nan_to_num(np.log(batch["gap"] / batch["unit"]), nan=self.typical))
        return np.zeros((0, len(batch))), np.zeros((0, len(batch)))


@dataclass(frozen=True)
class Drift(Block):
    """Stands in for `Gaps` where nothing else follows the rate, with a unit that moves when the rate leaves its range.

    The pace is a moving average of the log gap over `span`, and starts at `typical`. `pace_range` holds its least, low,
    high and greatest value in training. Outside that range the unit moves with the pace, so that the network sees a
    familiar rate however far the real one drifts.
    """

    name = "drift"
    typical: float
    pace_range: Sequence[float]
    span: float = 32.0

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        """The network learns to follow real changes of pace, and to ignore its noise.

        Where the range is mere noise, a pace beyond it must look usual to be followed. Where it is real, as in
        aftershocks, the edge is the nearest known thing.
        """
        if sample.paced:
            return None
        batch, typical, known = sample.batch, sample.typical, sample.log_gaps
        log_gaps = np.nan_to_num(np.log(batch["gap"] / sample.unit), nan=typical)
        pace = batch.average(log_gaps, cls.span, np.full((1, len(batch.firsts)), typical))
        noise = (np.diff(known).std() if len(known) > 1 else 0.0) / np.sqrt(4 * cls.span) + 1e-9
        edges = np.array([pace.min() - 1.5 * noise, pace.max() + 1.5 * noise])
        reach = np.quantile(pace, [0.2, 0.8]) - edges
        low, high = edges + reach * np.minimum(1, (5 * noise / reach) ** 2)
        return cls(typical, [edges[0], low, high, edges[1]])

    def initial_state(self) -> np.ndarray:
        return np.array([self.typical, -np.inf])  # the pace, and the least drift allowed

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_gaps = np.where(~np.isnan(batch["gap"]), np.log(batch["gap"] / batch["unit"]), self.typical)
        pace = batch.average(log_gaps, self.span, state[:1])
        states = np.concatenate([pace, np.repeat(state[1:], np.diff(batch.offsets), axis=1)])
        drift = self.drift(states)
        earlier_drift = np.concatenate([[0], drift[:-1]])
        earlier_drift[batch.firsts] = self.drift(state)
        _pass_on_gaps(batch, log_gaps - earlier_drift)
        batch.fields["unit"] = batch["unit"] * np.exp(drift)
        return states[:0], states

    def drift(self, state: np.ndarray) -> np.ndarray:
        """The log of the moving unit: 0 while the pace is inside its range.

        Outside, it takes the pace back to the range's edge and, the further out, the nearer to the low or high value.
        """
        least, low, high, most = self.pace_range
        beyond = state[0] - np.clip(state[0], least, most)
        inward = np.where(beyond > 0, most - high + 1e-9, least - low - 1e-9)
        return np.maximum(beyond + inward * np.tanh(beyond / inward), state[1])

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        """A simulated burst is no evidence that the world has sped up, so it may not shrink the unit any further."""
        return np.stack([state[0], np.minimum(self.drift(state), 0)])


@dataclass(frozen=True)
class LastGaps(Block):
    """The logs of the last `depth` gaps, and the last two gaps themselves."""

    name = "last_gaps"
    typical: float
    depth: int = 4

    @classmethod
    def measured(cls, sample: Sample) -> Self:
        return cls(sample.typical)

    def initial_state(self) -> np.ndarray:
        return np.full(self.depth, self.typical)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lags = batch.recent(batch["log_gap"], state)
        return np.concatenate([lags, np.exp(np.minimum(lags[:2], 2))]), lags


@dataclass(frozen=True)
class MeanGaps(Block):
    """The logs of moving averages of the gap."""

    name = "mean_gaps"
    spans: Sequence[float]

    @classmethod
    def measured(cls, sample: Sample) -> Self:
        return cls(np.geomspace(2, sample.longest, 9).round(6).tolist())

    def initial_state(self) -> np.ndarray:
        return np.ones(len(self.spans))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = batch.average(batch["relative_gap"], _column(self.spans), state)
        return np.log(means), means


@dataclass(frozen=True)
class MeanLogGaps(Block):
    """Moving averages of the log gap. They earn nothing beside `MeanGaps`, so only stored models hold them."""

    name = "mean_log_gaps"
    typical: float
    spans: Sequence[float]

    def initial_state(self) -> np.ndarray:
        return np.full(len(self.spans), self.typical)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = batch.average(batch["log_gap"], _column(self.spans), state)
        return means, means


@dataclass(frozen=True)
class FadingCounts(Block):
    """The logs of event counts that fade at the given `rates`."""

    name = "fading_counts"
    rates: Sequence[float]
    longest: float

    @classmethod
    def measured(cls, sample: Sample) -> Self:
        fastest = max(np.exp(-np.quantile(sample.log_gaps, 0.05)), 2)
        return cls(np.geomspace(2 / sample.longest, fastest, 9).tolist(), sample.longest)

    def initial_state(self) -> np.ndarray:
        return 1 / np.array(self.rates)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = batch.recur(_kept(self.rates, self.longest, batch), batch.is_event, state)
        return np.log(counts + ~batch.is_event), counts


@dataclass(frozen=True)
class Age(Unscaled):
    """How young the sequence is, and whether its length has passed each of the `knots`."""

    name = "age"
    knots: Sequence[float]
    spans: Sequence[float] = (1, 3, 10, 30)

    @classmethod
    def measured(cls, sample: Sample) -> Self:
        lengths = np.diff(sample.batch.offsets) - 1
        usual = np.quantile(lengths, 0.9)
        return cls(np.linspace(0, usual, 7)[1:].tolist() if len(lengths) >= 50 and 12 <= usual <= 200 else [])

    def initial_state(self) -> np.ndarray:
        return np.zeros(1)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        age = batch.recur(np.ones((1, 1)), batch.is_event, state)
        youth = np.exp(-np.minimum(age / _column(self.spans), 30))
        return np.concatenate([youth, np.tanh((age - _column(self.knots)) / 3)]), age


@dataclass(frozen=True)
class Marks(Unscaled):
    """For each mark in `tracked`, whether the last two events had it, and its own fading counts.

    It also passes on the last `depth` marks, which the next one may repeat.
    """

    name = "marks"
    passes_on = ("recent_marks",)
    tracked: Sequence[int]
    rates: Sequence[float] = (0.03, 0.3, 2.0)
    depth: int = 8
    longest: float = LONGEST_SPAN

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        return cls(sample.marks[:12]) if len(sample.marks) else None

    def initial_state(self) -> np.ndarray:
        return np.append(np.full(self.depth, NO_EVENT), np.zeros(len(self.rates) * len(self.tracked)))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        marks = batch.recent(batch["mark"], state[: self.depth])
        last, before = marks[:2, None] == _column(self.tracked)
        kept = np.repeat(_kept(self.rates, self.longest, batch), len(self.tracked), axis=0)
        counts = batch.recur(kept, np.tile(last, (len(self.rates), 1)), state[self.depth :])
        batch.fields["recent_marks"] = marks.T
        features = [np.float32(4) * last, np.float32(3) * before, 2 * np.log1p(counts, dtype="float32")]
        return np.concatenate(features), np.concatenate([marks, counts])


@dataclass(frozen=True)
class Phases(Unscaled):
    """The phase of each of the `periods`, which are given in days."""

    name = "phases"
    reads_clock = True
    periods: Sequence[int]

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        return cls(sample.periods) if sample.periods else None

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        phases = 2 * np.pi * batch["clock"] / (DAY * _column(self.periods))
        return np.concatenate([np.sin(phases), np.cos(phases)]), phases[:0]

    def scaling(self, sample: np.ndarray) -> np.ndarray:
        return np.full(sample.shape[1], 2.0)


BLOCKS: list[type[Block]] = [OwnRate, Gaps, Drift, LastGaps, MeanGaps, FadingCounts, Age, Marks, Phases]
