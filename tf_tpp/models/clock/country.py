"""Telling from a record whose public holidays it keeps: they are the working days that look most like a weekend."""

import numpy as np
from scipy import ndimage, special, stats

from tf_tpp.data.days_off import countries
from tf_tpp.data.timescale import DAY, Timescale
from tf_tpp.models.clock.level import Grid
from tf_tpp.models.clock.record import Record

MIN_DAYS = 40  # working days
MAX_DAYS = 730  # the latest
AROUND = 15  # working days, whose median is the level of the one in their middle
TOP, IGNORED = 0.04, 0.2  # holidays rank in about that share of the working days, but for so many that pass unnoticed
ODDS = 3.0  # before the record is seen, that it keeps no country's
SURE = 0.75  # how many of the country's holidays in the next year must be right, in view of its rivals


def find_country(record: Record, scale: Timescale) -> str | None:
    """The code of the likeliest country for one stream with a weekly rhythm, unless it has rivals that disagree.

    Only ranks count, so the evidence means the same however noisy the days are.
    """
    noons, likeness = _like_weekends(record)
    if len(noons) < MIN_DAYS:
        return None
    dates = scale.from_times(noons).tz_localize(None).to_numpy().astype("M8[D]")
    ranks = (stats.rankdata(-likeness) - 0.5) / len(dates)
    evidence = np.log((1 - IGNORED) * np.exp(-ranks / TOP) / TOP + IGNORED)
    ahead = dates[-1] + np.arange(1, 366).astype("m8[D]")
    known = countries(range(dates[0].item().year, ahead[-1].item().year + 1))
    past, future = (np.array([np.isin(wanted, own) for own in known.values()], float) for wanted in (dates, ahead))
    past /= np.maximum(ndimage.convolve1d(past, np.ones(7), mode="constant"), 1)  # one lull can match a whole festival
    chances = special.softmax(np.append(past @ evidence, np.log(ODDS * len(known))))[:-1]
    best = int(chances.argmax())
    return list(known)[best] if chances @ future @ future[best] > SURE * future[best].sum() else None


def _like_weekends(record: Record) -> tuple[np.ndarray, np.ndarray]:
    """The noon of each watched working day, and how far its hourly counts go from its rhythm to the weekend's."""
    grid = Grid(record.timeline, DAY, None)
    first, last = grid.number(np.array([record.begins[0], record.ends[0]]))
    days = np.arange(max(first, last - MAX_DAYS), last + 1)
    edges = grid.start(np.arange(days[0] * 24, (last + 1) * 24 + 1), 24)
    counts, watched = (part.reshape(-1, 24) for part in record.between(edges))
    used = (days % 7 < 5) & (watched.sum(axis=1) > grid.spans(days) / 2)
    speeds = record.timeline.rhythm.hour_speeds
    days, counts, usual = days[used], counts[used], speeds[days[used] % 7]
    level = ndimage.median_filter((counts.sum(axis=1) + 0.5) / usual.sum(axis=1), AROUND, mode="mirror")
    way = np.sqrt(speeds[5:].mean(axis=0)) - np.sqrt(usual)
    gone = np.sum((np.sqrt(counts / level[:, None]) - np.sqrt(usual)) * way, axis=1) / (np.sum(way**2, axis=1) + 1e-12)
    return grid.start(2 * days + 1, 2), gone
