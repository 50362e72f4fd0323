"""Reading dates and times of day in their usual spellings.

Plain ISO stamps go straight to Arrow. Any other stamp is cut into a day, a time of day and a zone. Days and zones
repeat, so each distinct one is read once.
"""

import re
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NO_ZONE = np.int16(-9999)  # in place of an offset in minutes
_UNREAD = -(2**40)  # in place of a day or an offset
CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?"
_STAMP = (
    r"^(?P<day>.*?)(?:(?:^|[Tt _:,-])(?P<hour>\d{1,2}):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[AaPp])\.? ?[Mm]\.?)? ?(?P<zone>[A-Za-z]*(?:[+-]\d\d?(?::?\d\d)?)?)(?: \(.*\)|\[.*\])?"
    r"(?P<year> \d{4})?(?:,? (?P<after>\d+[-/.]\d+[-/.]\d+))?)?$"
)
_DAYS = r"(\d{1,5} days?,?)?"  # before the clock, in a duration as Python and pandas write it
_APACHE = r"^(\d\d/[A-Za-z]{3}/\d{4}):"
COMPACT = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-2]\d|3[01])(?:[T _]?([0-2]\d)([0-5]\d)([0-5]\d)?([.,]\d+)?(Z|[+-]\d+)?)?"
_NUMERIC_DAY = re.compile(r"(\d{1,4}) ?[-/.年년] ?(\d{1,2}) ?[-/.月월] ?(\d{1,4})[.日일]?", re.ASCII)
_FILLER = re.compile(
    r"(?i)\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?\b\.?|\b(at|of)\b|(?<=\d)(st|nd|rd|th)\b"
)
_MONTHS = "january february march april may june july august september october november december"
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "JST": 9, "KST": 9}


@lru_cache(maxsize=100_000)
def day_number(text: str, order: str) -> int:
    """Days since 1970. `order` applies only where the spelling leaves it open."""
    text = _FILLER.sub("", text).strip(" ,")
    if match := _NUMERIC_DAY.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text, re.ASCII):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=True))
    else:
        words, numbers = re.findall(r"[^\W\d]+", text.lower()), re.findall(r"[0-9]+", text)
        months = [n for n, name in enumerate(_MONTHS.split(), 1) if len(words) == 1 and name.startswith(words[0])]
        if len(months) != 1 or len(words[0]) < 3 or len(numbers) != 2:
            return _UNREAD
        parts = dict(
            zip("yd" if len(numbers[0]) == 4 or order == "ymd" else "dy", numbers, strict=True), m=str(*months)
        )
    if len(parts["y"]) not in (2, 4) or len(parts["d"]) > 2:
        return _UNREAD
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 1900 if year >= 50 else 2000
    try:
        return (date(year, int(parts["m"]), int(parts["d"])) - date(1970, 1, 1)).days
    except ValueError:
        return _UNREAD


def _offset_minutes(zone: str) -> int:
    if not zone:
        return int(NO_ZONE)
    if zone.upper() in _ZONES:
        return 60 * _ZONES[zone.upper()]
    match = re.fullmatch(r"(?i)(?:UTC|GMT)?([+-])(1[0-4]|0?\d):?([0-5]\d)?", zone)
    return int(match[1] + "1") * (60 * int(match[2]) + int(match[3] or 0)) if match else _UNREAD


def kind_of(cell: str) -> str | None:
    """Either "date" for a day with or without a time, "clock" for a time of day alone, else None."""
    if len(cell) > 80 or not re.search(r"[0-9]", cell):
        return None
    if re.fullmatch(COMPACT, cell):
        return "date"
    match = re.match(_STAMP, re.sub(_APACHE, r"\1 ", cell.replace("\u202f", " ")), re.ASCII)
    if not match:
        return None
    day = match["day"] + (match["year"] or "") + (match["after"] or "")
    if match["hour"] and re.fullmatch(_DAYS, day):
        return "clock"
    return "date" if any(day_number(day, order) != _UNREAD for order in ("dmy", "mdy")) else None


