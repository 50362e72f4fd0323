"""The interval of a mean, which the comparison of models and the study share."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

MARGIN = 0.01  # nats per event: a smaller difference does not matter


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
