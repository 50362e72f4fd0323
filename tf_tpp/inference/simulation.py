"""Simulating new events and the futures of given ones, within the stated limits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.columns import Columns
from tf_tpp.data.events import Events
from tf_tpp.data.limits import MAX_PATH_EVENTS, MAX_PATHS, MAX_SIMULATED_EVENTS
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.ticks import strictly_increasing
from tf_tpp.errors import InputError
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.origin import ForecastOrigin
from tf_tpp.inference.sampler import Sampler, first_draws
from tf_tpp.models.clock.future import FutureClocks
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.options import require_count
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.reading.reader import attach_covariates
from tf_tpp.results import Paths

PILOT, GROUP = 1024, 65536  # paths that advance together; each round costs a few ms, however few are left


@dataclass(frozen=True)
class Futures:
    """Some `paths` of each sequence over a horizon, before any event of theirs is drawn."""

    distribution: Distribution
    origin: ForecastOrigin
    clocks: FutureClocks
    horizon: float
    paths: int
    mark_names: tuple[str, ...]
    value_names: tuple[str, ...]

    @classmethod
    def of(
        cls,
        distribution: Distribution,
        vocabulary: Vocabulary,
        events: Events,
        horizon: float,
        now: Any,
        paths: int,
        rng: np.random.Generator,
        doubted: float | None,
    ) -> Futures:
        """The paths differ by the clock's `Doubt` of the time `doubted` ahead, unless that is None."""
        require_count("The number of paths", paths, 1, MAX_PATHS // max(len(events.sequence_names), 1))
        origin, clock = ForecastOrigin.of(distribution.model, vocabulary, events, now), distribution.model.clock
        covariates = replace(origin.waits.covariates, pooled=bool(clock.shares))
        timeline = clock.timeline(origin.waits.scale, origin.now.min(), origin.now.max() + horizon, covariates)
        clock = replace(clock, doubt=clock.doubt.over(doubted) if clock.doubt and doubted is not None else None)
        clocks = FutureClocks(clock, origin.clocks, timeline, origin.now, horizon, paths, rng, clock.driven(covariates))
        names = vocabulary.mark_names, vocabulary.value_names
        return cls(distribution, replace(origin, horizon=horizon), clocks, horizon, paths, *names)

    def draw(self, rng: np.random.Generator) -> Paths:
        until, now = self.clocks.to_busy(np.array([self.horizon]))[:, 0], self.origin.now
        fields = self.run(self.distribution, until, np.full(len(until), MAX_PATH_EVENTS + 1), rng)
        sequence, path = np.divmod(fields["path"], self.paths)
        marks, notes = fields["mark"] if self.mark_names else None, self.origin.notes(self.distribution)
        values = {name: fields["value"][:, place] for place, name in enumerate(self.value_names)}
        return Paths(
            fields["time"], marks, path, sequence, now, self.horizon, self.paths, self.mark_names, notes, values
        )

    def run(
        self,
        distribution: Distribution,
        until: np.ndarray,
        lengths: np.ndarray,
        rng: np.random.Generator,
        last_mark: int = NO_EVENT,
        independent: bool = False,
    ) -> Columns:
        """Continue each path p up to the busy time `until[p]`, for `lengths[p]` events, or until the `last_mark`.

        Returns the `path`, working `time` and other fields of each event, sorted by path and then time. Unless they
        must be `independent`, a sequence's paths spread their first waits evenly.
        """

        def wall_clock(paths: np.ndarray, busy: np.ndarray) -> np.ndarray:
            return self.origin.waits.scale.clock(self.clocks.times(paths, busy))

        found, total, done, sequences = [], 0, 0, self.clocks.sequences
        firsts = first_draws(distribution, self.origin, until.reshape(-1, self.paths), rng, even=not independent)
        targets, eventful = map(np.ravel, firsts)
        eventful[0] = True  # so that there are fields to return
        # A small random group goes first, so that a request far past the limit is refused early. The others are
        # grouped by pace, as a group takes as many rounds as its longest path.
        shuffled = rng.permutation(np.flatnonzero(eventful)).astype(np.int32)
        rest = shuffled[PILOT:]
        rest[:] = rest[np.argsort(-self.origin.histories["unit"][sequences[rest]], kind="stable")]
        for paths in np.split(shuffled, range(PILOT, len(shuffled), GROUP)):
            done += len(paths)
            sampler = Sampler(distribution, self.origin, paths, sequences[paths], wall_clock, rng)
            sampler.drafts["target"][:, 0] = targets[paths]
            watch = _Watch(sampler, until[paths], len(shuffled) if done <= PILOT else len(paths))
            for fields in _events(sampler, until[paths], lengths[paths], last_mark, watch):
                found.append(fields)
                total += fields.size
                if total * len(shuffled) > MAX_SIMULATED_EVENTS * done * (1 if done == len(shuffled) else 2):
                    raise _too_many()
        fields = Columns.join(found)
        del found
        fields = fields.take(np.argsort(fields["path"], kind="stable"))
        times, path, earliest = fields["time"], fields["path"], np.nextafter(self.origin.now, np.inf)
        for begin in range(0, len(times), 2**17):
            own = slice(begin, begin + 2**17)
            times[own] = np.maximum(self.clocks.times(path[own], times[own]), earliest[sequences[path[own]]])
        strictly_increasing(times, path)
        return fields


def default_paths(sequences: int) -> int:
    sequences = max(sequences, 1)
    return max(min(1000, max(100, 100_000 // sequences), MAX_PATHS // sequences), 1)


def new_events(
    distribution: Distribution,
    vocabulary: Vocabulary,
    n: int,
    sequences: int,
    start: Any,
    rng: np.random.Generator,
    covariates: Any = None,
) -> Events:
    require_count("The number of sequences", sequences, 1, MAX_PATHS)
    require_count("The number of events", n, sequences, min(MAX_SIMULATED_EVENTS, MAX_PATH_EVENTS * sequences))
    scale, names = vocabulary.own_timescale(), vocabulary.mark_names
    start, nothing = scale.to_time(start), Columns(sequence=np.zeros(0, np.int32), recorded=np.zeros(0))
    lengths = n // sequences + (np.arange(sequences) < n % sequences)
    ample = 10 * (lengths[0] + 10) * distribution.model.unit
    unbegun = Events.from_fields(nothing, scale, 1, (), start)
    unbegun.ends[:] = start + ample
    attach_covariates(unbegun, covariates, None, None, Spelling(timezone=vocabulary.timezone))
    unbegun.ends[:], unbegun.covariates = np.nan, replace(unbegun.covariates, optional=covariates is None)
    futures = Futures.of(distribution, vocabulary, unbegun, ample, None, sequences, rng, doubted=None)
    fields = futures.run(distribution.always_ending, np.full(sequences, np.inf), lengths, rng, independent=True)
    if fields.size < n:
        raise InputError(
            f"The simulation ended after {fields.size:,} of {n:,} events, as this model expects no more after them. "
            "Try another seed, or the multiscale model."
        )
    if pd.isna(scale.from_times(fields["time"].max())):
        raise InputError("The simulated events run past the last date that can be written. Ask for fewer.")
    fields.update(sequence=fields.pop("path"), recorded=fields.pop("time"))
    fields = fields if names else fields.without("mark")
    events = Events.from_fields(fields, scale, sequences, names, start, vocabulary.value_names)
    events.covariates = replace(unbegun.covariates, optional=False)
    origin = replace(futures.origin, horizon=events.recorded.max() - start)
    events.notices += origin.on_covariates(distribution.model.clock)
    if distribution.always_ending is not distribution:
        events.notices.append("This model can leave a chance that no event comes. Only waits that end were drawn.")
    return events


def _events(
    sampler: Sampler, until: np.ndarray, lengths: np.ndarray, last_mark: int, watch: _Watch
) -> Iterator[Columns]:
    """Round by round, the new events."""
    alive, made = np.arange(len(until)), np.zeros(len(until), np.int64)
    while True:
        fields, final = sampler.draw()
        times, allowed = fields["time"], np.minimum(final, lengths[alive] - made[alive])
        kept = (np.arange(times.shape[1]) < allowed[:, None]) & (times <= until[alive, None]) & np.isfinite(times)
        closing = kept & (fields["mark"] == last_mark)
        kept &= closing.cumsum(axis=1) <= closing
        counts = kept.sum(axis=1)
        made[alive] += counts
        yield fields.take(kept).plus(path=np.repeat(sampler.paths, counts))
        if made.max() > MAX_PATH_EVENTS:
            raise _too_many()
        going = np.flatnonzero((counts == final) & (made[alive] < lengths[alive]) & ~closing.any(axis=1))
        if not len(going):
            return
        alive = alive[going]
        sampler.go_on(going, counts[going], times[going, counts[going] - 1])
        watch.check(sampler, alive, made)


class _Watch:
    """Stops a group of paths that has exploded, or that is heading far past the limits at a pace that is not easing."""

    def __init__(self, sampler: Sampler, until: np.ndarray, all_paths: int) -> None:
        self.state, self.until, self.all_paths = sampler.state, until, all_paths
        self.times, self.made = np.zeros(len(until)), np.zeros(len(until))
        self.rates, self.due = np.full(len(until), np.inf), 256

    def check(self, sampler: Sampler, alive: np.ndarray, made: np.ndarray) -> None:
        if sampler.model.exploded(sampler.state, self.state[:, alive]).any():
            raise _exploded()
        if made[alive].min() < self.due or len(alive) < len(made) / 4:  # a few paths may be in bursts that will pass
            return
        rates = (made - self.made)[alive] / np.maximum(sampler.times - self.times[alive], 1e-300)
        left = np.nan_to_num(self.until[alive] - sampler.times, posinf=0)
        expected = np.quantile(made[alive] + rates * left, 0.25)
        growth = np.median(rates / self.rates[alive])
        in_all = expected * self.all_paths * len(alive) / len(made)
        if self.due >= 1024 and growth > 0.8 and (in_all > 2 * MAX_SIMULATED_EVENTS or expected > 2 * MAX_PATH_EVENTS):
            raise _exploded() if growth > 1.5 else _too_many()
        self.rates[alive], self.times[alive], self.made, self.due = rates, sampler.times, made.copy(), 2 * self.due


def _exploded() -> InputError:
    return InputError(
        "The simulation exploded: the model's events set off ever more events, without end. It may have been "
        "fitted on a rising rate or on too few events. Ask for less time or fewer events, or try another model."
    )


def _too_many() -> InputError:
    return InputError(
        f"At the pace of its first events, the simulation passes the limit of {MAX_SIMULATED_EVENTS:,} events in all, "
        f"or of {MAX_PATH_EVENTS:,} in one path. Ask for a shorter horizon or for fewer paths."
    )
