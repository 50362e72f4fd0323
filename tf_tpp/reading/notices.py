"""Notices about a file that was read without error, but perhaps not as its owner meant."""

import numpy as np
import pandas as pd

from tf_tpp.data.table import listing
from tf_tpp.data.time_column import words
from tf_tpp.data.times import ORDERS, TimeParser
from tf_tpp.data.timescale import PER_SECOND
from tf_tpp.reading.filters import Filter


def notices_on(rows: pd.DataFrame, parser: TimeParser, filters: list[Filter], total: int, gaps: bool) -> list[str]:
    """What the owner of the file should know about the way it was read."""
    notices = []
    if filters:
        blanks = sum(test.blanks for test in filters)
        detail = f", {blanks:,} of them for having no number to compare" if blanks else ""
        notices.append(f"--where left out {total - len(rows):,} of {total:,} rows{detail}.")
    if parser.order:
        notices.append(f"Dates were read with the {ORDERS[parser.order]}.")
    if "mark" in rows:
        names = rows["mark"].cat.categories
        if alike := list(names[names.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated(keep=False)]):
            notices.append(f"Marks that differ only in case, width or a full stop were kept apart: {listing(alike)}.")
    if rows["time"].dtype.kind not in "iuf" or gaps:
        return notices
    times = rows["time"].to_numpy()
    for unit, per_second in PER_SECOND.items():
        if 6e8 * per_second < times.min() <= times.max() < 2.5e9 * per_second:
            return [*notices, f"The times were read as plain numbers. If they are Unix times, give --unit {unit}."]
    if {"date", "datetime", "time", "timestamp"} & set(
        words(parser.title)
    ) and 15_000 < times.min() < times.max() < 60_000:
        notices.append("The times were read as plain numbers. If they are spreadsheet serial dates, the unit is a day.")
    falls = times[1:] < times[:-1]
    if "sequence" in rows:
        falls = falls[np.diff(rows["sequence"].cat.codes) == 0]
    if len(falls) >= 5 and 0.2 < falls.mean() < 0.8 and times.min() >= 0:
        notices.append(
            f"The rows were far out of order ({falls.sum():,} step back in time) and were sorted. "
            "If the column holds the gaps between events rather than their times, give --gaps."
        )
    elif 0 < falls.sum() <= 0.2 * len(falls) or (len(falls) < 5 and falls.any() and not falls.all()):
        notices.append(f"{falls.sum():,} rows were out of order and were sorted.")
    return notices
