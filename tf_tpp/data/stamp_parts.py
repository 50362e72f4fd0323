"""Which columns are parts of one stamp. A column that looks like a part is used, or the user is asked."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from tf_tpp.data import dates
from tf_tpp.data.column_names import mentions, stem, time_rank, words
from tf_tpp.data.spelling import Spelling, filled, share
from tf_tpp.data.stamps import CALENDAR, FRACTIONS, HOURS, LENGTHS, Stamp, parse_stamps
from tf_tpp.data.table import Table, show
from tf_tpp.errors import InputError

_NAMES = {"year": "i?year|yr|y+", "month": "i?month|mnth|mon?|mm?", "day": "i?day|d[day]?", "hour": "hour|h[rho]?"}
_NAMES |= {"minute": "minutes?|min?|m[mn]?", "second": "seconds?|secs?|se|ss?", "fraction": "frac(tion)?|subsec.*"}
_NAMES |= {f"{p}second": f"{p}(sec|second)?s?|{s}s(ec)?s?" for p, s in (("milli", "m"), ("micro", "u"), ("nano", "n"))}
_VALUES = {"year": r"\d{1,4}", "month": r"1?\d", "day": r"[1-3]?\d", "hour": r"[12]?\d", "fraction": ""}
_VALUES |= {"minute": r"[1-6]?\d", "second": r"[1-6]?\d", "millisecond": r"\d{1,3}"}
_UNSURE = "(?i)|[mun]?s|secs|.*seconds|frac.*"  # names that something else has as often as a part
_CONTENTS = {"half": dates.HALF, "zone": dates.ZONE, "month": dates.MONTH, "weekday": dates.WEEKDAY + ",?"}
DURATIONS = "dur|duration|dauer|elapsed|length|wait|waiting|delay|pace|lap|spent|taken|total|response|runtime"


class Parts:
    """The columns of one table. `taken` are those of marks, sequence ids and counts."""

    def __init__(self, table: Table, spelling: Spelling, taken: Collection[int]) -> None:
        self.table, self.names, self.spelling = table, table.names, spelling
        self.cells = {column: filled(cells) for column, cells in table.sample.items()}
        self.kinds = {column: spelling.column_kind(cells) for column, cells in self.cells.items()}
        self.free = [column for column in self.kinds if column not in taken]

    def of_kind(self, kind: str) -> list[int]:
        """The free columns of a kind, but for unnamed numbers among named columns, which number the rows."""
        indexed = kind == "number" and any(self.names) and self.table.format != "log"
        return [column for column in self.free if self.kinds[column] == kind and (self.names[column] or not indexed)]

    def name(self, stamp: Stamp) -> str:
        return self.names[stamp.get("clock", next(iter(stamp.values())))]

    def holds(self, column: int, pattern: str) -> bool:
        return share(self.cells[column], pattern) >= 0.9

    def read(self, stamp: Stamp, order: str = "dmy") -> tuple[pd.Series, np.ndarray]:
        """The first rows' wall-clock times, and which of them carry an offset."""
        times, offsets = parse_stamps(self.table.sample, stamp, order, self.spelling.decimal, Counter())
        return pd.Series(times), offsets != dates.NO_ZONE

    def assign(self, columns: list[int]) -> Stamp:
        """The part that each column holds: by its content, else by its name, else by its place in the list."""
        stamp: Stamp = {}
        for column in sorted(columns, key=lambda column: (self.kinds[column] == "number", self.kinds[column] != "day")):
            kind = self.kinds[column]
            parts = [part for part, pattern in _CONTENTS.items() if self.holds(column, pattern)]
            parts += ["clock"] * (kind == "clock") + ["time"] * bool(kind in ("day", "stamp") or self.spelling.unit)
            parts += [part for part in _NAMES if self._is_named(column, part)]
            if "month" in stamp and len(stamp.keys() & CALENDAR) < 3:
                parts += ["year" if self.holds(column, r"\d{4}([.,]0*)?") else "day"]
            if "time" in stamp and kind != "stamp" and ("clock" in stamp or self.kinds[stamp["time"]] == "stamp"):
                parts += ["fraction" if self.holds(column, r"0?[.,]\d+|0") else "millisecond"]
            elif "time" in stamp:
                parts += list(HOURS) if self.holds(column, r"\d\d?([.,]\d*)?") else ["clock"]
            if not (left := [part for part in (*parts, *CALENDAR, *HOURS, "millisecond") if part not in stamp]):
                raise InputError("--time names more columns than a stamp has parts.")
            stamp[left[0]] = column
        return dict(sorted(stamp.items(), key=lambda item: columns.index(item[1])))

    def _is_named(self, column: int, part: str, stems: Collection[str] = ("",)) -> bool:
        """Whether a column has the name of a part, and values that it can have."""
        name, pattern = re.sub(r"(?i)of[ _]?(month|day)|utc", "", self.names[column]), _NAMES[part]
        pattern += f"|{_NAMES['fraction']}" * (part == "millisecond")
        values = rf"0*({_VALUES.get(part, '[0-9]*')})([.,]\d*)?|{dates.MONTH}"
        named = mentions(name, pattern) and stem(name, pattern) in stems
        return named and (self.holds(column, values) or not self.cells[column])

    def with_named(self, stamp: Stamp, parts: Collection[str], stems: Collection[str]) -> Stamp:
        """The stamp with those parts, up to the first that has no column."""
        for part in parts:
            if not (found := [c for c in self.free if c not in stamp.values() and self._is_named(c, part, stems)]):
                break
            stamp = stamp | {part: found[0]}
        return stamp

    def calendars(self) -> list[Stamp]:
        """The dates that lie in a column of months, with one of days or of years or both."""
        stems = dict.fromkeys(stem(name, _NAMES["month"]) for name in self.names if mentions(name, _NAMES["month"]))
        found = [self.with_named({}, ["year"], [s]) | self.with_named({}, CALENDAR[1:], [s]) for s in stems]
        return [stamp for stamp in found if len(stamp) > 1]

    def with_hours(self, day: Stamp) -> Stamp:
        stamp = self.with_named(day, HOURS, ["", stem(self.name(day)).removesuffix("year")])
        return day if list(stamp) == ["time", "hour"] and len(self.names[stamp["hour"]]) == 1 else stamp

    def is_clock_of(self, day: Stamp, clock: int) -> bool | None:
        """Whether a column of hours and minutes is the time of that day and not a duration; None if in doubt."""
        name, hours = self.names[clock], self.read({"clock": clock})[0] / pd.Timedelta(hours=1)
        if mentions(name, DURATIONS):
            return False
        short = hours.max() < 2 and len(self.table.sample[list(day.values())].drop_duplicates()) > 2
        timely = (time_rank(name) or mentions(name, "at|start|begin")) and hours.max() > 6
        named = timely or stem(name) in ("", stem(self.name(day)))
        return True if named and not short and (hours > 24).mean() < 0.02 else None

    def completed(self, stamp: Stamp, ask: bool) -> Stamp:
        """The stamp with the parts that it lacks. With `ask`, a column that may be one, or not, is an error."""
        title, last = self.table.title(*stamp.values()), max(stamp.values())
        others = sorted(set(self.free) - set(stamp.values()), key=lambda column: abs(column - last - 0.1))
        for part in self._lacking(stamp) if others else []:
            for column in [c for c in others if c not in stamp.values() and self._may_be(c, part, stamp)][:1]:
                doubt = f"column {show(name := self.table.title(column))} may be more of the time in {show(title)}"
                if part == "zone" and not self.holds(column, dates.ZONE):
                    raise InputError(f"{doubt}, but is no offset such as +01:00. Name the zone with --timezone.")
                if part not in LENGTHS or not re.fullmatch(_UNSURE, self.names[column]):
                    stamp = stamp | {part: column}
                elif ask:
                    raise InputError(f"{doubt}. If so, give --time '{title},{name}'; if not, --time '{title}'.")
        return stamp

    def _lacking(self, stamp: Stamp) -> list[str]:
        if list(stamp) == ["time"] and self.kinds[stamp["time"]] in ("number", None):
            return list(FRACTIONS) if self.spelling.unit == "s" else []
        times, zoned = read if (read := self.read(stamp))[0].notna().mean() > 0.9 else self.read(stamp, "mdy")
        since = (times - times.dt.floor("D")).dropna().dt.total_seconds()
        timed, dated = bool(since.any()), times.dtype.kind == "M"
        lacks = {
            "half": timed and since.max() < 13 * 3600 and not self.holds(max(stamp.values()), f".*{dates.HALF}"),
            "year": dated and (times.dt.year == dates.NO_YEAR).any(),
            "zone": timed and dated and not zoned.any() and not mentions(self.name(stamp), "utc|gmt"),
            "second": timed and not (since % 60).any(),
        } | dict.fromkeys(FRACTIONS, timed and not (since % 1).any())
        return [part for part in lacks if lacks[part] and part not in stamp]

    def _may_be(self, column: int, part: str, stamp: Stamp) -> bool:
        name, beside = self.names[column], column - max(stamp.values()) == 1
        if part == "half":
            return share(self.cells[column], dates.HALF) >= 0.5 or bool(re.search("(?i)a.?m.?p.?m|meridi", name))
        if part == "zone":
            named = re.fullmatch("(tz|timezone)(offset)?|(utc|gmt)offset", "".join(words(name)))
            offsets = (beside or mentions(name, "tz|(time)?zone|offset")) and self.holds(column, dates.ZONE)
            return offsets or bool(named and not self.spelling.timezone and self.holds(column, ".+"))
        if not name:
            return beside and self.holds(column, {"year": r"\d{4}", "millisecond": r"\d{3}"}.get(part, ""))
        stems = ("", stem(self.name(stamp)), self.name(stamp).lower())
        return bool(self.cells[column]) and self._is_named(column, part, stems)
