"""The default model's memory: a few dozen numbers that sum up the past at scales from one event to hundreds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_tpp.models.calendar import DAY
from tf_tpp.models.steps import START, Steps

PACE_SPAN = 32.0
SPANS = np.array([2.0, 4, 8, 16, 32, 64, 128, 256, 512])[:, None]  # in events
LOG_SPANS = np.array([4.0, 16, 64, 256])[:, None]
AGE_SPANS = np.array([1.0, 3, 10, 30])[:, None]
MEMORY = 8192  # events, after which the longest span has shrunk to 1e-7


class MultiscaleHistory:
    """The features after each event, from gaps measured in `unit`.

    The pace is a moving average of the log gap. Where it leaves `pace_range`, its range in training, the unit moves
    with it, so that the network sees a familiar rate however far the real one drifts. In that moving unit:

    - the last `depth` log gaps;
    - logs of moving averages of the gap, and moving averages of the log gap;
    - logs of event counts that fade at the given `rates`;
    - how young the sequence is;
    - with `periods`, the phase of the day (1) or also of the week (7).
    """

    def __init__(
        self,
        unit: float,
        typical: float,
        pace_range: Sequence[float],
        rates: Sequence[float],
        depth: int,
        periods: Sequence[int],
    ) -> None:
        self.unit, self.typical, self.pace_range, self.depth = unit, typical, pace_range, depth
        self.rates, self.periods = np.array(rates)[:, None], np.array(periods, float)[:, None]
        parts: list[Any] = [
            [typical],
            np.full(depth, typical),
            np.ones(len(SPANS)),
            np.full(len(LOG_SPANS), typical),
            np.minimum(1 / self.rates[:, 0], SPANS[-1]),
            [0.0],
        ]
        self.initial = np.concatenate(parts)
        self._cuts = np.cumsum([len(part) for part in parts])[:-1]
        self.scaled_count = len(self.initial) - 2  # the leading features, which need standardising
        self.feature_count = self.scaled_count + len(AGE_SPANS) + 2 * len(periods)

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features (features, steps), the unit of the wait after each step, and the state after each run."""
        pace_before, lags, means, log_means, counts, age = np.split(state, self._cuts)
        known, event = ~np.isnan(steps.gaps), steps.marks != START
        log_gaps = np.where(known, np.log(steps.gaps / self.unit), self.typical)
        pace = _average(steps, log_gaps, PACE_SPAN, pace_before)
        drift = self._drift(pace[0])
        earlier_drift = np.roll(drift, 1)
        earlier_drift[steps.firsts] = self._drift(pace_before[0])
        log_gaps = np.clip(log_gaps - earlier_drift, -40, 40)
        gaps = np.where(known, np.exp(log_gaps), 1)

        lags = steps.recent(log_gaps, lags)
        means = _average(steps, gaps, SPANS, means)
        log_means = _average(steps, log_gaps, LOG_SPANS, log_means)
        fading = np.clip(self.rates * gaps, 1 / SPANS[-1], 30)
        counts = steps.recur(np.exp(-fading), event, counts)
        age = steps.recur(np.ones((1, 1)), event, age)
        phases = 2 * np.pi * steps.clock / (DAY * self.periods)
        youth = np.exp(-np.minimum(age / AGE_SPANS, 30))
        features = [lags, np.log(means), log_means, np.log(counts + ~event), youth, np.sin(phases), np.cos(phases)]
        state = np.concatenate([part[:, steps.lasts] for part in (pace, lags, means, log_means, counts, age)])
        return np.concatenate(features, dtype="float32"), self.unit * np.exp(drift), state

    def _drift(self, pace: np.ndarray) -> np.ndarray:
        return pace - np.clip(pace, self.pace_range[0], self.pace_range[1])


def _average(steps: Steps, values: np.ndarray, spans: np.ndarray | float, state: np.ndarray) -> np.ndarray:
    weights = np.atleast_2d(1 / spans)
    return steps.recur(1 - weights, weights * values, state)


def pace_range(steps: Steps, unit: float, typical: float) -> np.ndarray:
    """The range that holds nearly all of the pace over these steps."""
    log_gaps = np.nan_to_num(np.log(steps.gaps / unit), nan=typical)
    pace = _average(steps, log_gaps, PACE_SPAN, np.full((1, len(steps.firsts)), typical))
    return np.quantile(pace, [0.002, 0.998])
