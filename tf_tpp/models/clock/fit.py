"""Finding a record's clock, factor by factor. Each is kept only on its own evidence."""

from dataclasses import replace

import numpy as np

from tf_tpp.data.holes import longest_quiet
from tf_tpp.models.clock import Clock, Outages
from tf_tpp.models.clock.cycles_fit import find_cycle
from tf_tpp.models.clock.level_fit import find_level
from tf_tpp.models.clock.rhythm_fit import find_rhythm
from tf_tpp.models.inter_event_times import InterEventTimes

MAX_CYCLES = 3  # besides the year's


def find_outages(waits: InterEventTimes) -> tuple[Clock, InterEventTimes]:
    """A clock that knows what a hole in one stream is, and the waits with their holes no longer counted."""
    if len(waits.offsets) > 2:
        return Clock(), waits
    longest = longest_quiet(waits["opened"][1:], waits.scale.origin is not None)
    clock = Clock(outages=Outages(longest) if longest < np.inf else None)
    return clock, waits.only(~clock.holes(waits))


def find_factors(clock: Clock, waits: InterEventTimes, calendar: bool, seed: int) -> Clock:
    """The clock with its rhythm and, for one stream, its cycles and level. Without `calendar`, dates get no cycle."""
    if calendar:
        counted = waits["counted"]
        wall = waits.scale.clock(waits["opened"][counted])
        clock = replace(clock, rhythm=find_rhythm(wall, waits["length"][counted], waits.observed[counted]))
    if len(waits.offsets) > 2:
        return clock
    record = clock.record(waits)
    for yearly in [True] * calendar + [False] * MAX_CYCLES * (calendar or waits.scale.origin is None):
        if cycle := find_cycle(record, yearly):
            clock = replace(clock, known=[*clock.known, cycle])
            record = clock.record(waits)
        elif not yearly:
            break
    return replace(clock, level=find_level(record, calendar, np.random.default_rng(seed)))
