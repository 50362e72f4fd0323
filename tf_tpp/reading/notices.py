"""What the order and the size of a file's times say against the way that it was read."""

import numpy as np
import pandas as pd

from tf_tpp.data.column_names import mentions, time_rank
from tf_tpp.data.table import listing, show
from tf_tpp.data.timescale import PER_SECOND
from tf_tpp.errors import InputError


def review(rows: pd.DataFrame, title: str, files: int) -> list[str]:
    """Notices for the owner of the file, or an error. `title` is that of the column of times."""
    notices = [f"{files:,} files were read as one table."] if files > 1 else []
    names = rows["mark"].cat.categories if "mark" in rows else pd.Index([], dtype="str")
    if alike := list(names[names.str.normalize("NFKC").str.casefold().str.rstrip(".").duplicated(keep=False)]):
        notices.append(f"Marks that differ only in case, width or a full stop were kept apart: {listing(alike)}.")
    if (times := rows.get("wait", rows["time"])).dtype.kind == "M":
        return notices
    times = times.dt.total_seconds() if (clock := times.dtype.kind == "m") else times.astype(float)
    steps = (times.groupby(rows["sequence"]) if "sequence" in rows else times).diff().dropna().to_numpy()
    falls, column = steps[steps < 0], f"column {show(title)}"
    if "wait" in rows:  # a model that remembers --gaps may be given times, such as its own simulated events
        if time_rank(title) == 2 and len(steps) >= 10 and np.all(steps > 0):
            raise InputError(f"{column} only ever rises, so it holds times and not waits. Leave out --gaps.")
        return notices
    if clock and 0 < len(falls) <= len(steps) / 2 and falls.max() < -6 * 3600:  # sorting would fold the days into one
        fault = f"the times of day in {column} start again {len(falls):,} time(s), as if on a new day"
        raise InputError(f"{fault}, but there is no date. Add a column of dates or, if it is one day, sort the rows.")
    if clock and files > 1 and "sequence" not in rows:
        raise InputError(
            "the times of day of several files would fall on one day. Keep them apart with --sequence file."
        )
    plain = "The times were read as plain numbers. If they are"
    for unit in (unit for unit, per in PER_SECOND.items() if 6e8 * per < times.min() <= times.max() < 2.5e9 * per):
        return [*notices, f"{plain} Unix times, give --unit {unit}."]
    if not clock and mentions(title, "date|(date)?time(stamp)?") and 15_000 < times.min() < times.max() < 60_000:
        notices.append(f"{plain} spreadsheet serial dates, the unit is a day.")
    if 0 < len(falls) < max(0.8 * len(steps), min(len(steps), 5)):
        gaps = len(steps) >= 5 and len(falls) > 0.2 * len(steps) and times.min() >= 0
        advice = " If the column holds the gaps between events rather than their times, give --gaps." * bool(gaps)
        notices.append(f"{len(falls):,} rows were out of order and were sorted.{advice}")
    return notices
