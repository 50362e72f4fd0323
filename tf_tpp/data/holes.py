"""Stretches of a record that say nothing of its events: outages, and the years up to a placeholder date."""

from typing import Any

import numpy as np

from tf_tpp.data.timescale import DAY, WEEK, YEAR, Timescale
from tf_tpp.errors import option

MAX_HOLES, TAIL, NEIGHBOURS = 5, 20, 20  # gaps
MIN_GAPS = 50


def longest_quiet(times: np.ndarray, dated: bool) -> float:
    """The longest gap that these sorted times make credible; infinite if they are too few to tell.

    The `MAX_HOLES` longest are set aside, and a power law is fitted to the `TAIL` next (Hill's estimate). A gap that
    follows it passes the result in under 1 record of 1,000. A closure that comes back a day or a week later is no hole.
    """
    gaps = np.diff(times)
    if np.count_nonzero(gaps) < MIN_GAPS:
        return np.inf
    longest = np.argpartition(-gaps, MAX_HOLES + TAIL)[: MAX_HOLES + TAIL + 1]
    longest = longest[np.argsort(-gaps[longest])]
    lengths, starts = gaps[longest], times[longest]
    heaviness = np.log(lengths[MAX_HOLES:-1] / lengths[-1]).mean()
    apart = np.abs(starts[:, None] - starts)
    twins = (np.abs(np.log(lengths[:, None] / lengths)) < 0.3) & dated
    twins &= (np.abs(apart - DAY) < DAY / 8) | (np.abs(apart - WEEK) < DAY / 2)
    regular = lengths[twins.any(axis=1)].max(initial=0)
    return float(max(lengths[MAX_HOLES] * max(4, np.exp(min(9 * heaviness, 100))), 3 * regular))


def are_holes(gaps: np.ndarray, longest: float) -> np.ndarray:
    """Which gaps are too long, and come abruptly rather than as a record fades. NaN parts the sequences."""
    holes = gaps > longest
    rows = np.flatnonzero(holes)[:, None] - 1 - np.arange(NEIGHBOURS)
    earlier = np.nan_to_num(np.where(rows < 0, np.nan, gaps[np.maximum(rows, 0)]), nan=-1)
    known = np.cumprod(earlier >= 0, axis=1)
    holes[holes] = gaps[holes] * (known.sum(axis=1) + 1e-9) > NEIGHBOURS * (earlier * known).sum(axis=1)
    return holes


def list_holes(times: np.ndarray, longest: float, scale: Timescale) -> list[dict[str, Any]]:
    """The latest holes in sorted times."""
    gaps = np.diff(times)
    return [
        {"from": scale.from_times(times[i]), "to": scale.from_times(times[i + 1]), "length": gaps[i]}
        for i in np.flatnonzero(are_holes(gaps, longest))[-MAX_HOLES:]
    ]


def hole_notes(holes: list[dict[str, Any]]) -> list[str]:
    return [
        f"Nothing was recorded from {hole['from']} to {hole['to']}. That is taken for an outage, "
        "which says nothing of the rate."
        for hole in holes
    ]


def placeholder_problem(times: np.ndarray, scale: Timescale, starts: np.ndarray, ends: np.ndarray) -> str | None:
    """What to tell the owner of a few dates that lie years from all the rest, on a side that no window bounds."""
    if scale.origin is None or len(times) < NEIGHBOURS or np.ptp(times) < YEAR:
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
