"""Holes in a record: quiet so long and so sudden that the recording must have been off."""

from typing import Any

import numpy as np

from tf_tpp.data.events import Events
from tf_tpp.data.timescale import DAY, WEEK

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


def list_holes(events: Events, longest: float | None = None, until: float = np.inf) -> list[dict[str, Any]]:
    """The latest holes before some time in all the sequences together. They may set their own `longest` gap."""
    times = np.sort(events.times[events.recorded <= until], kind="stable")
    gaps = np.diff(times)
    found = np.flatnonzero(are_holes(gaps, longest or longest_quiet(times, events.dated)))[-MAX_HOLES:]
    stamps = np.sort(events.recorded, kind="stable") if len(found) else times
    return [
        {
            "from": events.from_time(stamps[i]),
            "to": events.from_time(stamps[i + 1]),
            "length": stamps[i + 1] - stamps[i],
        }
        for i in found
    ]


def hole_notes(holes: list[dict[str, Any]]) -> list[str]:
    return [
        f"Nothing was recorded from {hole['from']} to {hole['to']}. That is taken for an outage, "
        "which says nothing of the rate."
        for hole in holes
    ]
