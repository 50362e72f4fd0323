"""Intervals, and the tests that turn paired differences into verdicts. Lower scores are better."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

MARGIN = 0.01  # nats per event: a smaller difference does not matter
CLIP = 0.1  # so that one collapsed run cannot blur a unanimous result

SUPPORTED, CONTRADICTED, UNRESOLVED, NOT_TESTED = "supported", "contradicted", "unresolved", "not_tested"


@dataclass(frozen=True)
class Interval:
    mean: float
    half_width: float  # NaN with fewer than two values
    n: int

    @property
    def low(self) -> float:
        return self.mean - self.half_width

    @property
    def high(self) -> float:
        return self.mean + self.half_width


def t_interval(values: ArrayLike, level: float = 0.95) -> Interval:
    x = np.asarray(values, float)
    if len(x) < 2:
        return Interval(float(x[0]) if len(x) else math.nan, math.nan, len(x))
    quantile = stdtrit(len(x) - 1, (1 + level) / 2)
    return Interval(float(x.mean()), float(quantile * x.std(ddof=1) / math.sqrt(len(x))), len(x))


def paired_differences(a: np.ndarray, b: np.ndarray, clip: float = CLIP) -> np.ndarray:
    """a − b, clipped. A score that is not finite loses by `clip` to one that is, and two of them differ by 0."""
    a, b = np.where(np.isfinite(a), a, np.inf), np.where(np.isfinite(b), b, np.inf)
    return np.clip(np.subtract(a, b, out=np.zeros(a.shape), where=a != b), -clip, clip)


def judge(kind: str, interval: Interval) -> str:
    """What an interval of score(A) − score(B) says of "A is `kind` B"."""
    low, high = interval.low, interval.high
    supported, contradicted = {
        "better": (high < 0, low > 0),
        "clearly": (high < -MARGIN, low > -MARGIN),
        "same": (low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN),
        "no_worse": (high < MARGIN, low > MARGIN),
        "varies_more": (low > 0, high < 0),  # an interval of log(SD(A) / SD(B))
    }[kind]
    return SUPPORTED if supported else CONTRADICTED if contradicted else UNRESOLVED
