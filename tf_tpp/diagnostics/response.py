"""What one event does to the rate, by a model's own account: its expected counts with the event and without it."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from tf_tpp.data.columns import Columns
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes

if TYPE_CHECKING:
    from tf_tpp.inference.distribution import Distribution
    from tf_tpp.models.base import Model

SAMPLE, BEFORE, AFTER = 200, 512, 256  # events, and how many waits are kept around each
LAGS = 40


def response(distribution: Distribution, waits: InterEventTimes) -> pd.DataFrame:
    """By `lag` of busy time: the `extra` events expected until then, and the `ratio` of the rates since the lag before.

    The other events and the clock stay as they were, so this is the direct effect: a Hawkes process gives its kernel.
    `waits` are `timed`.
    """
    rows = np.flatnonzero(waits.observed & (waits["gap"] > 0))
    rows = evenly(rows, SAMPLE)
    gaps = waits["gap"][waits.observed]
    lags = np.geomspace(min(np.quantile(gaps, 0.02), gaps.mean() / 10), AFTER / 4 * gaps.mean(), LAGS)
    with_it, without = (_expected(distribution, waits, rows, np.append(0, lags), removed) for removed in (False, True))
    seen = (with_it > 0) & (without > 0)
    logs = np.log(np.where(seen, with_it, 1) / np.where(seen, without, 1))
    ratio = np.exp(logs.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    return pd.DataFrame({"lag": lags, "extra": (with_it - without).mean(axis=0).cumsum(), "ratio": ratio})


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """All of them, or so many at even steps from the first to the last."""
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]


class Aftermath(NamedTuple):
    """The waits that follow each of some events, stored flat."""

    histories: Columns
    lengths: np.ndarray  # in busy time
    nexts: np.ndarray  # (events,) the first wait that ends after the event
    stops: np.ndarray  # (events,) where its waits end
    earlier: np.ndarray  # (events,) how long that first wait has lasted by the event's time


def aftermath(model: Model, waits: InterEventTimes, rows: np.ndarray, removed: bool, after: int) -> Aftermath:
    """Of the events that end the waits at these `rows`, up to so many waits `after` each; with the event or without."""
    gaps, sequence = np.nan_to_num(waits["gap"]), waits["sequence"][rows]
    firsts = np.maximum(rows - BEFORE, waits.offsets[sequence])
    stops = np.minimum(rows + 1 + after, waits.offsets[sequence + 1])
    windows = [
        np.r_[first : row + 1 - removed, row + 1 : stop] for first, row, stop in zip(firsts, rows, stops, strict=True)
    ]
    offsets, columns = np.cumsum([0, *map(len, windows)]), waits.columns.take(np.concatenate(windows))
    nexts, earlier = offsets[1:] - (stops - rows - 1), gaps[rows] * removed
    columns["mark"][offsets[1:] - 1] = NO_EVENT
    columns["gap"][nexts] = gaps[rows + 1] + earlier
    if "clock" in columns and removed:
        columns["clock"][nexts] = waits["clock"][rows]
    later = np.flatnonzero(np.arange(offsets[-1]) >= np.repeat(nexts, np.diff(offsets)))
    histories = model.histories(replace(waits, columns=columns, offsets=offsets), later)
    nexts, stops = (np.searchsorted(later, edge) for edge in (nexts, offsets[1:]))
    return Aftermath(histories, np.nan_to_num(columns["gap"][later]), nexts, stops, earlier)


def _expected(
    distribution: Distribution, waits: InterEventTimes, rows: np.ndarray, lags: np.ndarray, removed: bool
) -> np.ndarray:
    """(rows, lags − 1) the intensity's integral between the lags after each row's event, as far as its record goes."""
    histories, lengths, nexts, stops, earlier = aftermath(distribution.model, waits, rows, removed, AFTER)
    passed, totals = (np.append(0, np.cumsum(part)) for part in (lengths, distribution.cumulative(histories, lengths)))
    moments = np.minimum((passed[nexts] + earlier)[:, None] + lags, passed[stops, None])
    within = np.minimum(np.searchsorted(passed, moments, "right") - 1, stops[:, None] - 1).ravel()
    partial = distribution.cumulative(histories.take(within), moments.ravel() - passed[within])
    return np.diff((totals[within] + partial).reshape(moments.shape))
