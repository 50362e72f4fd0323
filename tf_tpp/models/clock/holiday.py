"""Public holidays as a factor of the clock. A working day that is one takes on some of the weekend's rhythm."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from tf_tpp.data.days_off import days_off
from tf_tpp.data.timescale import YEAR, Timescale
from tf_tpp.models.clock.drivers import to_speed
from tf_tpp.models.clock.timeline import Factor
from tf_tpp.models.parts import Part

KINDS = ("on a weekend", "between days off", "the day before", "the day after")
YEARS = range(1900, 2101)
# The error of a day's effect, as a share of it. The effects of single holidays on bike trips differ by about half.
SEEN_DOUBT, NEW_DOUBT = 0.25, 0.6
BRIDGE = 0.5  # how much of a holiday a working day between days off is, before the record says otherwise


class Days(NamedTuple):
    """(days,) each, from a `first` one that counts from 1970."""

    first: int
    names: np.ndarray  # of a holiday on a working day; else ""
    off: np.ndarray  # how much of a holiday a working day is
    kinds: np.ndarray  # (days, KINDS)
    weekend: list[int]


@lru_cache(8)
def special_days(region: str, first_year: int, last_year: int) -> Days:
    """With a year to spare on either side."""
    years = range(max(first_year - 1, YEARS.start), min(last_year + 2, YEARS.stop)) or YEARS[:1]
    found, weekend = days_off(region, years)
    dates = pd.date_range(f"{years[0]}-01-01", f"{years[-1]}-12-31")
    names = np.array([found.get(day, "") for day in dates.date], object)
    holiday, resting = names != "", np.isin(dates.day_of_week, weekend)
    working, taken = ~(holiday | resting), holiday & ~resting
    before, after = np.roll(taken, -1) & working, np.roll(taken, 1) & working
    lone = (before | after) & ~np.roll(working, 1) & ~np.roll(working, -1)
    bridge = lone | (working & ndimage.binary_closing(holiday, np.ones(7)))  # or within a week that two enclose
    kinds = np.stack([holiday & resting, bridge, before & ~bridge, after & ~bridge], axis=1)
    return Days((dates[0] - pd.Timestamp(0)).days, np.where(taken, names, ""), taken + BRIDGE * bridge, kinds, weekend)


@dataclass(frozen=True)
class Holidays(Part):
    """The log speed is the `coefficients` times these columns, in which a working day is as much `off` as `Days` says:
    off; the same for each of the `names` alone; then all of those times the `shape`; and the `KINDS` of days.

    Attributes:
        shape: (7, 24) the log of the weekend's rhythm over each weekday's.
        coefficients: empty if holidays showed no effect.
    """

    name = "holidays"
    region: str
    names: Sequence[str] = ()
    shape: Sequence[Sequence[float]] = ()
    coefficients: Sequence[float] = ()
    covariance: Sequence[Sequence[float]] = ()

    def columns(self, off: np.ndarray, names: np.ndarray, kinds: np.ndarray, shape: np.ndarray) -> np.ndarray:
        levels = np.c_[off, names[:, None] == np.array(self.names, object)].astype(float)
        return np.c_[levels, levels * shape[:, None], kinds]


class HolidayFactor(Factor):
    """Holidays on the wall clock of a `scale`."""

    def __init__(self, holidays: Holidays, region: str, scale: Timescale, first: float, last: float) -> None:
        self.holidays, self.scale = holidays, scale
        years = np.clip(1970 + np.array([first, last]) // YEAR, YEARS[0], YEARS[-1])
        self.days = special_days(region, int(years[0]), int(years[1]))
        self.special = (self.days.off > 0) | self.days.kinds.any(axis=1)
        self.special[[0, -1]] = False

    def _places(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each time's place among the days, and its hour. The first and the last day stand for all beyond."""
        wall = self.scale.from_times(times - self.scale.epoch).tz_localize(None).to_numpy().astype("M8[h]")
        day, hour = np.divmod(wall.astype(np.int64), 24)
        return np.clip(day - self.days.first, 0, len(self.special) - 1), hour

    def columns(self, times: np.ndarray) -> np.ndarray:
        (place, hour), days = self._places(times), self.days
        own = place[rows := self.special[place]]
        shape = np.array(self.holidays.shape)[(own + days.first + 3) % 7, hour[rows]]  # 1970 began on a Thursday
        columns = self.holidays.columns(days.off[own], days.names[own], days.kinds[own], shape)
        found = np.zeros((len(times), columns.shape[1]), np.float32)
        found[rows] = columns
        return found

    def doubts(self, times: np.ndarray) -> np.ndarray:
        place = self._places(times.ravel())[0].reshape(times.shape)
        seen = np.isin(self.days.names[place], self.holidays.names)
        return (self.days.off[place] > 0) * np.where(seen, SEEN_DOUBT, NEW_DOUBT)

    def between(self, first: float, last: float) -> list[str]:
        """The names of the holidays on working days from one time until before another."""
        begin, end = self._places(np.array([first, max(first, last - 1)]))[0]
        return [name for name in dict.fromkeys(self.days.names[begin : end + 1]) if name]

    def knots(self, first: float, last: float) -> np.ndarray:
        hours = np.unique(24 * (np.flatnonzero(self.special)[:, None] + self.days.first) + np.arange(25))
        dates = pd.DatetimeIndex(hours.astype("M8[h]"))
        if self.scale.origin is not None and (zone := self.scale.origin.tz) is not None:
            dates = dates.tz_localize(zone, ambiguous=np.ones(len(dates), bool), nonexistent="shift_forward")
        times = dates.as_unit("s").asi8.astype(float)
        return times[times > first]

    def speeds(self, knots: np.ndarray) -> np.ndarray:
        return to_speed(self.columns((knots[1:] + knots[:-1]) / 2) @ np.array(self.holidays.coefficients))
