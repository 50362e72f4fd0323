"""Finding a record's clock, factor by factor. Each is kept only on its own evidence."""

from dataclasses import replace
from functools import partial

import numpy as np

from tf_tpp.data.holes import longest_quiet
from tf_tpp.data.limits import MAX_PLACE_HOURS
from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock import Clock, Doubt, Outages
from tf_tpp.models.clock.country import find_country
from tf_tpp.models.clock.cycles_fit import find_cycle
from tf_tpp.models.clock.drivers_fit import find_drivers
from tf_tpp.models.clock.level_fit import find_level
from tf_tpp.models.clock.rhythm_fit import find_rhythm
from tf_tpp.models.clock.shares import Shares
from tf_tpp.models.clock.timeline import Timeline
from tf_tpp.models.counting import measure
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.options import FitOptions

MAX_CYCLES = 3  # besides the year's
PLACE_EVENTS = 24  # in the median sequence: one for each hour of its rhythm


def find_outages(waits: InterEventTimes) -> tuple[Clock, InterEventTimes]:
    """A clock that knows what a hole in one stream is, and the waits with their holes no longer counted."""
    if len(waits.offsets) > 2:
        return Clock(), waits
    longest = longest_quiet(waits["opened"][1:], waits.scale.origin is not None)
    clock = Clock(outages=Outages(longest) if longest < np.inf else None)
    return clock, waits.only(~clock.holes(waits))


def are_places(waits: InterEventTimes) -> bool:
    """Whether dated sequences were open side by side, through nearly all of the record, and are busy enough to have
    rhythms of their own. Customers and cases come and go instead."""
    sizes = np.diff(waits.offsets) - 1
    if len(sizes) < 2 or np.median(sizes) < PLACE_EVENTS:
        return False
    firsts, lasts = (waits["opened"][rows[sizes > 0]] for rows in (waits.offsets[:-1] + 1, waits.offsets[1:] - 1))
    span = lasts.max() - firsts.min()
    lasting = sizes[sizes > 0][lasts - firsts > 0.8 * span].sum() > 0.9 * sizes.sum()
    return bool(lasting and span >= 2 * DAY and len(sizes) * (span / DAY + 15) * 24 <= MAX_PLACE_HOURS / 10)


def find_places(waits: InterEventTimes, options: FitOptions) -> Clock:
    """The clock of the sequences as one stream, and how they share it."""
    clock, pooled = find_outages(waits.pooled())
    clock = find_factors(clock, pooled, options, waits)
    counting = measure(clock.measured(pooled, clock.over(pooled))["gap"][pooled.observed])
    shares = Shares(clock.level.rate if clock.level else counting.rate, 1 / (len(waits.offsets) - 1))
    dispersion = clock.level.dispersion if clock.level else counting.dispersion
    doubt = None if clock.level else Doubt.within(dispersion / pooled.observed.sum())
    return replace(clock, doubt=doubt, shares=shares.fitted(clock.shared_out(shares, waits).hours, dispersion))


def find_factors(
    clock: Clock, waits: InterEventTimes, options: FitOptions, places: InterEventTimes | None = None
) -> Clock:
    """The clock with its rhythm, its covariates' effects and, for one stream, its holidays, cycles and level.

    Without the `calendar`, dates get no cycle. `places` are the sequences of which the waits are the pool.
    """
    calendar, without = options.calendar, options.without
    if calendar and without != "rhythm":
        clock = _with_rhythm(clock, waits)
    if clock.rhythm.weekly and len(waits.offsets) == 2 and not waits.covariates.holidays and without != "holidays":
        country = find_country(clock.record(waits), waits.scale)
        waits = replace(waits, covariates=replace(waits.covariates, holidays=country))
    if waits.covariates:
        clock = find_drivers(clock, waits, places)
        if calendar and without != "rhythm" and (timeline := clock.record(waits).timeline).undriven:
            clock = _with_rhythm(clock, waits, timeline)
    if len(waits.offsets) > 2:
        return clock
    record = clock.record(waits)
    for yearly in [True] * calendar + [False] * MAX_CYCLES * (calendar or waits.scale.origin is None):
        if without != "cycles" and (cycle := find_cycle(record, yearly)):
            clock = replace(clock, known=[*clock.known, cycle])
            record = clock.record(waits)
        elif not yearly:
            break
    if without == "level":
        return clock
    return replace(clock, level=find_level(record, calendar, np.random.default_rng(options.seed)))


def _with_rhythm(clock: Clock, waits: InterEventTimes, timeline: Timeline | None = None) -> Clock:
    """With a `timeline`, the rhythm is what its covariates and holidays leave."""
    counted = waits["counted"]
    wall = waits.scale.clock(waits["opened"][counted])
    speed = partial(_driven_speed, timeline) if timeline else None
    return replace(clock, rhythm=find_rhythm(wall, waits["length"][counted], waits.observed[counted], speed))


def _driven_speed(timeline: Timeline, wall: np.ndarray) -> np.ndarray:
    times = timeline.from_wall(wall.ravel())
    return (timeline.speed(times) / (timeline.undriven or timeline).speed(times)).reshape(wall.shape)
