"""The default model's memory: a few dozen numbers that sum up the past at scales from one event to hundreds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tf_tpp.models.calendar import DAY
from tf_tpp.models.steps import START, Steps

# Stored models depend on these. Spans are in events.
PACE_SPAN = 32.0
LAGS = 4
SPANS = np.array([2.0, 4, 8, 16, 32, 64, 128, 256, 512])[:, None]
LOG_SPANS = np.array([4.0, 16, 64, 256])[:, None]
AGE_SPANS = np.array([1.0, 3, 10, 30])[:, None]
MARK_RATES = np.array([0.03, 0.3, 2.0])[:, None]
MARK_DEPTH = 8
MEMORY = 8192  # events, after which all that came before has shrunk to 1e-7


class MultiscaleHistory:
    """The features after each event.

    The pace is a moving average of the log gap, in `unit`, and starts at `typical`. `pace_range` holds its least, low,
    high and greatest value in training. Outside that range the unit moves with the pace, so that the network sees a
    familiar rate however far the real one drifts. In that moving unit, the features are:

    - the last gaps and their logs; logs of moving averages of the gap; moving averages of the log gap;
    - logs of event counts that fade at the given `rates`;
    - how young the sequence is, and whether its length has passed each of the `knots`;
    - for each mark in `tracked`, whether the last two events had it, and its own fading counts;
    - the phase of each of the `periods`, given in days.
    """

    def __init__(
        self,
        unit: float,
        marked: bool,
        typical: float,
        pace_range: Sequence[float],
        rates: Sequence[float],
        knots: Sequence[float],
        tracked: Sequence[int],
        periods: Sequence[int],
    ) -> None:
        self.unit, self.typical, self.pace_range = unit, typical, pace_range
        self.rates, self.knots, self.tracked, self.periods = (
            np.array(values, float)[:, None] for values in (rates, knots, tracked, periods)
        )
        self.mark_depth = MARK_DEPTH if marked else 0
        parts: list[Any] = [
            [typical, -np.inf],  # the pace, and the least drift allowed
            np.full(LAGS, typical),
            np.ones(len(SPANS)),
            np.full(len(LOG_SPANS), typical),
            1 / self.rates[:, 0],
            [0.0],
            np.full(self.mark_depth, START),
            np.zeros(len(MARK_RATES) * len(tracked)),
        ]
        self.initial = np.concatenate(parts)
        ends = np.cumsum([len(part) for part in parts])
        self._parts = [slice(end - len(part), end) for part, end in zip(parts, ends, strict=True)]
        self.scaled_count = 2 + LAGS + len(SPANS) + len(LOG_SPANS) + len(rates)  # these lead, and need standardising
        self.phase_count = 2 * len(periods)  # these come last
        by_mark = (2 + len(MARK_RATES)) * len(tracked)
        self.feature_count = self.scaled_count + len(AGE_SPANS) + len(knots) + by_mark + self.phase_count

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """After each step, the features (features, steps), last marks (depth, steps) and unit; then the new state."""
        _, lags, means, log_means, counts, age, marks, mark_counts = (state[part] for part in self._parts)
        known, event = ~np.isnan(steps.gaps), steps.marks != START
        log_gaps = np.where(known, np.log(steps.gaps / self.unit), self.typical)
        pace = _average(steps, log_gaps, PACE_SPAN, state[:1])
        pace = np.concatenate([pace, np.repeat(state[1:2], np.diff(steps.offsets), axis=1)])
        drift = self.drift(pace)
        earlier_drift = np.concatenate([[0], drift[:-1]])
        earlier_drift[steps.firsts] = self.drift(state)
        log_gaps = np.clip(log_gaps - earlier_drift, -40, 40)
        gaps = np.where(known, np.exp(log_gaps), 1)

        lags = steps.recent(log_gaps, lags)
        means = _average(steps, gaps, SPANS, means)
        log_means = _average(steps, log_gaps, LOG_SPANS, log_means)
        counts = steps.recur(_kept(self.rates, gaps), event, counts)
        age = steps.recur(np.ones((1, 1)), event, age)
        features = [lags, np.exp(np.minimum(lags[:2], 2)), np.log(means), log_means, np.log(counts + ~event)]
        features += [np.exp(-np.minimum(age / AGE_SPANS, 30)), np.tanh((age - self.knots) / 3)]

        marks = steps.recent(steps.marks, marks)
        if len(self.tracked):
            last, before = marks[:2, None] == self.tracked
            kept = np.repeat(_kept(MARK_RATES, gaps), len(self.tracked), axis=0)
            mark_counts = steps.recur(kept, np.tile(last, (len(MARK_RATES), 1)), mark_counts)
            features += [4.0 * last, 3.0 * before, 2 * np.log1p(mark_counts, dtype="float32")]
        else:
            mark_counts = np.zeros((0, len(gaps)))
        phases = 2 * np.pi * steps.clock / (DAY * self.periods)
        features += [np.sin(phases), np.cos(phases)]

        remembered = (pace, lags, means, log_means, counts, age, marks, mark_counts)
        state = np.concatenate([part[:, steps.lasts] for part in remembered])
        return np.concatenate(features, dtype="float32"), marks, self.unit * np.exp(drift), state

    def drift(self, state: np.ndarray) -> np.ndarray:
        """The log of the moving unit: 0 while the pace (the state's first channel) is inside its range.

        Outside, it takes the pace back to the range's edge and, the further out, the nearer to the low or high value.
        """
        least, low, high, most = self.pace_range
        beyond = state[0] - np.clip(state[0], least, most)
        inward = np.where(beyond > 0, most - high + 1e-9, least - low - 1e-9)
        return np.maximum(beyond + inward * np.tanh(beyond / inward), state[1])

    def anchored(self, state: np.ndarray) -> np.ndarray:
        """The same state, with a unit that later events can shrink no further."""
        return np.concatenate([state[:1], [np.minimum(self.drift(state), 0)], state[2:]])


def _average(steps: Steps, values: np.ndarray, spans: np.ndarray | float, state: np.ndarray) -> np.ndarray:
    weights = np.atleast_2d(1 / spans)
    return steps.recur(1 - weights, weights * values, state)


def _kept(rates: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The share of a count that outlasts each gap. Even in a burst it fades, so that `MEMORY` holds."""
    return np.exp(np.clip(-rates * gaps, -30, -1 / SPANS[-1, 0]))


def measure(steps: Steps, unit: float) -> dict[str, Any]:
    """The arguments of `MultiscaleHistory` that follow from the training gaps."""
    log_gaps = np.log(steps.gaps / unit)
    known = log_gaps[~np.isnan(log_gaps)]
    typical = float(known.mean())
    pace = _average(steps, np.nan_to_num(log_gaps, nan=typical), PACE_SPAN, np.full((1, len(steps.firsts)), typical))
    lengths = np.diff(steps.offsets) - 1
    usual = np.quantile(lengths, 0.9)
    return {
        "typical": typical,
        "pace_range": _pace_range(pace, known),
        "rates": np.geomspace(1 / 256, max(np.exp(-np.quantile(known, 0.05)), 2), 9).tolist(),
        "knots": np.linspace(0, usual, 7)[1:].tolist() if len(lengths) >= 50 and 12 <= usual <= 200 else [],
    }


def _pace_range(pace: np.ndarray, log_gaps: np.ndarray) -> list[float]:
    """The least pace, the two that a pace beyond either end is taken back to, and the greatest.

    The network learns to follow real changes of pace, and to ignore its noise. Where the range is mere noise, a pace
    beyond it must look usual to be followed. Where it is real, as in aftershocks, the edge is the nearest known thing.
    """
    noise = (np.diff(log_gaps).std() if len(log_gaps) > 1 else 0.0) / np.sqrt(4 * PACE_SPAN) + 1e-9
    edges = np.array([pace.min() - 1.5 * noise, pace.max() + 1.5 * noise])
    reach = np.quantile(pace, [0.2, 0.8]) - edges
    low, high = edges + reach * np.minimum(1, (5 * noise / reach) ** 2)
    return [float(value) for value in (edges[0], low, high, edges[1])]
