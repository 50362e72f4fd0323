"""Finding columns by name, and choosing the one that holds the times."""

import re
import unicodedata

from tf_tpp.data.cell_types import column_kind
from tf_tpp.data.table import Table, listing, show
from tf_tpp.errors import InputError
from tf_tpp.files import unescape_formula

_TIME_NAMES = {"time", "times", "timestamp", "timestamps", "datetime", "t", "ts", "epoch", "unixtime", "eventtime"}
_TIME_WORDS = {"time", "times", "timestamp", "datetime", "ts", "epoch"}
_UNIT_WORDS = {"s", "sec", "secs", "seconds", "ms", "us", "ns", "min", "minutes", "h", "hours", "days", "utc", "unix"}
_GAP_WORDS = {"gap", "gaps", "wait", "waits", "interval", "intervals", "isi", "dt", "delta", "interarrival"}


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


def time_rank(name: str) -> int:
    """2 for a name that says "the time" and no more, 1 for one that mentions time, else 0."""
    core = [word for word in words(name.rpartition(".")[2] or name) if word not in _UNIT_WORDS]
    return 2 if "".join(core) in _TIME_NAMES else int(bool(_TIME_WORDS.intersection(words(name))))


def find_column(table: Table, wanted: str | int, option: str) -> int:
    """The position of a column given by name, in any letter case and spacing, or by its place counted from 1."""
    wanted = str(wanted).strip()
    names = [unescape_formula(name) for name in table.names]
    for key in (str, str.casefold, lambda name: "".join(words(name)), lambda name: words(name.rpartition(".")[2])):
        found = [column for column, name in enumerate(names) if key(name) and key(name) == key(wanted)]
        if len(found) == 1:
            return found[0]
        if found:
            places = " and ".join(str(column + 1) for column in found)
            raise InputError(f"columns {places} are all called {show(wanted)}. Give {option} the position instead.")
    if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    known = f"The columns are {listing(names)}" if any(names) else f"Give a position from 1 to {len(names)}"
    hint = "; if the file is not UTF-8, name its --encoding" if "\ufffd" in "".join(names) else ""
    raise InputError(f"there is no column {show(wanted)} for {option}. {known}{hint}.")


def time_columns(table: Table, wanted: str | int | list[str] | None, taken: set[int], gaps: bool) -> list[int]:
    """The column of times, or the columns that together make one. `taken` are those with marks and sequence ids."""
    if wanted is None:
        return _choose(table, taken, gaps)
    whole = not isinstance(wanted, list | tuple) and ("," not in str(wanted) or wanted in table.names)
    parts = [wanted] if whole else wanted if isinstance(wanted, list | tuple) else str(wanted).split(",")
    columns = [find_column(table, str(part), "--time") for part in parts]
    if not 1 <= len(columns) <= 6:
        raise InputError("--time takes one column, DATE,TIME, or YEAR,MONTH,DAY with up to three more.")
    kinds = [column_kind(table.sample[column]) for column in columns]
    if kinds == ["clock"] and not gaps:  # alone, the times of different days would fall on one
        days = [column for column in table.sample if column_kind(table.sample[column]) == "day"]
        return [_day_for(table, columns[0], days), *columns] if days else columns
    beside = columns[0] + 1
    if kinds == ["day"] and table.names[beside : beside + 1] == [""] and column_kind(table.sample[beside]) == "clock":
        return [*columns, beside]  # one stamp, which a space has cut in two
    return columns[::-1] if len(columns) == 2 and kinds[0] == "clock" else columns


def _choose(table: Table, taken: set[int], gaps: bool) -> list[int]:
    kinds = {column: column_kind(table.sample[column]) for column in table.sample if column not in taken}
    stamps, days, clocks, plain = (
        [c for c in kinds if kinds[c] == kind] for kind in ("stamp", "day", "clock", "number")
    )
    if any(table.names):
        plain = [column for column in plain if table.names[column]]  # an unnamed one is a row index
    if gaps:
        named = [column for column in plain if _GAP_WORDS.intersection(words(table.names[column]))]
        return _only(table, [[column] for column in named or plain + clocks])

    candidates = [[column] for column in stamps]
    for clock in clocks if days else []:
        pair = [_day_for(table, clock, days), clock]
        spelt = {word for column in pair for word in words(table.names[column])}
        if not any(spelt and spelt <= set(words(table.names[stamp])) for stamp in stamps):  # else the same, twice
            candidates.append(pair)
    candidates = candidates or [[column] for column in days or clocks]
    named = [[column] for column in plain if time_rank(table.names[column]) == 2]
    if not candidates:
        return _only(table, named or _best_named(table, [[column] for column in plain or kinds]))
    best = _best_named(table, candidates)
    settled = time_rank(table.names[best[0][-1]]) and kinds[best[0][-1]] != "day"
    return _only(table, best if settled else best + named)


def _best_named(table: Table, candidates: list[list[int]]) -> list[list[int]]:
    ranks = [2 * time_rank(table.names[c[-1]]) or words(table.names[c[-1]]) == ["date"] for c in candidates]
    return [candidate for candidate, rank in zip(candidates, ranks, strict=True) if rank == max(ranks)]


def _day_for(table: Table, clock: int, days: list[int]) -> int:
    """The date column that belongs to a column of times of day: the only one, or the one with the same name."""

    def stem(column: int) -> set[str]:
        return set(words(table.names[column])) - {"date", "day", "time"}

    matching = [day for day in days if stem(day) == stem(clock)]
    return _only(table, [[day, clock] for day in matching or days])[0]


def _only(table: Table, candidates: list[list[int]]) -> list[int]:
    if len(candidates) == 1:
        return candidates[0]
    titles = [",".join(map(table.title, columns)) for columns in candidates]
    if not titles:
        raise InputError("no column is left to hold the times. Name it with --time.")
    raise InputError(f"the times could be in any of the columns {listing(titles)}. Choose one with --time.")
