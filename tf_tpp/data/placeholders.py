"""Recognising dates that stand for "unknown", such as 1970-01-01 or 9999-12-31, by where they lie."""

import numpy as np

from tf_tpp.data.timescale import DAY, YEAR, Timescale
from tf_tpp.errors import option

MIN_EVENTS = 20


def placeholder_problem(times: np.ndarray, scale: Timescale, starts: np.ndarray, ends: np.ndarray) -> str | None:
    """What to tell the owner of a few dates that lie years from all the rest, on a side that no window bounds."""
    if scale.origin is None or len(times) < MIN_EVENTS or np.ptp(times) < YEAR:
        return None
    counts = np.bincount(days := ((times - times.min()) // DAY).astype(np.intp))
    seen = np.flatnonzero(counts)
    for sign, bounds, side, name in ((1, starts, "before", "start"), (-1, ends, "after", "end")):
        ordered, passed = sign * seen[::sign], np.cumsum(counts[seen[::sign]])
        rest = ordered[np.searchsorted(passed, 0.9 * len(times))] - ordered[1:]
        few = (passed[:-1] < len(times) / 2) & ((np.arange(len(rest)) < 5) | (passed[:-1] < len(times) / 100))
        far = np.flatnonzero(few & (np.diff(ordered) > np.maximum(1.5 * rest, YEAR / DAY)))
        if len(far) and len(rest) - far[-1] >= 10 and np.isnan(bounds).all():
            odd = sign * days <= ordered[far[-1]]
            example, edge = (scale.from_times(sign * (sign * times[own]).min()) for own in (odd, ~odd))
            way_on = (edge + np.timedelta64(int(sign < 0), "D")).date()
            return (
                f"{odd.sum():,} of the {len(times):,} events are dated years {side} all the rest, such as "
                f"{example.date()}, as placeholders for an unknown date are. Leave them out with {option(name)}, such "
                f"as {way_on}. If they are real, give a {option(name)} that takes them in."
            )
    return None
