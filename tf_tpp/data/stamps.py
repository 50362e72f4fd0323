"""A stamp that lies in several columns, and the time that they make together."""

from collections import Counter

import numpy as np
import pandas as pd

from tf_tpp.data import dates, numbers
from tf_tpp.data.table import as_text

# The column of each part. "time" is a number, a date or a whole stamp; "clock" is a time of day; "half" is AM or PM.
Stamp = dict[str, int]
CALENDAR = ("year", "month", "day")
# Of each part that is a number: its length in nanoseconds, and the value that it stays under. Catalogues round
# seconds up to 60 and beyond without carrying them over.
HOURS = {"hour": (3600e9, 25), "minute": (60e9, 99), "second": (1e9, 99)}
FRACTIONS = {"fraction": (1e9, 1), "millisecond": (1e6, 10**3), "microsecond": (1e3, 10**6), "nanosecond": (1, 10**9)}
LENGTHS = HOURS | FRACTIONS
_UNKNOWN = r"^(?i:0*|nan|na|null)$"  # a month or a day
_FROM_CLOCK = r"[T ]\d\d?:\d\d.*$"


def _stamp_text(frame: pd.DataFrame, stamp: Stamp) -> pd.Series:
    """The stamps as text, without the parts in LENGTHS."""
    parts = {part: as_text(frame[column]) for part, column in stamp.items()}
    if len(parts) == 1:
        return parts.popitem()[1]
    parts = {part: text.str.replace(r"^(\d+)[.,]0*$", r"\1", regex=True) for part, text in parts.items()}
    text = parts.get("time", pd.Series("", frame.index, dtype="str"))
    if "month" in parts:
        month, day = (parts.get(p, text).mask(lambda cells: cells.str.match(_UNKNOWN), "1") for p in CALENDAR[1:])
        year = parts.pop("year", text + str(dates.NO_YEAR)).str.replace(r"^([0-4]\d)$", r"20\1", regex=True)
        year = year.str.replace(r"^(\d\d)$", r"19\1", regex=True).str.replace(r"^(\d{3})$", r"0\1", regex=True)
        text = year + "-" + month + "-" + day
    if "clock" in parts:
        clock = parts["clock"].str.replace(r"^(1899-12-3\d|1900-01-01|1970-01-01)[T ]|^0 days ", "", regex=True)
        if (bare := clock.str.fullmatch(r"\d+")).any():  # HHMM or HHMMSS, perhaps without leading zeros
            spelt = clock.str.pad(6 if clock[bare].str.len().max() > 4 else 4, fillchar="0")
            clock = clock.mask(bare, spelt.str.replace(r"(\d\d)", r":\1", regex=True).str[1:])
        text = text.str.replace(_FROM_CLOCK, "", regex=True) + " " + clock.replace("", "?")
        text = text.mask(clock.str.match(r"\d+[-/.]\d+[-/.]\d+[T ]"), clock)  # a whole stamp in the clock's place
    elif "hour" in parts:
        text = text.str.replace(_FROM_CLOCK, "", regex=True) + " 0:00"
    for part in filter(parts.__contains__, ("half", "year", "zone")):
        text += " " + (parts[part].replace("", "?") if part == "half" else parts[part])
    return text.str.strip()


def lengths(frame: pd.DataFrame, stamp: Stamp, decimal: str | None, mended: Counter[str]) -> np.ndarray:
    """The sum of the parts in LENGTHS; NaT where one is impossible, or is blank though a finer one is not."""
    total, (valid, blank, carried) = np.zeros(len(frame)), (np.full(len(frame), b) for b in (True, False, False))
    for part in filter(stamp.__contains__, (*CALENDAR[1:], *LENGTHS)):
        cells = frame[stamp[part]]
        missing = as_text(cells).str.fullmatch(_UNKNOWN if part in CALENDAR else numbers.MISSING.pattern).to_numpy()
        values = np.where(missing, 0, numbers.parse_numbers(cells, decimal).to_numpy(float))
        valid &= ~blank | (values == 0)
        blank |= missing
        if part in LENGTHS:
            valid &= (values >= 0) & (values < LENGTHS[part][1])
            carried |= values >= {"hour": 24, "minute": 60, "second": 60}.get(part, np.inf)
            total += np.rint((values % 12 if part == "hour" and "half" in stamp else values) * LENGTHS[part][0])
    mended["had blank parts, which were filled in with their first value, such as 0 seconds"] += blank.sum()
    mended["had an hour of 24, or 60 or more minutes or seconds, which were carried over"] += carried.sum()
    return np.where(valid, total, np.nan).astype("m8[ns]")


def parse_stamps(
    frame: pd.DataFrame, stamp: Stamp, order: str, decimal: str | None, mended: Counter[str]
) -> tuple[np.ndarray, np.ndarray]:
    """As `dates.parse_dates`, or durations for a stamp with no date. `mended` counts the rows filled in or carried."""
    order = order if stamp.keys() & {"time", "month"} else dates.UNDATED
    times, offsets = dates.parse_dates(_stamp_text(frame, stamp), order)
    if stamp.keys() & {"month", *LENGTHS}:
        times = dates.shifted(times, lengths(frame, stamp, decimal, mended))
    return times, offsets
