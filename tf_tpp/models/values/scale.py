"""The distribution of one value over all events: its observed quantiles, and a fitted tail above them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import optimize

from tf_tpp.data.ticks import find_tick
from tf_tpp.models.parts import Part

MAX_KNOTS = 100
HEAVIEST, EVIDENCE = 0.9, 3.0  # the tail keeps a mean; the nats by which it must beat an exponential one
RAREST = 10  # no value is drawn that records of so many times the length would show less than once


@dataclass(frozen=True)
class ValueScale(Part):
    """A value's *rarity*, −log P(a larger one), is a unit exponential. It rises linearly from knot to knot.

    Past the last knot the tail is a generalised Pareto of this `shape` and `spread`: exponential for magnitudes, a
    power for amounts of money. Values on a grid of some `step` stand for the cells around them.
    """

    name = "scale"
    knots: Sequence[float]
    rarities: Sequence[float]
    shape: float
    spread: float
    step: float
    least: float
    count: int

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        values = np.sort(values[~np.isnan(values)])
        distinct, count = np.unique(values), len(values)
        step = find_tick(sample := distinct[-2000:], np.zeros(len(sample), np.int32))
        closest = np.diff(distinct).min() if len(distinct) > 1 else max(abs(values[0]), 1) * 1e-6
        step = step if step <= 1.001 * closest else 0.0
        half, body = (step or closest) / 2, count - int(min(count ** (2 / 3), count / 4))
        places = np.linspace(0, body - 1, min(int(count**0.5) + 1, MAX_KNOTS)).astype(np.intp)
        # The lowest ranks get knots of their own, as refunds may have a long tail too.
        chosen = np.unique(values[np.append(places, 2 ** np.arange(np.log2(body / len(places) + 1)).astype(int) - 1)])
        lumps = np.searchsorted(values, chosen, "right") - np.searchsorted(values, chosen) > body / len(places)
        edges = np.unique(np.r_[values[0] - half, chosen[lumps] - half, chosen + half])
        edges = edges[np.diff(edges, prepend=-np.inf) > half]
        # One more event lies below the first knot and one above the last, and a little in each gap.
        below = np.searchsorted(values, edges) + 0.5 + np.linspace(0, 0.5, len(edges))
        excess = values[values > edges[-1]] - edges[-1]
        shape, spread = _tail(excess) if len(excess) else (0.0, half / 10)
        return cls(edges.tolist(), (-np.log1p(-below / (count + 1.5))).tolist(), shape, spread, step, values[0], count)

    @cached_property
    def _slopes(self) -> np.ndarray:
        return np.diff(self.rarities) / np.diff(self.knots)

    def rarity(self, values: np.ndarray) -> np.ndarray:
        above = np.maximum(values - self.knots[-1], 0) / self.spread
        tail = np.log1p(self.shape * above) / self.shape if self.shape else above
        return np.interp(values, self.knots, self.rarities) + tail

    def log_density(self, values: np.ndarray) -> np.ndarray:
        """Below the first knot it falls off as a Cauchy's, on the scale of all the knots."""
        width, low = self.knots[-1] - self.knots[0], values < self.knots[0]
        slopes = self._slopes[np.searchsorted(self.knots[1:-1], np.nan_to_num(values), "right")]
        tail = 1 / (self.spread + self.shape * np.maximum(values - self.knots[-1], 0))
        under = self.rarities[0] * 2 / np.pi / width / (1 + ((values - self.knots[0]) / width) ** 2)
        return np.log(np.where(low, under, np.where(values > self.knots[-1], tail, slopes))) - self.rarity(values)

    def value(self, rarities: np.ndarray) -> np.ndarray:
        """The inverse of `rarity`, on the grid and no lower than any seen."""
        above = np.maximum(np.minimum(rarities, np.log(RAREST * self.count)) - self.rarities[-1], 0)
        tail = np.expm1(self.shape * above) / self.shape if self.shape else above
        values = np.maximum(np.interp(rarities, self.rarities, self.knots) + self.spread * tail, self.least)
        if not self.step:
            return values
        return np.round(self.least + self.step * np.rint((values - self.least) / self.step), 10)


def _tail(excess: np.ndarray) -> tuple[float, float]:
    """The shape and spread of greatest likelihood. For a given ratio of the two, the shape is a mean of logarithms."""

    def fitted(log_ratio: float) -> tuple[float, float, float]:
        ratio = np.exp(log_ratio) / excess.mean()
        mean = np.log1p(ratio * excess).mean()
        shape = min(mean, HEAVIEST)
        return np.log(shape / ratio) + (1 + 1 / shape) * mean, float(shape), float(shape / ratio)

    loss, shape, spread = fitted(optimize.minimize_scalar(lambda x: fitted(x)[0], bounds=(-6, 6)).x)
    heavy = (np.log(excess.mean()) + 1 - loss) * len(excess) > EVIDENCE
    return (shape, spread) if heavy else (0.0, float(excess.mean()))
