"""What single dates leave open and only a whole column can settle: the order of day and month, and the year."""

import numpy as np

from tf_tpp.data import dates
from tf_tpp.data.spelling import ORDERS
from tf_tpp.data.table import Skipped, Table, as_text, show
from tf_tpp.errors import InputError, RowError

_OPEN = r"^(?:.*?[^\d/.:-])??(\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d))(?:\D.*)?$"
LATE_DAYS = 31  # a line of a log may be this much out of order


def find_order(table: Table, column: int) -> str | None:
    """Read on until dates such as 13/02/2024 show which part comes first. None if the spelling leaves no doubt."""
    if not as_text(table.sample[column]).str.match(_OPEN).any():
        return None
    days: dict[str, list[int]] = {order: [] for order in ORDERS}  # the first and last, by each order that fits all
    row, example = 0, ""
    for frame in table.batches([column], Skipped()):
        text = as_text(frame[column])
        for number, day in text[text.str.match(_OPEN)].str.replace(_OPEN, r"\1", regex=True).drop_duplicates().items():
            if read := {order: n for order in days if (n := dates.day_number(day, order)) != dates.UNREAD}:
                days = {order: [min([*days[order], n]), max([*days[order], n])] for order, n in read.items()}
                row, example = (row, example) if example or len(set(read.values())) == 1 else (number, day)
        spans = {order: np.ptp(numbers or [0]) for order, numbers in days.items()}
        # Read year first, days such as 13/01/24 and 14/01/24 would lie years apart.
        orders = [order for order in days if order != "ymd" or spans[order] <= 2 * min(spans.values()) + 31]
        if len(orders) == 1:
            break
    if len(orders) == 1 or not example:
        return orders[0]
    if "." in example and "dmy" in spans and spans["dmy"] <= spans.get("ymd", np.inf):
        return "dmy"  # wherever dots are in use
    doubt = f"{show(example)} may have the {' or the '.join(map(ORDERS.__getitem__, orders))}"
    raise RowError(row, f"{doubt}, and no other date settles it. Give --date-order {' or --date-order '.join(orders)}.")


def with_years(times: np.ndarray, year: int | None, notices: list[str]) -> np.ndarray:
    """Give dates that have no year the one that is nearest to the date before, so that the earliest is in `year`."""
    first, last = np.array([f"{dates.NO_YEAR}", f"{dates.NO_YEAR + 1}"], "M8[D]")
    if times.dtype == "M8[ns]" or not (yearless := (times >= first) & (times < last)).any():
        return times
    if year is None or not yearless.all():
        advice = "Add it to them" if year else "Give the one in which they begin, such as --year 2024"
        raise InputError(f"{yearless.sum():,} of the {len(times):,} dates have no year. {advice}.")
    steps = np.diff(times, prepend=times[0]) / np.timedelta64(366, "D")
    turns, months = -np.rint(steps).astype(int), times.astype("M8[M]")
    forward = np.sign(steps).sum() + np.sign(turns.sum()) >= 0  # some logs have the newest line first
    if ((steps + turns) * (1 if forward else -1) < -LATE_DAYS / 366).any():
        raise InputError("the dates have no year and step back by months. Put lines and files in order, or add years.")
    moved = months + 12 * (turns.cumsum() - turns.cumsum().min() + int(year) - dates.NO_YEAR)
    if ((times := moved + (times - months)).astype("M8[M]") != moved).any():
        raise InputError(f"a 29 February falls in a year that has none. Check --year {year}.")
    notices.append(f"The dates have no year, and were read as running from {moved.min()} to {moved.max()}.")
    return times
