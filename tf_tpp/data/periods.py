"""The periods of rows that count events: how long each lasts, and the window that they cover."""

import numpy as np
import pandas as pd

from tf_tpp.data import ticks
from tf_tpp.data.columns import Columns
from tf_tpp.data.limits import check_events
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError


def find_periods(times: np.ndarray, scale: Timescale, tick: float | None) -> tuple[np.ndarray, np.ndarray, float]:
    """Where each row's period begins in working time, its length, and the usual length: `tick`, if that is given."""
    distinct, places = np.unique(times, return_inverse=True)
    wall = scale.clock(distinct) if scale.origin else distinct
    if daily := bool(scale.origin) and not (wall % 86400).any():
        days = scale.from_times(distinct).tz_localize(None)
        if not tick and len(days) > 1 and (days.is_month_start.all() or days.is_month_end.all()):
            step = pd.DateOffset(months=int(np.gcd.reduce(np.diff(12 * days.year + days.month))))
            firsts = days if days.is_month_start.all() else days + pd.Timedelta(days=1) - step
            begins, ends = (np.array(list(map(scale.to_time, part))) for part in (firsts, firsts + step))
            return begins[places], (ends - begins)[places], float(np.median(ends - begins))
    if not tick and len(steps := np.diff(distinct)) and np.median(steps) < 1.05 * steps.min():
        tick = np.median(steps)  # also among days of 23 and 25 hours
    tick = tick or ticks.find_tick(wall if daily else distinct, np.zeros(len(distinct))) or 86400 * daily
    if not 0 < tick < np.inf:
        raise InputError("Counts need the length of their rows' period. Give it with --tick.")
    steps = np.diff(distinct, append=np.inf)
    return times, np.where(np.abs(steps - tick) < 0.05 * tick, steps, tick)[places], float(tick)


def cover(rows: Columns, starts: np.ndarray, ends: np.ndarray, tick: float) -> None:
    """Make the windows, in place, cover whole periods: all the rows' where no bound is given."""
    begins, owners, finishes = rows["recorded"], rows["sequence"], rows["recorded"] + rows["period"]
    firsts = np.full(len(starts), begins.min())
    if not rows["count"].all():  # a table that lists its empty periods shows when each sequence began
        firsts[np.unique(owners)] = pd.Series(begins).groupby(owners).min()
    starts[:] = np.where(np.isnan(starts) | ((firsts - tick < starts) & (starts < firsts)), firsts, starts)
    ends[np.isnan(ends)] = finishes.max()
    for bounds, moved in ((starts, finishes), (ends, begins)):
        cut = (begins < bounds[owners]) & (bounds[owners] < finishes - 1e-6 * tick)
        bounds[owners[cut]] = moved[cut]


def repeated(order: np.ndarray, rows: Columns, seed: int) -> np.ndarray:
    """The sorted `order` with each row as often as its `count`, which is taken out of `rows`."""
    counts = rows.pop("count")[order]
    check_events(counts.sum())
    if not counts.any():
        raise InputError("Every count is 0, so there are no events.")
    order = np.repeat(order, counts.astype(np.int64))
    if "mark" in rows:  # within a period the marks came in no known order, and not one kind after another
        draws = np.random.default_rng(abs(seed)).random(len(order))
        order = order[np.lexsort((draws, rows["recorded"][order], rows["sequence"][order]))]
    return order
