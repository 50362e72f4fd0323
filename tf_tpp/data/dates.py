"""Reading dates and times of day in their usual spellings.

Arrow reads plain ISO stamps, and cuts any other into a day, a time of day and a zone. Days and zones repeat, so each
distinct one is read once.
"""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NO_ZONE = np.int16(-9999)  # in place of an offset in minutes
NO_YEAR = 9996  # in place of a year that the stamp leaves out; a leap year
UNDATED = "undated"  # in place of an order of day, month and year
UNREAD = -(2**40)  # in place of a day or an offset
_MONTHS = "january february march april may june july august september october november december"
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "KST": 9}
_ZONES |= {"MSK": 3, "SGT": 8, "HKT": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}

MONTH = f"(?i:{'|'.join(_MONTHS.split())}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
WEEKDAY = r"(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?)"
HALF = r"[AaPp]\.? ?[Mm]\.?"
ZONE = rf"(?:(?:UTC|GMT) ?)?[+-](?:0\d|1[0-4]):?(?:00|30|45)|(?:UTC|GMT)[+-]\d\d?|{'|'.join(_ZONES)}"
COMPACT = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:[T _]?([0-2]\d)([0-5]\d)([0-5]\d)?([.,]\d+)?(Z|[+-]\d+)?)?"
_STAMP = (
    r"^\[?(?P<day>.*?)(?:(?:^|[Tt ]|\b[_:,-]|_)(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    rf"(?::(?P<second>\d\d)(?P<fraction>[.,]\d+|:\d\d\d)?)? ?(?P<half>{HALF})?(?P<year> \d{{4}})? ?"
    rf"(?P<zone>(?i:{ZONE})|[+-]\d\d?(?::?\d\d)?|[A-Z]{{1,2}}[SD]T)?(?: (?:{'|'.join(_ZONES)})| \(.*\)|\[.*\])?"
    r"(?P<after> \d{4}|,? \d+[-/.]\d+[-/.]\d+)?)?\]?$"
)
_NUMERIC_DAY = re.compile(r"(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{1,4})[.日일]?", re.ASCII)
_FILLER = re.compile(rf"(?i)\b{WEEKDAY}\b\.?|\b(at|of)\b|(?<=\d)(st|nd|rd|th)\b")


@lru_cache(maxsize=100_000)
def day_number(text: str, order: str) -> int:
    """Days since 1970. `order` is needed only where the spelling leaves it open. A month means its first day."""
    if order == UNDATED:
        return int(match[1] or 0) if (match := re.fullmatch(r"(?:(\d{1,5}) days?,?)?", text)) else UNREAD
    text = re.sub(r"^(\d{4}-\d\d)$", r"\1-01", _FILLER.sub("", text).strip(" ,-"))
    words, numbers = re.findall(r"[^\W\d]+", text.lower()), re.findall(r"[0-9]+", text)
    if match := _NUMERIC_DAY.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text, re.ASCII):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=False))
    elif len(words) == 1 and re.fullmatch(MONTH, words[0], re.ASCII) and len(numbers) in (1, 2):
        if len(numbers) == 1 and " " in text:
            numbers, order = [*numbers, "1" if len(numbers[0]) == 4 else str(NO_YEAR)], "dmy"
        parts = dict(zip("yd" if len(numbers[0]) == 4 or order == "ymd" else "dy", numbers, strict=False))
        parts["m"] = str([name[:3] for name in _MONTHS.split()].index(words[0][:3]) + 1)
    else:
        return UNREAD
    if len(parts) == 3 and len(parts["y"]) in (2, 4) and len(parts["d"]) <= 2:
        with suppress(ValueError):
            year = int(parts["y"]) if len(parts["y"]) == 4 else 1950 + (int(parts["y"]) - 50) % 100
            return (date(year, int(parts["m"]), int(parts["d"])) - date(1970, 1, 1)).days
    return UNREAD


def _offset_minutes(zone: str) -> int:
    if not zone or zone.upper() in _ZONES:
        return 60 * _ZONES[zone.upper()] if zone else int(NO_ZONE)
    match = re.fullmatch(r"(?i)(?:UTC|GMT)? ?([+-])(1[0-4]|0?\d):?([0-5]\d)?", zone)
    return int(match[1] + "1") * (60 * int(match[2]) + int(match[3] or 0)) if match else UNREAD


@lru_cache(maxsize=10_000)
def kind_of(cell: str) -> str | None:
    """Either "date" for a day with or without a time, "clock" for a time of day alone, else None."""
    if len(cell) > 80 or not re.search(r"[0-9]", cell):
        return None
    if re.fullmatch(COMPACT, cell):
        return "date"
    if not (match := re.match(_STAMP, " ".join(cell.split()), re.ASCII)):
        return None
    day = match["day"] + (match["year"] or "") + (match["after"] or "")
    if match["hour"] and day_number(day, UNDATED) != UNREAD:
        return "clock"
    return "date" if any(day_number(day, order) != UNREAD for order in ("dmy", "mdy", "ymd")) else None


