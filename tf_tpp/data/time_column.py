"""Choosing the column of times, or the columns that together make a stamp."""

import re
from typing import Any

import pandas as pd

from tf_tpp.data import dates
from tf_tpp.data.column_names import find_column, mentions, stem, time_rank, words
from tf_tpp.data.stamp_parts import DURATIONS, Parts
from tf_tpp.data.stamps import Stamp
from tf_tpp.data.table import listing, show
from tf_tpp.errors import InputError

_GAPS = "gaps?|waits?|intervals?|isi|dt|delta|interarrival"
_BOOKKEEPING = "(updat|modif|ingest|load|export|import|insert|sync).*"  # when the row was written
_PIECE_OF_DATE = rf"\W?\d+[-/]\d[-/\d]*|\d\d?\.? \w+\.? \d{{4}}|{dates.MONTH}|{dates.WEEKDAY},?|\D\d{{4}}|\W\d+\.\d+"
_PIECE_OF_DATE += r"|(19|20)\d\d"
_ODD_CLOCK = rf"([01]?\d|2[0-4])([h.]?[0-5]\d){{0,2}}(\.0)? ?({dates.HALF})?"  # such as 930, 9h30 or 9 PM


def find_stamp(parts: Parts, wanted: Any, gaps: bool) -> Stamp:
    """The columns that the user names in `wanted`, or else the only ones that can be the time, with all their parts."""
    if wanted is None:
        stamp = _only(parts, _waits(parts) if gaps else _candidates(parts))
    else:
        if str(wanted) in parts.names or not isinstance(wanted, list | tuple):
            wanted = [wanted] if str(wanted) in parts.names else str(wanted).split(",")
        columns = [find_column(parts.table, name, "--time") for name in wanted if name != ""]
        if parts.spelling.date_format:
            return {str(place or "time"): column for place, column in enumerate(columns)}
        alone = {"clock" if parts.kinds[column] == "clock" else "time": column for column in columns}
        stamp = parts.assign(columns) if len(columns) > 1 else alone
        if gaps or "" in wanted or not columns:  # a comma at the end means these columns and no others
            return _only(parts, [stamp] if columns else [])
        around = [other for other in _split_stamps(parts, list(parts.kinds)) if {*columns} <= {*other.values()}]
        if around and all(len(other) > len(stamp) for other in around):
            stamp = _only(parts, around)
    if gaps or parts.spelling.date_format:
        return stamp
    if list(stamp) == ["clock"] and not mentions(parts.name(stamp), DURATIONS):
        _check_undated(parts, stamp["clock"])
    return parts.completed(stamp, ask=wanted is None)


def _waits(parts: Parts) -> list[Stamp]:
    plain = [{"time": column} for column in parts.of_kind("number")]
    named = [stamp for stamp in plain if mentions(parts.name(stamp), _GAPS)]
    return named or plain + [{"clock": column} for column in parts.of_kind("clock")]


def _split_stamps(parts: Parts, columns: list[int]) -> list[Stamp]:
    """Each day with each time of day that may be its own, and alone if none surely is."""
    days, stamps = [{"time": column} for column in columns if parts.kinds[column] == "day"], []
    dated = days or parts.of_kind("stamp")
    days += [c for c in parts.calendars() if not dated or (len(c) == 3 and not _repeats(parts, c, days))]
    stems = {stem(parts.name(day)) for day in days}
    for day in days:
        own = [c for c in parts.of_kind("clock") if stem(parts.names[c]) not in stems - {stem(parts.name(day))}]
        verdicts = {clock: parts.is_clock_of(day, clock) for clock in own}
        stamps += [day | {"clock": clock} for clock, verdict in verdicts.items() if verdict is not False]
        stamps += [] if any(verdicts.values()) else [parts.with_hours(day)]
    return stamps