def _cut(text: pd.Series) -> dict[str, pa.Array]:
    """The parts of each stamp, as text; a cell that is no stamp has "?" for its day."""
    text = text.str.replace("\u202f", " ", regex=False).str.replace(_APACHE, r"\1 ", regex=True)
    if (compact := text.str.fullmatch(COMPACT)).any():
        spelt = text.str.replace(f"^{COMPACT}$", r"\1-\2-\3 \4:\5:\6\7\8", regex=True)
        text = text.mask(compact, spelt.str.replace(r" ::$|:$|:([Z+-])", r"\1", regex=True))
    found = pc.extract_regex(pa.chunked_array(pa.array(text, pa.string())).combine_chunks(), _STAMP)
    parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}
    parts["day"] = pc.binary_join_element_wise(parts["day"], parts["year"], parts["after"], "").fill_null("?")
    return {name: part.fill_null("") for name, part in parts.items()}


def _integers(digits: pa.Array) -> np.ndarray:
    return np.asarray(pc.cast(pc.utf8_lpad(digits, 1, "0"), pa.int64()))


def _time_of_day(parts: dict[str, pa.Array], hours: int = 24) -> np.ndarray:
    """Since midnight, in nanoseconds if that precision is used and else in microseconds; NaT if impossible."""
    hour, minute, second = (_integers(parts[name]) for name in ("hour", "minute", "second"))
    half = pc.utf8_lower(parts["half"])
    morning, afternoon = (np.asarray(pc.equal(half, letter)) for letter in "ap")
    twelve_hours = morning | afternoon
    valid = (minute < 60) & (second <= 60) & (hour * 60 + minute <= np.where(twelve_hours, 12 * 60 + 59, hours * 60))
    hour = np.where(twelve_hours, hour % 12 + 12 * afternoon, hour)
    nanoseconds = _integers(pc.utf8_rpad(pc.utf8_slice_codeunits(parts["fraction"], 0, 9), 9, "0"))
    since = (((hour * 60 + minute) * 60 + second) * 10**9 + nanoseconds).view("m8[ns]")
    since[~valid] = np.timedelta64("NaT")
    return since if (nanoseconds % 1000).any() else since.astype("m8[us]")


def parse_clocks(text: pd.Series) -> np.ndarray:
    """Times of day without a date, or elapsed times such as 25:30:00 and "1 days 01:30:00", as durations."""
    parts = _cut(text)
    before = pd.Series(parts["day"], dtype="str")
    valid = before.str.fullmatch(_DAYS).to_numpy() & np.asarray(pc.not_equal(parts["hour"], ""))
    days = _integers(pa.array(before.where(valid, "").str.replace(" .*", "", regex=True))).view("m8[D]")
    return np.where(valid, days + _time_of_day(parts, hours=100), np.timedelta64("NaT"))


def parse_dates(text: pd.Series, order: str) -> tuple[np.ndarray, np.ndarray]:
    """Each stamp's wall-clock time (NaT if unreadable), and its offset from UTC in minutes or else NO_ZONE."""
    if (iso := _parse_iso(text)) is not None:
        return iso
    parts = _cut(text)
    days, zones = parts["day"].dictionary_encode(), parts["zone"].dictionary_encode()
    day = np.array([day_number(d, order) for d in days.dictionary.to_pylist()], np.int64)[np.asarray(days.indices)]
    offset = np.array([_offset_minutes(z) for z in zones.dictionary.to_pylist()], np.int64)[np.asarray(zones.indices)]
    valid = (day != _UNREAD) & (offset != _UNREAD)
    since = _time_of_day(parts)
    if (np.abs(day[valid]) > 106_000).any():  # nanoseconds reach only 292 years from 1970
        since = since.astype("m8[us]")
    stamps = np.where(valid, day, 0).view("M8[D]") + since
    return np.where(valid, stamps, np.datetime64("NaT")), offset.astype(np.int16)


def _parse_iso(text: pd.Series) -> tuple[np.ndarray, np.ndarray] | None:
    cells = pa.array(text)
    utc = bool(text.str.endswith("Z").all())
    kind = pa.timestamp("us", "UTC" if utc else None)
    try:
        pc.cast(cells[:100], kind)  # a cast is slow to fail, so try a few cells first
        return np.asarray(pc.cast(cells, kind)), np.full(len(text), 0 if utc else NO_ZONE, np.int16)
    except pa.ArrowInvalid:
        return None


def open_days(text: pd.Series) -> pd.Series:
    """The day of each stamp that is spelt like 01/02/2024, where the order of day and month is open."""
    days = text[~text.str.match(r"\d{4}")].str.replace(
        r"^(?:.*?[^\d/.:-])?(\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))(?:[^\d].*)?$|^.*$", r"\1", regex=True
    )
    return days[days != ""].drop_duplicates()


def is_day(text: str, order: str) -> bool:
    return day_number(text, order) != _UNREAD
