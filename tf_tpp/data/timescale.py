"""Converting between the user's times (dates or numbers) and float64 working times."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tf_tpp.errors import InputError

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
MONDAY = pd.Timestamp("1970-01-05")
DAY = 86_400
WEEK, YEAR = 7 * DAY, 365.25 * DAY


@dataclass(frozen=True)
class Timescale:
    """Working times are seconds since `origin`, or the user's own numbers if there is no origin."""

    origin: pd.Timestamp | None = None
    unix_unit: str | None = None  # the user's numbers are Unix times in this unit
    unit: str = "file units"

    @classmethod
    def of(cls, values: pd.Series, unix_unit: str | None = None) -> Timescale:
        """The scale for a column of dates, durations or numbers."""
        if values.dtype.kind != "M":
            return cls(unit="seconds") if values.dtype.kind == "m" else cls()
        first = values.min() if len(values) else pd.Timestamp(0, tz=values.dt.tz)
        nanoseconds = values.dt.unit == "ns" and bool((values.array.asi8 % 1000).any())
        whole_second = first - pd.Timedelta(first.microsecond * 1000 + first.nanosecond).as_unit(first.unit)
        return cls(whole_second.as_unit("ns" if nanoseconds else "us"), unix_unit, "seconds")

    @property
    def epoch(self) -> float:
        """What turns a working time into one that is the same for any reading of the events: for dates, Unix time."""
        return 0.0 if self.origin is None else self.origin.timestamp()

    def to_times(self, values: pd.Series) -> np.ndarray:
        if self.origin is not None:
            counts = values.dt.as_unit(self.origin.unit).array.asi8
            return (counts - self.origin.asm8.astype(np.int64)) / PER_SECOND[self.origin.unit]
        if values.dtype.kind == "m":
            return values.to_numpy() / np.timedelta64(1, "s")
        return values.to_numpy(np.float64)

    def to_time(self, value: Any) -> float:
        """One date or number, possibly as text, as a working time. A date without a zone is in the events' zone."""
        if self.origin is None:
            return self._to_number(value)
        date = self._to_date(value)
        if date.tz is not None and self.origin.tz is None:
            raise InputError(
                f"{value!r} has a time zone, but the events' dates have none. "
                "Leave the zone out, or name the events' zone with --timezone."
            )
        if date.tz is None and self.origin.tz is not None:
            date = date.tz_localize(self.origin.tz, ambiguous=True, nonexistent="shift_forward")
        counts = [int(t.asm8.astype(np.int64)) * (10**9 // PER_SECOND[t.unit]) for t in (date, self.origin)]
        return (counts[0] - counts[1]) / 10**9

    def to_working(self, values: Any) -> np.ndarray:
        """Working times as they are, and any other values as `to_time` takes them, in the same shape."""
        given = np.asarray(values)
        if given.dtype.kind in "fiu":
            return given.astype(np.float64)
        return np.array([self.to_time(value) for value in given.ravel()]).reshape(given.shape)

    def _to_number(self, value: Any) -> float:
        try:
            is_duration = isinstance(value, timedelta | np.timedelta64)
            number = pd.Timedelta(value) / pd.Timedelta(1, "s") if is_duration else float(value)
        except TypeError, ValueError:
            number = np.nan
        if np.isfinite(number):
            return number
        if self.unit == "seconds":
            raise InputError(
                f"{value!r} is not a finite number, but the events' times are times of day or elapsed times. "
                "Give a number of seconds, such as 34200 for 09:30."
            )
        raise InputError(
            f"{value!r} is not a finite number, but the events' times are plain numbers. "
            "Give a number or, if they are Unix times, their unit with --unit."
        )

    def _to_date(self, value: Any) -> pd.Timestamp:
        number = pd.to_numeric(value, errors="coerce") if isinstance(value, str | int | float | np.number) else np.nan
        if self.unix_unit and np.isfinite(number):
            date = unix_dates(pd.Series([number]), self.unix_unit).iloc[0]
            if pd.isna(date):
                raise InputError(
                    f"{value!r} is out of range for a Unix time in {self.unix_unit}. "
                    "Give it in the same unit as the events, or as a date."
                )
            return date
        date = pd.to_datetime(value, format="ISO8601", errors="coerce")
        # pandas reads "now" and "today" from the wall clock, and a number as nanoseconds since 1970.
        if pd.isna(date) or isinstance(value, int | float | np.number) or value in ("now", "today"):
            raise InputError(f"{value!r} is not a date. Write it like 2024-03-01 or '2024-03-01 14:30:00'.")
        return date

    def from_times(self, times: Any) -> Any:
        """Working times as dates in the user's zone (NaT where there is no such date), or as numbers."""
        times = np.asarray(times, np.float64)
        if self.origin is None:
            return times[()]
        flat, per_second = times.ravel(), PER_SECOND[self.origin.unit]
        origin = self.origin.asm8.astype(np.int64)
        valid = np.abs(flat + origin / per_second) < min(2.5e11, 9.2e18 / per_second)  # before the year 10000
        fraction, whole = np.modf(np.where(valid, flat, 0.0))
        counts = origin + whole.astype(np.int64) * per_second + np.rint(fraction * per_second).astype(np.int64)
        dates = pd.DatetimeIndex(counts.view(f"M8[{self.origin.unit}]")).where(valid)
        if self.origin.tz is not None:
            dates = dates.tz_localize("UTC").tz_convert(self.origin.tz)
        return dates[0] if times.ndim == 0 else dates

    def clock(self, times: Any) -> np.ndarray:
        """Seconds on the local wall clock since the Monday 00:00 before the origin, in the shape of `times`."""
        if self.origin is None:
            raise InputError("The events' times are plain numbers, so they have no time of day.")
        times = np.asarray(times, np.float64)
        wall_origin = self.origin.tz_localize(None)
        since_monday = (wall_origin.as_unit("s") - MONDAY).total_seconds() % WEEK
        if self.origin.tz is None or self.origin.tz.utcoffset(None) is not None:  # a fixed offset
            return times + since_monday
        wall = self.from_times(times.ravel()).tz_localize(None)
        return ((wall - wall_origin) / pd.Timedelta(1, "s")).to_numpy().reshape(times.shape) + since_monday


def unix_dates(numbers: pd.Series, unit: str) -> pd.Series:
    """Unix times as dates in UTC, NaT where out of range. Integers keep every digit."""
    if unit not in PER_SECOND:
        raise InputError(f"The unit of Unix times is one of {', '.join(PER_SECOND)}, not {unit!r}.")
    resolution = "ns" if unit == "ns" else "us"
    factor = PER_SECOND[resolution] // PER_SECOND[unit]
    valid = numbers.astype(float).abs() < min(2.5e11 * PER_SECOND[unit], 9.2e18)
    values = numbers.where(valid, 0).to_numpy()
    counts = values.astype(np.int64) * factor
    if values.dtype.kind == "f":
        counts += np.rint(np.modf(values)[0] * factor).astype(np.int64)
    return pd.Series(counts.view(f"M8[{resolution}]"), numbers.index).where(valid).dt.tz_localize("UTC")


def find_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise InputError(f"{name!r} is not a time zone. Give a name such as UTC or America/New_York.") from None


def in_zone(dates: pd.Series, timezone: str, notices: list[str]) -> pd.Series:
    """Dates that carry a zone are converted to `timezone`; others are taken to be its wall-clock times."""
    zone = find_zone(timezone)
    if dates.dt.tz is not None:
        return dates.dt.tz_convert(zone)
    local = dates.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if unclear := int(local.isna().sum() - dates.isna().sum()):
        notices.append(
            f"{unclear:,} times fall in an hour that the clocks of {timezone} repeated or skipped; "
            "they were read with the offset that held before the change."
        )
        local = dates.dt.tz_localize(zone, ambiguous=np.ones(len(dates), bool), nonexistent=pd.Timedelta(hours=1))
    return local