def _cut(text: pd.Series) -> dict[str, pa.Array]:
    """The parts of each stamp, as text; a cell that is no stamp has "?" for its day."""
    text = text.str.replace("[ \t\u00a0\u202f]{2,}|[\t\u00a0\u202f]", " ", regex=True)
    if (compact := text.str.fullmatch(COMPACT)).any():
        spelt = text.str.replace(f"^{COMPACT}$", r"\1-\2-\3 \4:\5:\6\7\8", regex=True)
        text = text.mask(compact, spelt.str.replace(r" ::$|:$|:([Z+-])", r"\1", regex=True))
    found = pc.extract_regex(pa.chunked_array(pa.array(text, pa.string())).combine_chunks(), _STAMP)
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}
    parts["day"] = pc.binary_join_element_wise(parts["day"], parts["year"], parts["after"], "").fill_null("?")
    return {name: part.fill_null("") for name, part in parts.items()}


def _integers(digits: pa.Array) -> np.ndarray:
    return np.asarray(pc.cast(pc.utf8_lpad(digits, 1, "0"), pa.int64()))


def _time_of_day(parts: dict[str, pa.Array], hours: int) -> np.ndarray:
    """Nanoseconds since midnight; NaT if impossible."""
    hour, minute, second = (_integers(parts[name]) for name in ("hour", "minute", "second"))
    morning, afternoon = (np.asarray(pc.starts_with(pc.ascii_lower(parts["half"]), letter)) for letter in "ap")
    valid = (minute < 60) & (second <= 60) & (hour * 60 + minute <= np.where(morning, 12 * 60 + 59, hours * 60))
    hour = hour + 12 * (afternoon & (hour < 12)) - 12 * (morning & (hour == 12))
    nanoseconds = _integers(pc.utf8_rpad(pc.utf8_slice_codeunits(parts["fraction"], 1, 10), 9, "0"))
    since = (((hour * 60 + minute) * 60 + second) * 10**9 + nanoseconds).view("m8[ns]")
    return np.where(valid, since, np.timedelta64("NaT", "ns"))


def shifted(times: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The sum, in nanoseconds only if they are needed and reach: they cover 292 years on either side of 1970."""
    coarse = lengths.astype("m8[us]")
    far = np.abs(times[~np.isnat(times)].astype(f"{times.dtype.kind}8[D]").view(np.int64)) > 106_000
    return times + (coarse if far.any() or not (coarse < lengths).any() else lengths)


def parse_dates(text: pd.Series, order: str) -> tuple[np.ndarray, np.ndarray]:
    """Each stamp's wall-clock time (NaT if unreadable), and its offset from UTC in minutes or else NO_ZONE.

    With the order UNDATED, the times are durations: 09:30, 25:30:00 or "1 days 01:30:00".
    """
    cells, utc = pa.array(text), bool(text.str.endswith("Z").all())
    with suppress(pa.ArrowException):
        kind = pa.null() if order == UNDATED else pa.timestamp("us", "UTC" if utc else None)
        cells[:100].cast(kind)  # a cast is slow to fail, so try a few cells first
        return np.asarray(cells.cast(kind)), np.zeros(len(text), np.int16) if utc else no_zones(text)
    parts = _cut(text)
    days, zones = parts["day"].dictionary_encode(), parts["zone"].dictionary_encode()
    day = np.array([day_number(d, order) for d in days.dictionary.to_pylist()], np.int64)[np.asarray(days.indices)]
    offset = np.array([_offset_minutes(z) for z in zones.dictionary.to_pylist()], np.int64)[np.asarray(zones.indices)]
    valid = (day != UNREAD) & (offset != UNREAD) & (order != UNDATED or np.asarray(pc.not_equal(parts["hour"], "")))
    midnights = np.where(valid, day, np.nan).astype("m8[D]" if order == UNDATED else "M8[D]")
    return shifted(midnights, _time_of_day(parts, 100 if order == UNDATED else 24)), offset.astype(np.int16)


def parse_format(text: pd.Series, format: str) -> pd.Series:
    """Stamps in a strptime format, as durations if it has no date; NaT where one does not fit."""
    dated = re.search("%[YyGcxmbBdj]", format)
    if not re.search("%[YyGcx]", format):
        format, text = f"%Y {format}", f"{NO_YEAR} " + text
    text = text.replace(["now", "today"], "")  # which pandas reads from the wall clock
    try:
        times = pd.to_datetime(text, format=format, errors="coerce")
    except ValueError:  # several offsets
        times = pd.to_datetime(text, format=format, errors="coerce", utc=True)
    return times if dated else times - times.dt.floor("D")


def no_zones(column: pd.Series) -> np.ndarray:
    return np.broadcast_to(NO_ZONE, len(column))
