"""Turning the chosen columns into times, batch by batch."""

from collections import Counter
from datetime import UTC, timedelta, timezone

import numpy as np
import pandas as pd

from tf_tpp.data import dates, numbers
from tf_tpp.data.open_dates import find_order, with_years
from tf_tpp.data.spelling import ORDERS, Spelling, filled
from tf_tpp.data.stamps import Stamp, lengths, parse_stamps
from tf_tpp.data.table import Table, as_text, show
from tf_tpp.data.timescale import PER_SECOND, in_zone, unix_dates
from tf_tpp.errors import InputError, RowError


class TimeParser:
    """Collects the times of each batch given to `add`; `finish` joins them."""

    def __init__(self, table: Table, stamp: Stamp, spelling: Spelling, waits: bool) -> None:
        self.stamp, self.spelling, self.waits, self.notices = stamp, spelling, waits, list[str]()
        self.columns, self.title = list(stamp.values()), table.title(*stamp.values())
        self.main = stamp.get("time", self.columns[0])
        self.kind = "clock" if stamp.keys() & {"clock", "hour"} else "number"
        held = spelling.column_kind([cell for cell in filled(table.sample[self.main]) if spelling.kind(cell)])
        if spelling.date_format or "month" in stamp or ("time" in stamp and held in ("stamp", "day")):
            self.kind = "date"
        if waits and self.kind == "date":
            raise InputError(f"--gaps needs waits, but column {show(self.title)} holds dates. Leave it out.")
        self.unit = spelling.unit if self.kind == "number" else None
        if spelling.unit and not self.unit:
            self.notices.append(f"--unit was not needed: column {show(self.title)} does not hold plain numbers.")
        self.decimal = spelling.decimal or numbers.decimal_sign(table, stamp.get("second", self.main))
        spelt = self.kind == "date" and "time" in stamp and not spelling.date_format
        self.order = spelling.date_order or (find_order(table, self.main) if spelt else None)
        self._zone, self._mended = None, Counter[str]()
        self._batches: list[tuple[np.ndarray, np.ndarray]] = []  # the values, and their offsets as in `dates`

    def add(self, frame: pd.DataFrame) -> None:
        values, offsets = self._parse(frame)
        if not (valid := np.isfinite(values)).all():
            raise self._unreadable(frame[~valid])
        if self.waits and len(negative := frame.index[values < np.zeros_like(values)]):
            raise RowError(negative[0], "a wait cannot be negative. Correct the row, or leave out --gaps.")
        self._batches.append((values, offsets))

    def _parse(self, frame: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        column = frame[self.main]
        if self.kind == "number" and not self.unit:
            return numbers.parse_numbers(column, self.decimal).to_numpy(), dates.no_zones(column)
        if self.unit:
            column = self._unix(frame, self.unit)
        elif len(self.columns) > 1 or column.dtype.kind not in "Mm":
            if not self.spelling.date_format:
                return parse_stamps(frame, self.stamp, self.order or "", self.decimal, self._mended)
            first, *rest = (as_text(frame[column]) for column in self.columns)
            column = dates.parse_format(first.str.cat(rest, sep=" ") if rest else first, self.spelling.date_format)
        if zone := getattr(column.dtype, "tz", None):
            self._zone = zone if self._zone in (None, zone) else UTC
            return column.dt.tz_convert(None).to_numpy(), np.zeros(len(column), np.int16)
        return column.to_numpy(), dates.no_zones(column)

    def _unix(self, frame: pd.DataFrame, unit: str) -> pd.Series:
        column, rest = frame[self.main], lengths(frame, self.stamp, self.decimal, self._mended)
        values = numbers.parse_numbers(column, self.decimal)
        if (column.dtype, values.dtype) == ("str", float) and column.str.len().max() > 16:
            # A float cannot hold so many digits, so read the two sides of the decimal sign apart.
            text = numbers.plain_spelling(column, self.decimal)
            if text.str.fullmatch(r"\d{1,18}(\.\d*)?").all():
                values = numbers.parse_numbers(text.str.replace(r"\..*", "", regex=True), ".")
                fractions = numbers.parse_numbers(text.str.replace(r"^\d+", "0", regex=True), ".").to_numpy()
                rest = rest + np.rint(fractions * 1e9 / PER_SECOND.get(unit, 1)).astype("m8[ns]")
        times = unix_dates(values, unit).dt.tz_localize(None).to_numpy()
        return pd.Series(dates.shifted(times, rest) if rest.view(int).any() else times).dt.tz_localize("UTC")

    def _unreadable(self, rows: pd.DataFrame) -> RowError:
        if not (cell := " ".join(as_text(rows[column]).iloc[0] for column in self.columns).strip()):
            advice = f"Fill in the time, or leave such rows out with --where {show(self.title.split(',')[-1] + '!=')}"
            return RowError(rows.index[0], f"column {show(self.title)} is empty. {advice}.")
        expected = {"date": "a date", "clock": "a time of day", "number": "a finite number or a date"}[self.kind]
        expected += f" with the {ORDERS[self.order]} (see --date-order)" if self.order else ""
        expected = f"a Unix time in {self.unit} (see --unit)" if self.unit else expected
        advice = "Correct the row, give the spelling with --date-format, or choose another column with --time"
        return RowError(rows.index[0], f"{show(cell)} in column {show(self.title)} is not {expected}. {advice}.")

    def finish(self) -> pd.Series:
        """All the times: numbers, durations or dates, in the user's zone if there is one."""
        values, offsets = map(np.concatenate, zip(*self._batches, strict=True))
        self._batches.clear()
        self.notices += [f"{count:,} stamps {what}." for what, count in self._mended.items() if count]
        self.notices += [f"Dates were read with the {ORDERS[self.order]}."] if self.order else []
        if values.dtype.kind == "M":
            times = self._zoned(with_years(values, self.spelling.year, self.notices), offsets)
            return in_zone(times, self.spelling.timezone, self.notices) if self.spelling.timezone else times
        if self.spelling.timezone:
            raise InputError("--timezone needs dates, but the times are plain numbers. For Unix times, add --unit.")
        if values.dtype.kind in "iu" and values.max() > 2**53 and len(pd.unique(values * 1.0)) < len(pd.unique(values)):
            raise InputError("the times have more digits than a float holds. If they are Unix times, give --unit ns.")
        return pd.Series(values, copy=False)

    def _zoned(self, values: np.ndarray, offsets: np.ndarray) -> pd.Series:
        times, zoned, named = pd.Series(values, copy=False), offsets != dates.NO_ZONE, self.spelling.timezone
        if not zoned.any():
            return times
        if (distinct := pd.unique(offsets[zoned])).any():
            times = times - np.where(zoned, offsets, 0).astype("m8[m]")
        times = times.dt.tz_localize("UTC")
        if named and not zoned.all():
            times[~zoned] = in_zone(pd.Series(values[~zoned]), named, self.notices).dt.tz_convert("UTC").array
        elif distinct.any() and not zoned.all():
            raise InputError(f"only {zoned.sum():,} dates carry an offset. Name the others' zone with --timezone.")
        elif not zoned.all():
            self.notices.append(f"{zoned.sum():,} dates say UTC and the rest name no zone; all were read as UTC.")
        if len(distinct) > 1 and not named:
            self.notices.append("Dates with several offsets are shown in UTC. For local time, give --timezone.")
        offset = timezone(timedelta(minutes=int(distinct[0]))) if len(distinct) == 1 else UTC
        return times.dt.tz_convert(self._zone or offset)
