"""Finding a column by its name, and what a name says."""

import re
import unicodedata
from typing import Any

from tf_tpp.data.table import Table, listing, show
from tf_tpp.errors import InputError
from tf_tpp.files import unescape_formula

_TIME = "times?|timestamps?|datetime|ts|epoch"
_UNITS = "s|secs?|seconds|ms|us|ns|min|minutes|h|hours|days|utc|gmt|local|unix|event"
_GENERAL = f"{_TIME}|{_UNITS}|t|date|ds|day|of|clock|hour|datum|uhrzeit|zeit|heure|fecha|hora|yyy?y?|mm|dd|hh|ss"


def words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


def mentions(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


def stem(name: str, without: str = _GENERAL) -> str:
    """What a name says besides those words: "call" for "Call Time"."""
    return "".join(word for word in words(re.sub(r".*\.(?=\w{3})", "", name)) if not re.fullmatch(without, word))


def time_rank(name: str) -> int:
    """2 for a name that says "the time" and no more, 1 for one that mentions time, else 0."""
    return 2 if re.fullmatch(f"(unix|event)?({_TIME}|t)", stem(name, _UNITS)) else int(mentions(name, _TIME))


def find_column(table: Table, wanted: Any, option: str) -> int:
    """The position of a column given by name, in any letter case and spacing, or by its place counted from 1."""
    wanted, names = str(wanted).strip(), [unescape_formula(name) for name in table.names]
    for key in (str, str.casefold, lambda name: "".join(words(name)), lambda name: words(name.rpartition(".")[2])):
        found = [column for column, name in enumerate(names) if key(name) and key(name) == key(wanted)]
        if len(found) > 1:
            places = " and ".join(str(column + 1) for column in found)
            raise InputError(f"columns {places} are all called {show(wanted)}. Give {option} the position instead.")
        if found:
            return found[0]
    if re.fullmatch(r"[0-9]{1,9}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    known = listing(list(map(table.title, range(len(names)))))
    hint = "; if the file is not UTF-8, name its --encoding" if "\ufffd" in known else ""
    raise InputError(f"there is no column {show(wanted)} for {option}. The columns are {known}{hint}.")
