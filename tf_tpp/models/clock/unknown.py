"""What a forecast does not know of its covariates: their values where the table has none, and their effects' sizes."""

import numpy as np
from scipy import fft

from tf_tpp.data.covariates import EVER
from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock.drivers import Driven, Given, to_speed
from tf_tpp.models.clock.level import MAX_CELLS, MAX_STEPS

PAST_CELLS, ALL_PAST_CELLS = 9000, 1_000_000  # of one sequence, and of all
RECENT = 0.1  # the share of the past whose effects a level has taken in


def first_unknown(given: Given, first: float, last: float) -> float:
    """When some sequence's value is first unknown, from `first` until `last`; infinite if none is."""
    covariate = given.covariate
    rows, blank = covariate.rows(given.owners, np.array(first)), np.flatnonzero(np.isnan(covariate.values))
    following = blank[np.searchsorted(blank, rows)]
    found = np.where(following == rows, first, covariate.times[following]).min()
    return float(found) if found < last - 1e-9 * (last - first) or found == first else np.inf


def draw_unknown(
    driven: Driven, now: np.ndarray, horizon: float, paths: int, dated: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """When some cells begin (cells,), and a speed in each (sequences or 1, paths, cells). Times are from the epoch.

    Where a value is unknown, a path repeats an earlier stretch of the table: the same for all covariates, at the same
    time of day, and moved toward the last known effect for as long as effects have persisted.
    """
    first, last = now.min(), now.max() + horizon
    room = int(np.clip(MAX_CELLS // (4 * len(now) * paths), 1, MAX_STEPS))
    step = min((one.effect.step for one in driven.all if one.effect.step), default=last - first)
    width = step * np.ceil((last - first) / step / room)
    spans = [one.covariate.times[1:][np.abs(one.covariate.times[1:]) < EVER] for one in driven.all]
    spans = [own for own in spans if len(own)] or [np.array([first])]
    end = min(own.max() for own in spans)
    turn = int(DAY // width) if dated and DAY % width == 0 else 1
    size = min((end - min(own.min() for own in spans)) // width, PAST_CELLS, ALL_PAST_CELLS // len(now))
    size = max(int(size) // turn, 1) * turn
    ahead = np.arange((first - end) // width, (last - end) // width + 1).astype(np.int64)
    numbers = np.union1d(np.arange(-size, 0), ahead)
    past, future = np.searchsorted(numbers, np.arange(-size, 0)), np.searchsorted(numbers, ahead)
    middles, shifts = end + (numbers + 0.5) * width, turn * rng.integers(size // turn, size=(paths, 1))

    single = 1 - driven.joint.share if driven.joint else 1
    logs = np.zeros((max(len(one.owners) for one in driven.all), paths, len(ahead) + 1))
    for one in driven.all:
        effects, unknown = one.logs(middles), np.isnan(one.covariate.at(one.owners[:, None], middles))
        recent = effects[:, max(future[0] - int(RECENT * size) - 1, 0) : max(future[0], 1)].mean(axis=1, keepdims=True)
        logs[..., :-1] += rng.normal(0, single * one.effect.doubt, (paths, 1)) * (
            effects[:, None, future] - recent[:, None]
        )
        if not unknown[:, future].any():
            continue
        history, each = effects[:, past], np.arange(len(effects))[:, None]
        known = np.maximum.accumulate(np.where(unknown, -1, np.arange(len(numbers))), axis=1)[:, future]
        kept = _persistence(history, turn)[np.clip(ahead - numbers[known], 0, size)] * (known >= 0)
        then, later = (
            history[each[..., None], (own[:, None] - shifts) % size] for own in (numbers[known], ahead[None])
        )
        drawn = later + kept[:, None] * (effects[each, known][:, None] - then)
        drawn = np.clip(drawn, effects.min(axis=1)[:, None, None], effects.max(axis=1)[:, None, None])
        # A short table shows less than training did.
        unseen = np.maximum(one.effect.spread**2 - history.var() * ~unknown.all(axis=1, keepdims=True), 0)
        drawn += np.sqrt(unseen * (1 - kept**2))[:, None] * rng.standard_normal((len(effects), paths, 1))
        logs[..., :-1] += (drawn - effects[:, None, future]) * unknown[:, None, future]
    return end + np.append(ahead, ahead[-1] + 1) * width, to_speed(logs)


def _persistence(history: np.ndarray, turn: int) -> np.ndarray:
    """(cells + 1,) the autocorrelation of (owners, cells) apart from its daily course, made to fall and end at 0."""
    size, turns = history.shape[1], history.reshape(len(history), -1, turn)
    spectra = np.abs(fft.rfft((turns - turns.mean(axis=1, keepdims=True)).reshape(history.shape), 2 * size)) ** 2
    covariance = fft.irfft(spectra.sum(axis=0), 2 * size)[:size]
    return np.append(np.minimum.accumulate(np.clip(covariance / (covariance[0] + 1e-300), 0, 1)), 0)
