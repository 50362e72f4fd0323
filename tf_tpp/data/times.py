"""Turning the chosen columns into times, batch by batch."""

from datetime import timedelta
from datetime import timezone as fixed_zone

import numpy as np
import pandas as pd

from tf_tpp.data import dates, numbers
from tf_tpp.data.cell_types import column_kind, decimal_sign
from tf_tpp.data.table import RowError, Table, show
from tf_tpp.data.timescale import PER_SECOND, in_zone, unix_dates
from tf_tpp.errors import InputError

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}


class TimeParser:
    """Collects the times of each batch given to `add`; `finish` joins them."""

    def __init__(
        self,
        table: Table,
        columns: list[int],
        unit: str | None,
        order: str | None,
        decimal: str | None,
        notices: list[str],
    ) -> None:
        self.table, self.columns, self.unit, self.notices = table, columns, unit, notices
        self.title = ",".join(map(table.title, columns))
        first = table.sample[columns[0]]
        kind = "stamp" if len(columns) > 1 else column_kind(first)
        if unit and kind != "number" and first.astype(str).map(numbers.is_number).all():
            kind = "number"
        self.kind = "date" if kind in ("stamp", "day") else kind or "number"
        if unit and self.kind != "number":
            notices.append(f"--unit was not needed: column {show(self.title)} does not hold plain numbers.")
            self.unit = None
        self.decimal = decimal or decimal_sign(table, columns[0])
        if order not in (None, *ORDERS):
            raise InputError(f"--date-order is one of {', '.join(ORDERS)}, not {show(order)}.")
        self.order = order or (self._find_order() if self.kind == "date" and first.dtype.kind != "M" else None)
        self._values: list[np.ndarray] = []
        self._offsets: list[np.ndarray] = []

    def _text(self, frame: pd.DataFrame) -> pd.Series:
        """The stamps as text, with those in several columns joined."""
        parts = [frame[column].astype(str).fillna("") for column in self.columns]
        if len(parts) == 1:
            return parts[0]
        if len(parts) == 2:
            day = parts[0].str.replace(rf"[T ]{dates.CLOCK}.*$", "", regex=True)
            clock = parts[1].str.replace(r"^(1899-12-3\d|1900-01-01|1970-01-01)[T ]|^0 days ", "", regex=True)
            clock = clock.str.replace(r"^(\d\d)(\d\d)(\d\d)$", r"\1:\2:\3", regex=True)
            clock = clock.str.replace(r"^(\d\d)(\d\d)$", r"\1:\2", regex=True).replace("", "?")
            return (day + " " + clock).mask(clock.str.match(r"\d+[-/.]\d+[-/.]\d+[T ]"), clock)
        parts += [pd.Series("0", frame.index, dtype=str)] * (6 - len(parts))
        hour, minute, second = (part.str.replace(r"^(\d(?:[.,]|$))", r"0\1", regex=True) for part in parts[3:])
        return parts[0] + "-" + parts[1] + "-" + parts[2] + " " + hour + ":" + minute + ":" + second

    def _find_order(self) -> str | None:
        """Read on until a date such as 13/02/2024 shows whether days or months come first."""
        if dates.open_days(self._text(self.table.sample)).empty:
            return None
        unclear = None
        for frame in self.table.batches(self.columns):
            for row, day in dates.open_days(self._text(frame)).items():
                possible = [order for order in ("dmy", "mdy") if dates.is_day(day, order)]
                if len(possible) == 1:
                    return possible[0]
                if dates.day_number(day, "dmy") != dates.day_number(day, "mdy"):
                    unclear = unclear or (row, day)
        if unclear and "." not in unclear[1]:  # dates with dots have the day first wherever they are in use
            raise RowError(
                unclear[0],
                f"{show(unclear[1])} may have the day or the month first, and no date in column {show(self.title)} "
                "settles it. Give --date-order dmy or --date-order mdy.",
            )
        return "dmy"

    def add(self, frame: pd.DataFrame, waits: bool) -> None:
        column = frame[self.columns[0]]
        if len(self.columns) == 1 and column.dtype.kind in "Mm":
            values = column.dt.tz_convert(None).to_numpy() if self._typed_zone() else column.to_numpy()
        elif self.kind == "date":
            values, offsets = self._dates(self._text(frame))
            self._offsets.append(offsets)
        elif self.kind == "clock":
            values = dates.parse_clocks(self._text(frame))
        else:
            values = self._numbers(column)
        if not (valid := np.isfinite(values)).all():
            raise self._unreadable(frame[~valid])
        if waits and (negative := values < np.zeros_like(values)).any():
            raise RowError(frame.index[negative][0], "a wait cannot be negative. Correct the row, or leave out --gaps.")
        self._values.append(values)

    def _typed_zone(self) -> object:
        return getattr(self.table.sample[self.columns[0]].dtype, "tz", None)

    def _dates(self, text: pd.Series) -> tuple[np.ndarray, np.ndarray]:
        if self.order is None and len(days := dates.open_days(text)):
            raise RowError(days.index[0], f"{show(days.iloc[0])} is spelt unlike the dates above. Give --date-order.")
        return dates.parse_dates(text, self.order or "dmy")

    def _numbers(self, column: pd.Series) -> np.ndarray:
        values = numbers.parse_numbers(column, self.decimal)
        if not self.unit:
            return values.to_numpy()
        stamps = unix_dates(values, self.unit).dt.tz_localize(None)
        digits = 9 - len(str(PER_SECOND[self.unit])) + 1  # that a nanosecond has after the decimal sign
        if (
            column.dtype == "str"
            and values.dtype.kind == "f"
            and column.str.contains(rf"[.,]\d{{{max(digits - 2, 1)}}}").any()
        ):
            # A float cannot hold a Unix time to the nanosecond, so read the two sides of the decimal sign apart.
            text = numbers.plain_spelling(column, self.decimal)
            if text.str.fullmatch(r"\d+(\.\d*)?").all() and (values < 9e9 * PER_SECOND[self.unit]).all():
                whole = text.str.replace(r"\..*", "", regex=True).astype("int64") * 10**digits
                fraction = "0" + text.str.replace(r"^\d+\.?", "", regex=True).str.ljust(digits, "0").str[:digits]
                return (whole + fraction.astype("int64")).to_numpy().view("M8[ns]")
        return stamps.to_numpy()

    def _unreadable(self, rows: pd.DataFrame) -> RowError:
        cell = " ".join(str(value) for value in rows.iloc[0][self.columns]).strip()
        if not cell:
            return RowError(
                rows.index[0],
                f"column {show(self.title)} is empty. Fill in the time, or leave such rows out with "
                f"--where {show(self.table.title(self.columns[-1]) + '!=')}.",
            )
        expected = {
            "date": f"a date with the {ORDERS[self.order]} (see --date-order)" if self.order else "a date",
            "clock": "a time of day",
            "number": f"a Unix time in {self.unit} (see --unit)" if self.unit else "a finite number or a date",
        }[self.kind]
        return RowError(
            rows.index[0],
            f"{show(cell)} in column {show(self.title)} is not {expected}. "
            "Correct the row, or choose another column with --time.",
        )

    def finish(self, timezone: str | None) -> pd.Series:
        """All the times: numbers, durations or dates, in `timezone` if there is one."""
        values = np.concatenate(self._values)
        self._values.clear()
        times = pd.Series(values, copy=False)
        if self.unit or self._typed_zone():
            return times.dt.tz_localize("UTC").dt.tz_convert(self._typed_zone() or "UTC")
        offsets = np.concatenate(self._offsets) if self._offsets else np.empty(0)
        zoned = offsets != dates.NO_ZONE
        if not zoned.any():
            return times
        distinct = pd.unique(offsets[zoned])
        if distinct.any():
            times -= np.where(zoned, offsets, 0).astype("m8[m]")
        times = times.dt.tz_localize("UTC")
        if not zoned.all():
            if timezone:
                times[~zoned] = in_zone(pd.Series(values[~zoned]), timezone, self.notices).dt.tz_convert("UTC").array
            elif distinct.any():
                raise InputError(
                    f"{zoned.sum():,} dates carry an offset and the rest do not. Name their zone with --timezone."
                )
            else:
                self.notices.append(f"{zoned.sum():,} dates say UTC and the rest name no zone; all were read as UTC.")
        if len(distinct) > 1 and not timezone:
            self.notices.append(
                "The dates carry several offsets, so they are shown in UTC. For local time, give --timezone."
            )
        elif distinct.any():
            times = times.dt.tz_convert(fixed_zone(timedelta(minutes=int(distinct[0]))))
        return times
