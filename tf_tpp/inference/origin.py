"""Where each sequence stands at "now": what its model remembers, and how long it has been quiet."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.data.events import Events
from tf_tpp.data.holes import hole_notes, list_holes
from tf_tpp.data.table import listing
from tf_tpp.errors import InputError, option
from tf_tpp.inference.distribution import Distribution
from tf_tpp.models.base import Model
from tf_tpp.models.clock import Clock, Clocks
from tf_tpp.models.clock.holiday import HolidayFactor
from tf_tpp.models.clock.unknown import first_unknown
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import lost_mass_notes

UNLIKELY = 1e-3  # a chance of the quiet until now, below which it is pointed out


@dataclass(frozen=True)
class ForecastOrigin:
    """All arrays are (sequences,), and times are working times."""

    now: np.ndarray  # as recorded or given
    elapsed: np.ndarray  # how long the open wait has lasted
    spent: np.ndarray  # the same in busy time
    histories: Columns
    state: np.ndarray  # (channels, sequences)
    unborn: np.ndarray  # whether the sequence's record begins only after now
    waits: InterEventTimes  # those that lead up to now
    clocks: Clocks
    holes: list[dict[str, Any]]
    horizon: float = 0.0  # how far ahead the notes look

    @classmethod
    def of(cls, model: Model, vocabulary: Vocabulary, events: Events, now: Any) -> ForecastOrigin:
        first, stop = events.offsets[:-1], events.offsets[1:]
        if not len(first):
            raise InputError("There are no sequences to continue.")
        if now is None:
            moment = events.watched_until.copy()
            filled = (stop > first) & np.isnan(moment)
            moment[filled] = events.end_of_stamp(events.recorded[stop[filled] - 1])
            if np.isnan(moment).any():  # an empty sequence with no end
                latest = np.nan_to_num(np.fmax.reduce(moment))
                moment = np.where(np.isnan(moment), np.nan_to_num(events.starts, nan=latest), moment)
        else:
            moment = np.full(len(first), events.to_time(now))
            if (moment > events.ends).any():
                raise InputError(
                    f"Observation ended at {events.from_time(np.nanmin(events.ends))}, so what happened from then "
                    f"until {now} is unknown. Give a {option('now')} that is no later than {option('end')}, "
                    "or only one of the two."
                )
            passed = np.append(0, np.cumsum((events.times if events.stamp_length else events.recorded) <= moment[0]))
            stop = first + np.diff(passed[events.offsets])
        memory = model.history.memory
        begin = first if memory is None or model.clock.filters else np.maximum(first, stop - memory)
        waits = InterEventTimes.of(events, vocabulary, begin, stop).until(moment)
        waits, clocks = model.timed(waits)
        histories, states, lasts = [], [], waits.offsets[1:] - 1
        latest = waits.leading_to(lasts, memory)[0] if model.clock.filters else waits
        for row, chunk, state in model.walk(latest):
            histories.append(chunk.take(np.flatnonzero(latest["mark"][row : row + chunk.size] == NO_EVENT)))
            states.append(state)
        unborn = (stop == first) & ~(events.starts <= moment)
        elapsed, spent = waits["length"][lasts], waits["gap"][lasts]
        holes = []
        if model.clock.outages and (len(first) == 1 or model.clock.shares):
            holes = list_holes(events, model.clock.outages.longer_than, moment.max())
        return cls(moment, elapsed, spent, Columns.join(histories), np.hstack(states), unborn, waits, clocks, holes)

    def quantiles(self, distribution: Distribution, levels: Any) -> np.ndarray:
        """(sequences, levels) of the wait from now until the next event, in working time."""
        busy = distribution.quantiles(self.histories, self.spent, levels)
        return self.clocks.to_plain(self.waits.offsets[1:] - 1, self.elapsed, busy)

    def notes(self, distribution: Distribution) -> list[str]:
        """What the reader of a prediction or forecast from here should know."""
        notes, count = lost_mass_notes(distribution.lost_mass(self.histories, self.spent)), len(self.now)

        def which(chosen: np.ndarray) -> str:
            return "The record" if count == 1 else f"The record of {chosen.sum():,} of the {count:,} sequences"

        if self.unborn.any():
            notes.append(f"{which(self.unborn)} has not begun by now, so it is continued from no history.")
        if self.elapsed.any() and not distribution.model.ending:
            spent = distribution.cumulative(self.histories, self.spent)
            if (stale := spent > -np.log(UNLIKELY / count)).any():
                notes.append(
                    f"{which(stale)} has been quiet for far longer than the model expected, and that quiet counts as "
                    "observed. If the file merely stops early, add the rest, or give an earlier "
                    f"{option('now')} or {option('end')}."
                )
        clock = distribution.model.clock
        return notes + hole_notes(self.holes) + self.on_covariates(clock) + self._on_holidays(clock)

    def _on_holidays(self, clock: Clock) -> list[str]:
        """Of those that the user has not asked for."""
        own, scale = clock.holidays, self.waits.scale
        if not (own and own.coefficients and self.horizon) or self.waits.covariates.holidays:
            return []
        span = self.now.min() + scale.epoch, self.now.max() + self.horizon + scale.epoch
        if not (names := HolidayFactor(own, own.region, scale, *span).between(*span)):
            return []
        return [
            f"The forecast allows for {', '.join(names)}: the model follows the public holidays of {own.region}. "
            f"If others apply, fit it with {option('holidays')}."
        ]

    def on_covariates(self, clock: Clock) -> list[str]:
        driven, scale = clock.driven(self.waits.covariates), self.waits.scale
        first, last = self.now.min() + scale.epoch, self.now.max() + self.horizon + scale.epoch
        times = {one.effect.column: first_unknown(one, first, last) for one in (driven.all if driven else [])}
        if not (names := [name for name, time in times.items() if time < np.inf]):
            return []
        if not self.waits.covariates.columns:
            return [
                f"No values of {listing(names)} were given with {option('covariates')}, so they were drawn at random."
            ]
        since = "now" if (time := min(times.values())) == first else scale.from_times(time - scale.epoch)
        done = (
            "Their past values stand in for them, which widens the intervals"
            if self.horizon
            else "Their usual effect is assumed"
        )
        return [
            f"The table of covariates ends, or lacks values of {listing(names)}, from {since} on. {done}. "
            f"For a sharper answer, add rows for the time ahead to {option('covariates')}."
        ]