def _candidates(parts: Parts) -> list[Stamp]:
    wholes = [{"time": column} for column in parts.of_kind("stamp")]
    if parts.spelling.date_format:
        return _best_named(parts, [s for s in wholes if parts.holds(s["time"], parts.spelling.pattern)])
    split = _split_stamps(parts, parts.free)
    if any("clock" in stamp and time_rank(parts.name(stamp)) for stamp in split):  # "Call Time" says which day counts
        timed = [stamp for stamp in split if "clock" in stamp]
        split = [s for s in split if not stem(parts.name(s)) or any(s.items() <= other.items() for other in timed)]
    split = [stamp for stamp in split if not _repeats(parts, stamp, wholes)]
    best = _best_named(parts, wholes + split or [{"clock": column} for column in parts.of_kind("clock")])
    days = [stamp for stamp in best if stamp in split and not stamp.keys() & {"clock", "hour"}]
    if len(best) == 1 and not days and time_rank(parts.name(best[0])):
        return best
    plain = parts.of_kind("number")
    best += [{"time": column} for column in plain if time_rank(parts.names[column]) == 2]
    for column, name in enumerate(parts.names):
        if mentions(name, "time|hhmm(ss)?") and not mentions(name, DURATIONS) and parts.holds(column, _ODD_CLOCK):
            best += [day | {"clock": column} for day in days]
    return best or [{"time": c} for c in [c for c in plain if time_rank(parts.names[c])] or plain or parts.free]


def _repeats(parts: Parts, stamp: Stamp, wholes: list[Stamp]) -> bool:
    """Whether a day, or a stamp in parts, only says again what one column says, perhaps in local time."""
    for whole, order in ((w, o) for w in wholes if not mentions(parts.name(w), _BOOKKEEPING) for o in ("dmy", "mdy")):
        (own, _), (other, zoned) = parts.read(stamp, order), parts.read(whole, order)
        minutes = (other.dt.as_unit("us") - own.dt.as_unit("us")) / pd.Timedelta(minutes=1)
        same = (minutes.abs() < 1) | (zoned & (minutes.abs() <= 14 * 60) & (minutes % 30 < 1))
        if "clock" not in stamp:
            same |= minutes.between(0, 60 if "hour" in stamp else 24 * 60, "left")
        if same.mean() >= 0.9:
            return True
    return False


def _best_named(parts: Parts, stamps: list[Stamp]) -> list[Stamp]:
    """The stamps that their names do not rule out, with those that only add a doubtful time of day to one of them."""
    best = [stamp for stamp in stamps if parts.name(stamp) and not stem(parts.name(stamp))]
    if not best:
        best = [stamp for stamp in stamps if not mentions(parts.name(stamp), _BOOKKEEPING)]
        best = best if all(time_rank(parts.name(stamp)) for stamp in best) else stamps
    return [stamp for stamp in stamps if any(other.items() <= stamp.items() for other in best)] or stamps


def _check_undated(parts: Parts, clock: int) -> None:
    """Without their dates, the times of different days would fall on one."""
    for column in parts.free:
        beside = abs(column - clock) <= 3 and parts.holds(column, _PIECE_OF_DATE)
        if beside or re.fullmatch("(week)?day|date|datum|month|doy", "".join(words(parts.names[column]))):
            raise InputError(
                f"the times of day in column {show(parts.table.title(clock))} seem to go with days in column "
                f"{show(parts.table.title(column))}. Name all the stamp's columns with --time, and any odd spelling "
                f"with --date-format; or, for the time of day alone, give --time '{parts.table.title(clock)},'."
            )


def _only(parts: Parts, stamps: list[Stamp]) -> Stamp:
    if len(stamps) == 1:
        return stamps[0]
    if not stamps:
        raise InputError("no column can hold the times. Name it with --time, and check any --date-format.")
    titles = listing([parts.table.title(*stamp.values()) for stamp in stamps])
    raise InputError(f"the times could be in any of the columns {titles}. Choose one with --time.")
