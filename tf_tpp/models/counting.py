"""How many events a long stretch of busy time holds: what a forecast needs to count without drawing each event."""

from typing import NamedTuple

import numpy as np

MIN_BATCHES = 25


class Counting(NamedTuple):
    """Over `reach` events or more, a count's mean is `rate` × busy time, and its variance `dispersion` times that."""

    rate: float
    dispersion: float
    reach: float

    def draw(self, busy: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The counts in stretches of busy time that follow one another along the last axis."""
        mean, excess = self.rate * np.maximum(busy, 0), self.dispersion - 1
        if excess >= 0:
            return rng.poisson(rng.gamma(mean / excess, excess) if excess else mean)
        # Regular events: one comes whenever a smooth total passes a whole number.
        totals = rng.gamma(mean / self.dispersion, self.dispersion).cumsum(axis=-1) + rng.random((*busy.shape[:-1], 1))
        return np.diff(totals.astype(np.int64), prepend=0)


def measure(gaps: np.ndarray) -> Counting:
    """From how the time taken by a batch of events varies, for ever larger batches, until that settles."""
    passed = np.append(0, np.cumsum(gaps / gaps.mean()))
    sizes = 2 ** np.arange(max(len(gaps) // MIN_BATCHES, 1).bit_length())
    found = np.array([np.mean((passed[size:] - passed[:-size] - size) ** 2) / size for size in sizes]) + 1e-9
    allowed = 0.1 + 2.5 * np.sqrt(4 / 3 * sizes / len(gaps))  # of the logarithm
    settled = next(k for k in range(len(sizes)) if (np.abs(np.log(found / found[k])) <= allowed)[k:].all())
    return Counting(float(1 / gaps.mean()), float(found[min(settled + 1, len(sizes) - 1)]), float(4 * sizes[settled]))
