"""What one event does to the rate, by a model's own account: its expected counts with the event and without it."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes

if TYPE_CHECKING:
    from tf_tpp.inference.distribution import Distribution

SAMPLE, BEFORE, AFTER = 200, 512, 256  # events, and how many waits are kept around each
LAGS = 40


def response(distribution: "Distribution", waits: InterEventTimes) -> pd.DataFrame:
    """By `lag` of busy time: the `extra` events expected until then, and the `ratio` of the rates since the lag before.

    The other events and the clock stay as they were, so this is the direct effect: a Hawkes process gives its kernel.
    `waits` are `timed`.
    """
    rows = np.flatnonzero(waits.observed & (waits["gap"] > 0))
    rows = rows[np.linspace(0, len(rows) - 1, min(SAMPLE, len(rows))).astype(int)]
    gaps = waits["gap"][waits.observed]
    lags = np.geomspace(min(np.quantile(gaps, 0.02), gaps.mean() / 10), AFTER / 4 * gaps.mean(), LAGS)
    with_it, without = (_expected(distribution, waits, rows, np.append(0, lags), removed) for removed in (False, True))
    seen = (with_it > 0) & (without > 0)
    logs = np.log(np.where(seen, with_it, 1) / np.where(seen, without, 1))
    ratio = np.exp(logs.sum(axis=0) / np.maximum(seen.sum(axis=0), 1))
    return pd.DataFrame({"lag": lags, "extra": (with_it - without).mean(axis=0).cumsum(), "ratio": ratio})


def _expected(
    distribution: "Distribution", waits: InterEventTimes, rows: np.ndarray, lags: np.ndarray, removed: bool
) -> np.ndarray:
    """(rows, lags − 1) the intensity's integral between the lags after each row's event, as far as its record goes."""
    gaps, sequence = np.nan_to_num(waits["gap"]), waits["sequence"][rows]
    firsts = np.maximum(rows - BEFORE, waits.offsets[sequence])
    stops = np.minimum(rows + 1 + AFTER, waits.offsets[sequence + 1])
    windows = [
        np.r_[first : row + 1 - removed, row + 1 : stop] for first, row, stop in zip(firsts, rows, stops, strict=True)
    ]
    offsets, columns = np.cumsum([0, *map(len, windows)]), waits.columns.take(np.concatenate(windows))
    nexts, earlier = offsets[1:] - (stops - rows - 1), gaps[rows] * removed  # the first wait that ends after the event
    columns["mark"][offsets[1:] - 1] = NO_EVENT
    columns["gap"][nexts] = gaps[rows + 1] + earlier
    if "clock" in columns and removed:
        columns["clock"][nexts] = waits["clock"][rows]
    own, lengths = replace(waits, columns=columns, offsets=offsets), np.nan_to_num(columns["gap"])
    histories = distribution.model.histories(own, np.arange(len(own)))
    passed, totals = (np.append(0, np.cumsum(part)) for part in (lengths, distribution.cumulative(histories, lengths)))
    moments = np.minimum((passed[nexts] + earlier)[:, None] + lags, passed[offsets[1:], None])
    within = np.minimum(np.searchsorted(passed, moments, "right") - 1, offsets[1:, None] - 1).ravel()
    partial = distribution.cumulative(histories.take(within), moments.ravel() - passed[within])
    return np.diff((totals[within] + partial).reshape(moments.shape))
