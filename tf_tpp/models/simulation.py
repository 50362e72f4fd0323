"""Simulating new events and the futures of given ones, within the stated limits."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.limits import MAX_PATH_EVENTS, MAX_PATHS, MAX_SIMULATED_EVENTS
from tf_tpp.models.distribution import Distribution
from tf_tpp.models.options import require_count
from tf_tpp.models.present import Present
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.models.walkers import Walkers
from tf_tpp.results import Paths

PILOT, GROUP = 1024, 8192  # paths that advance together


def futures(
    distribution: Distribution,
    vocabulary: Vocabulary,
    events: Events,
    horizon: float,
    now: Any,
    paths: int,
    rng: np.random.Generator,
) -> Paths:
    if not (isinstance(horizon, int | float | np.number) and 0 < horizon < np.inf):
        raise InputError(f"The horizon must be a positive number of {events.unit}, not {horizon!r}.")
    require_count("The number of paths", paths, 1, MAX_PATHS // max(len(events.sequence_names), 1))
    present = Present.of(distribution.model, vocabulary, events, now)
    sequences = np.repeat(np.arange(len(present.now)), paths)
    until, lengths = (present.now + horizon)[sequences], np.full(len(sequences), MAX_PATH_EVENTS + 1)
    clock_at = _clock(distribution, vocabulary, events)
    owners, times, marks = run_paths(distribution, present, sequences, until, lengths, clock_at, rng)
    sequence, path = np.divmod(owners, paths)
    names, notes = vocabulary.mark_names, present.notes(distribution)
    return Paths(times, marks if names else None, path, sequence, present.now, float(horizon), paths, names, notes)


def new_events(
    distribution: Distribution, vocabulary: Vocabulary, n: int, sequences: int, start: Any, rng: np.random.Generator
) -> Events:
    require_count("The number of sequences", sequences, 1, MAX_PATHS)
    require_count("The number of events", n, sequences, min(MAX_SIMULATED_EVENTS, MAX_PATH_EVENTS * sequences))
    empty = vocabulary.no_events(start)
    present = Present.of(distribution.model, vocabulary, empty, None)
    lengths = n // sequences + (np.arange(sequences) < n % sequences)
    until, clock_at = np.full(sequences, np.inf), _clock(distribution, vocabulary, empty)
    origins = np.zeros(sequences, int)
    owners, times, marks = run_paths(distribution.always_ending, present, origins, until, lengths, clock_at, rng)
    if len(times) < n:
        raise InputError(
            f"The simulation ended after {len(times):,} of {n:,} events, as this model expects no more after them. "
            "Try another seed, or the multiscale model."
        )
    if pd.isna(empty.from_time(times.max())):
        raise InputError("The simulated events run past the last date that can be written. Ask for fewer.")
    labels = pd.Categorical.from_codes(marks, vocabulary.mark_names) if vocabulary.mark_names else None
    events = Events(times, marks=labels, sequences=owners, start=empty.starts[0], tick=0)
    events.scale = empty.scale
    if not distribution.model.proper:
        events.notices.append("This model can leave a chance that no event comes. Only waits that end were drawn.")
    return events


def _clock(distribution: Distribution, vocabulary: Vocabulary, events: Events) -> Callable[[np.ndarray], np.ndarray]:
    return (lambda times: vocabulary.clock(events, times)) if distribution.calendar else np.zeros_like


def run_paths(
    distribution: Distribution,
    present: Present,
    sequences: np.ndarray,
    until: np.ndarray,
    lengths: np.ndarray,
    clock_at: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Continue `sequences[p]` up to the time `until[p]` or for `lengths[p]` events, for each path p.

    Returns the path, time and mark of each event, sorted by path and then time.
    """
    found: list[tuple[np.ndarray, ...]] = []
    total = done = 0
    # A small random group goes first, so that a request far past the limit is refused early.
    shuffled = rng.permutation(len(sequences)).astype(np.int32)
    for paths in np.split(shuffled, range(PILOT, len(shuffled), GROUP)):
        done += len(paths)
        walkers = Walkers(distribution, present, sequences[paths], clock_at, rng)
        watch = _Watch(walkers, until[paths], len(sequences))
        for own, times, marks in _events(walkers, until[paths], lengths[paths], watch):
            found.append((paths[own], times, marks))
            total += len(own)
            if total * len(sequences) > MAX_SIMULATED_EVENTS * done * (1 if done == len(sequences) else 2):
                raise _too_many()
    owners, times, marks = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(owners, kind="stable")
    return owners[order], times[order], marks[order]


def _events(
    walkers: Walkers, until: np.ndarray, lengths: np.ndarray, watch: "_Watch"
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Round by round, the walker, time and mark of each new event."""
    alive, made = np.arange(len(until)), np.zeros(len(until), np.int64)
    while True:
        times, marks, final = walkers.draw()
        allowed = np.minimum(final, lengths[alive] - made[alive])
        kept = (np.arange(times.shape[1]) < allowed[:, None]) & (times <= until[alive, None]) & np.isfinite(times)
        counts = kept.sum(axis=1)
        made[alive] += counts
        yield np.repeat(alive, counts), times[kept], marks[kept]
        if made.max() > MAX_PATH_EVENTS:
            raise _too_many()
        going = np.flatnonzero((counts == final) & (made[alive] < lengths[alive]))
        if not len(going):
            return
        alive = alive[going]
        walkers.go_on(going, counts[going], times[going, counts[going] - 1])
        watch.check(walkers, alive, made)


class _Watch:
    """Stops a group of paths that has exploded, or that is heading far past the limits at a pace that is not easing."""

    def __init__(self, walkers: Walkers, until: np.ndarray, all_paths: int) -> None:
        self.state, self.until, self.all_paths = walkers.state, until, all_paths
        self.times, self.made = walkers.opened + walkers.elapsed, np.zeros(len(until))
        self.rates, self.due = np.full(len(until), np.inf), 256

    def check(self, walkers: Walkers, alive: np.ndarray, made: np.ndarray) -> None:
        if walkers.model.exploded(walkers.state, self.state[:, alive]).any():
            raise _exploded()
        if made[alive].min() < self.due:
            return
        rates = (made - self.made)[alive] / np.maximum(walkers.opened - self.times[alive], 1e-300)
        left = np.nan_to_num(self.until[alive] - walkers.opened, posinf=0)
        expected = np.quantile(made[alive] + rates * left, 0.25)
        growth = np.median(rates / self.rates[alive])
        in_all = expected * self.all_paths * len(alive) / len(made)
        if self.due >= 1024 and growth > 0.8 and (in_all > 2 * MAX_SIMULATED_EVENTS or expected > 2 * MAX_PATH_EVENTS):
            raise _exploded() if growth > 1.5 else _too_many()
        self.rates[alive], self.times[alive], self.made, self.due = rates, walkers.opened, made.copy(), 2 * self.due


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
