"""The counts of a forecast's paths: from simulated events or, for a busy stream, drawn period by period."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tf_tpp.data.limits import MAX_PATH_EVENTS, MAX_SIMULATED_EVENTS
from tf_tpp.inference.simulation import Futures
from tf_tpp.models.counting import Counting
from tf_tpp.results import LEVELS, Paths

BUSY = 200  # events in a path, from which drawing each is slow and adds little
MAX_MEAN = 1e15
QUANTILES = "low_count", "median_count", "high_count"


class Breakdown(NamedTuple):
    """Whether each is told apart. Rows run through them in this order."""

    sequence: bool
    period: bool
    mark: bool


@dataclass(frozen=True)
class EventTally:
    paths: Paths
    edges: np.ndarray

    def summary(self, by: Breakdown) -> dict[str, np.ndarray]:
        """Only the pairs of row and path that have an event are ever held, since in a fine breakdown most have none."""
        paths, count = self.paths, self.paths.paths
        shape = np.where(by, [len(paths.now), len(self.edges) - 1, len(paths.mark_names)], 1)
        groups = paths.sequence.astype(np.int64) * by.sequence * shape[1]
        if shape[1] > 1:
            groups += self._periods()
        if by.mark and paths.marks is not None:
            groups = groups * shape[2] + paths.marks
        pairs, counts = np.unique(groups * count + paths.path, return_counts=True)
        owners = pairs // count
        ranked = np.append(0, counts[np.lexsort((counts, owners))])
        nonzero = np.bincount(owners, minlength=shape.prod())
        columns = {"mean_count": np.bincount(owners, counts, shape.prod()) / count}
        for name, level in zip(QUANTILES, LEVELS, strict=True):
            above = count - math.ceil(level * count)  # how many paths rank above this quantile
            columns[name] = ranked[np.where(above < nonzero, nonzero.cumsum() - above, 0)]
        return columns | {"chance_of_any": nonzero / count}

    def by_path(self, most: int) -> np.ndarray:
        """(paths, periods) the counts of all sequences together, in the first paths."""
        drawn, steps = min(self.paths.paths, most), len(self.edges) - 1
        cells = (self.paths.path * steps + self._periods())[self.paths.path < drawn]
        return np.bincount(cells, minlength=drawn * steps).reshape(drawn, steps)

    def _periods(self) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], self.paths.times - self.paths.now[self.paths.sequence])


@dataclass(frozen=True)
class PeriodTally:
    counts: np.ndarray  # (sequences, paths, periods)
    shares: np.ndarray  # of the marks
    seed: int

    def summary(self, by: Breakdown) -> dict[str, np.ndarray]:
        counts = self.counts.sum(axis=(0,) * (not by.sequence) + (2,) * (not by.period), keepdims=True)
        counts, rng = counts.swapaxes(1, 2).reshape(-1, counts.shape[1]), np.random.default_rng(self.seed)
        parts = []
        for share in self.shares if by.mark else [1.0]:
            own = rng.binomial(counts, share) if by.mark else counts
            quantiles = dict(zip(QUANTILES, np.quantile(own, LEVELS, axis=1, method="inverted_cdf"), strict=True))
            mean = share * counts.mean(axis=1)
            parts.append({"mean_count": mean, **quantiles, "chance_of_any": (own > 0).mean(axis=1)})
        return {name: np.stack([part[name] for part in parts], axis=1).ravel() for name in parts[0]}

    def by_path(self, most: int) -> np.ndarray:
        return self.counts[:, :most].sum(axis=0)


def tally(futures: Futures, edges: np.ndarray, periods: int, rng: np.random.Generator) -> EventTally | PeriodTally:
    """The counts between the `edges`, of which the user will be told those of so many `periods`."""
    model, counting = futures.distribution.model, futures.distribution.model.counting()
    if counting and len(futures.clocks.sequences) * len(edges) <= MAX_SIMULATED_EVENTS:
        expected = counting.rate * futures.clocks.to_busy(edges[-1:])
        streams = futures.paths if model.clock.shares else len(expected)  # places are parts of one stream
        suits = expected.sum() / streams >= max(BUSY, periods * counting.reach)
        too_many = expected.sum() > MAX_SIMULATED_EVENTS / 2 or expected.max() > MAX_PATH_EVENTS / 2
        marks_vary = model.mark_count and model.marks_follow_wait
        if (too_many or (suits and not marks_vary)) and expected.max() < MAX_MEAN and _is_calm(futures, counting):
            shares = model.mark_frequencies
            if marks_vary:
                marks = futures.origin.waits["mark"]
                shares = np.bincount(marks + 1, minlength=model.mark_count + 1)[1 : model.mark_count + 1] + 0.5
            counts = counting.draw(np.diff(futures.clocks.to_busy(edges)), rng)
            return PeriodTally(
                counts.reshape(-1, futures.paths, len(edges) - 1), shares / shares.sum(), int(rng.integers(2**62))
            )
    return EventTally(futures.draw(rng), edges)


def _is_calm(futures: Futures, counting: Counting) -> bool:
    """Whether no burst or lull is under way that the history, rather than the clock, would carry into the counts."""
    clock, waits = futures.distribution.model.clock, futures.origin.waits
    if counting.reach == 0 or clock.shares or (clock.level and clock.level.shocks):
        return True
    passed, stops = np.append(0, np.cumsum(np.nan_to_num(waits["gap"]))), waits.offsets[1:]
    recent = np.minimum(max(int(counting.reach), 64), np.diff(waits.offsets))
    expected = counting.rate * (passed[stops] - passed[stops - recent])
    return bool((np.abs(np.sqrt(expected) - np.sqrt(recent)) < 2 * np.sqrt(counting.dispersion) + 0.5).all())
