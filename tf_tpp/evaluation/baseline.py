"""What a count forecast is measured by, and against: the pinball loss, and the mean of past seasons."""

from collections.abc import Callable

import numpy as np
from scipy import stats

from tf_tpp.data.timescale import DAY, WEEK
from tf_tpp.results import LEVELS

SEASONS = 8  # how many past ones the baseline averages
QUANTILES = ["low_count", "median_count", "high_count"]
Counter = Callable[[np.ndarray], np.ndarray]  # the events up to each of some times, both (sequences, times)


def pinball_loss(actual: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Of each count, in events: the mean over its 5%, 50% and 95% quantiles, which lie along the last axis."""
    over = quantiles - actual[..., None]
    return np.mean(over * ((over > 0) - np.array(LEVELS)), axis=-1)


def choose_season(horizon: float, history: float, dated: bool) -> float:
    """A week or a day, if two of them lie far enough back to stand for the whole horizon; else the horizon itself."""
    cycles = (WEEK, DAY) if dated else ()
    return next((cycle for cycle in cycles if (np.ceil(horizon / cycle) + 1) * cycle <= history), horizon)


def seasonal_quantiles(
    count: Counter, begins: np.ndarray, now: np.ndarray, edges: np.ndarray, season: float
) -> np.ndarray:
    """(sequences, periods, 3) for the periods between the `edges` after `now`, from the same periods of past seasons.

    Each count is negative binomial. Its variance beyond Poisson's is in proportion to its squared mean, as measured
    over all periods of its sequence, and allows for the error of a mean of few seasons.
    """
    nearest, past = np.ceil(edges[1:] / season - 1e-9), []
    for back in range(SEASONS):
        starts, stops = (now[:, None] + side - (nearest + back) * season for side in (edges[:-1], edges[1:]))
        recorded = (starts >= begins[:, None] - 1e-9 * season) | (back == 0)
        past.append(np.where(recorded, count(stops) - count(starts), np.nan))
    seasons, mean = np.isfinite(past).sum(axis=0), np.nanmean(past, axis=0)
    excess = np.nansum((past - mean) ** 2, axis=0) - (seasons - 1) * mean
    weight = ((seasons - 1) * mean**2).sum(axis=1, keepdims=True)
    dispersion = np.maximum(excess.sum(axis=1, keepdims=True), 0) / np.where(weight > 0, weight, 1)
    ratio = (1 + dispersion * mean) * (1 + 1 / seasons)  # of the variance to the mean
    quantiles, some = np.zeros((*mean.shape, len(LEVELS)), np.int64), mean > 0
    quantiles[some] = stats.nbinom.ppf(LEVELS, (mean / (ratio - 1))[some, None], 1 / ratio[some, None])
    return quantiles
