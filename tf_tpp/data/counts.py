"""Tables of counts, in which a row stands for a number of events within its period."""

import re

import numpy as np
import pandas as pd

from tf_tpp.data import numbers
from tf_tpp.data.column_names import mentions, words
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.stamp_parts import DURATIONS, Parts
from tf_tpp.data.stamps import Stamp
from tf_tpp.data.table import as_text, show
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError, RowError

NONE = "none"  # the value of --count that says that each row is one event
_SURE = "(n|num|numberof)?(events|cases)|(event)?(counts?|cnt)|n|freq|frequency"
_LIKELY = f"{_SURE}|y|num|number|total|qty|quantity|units|sales|orders|calls|visits|trips"
_PERIOD = "year|month|week.*|day|hour|period|bin"
_OTHER = f"id|code|zip|type|kind|class|mark|status|user|amount|price|size|mag.*|{_PERIOD}|{DURATIONS}"


def refuse(parts: Parts, stamp: Stamp, times: pd.Series, notices: list[str]) -> None:
    """Stop at a table that seems to count events, since each of its rows would be taken for one."""
    names = {column: parts.names[column] for column in parts.of_kind("number") if column not in stamp.values()}
    names = {c: name for c, name in names.items() if mentions(name, _LIKELY) or not mentions(name, _OTHER)}
    whole = [c for c in names if parts.holds(c, r"-?\d[\d,]*(\.0+)?") and set(parts.cells[c]) != {"1"}]
    sure = [column for column in whole if re.fullmatch(_SURE, "".join(words(names[column])))]
    likely = sure or [column for column in whole if mentions(names[column], _LIKELY)]
    gappy = bool(sure) or any("0" in parts.cells[column] for column in likely)
    if not likely and times.dtype.kind != "M" and not mentions(parts.name(stamp), _PERIOD):
        return  # times that are plain numbers may well be regular
    if not likely:  # an id only rises
        whole = [c for c in whole if not numbers.parse_numbers(parts.table.sample[c], ".").is_monotonic_increasing]
    if not whole or not _are_periods(times[:1_000_000], least=3 if likely else 7, gappy=gappy):
        return
    title = show(parts.table.title((likely or whole)[0]))
    advice = f"the rows seem to be periods. If a column such as {title} counts events, give --count {title}"
    if likely or len(names) <= max(4, len(whole)):  # more, with fractions, are measurements such as the weather
        raise InputError(f"{advice}; if each row is one event, --count none.")
    notices.append(f"Each row was read as one event, but {advice}.")


def _are_periods(times: pd.Series, least: int, gappy: bool) -> bool:
    """Whether the times are round and, unless `gappy`, have a row for each period or each period of each sequence."""
    scale = Timescale.of(times)
    values = scale.clock(scale.to_times(times)) if scale.origin else scale.to_times(times)
    distinct, rows = np.unique(values, return_counts=True)
    if len(distinct) < least:
        return False
    period = np.diff(distinct).min()
    by_row, by_time = (  # months differ by up to 11%, and weekends may be left out
        np.mean(np.abs(np.abs(np.diff(part)) - period) < 0.12 * period) >= 0.75 for part in (values, distinct)
    )
    full = by_row or (by_time and np.mean(rows == np.median(rows)) >= 0.8)
    if not scale.origin:
        return full or (gappy and not (distinct % 1).any())
    return (full and not (distinct % min(period, 3600)).any()) or (gappy and not (distinct % 300).any())


def parse(column: pd.Series, spelling: Spelling) -> np.ndarray:
    counts = numbers.parse_numbers(column, spelling.decimal).to_numpy(float)
    if len(wrong := as_text(column[~(np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts)))])):
        fault = f"{show(wrong.iloc[0])} is not a whole number of events, 0 or more, which --count needs"
        raise RowError(wrong.index[0], f"{fault}. Correct the row, or leave it out with --where.")
    return counts
