"""The covariates' part of a clock, and how it is divided between what sequences share and what is their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tf_tpp.data.covariates import Covariate, Covariates, keys
from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.joint import Joint, spans
from tf_tpp.models.clock.own_speeds import OwnSpeeds
from tf_tpp.models.clock.timeline import Factor, Timeline
from tf_tpp.models.parts import Part, Spec, build

HOUR = 3600.0
LOG_RANGE = 12.0
HOURS_AHEAD = 15 * 24


@dataclass(frozen=True)
class Drivers(Part):
    """Attributes:
    specs: of the effects that were found.
    unused: the columns that showed none.
    sizes: for places, each one's share of the training events, by name.
    """

    name = "drivers"
    specs: Sequence[Spec] = ()
    unused: Sequence[str] = ()
    sizes: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for own in self.effects:
            if not (own.size == len(own.curve) == len(own.shares) and len(own.weights) == 1 + len(own.lags)):
                raise ValueError(f"Expected a value for each knot and window of the effect of {own.column!r}.")

    @cached_property
    def effects(self) -> list[Effect]:
        return build(self.specs, [Effect])


class Given(NamedTuple):
    """An effect with its column, and the owner that each sequence reads there: just one, if it is common to all."""

    effect: Effect
    covariate: Covariate
    owners: np.ndarray

    def logs(self, times: np.ndarray, sequences: np.ndarray | None = None) -> np.ndarray:
        """At each time of these `sequences`; without them, (owners, times)."""
        owners = self.owners[:, None] if sequences is None else self.owners[sequences]
        return self.effect.logs(self.covariate, owners, times)


class Driven(Factor):
    """The effects on the covariates at hand. As a factor it is what all the sequences share.

    If they are one stream, that includes the mean of their `own` effects that change with time, and each sequence is
    left with its departure from it. Places are followed by the hour.
    """

    def __init__(self, drivers: Drivers, joint: Joint | None, covariates: Covariates) -> None:
        effects, names = [*drivers.effects, *(joint.inputs if joint else [])], covariates.sequences
        given = [
            Given(effect, column, column.owners_of(names if column.sequences else [""]))
            for effect, column in zip(effects, covariates.require([own.column for own in effects]), strict=True)
        ]
        self.all, self.inputs = given[: len(drivers.effects)], given[len(drivers.effects) :]
        self.joint = joint if all(len(one.owners) == 1 for one in self.inputs) else None
        alone, self.count = len(names) == 1, len(names)
        shared = [not one.covariate.sequences or (alone and bool(one.covariate.spacing)) for one in self.all]
        self.common = [one for one, own in zip(self.all, shared, strict=True) if own]
        self.own = [one for one, own in zip(self.all, shared, strict=True) if not own]
        self.pooled = [one for one in self.own if one.covariate.spacing and covariates.pooled]
        usual = float(np.median([*drivers.sizes.values()] or [1]))
        self.sizes = np.array([drivers.sizes.get(name, usual) for name in names] if self.pooled else [])

    def _hours(self, first: float, last: float) -> np.ndarray:
        end = min(max(one.covariate.times.max() for one in self.pooled), last + HOURS_AHEAD * HOUR)
        return np.arange(first - first % HOUR, max(end, first) + 2 * HOUR, HOUR)

    def _pooled_logs(self, times: np.ndarray) -> np.ndarray:
        """At the beginning of each time's hour."""
        if not self.pooled:
            return np.zeros(len(times))
        hours, places = np.unique(times - times % HOUR, return_inverse=True)
        speeds = to_speed(np.sum([one.logs(hours) for one in self.pooled], axis=0))
        return np.log(np.average(speeds, axis=0, weights=self.sizes))[places]

    def knots(self, first: float, last: float) -> np.ndarray:
        found = [one.effect.changes(one.covariate, one.owners, first, last)[1] for one in [*self.common, *self.inputs]]
        return np.concatenate([[], *found, self._hours(first, last)[1:] if self.pooled else []])

    def speeds(self, knots: np.ndarray) -> np.ndarray:
        middles = (knots[1:] + knots[:-1]) / 2
        logs = sum((one.logs(middles)[0] for one in self.common), np.zeros(len(middles)))
        if self.joint:
            known = ~np.isnan([one.covariate.at(one.owners, middles) for one in self.inputs]).any(axis=0)
            x = np.concatenate(
                [
                    spans(effect) @ effect.windows(column, effect.by_row(column), owners, middles[known])
                    for effect, column, owners in self.inputs
                ]
            )
            logs[known] += self.joint.share * (self.joint.logs(x, middles[known]) - logs[known])
        return to_speed(logs + self._pooled_logs(middles))

    def own_logs(self, sequences: np.ndarray, times: np.ndarray) -> np.ndarray:
        return sum((one.logs(times, sequences) for one in self.own), -self._pooled_logs(times))

    def own_speeds(self, timeline: Timeline, last: float) -> OwnSpeeds | None:
        """From the timeline's first knot to some way past `last`, in working time."""
        if not self.own:
            return None
        epoch, each = timeline.epoch, np.arange(self.count)
        first, last = timeline.knots[0] + epoch, last + epoch
        found = [keys(each, np.array(first))]
        if self.pooled:
            found.append(keys(each[:, None], self._hours(first, last)[1:]).ravel())
        else:
            found += [keys(*one.effect.changes(one.covariate, one.owners, first, last)) for one in self.own]
        knots = np.unique(np.concatenate(found))
        sequences, times = knots.real.astype(np.intp), knots.imag
        # Just inside each stretch, where rounding cannot reach the one before.
        inside = times + np.where(np.diff(sequences, append=-1), 0, np.diff(times, append=0)) / 100
        begins = np.where(times == first, timeline.knots[0], times - epoch)
        return OwnSpeeds(timeline, sequences, begins, to_speed(self.own_logs(sequences, inside)))


def to_speed(logs: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(logs, -LOG_RANGE, LOG_RANGE))
