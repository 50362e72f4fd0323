"""The moments of a record from which a backtest forecasts."""

import math
from dataclasses import dataclass

import numpy as np

from tf_tpp.data.durations import spell_duration
from tf_tpp.data.events import Events
from tf_tpp.data.limits import MAX_FOLDS, MAX_FORECAST_ROWS
from tf_tpp.data.timescale import DAY, WEEK
from tf_tpp.errors import InputError, option

DEFAULT_FOLDS = 30  # intervals that hold 60% are then told from 90% 98 times in 100; with five folds, 32 times


@dataclass(frozen=True)
class Record:
    """When each sequence was watched. Arrays are (sequences,), in working time.

    Attributes:
        begins, ends: of the sequence. On a shared clock, all last to the latest event by default.
        first, last: of the record that it is part of, which is its own unless the clock is shared.
    """

    begins: np.ndarray
    ends: np.ndarray
    first: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, events: Events) -> Record:
        filled = np.diff(events.offsets) > 0
        firsts, lasts = np.full((2, len(filled)), np.nan)
        firsts[filled] = events.recorded[events.offsets[:-1][filled]]
        lasts[filled] = events.end_of_stamp(events.recorded[events.offsets[1:][filled] - 1])
        begins, ends = np.fmin(events.starts, firsts), np.where(np.isnan(until := events.watched_until), lasts, until)
        if events.shared_clock:
            return cls(begins, ends, np.full_like(ends, np.nanmin(begins)), np.full_like(ends, np.nanmax(ends)))
        return cls(begins, ends, begins, ends)

    @property
    def span(self) -> float:
        return float(np.nanmedian(self.last - self.first))


def plan_folds(events: Events, span: float, horizon: float, period: float, folds: int | None) -> tuple[int, float]:
    """How many forecasts to make, and how far apart. The last one's horizon ends with the record.

    A given number of `folds` lie end to end. By default they fill at most the record's second half, and overlap if
    they must.
    """
    room = int(min(span / horizon - 1, MAX_FOLDS))
    if room < 1:
        raise InputError(
            f"The record spans {spell_duration(span, events.unit)}, and a backtest needs at least two horizons of "
            f"{spell_duration(horizon, events.unit)}. Choose a shorter horizon."
        )
    rows = len(events.sequence_names) * math.ceil(horizon / period)
    most = max(MAX_FORECAST_ROWS // rows, 1)
    if folds is None:
        # Sequences with clocks of their own meet no common events, so each is a replay in itself.
        replays = 1 if events.shared_clock else len(events.sequence_names)
        wanted, free = min(math.ceil(DEFAULT_FOLDS / replays), most), max(span / 2 - horizon, 0)
        step = _step(events, horizon, period, free / (wanted - 1) if wanted > 1 else horizon)
        return min(wanted, 1 + int(free / step)), step
    if not (isinstance(folds, int | np.integer) and 1 <= folds <= room):
        raise InputError(
            f"This record and horizon allow 1 to {room:,} folds (the limit is {MAX_FOLDS:,}), not {folds}."
        )
    if period < horizon and folds > most:
        raise InputError(
            f"By fold, sequence and period this backtest has {folds * rows:,} rows; the limit is "
            f"{MAX_FORECAST_ROWS:,}. Lengthen {option('every')}, or give fewer {option('folds')}."
        )
    return int(folds), horizon


def _step(events: Events, horizon: float, period: float, longest: float) -> float:
    """The time between origins: at most the horizon and, if that can be, at most `longest`.

    It is a whole number of periods that shares no factor with a week's, so that each period ahead falls on all times
    of the day and week in turn. Otherwise the sixth day ahead might always be a Saturday.
    """
    if period == horizon:
        if longest >= horizon:
            return horizon
        grain = DAY if events.dated and horizon > DAY else horizon / 8
        if events.spread:  # within a tick, it is not known which events came first
            grain = math.ceil(grain / events.tick) * events.tick
        return min(max(longest // grain, 1) * grain, horizon)
    periods = max(int(min(longest, horizon) / period + 1e-9), 1)
    while events.dated and WEEK % period == 0 and math.gcd(periods, round(WEEK / period)) > 1:
        periods -= 1
    return periods * period
