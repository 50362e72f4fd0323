"""How fast time runs for a model. Its hazard describes waits in the *busy time* that its clock keeps.

A clock is a product of factors: the `Rhythm` of the week, any others that are known in advance (`Factor`), the
effects of covariates (`Drivers`) and `Holidays`, and a `Level` that is filtered from the events.
A new one is a class in this folder and an entry in `FACTORS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tf_tpp.data.covariates import Covariates
from tf_tpp.data.holes import are_holes
from tf_tpp.data.timescale import Timescale
from tf_tpp.models.clock.cycles import Cycle
from tf_tpp.models.clock.driven_places import DrivenPlaceClocks
from tf_tpp.models.clock.drivers import Driven, Drivers
from tf_tpp.models.clock.holiday import HolidayFactor, Holidays
from tf_tpp.models.clock.joint import Joint
from tf_tpp.models.clock.level import Level
from tf_tpp.models.clock.record import Record
from tf_tpp.models.clock.rhythm import Rhythm
from tf_tpp.models.clock.shares import PlaceClocks, Shares
from tf_tpp.models.clock.timeline import Factor, Timeline
from tf_tpp.models.clock.waits import WaitClocks
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.parts import Part, Spec, build


@dataclass(frozen=True)
class Outages(Part):
    """A gap that is `longer_than` this, and comes abruptly, is a hole in the record. Nothing is learned from it."""

    name = "outages"
    longer_than: float

    def among(self, waits: InterEventTimes) -> np.ndarray:
        between_events = waits["mark"] != NO_EVENT
        between_events[waits.offsets[:-1]] = False
        return are_holes(np.where(between_events, waits["length"], np.nan), self.longer_than)


@dataclass(frozen=True)
class Doubt(Part):
    """The fit's uncertainty, as the `variance` of a speed around 1 that holds for the whole of a forecast's path.

    Far ahead it is no less than a standard deviation of `drift` times the horizon.
    """

    name = "doubt"
    variance: float
    drift: float = 0.0

    def over(self, horizon: float) -> Self:
        return replace(self, variance=max(self.variance, self.within((self.drift * horizon) ** 2).variance))

    @classmethod
    def within(cls, variance: float) -> Self:
        """No more doubt than four independent bursts would leave. A record with fewer shows that by its history."""
        return cls(float(min(variance, 0.25)))


FACTORS: list[type[Part]] = [Rhythm, Cycle, Drivers, Joint, Holidays, Level, Outages, Doubt, Shares]


Clocks = WaitClocks | PlaceClocks


@dataclass(frozen=True)
class Clock:
    """With `shares`, the other parts describe all the sequences together, as one stream."""

    rhythm: Rhythm = Rhythm()  # noqa: RUF009
    known: Sequence[Factor] = ()
    level: Level | None = None
    outages: Outages | None = None
    doubt: Doubt | None = None
    shares: Shares | None = None
    drivers: Drivers | None = None
    joint: Joint | None = None
    holidays: Holidays | None = None

    @classmethod
    def of(cls, specs: Sequence[Spec]) -> Self:
        parts = build(specs, FACTORS)
        single: dict[str, Any] = {part.name: part for part in parts if not isinstance(part, Factor)}
        return cls(known=[part for part in parts if isinstance(part, Factor)], **single)

    def specs(self) -> list[Spec]:
        given = self.drivers, self.joint, self.holidays
        parts = self.rhythm, *self.known, *given, self.level, self.outages, self.doubt, self.shares
        return [part.spec() for part in parts if part]

    def driven(self, covariates: Covariates) -> Driven | None:
        """Raises `InputError` if a covariate that it needs is missing."""
        return Driven(self.drivers, self.joint, covariates) if self.drivers and self.drivers.effects else None

    def facts(self) -> dict[str, str]:
        """Which covariates and holidays it follows, for a summary."""
        found = {}
        if self.drivers:
            used = [own.column for own in (*self.drivers.effects, *(self.joint.inputs if self.joint else ()))]
            unused = [name for name in self.drivers.unused if name not in used]
            found["covariates"] = ", ".join(dict.fromkeys(used)) or "none has an effect"
            found |= {"without effect": ", ".join(unused)} if used and unused else {}
        if self.holidays:
            found["holidays"] = self.holidays.region + ", without effect" * (not self.holidays.coefficients)
        return found

    def timeline(self, scale: Timescale, first: float, last: float, covariates: Covariates) -> Timeline:
        given: list[Factor] = [driven] if (driven := self.driven(covariates)) else []
        if self.holidays and self.holidays.coefficients:
            region = covariates.holidays or self.holidays.region
            given.append(HolidayFactor(self.holidays, region, scale, first + scale.epoch, last + scale.epoch))
        return Timeline(self.rhythm, self.known, scale, first, last, given)

    def holes(self, waits: InterEventTimes) -> np.ndarray:
        return self.outages.among(waits) if self.outages and not self.shares else np.zeros(len(waits), bool)

    def record(self, waits: InterEventTimes) -> Record:
        """The waits on the factors that are known in advance."""
        return Record(waits, self._known_over(waits).timeline, self.holes(waits))

    @property
    def filters(self) -> bool:
        """Whether its speed depends on all the earlier events."""
        return bool(self.level or self.shares)

    def over(self, waits: InterEventTimes) -> Clocks:
        return self.shared_out(self.shares, waits) if self.shares else self._alone(waits)

    def shared_out(self, shares: Shares, waits: InterEventTimes) -> PlaceClocks:
        stream, pooled = replace(self, shares=None), waits.pooled()
        places = shares, waits, pooled, stream._alone(pooled), stream.holes(pooled)
        driven = self.driven(pooled.covariates)
        return DrivenPlaceClocks(driven, *places) if driven and driven.own else PlaceClocks(*places)

    def _alone(self, waits: InterEventTimes) -> WaitClocks:
        clocks = self._known_over(waits)
        if (driven := self.driven(waits.covariates)) and not waits.covariates.pooled:
            own = driven.own_speeds(clocks.timeline, np.nanmax(clocks.opened + np.nan_to_num(waits["length"])))
            clocks = replace(clocks, own=own, sequence=waits["sequence"])
        if not self.level:
            return clocks
        record = Record(waits, clocks.timeline, self.holes(waits))
        filtered = self.level.filtered(record)
        return replace(clocks, opened=record.opened, outlook=self.level.outlook(record, filtered), filtered=filtered)

    def measured(self, waits: InterEventTimes, clocks: Clocks) -> InterEventTimes:
        """With the `gap` of each in busy time, and whether it is a `hole`."""
        return waits.plus(gap=clocks.to_busy(slice(None), waits["length"]), hole=self.holes(waits))

    def _known_over(self, waits: InterEventTimes) -> WaitClocks:
        known = waits["opened"][~np.isnan(waits["opened"])]
        first = known.min() if len(known) else 0.0
        opened = np.nan_to_num(waits["opened"], nan=first)
        if not self.rhythm.follows_clock_changes:
            return WaitClocks(Timeline(self.rhythm, (), None, 0, 0), waits.scale.clock(opened))
        last = np.fmax(opened, opened + waits["length"]).max()
        return WaitClocks(self.timeline(waits.scale, first, last, waits.covariates), opened)
