"""Notices about a file that was read without error, but perhaps not as its owner meant."""

import numpy as np
import pandas as pd

from tf_tpp.reading.choosing import words
from tf_tpp.reading.filters import Filter
from tf_tpp.reading.table import listing
from tf_tpp.reading.times import ORDERS, TimeParser
from tf_tpp.timescale import PER_SECOND


def remarks_on(rows: pd.DataFrame, parser: TimeParser, filters: list[Filter], total: int, gaps: bool) -> list[str]:
    """What the owner of the file should know about the way it was read."""
    remarks = []
    if filters:
        blanks = sum(test.blanks for test in filters)
        detail = f", {blanks:,} of them for having no number to compare" if blanks else ""
        remarks.append(f"--where left out {total - len(rows):,} of {total:,} rows{detail}.")
    if parser.order:
        remarks.append(f"Dates were read with the {ORDERS[parser.order]}.")
    if "mark" in rows:
        names = rows["mark"].cat.categories
        if alike := list(names[names.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated(keep=False)]):
            remarks.append(f"Marks that differ only in case, width or a full stop were kept apart: {listing(alike)}.")
    if rows["time"].dtype.kind not in "iuf" or gaps:
        return remarks
    times = rows["time"].to_numpy()
    for unit, per_second in PER_SECOND.items():
        if 6e8 * per_second < times.min() <= times.max() < 2.5e9 * per_second:
            return [*remarks, f"The times were read as plain numbers. If they are Unix times, give --unit {unit}."]
    if {"date", "datetime", "time", "timestamp"} & set(
        words(parser.title)
    ) and 15_000 < times.min() < times.max() < 60_000:
        remarks.append("The times were read as plain numbers. If they are spreadsheet serial dates, the unit is a day.")
    falls = times[1:] < times[:-1]
    if "sequence" in rows:
        falls = falls[np.diff(rows["sequence"].cat.codes) == 0]
    if len(falls) >= 5 and 0.2 < falls.mean() < 0.8 and times.min() >= 0:
        remarks.append(
            f"The rows were far out of order ({falls.sum():,} step back in time) and were sorted. "
            "If the column holds the gaps between events rather than their times, give --gaps."
        )
    elif 0 < falls.sum() <= 0.2 * len(falls) or (len(falls) < 5 and falls.any() and not falls.all()):
        remarks.append(f"{falls.sum():,} rows were out of order and were sorted.")
    return remarks
