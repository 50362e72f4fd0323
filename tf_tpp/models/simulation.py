"""Simulation: many paths advance together, one event at a time, by inverting Φ at exponential draws."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.limits import MAX_PATH_EVENTS, MAX_PATHS, MAX_SIMULATED_EVENTS
from tf_tpp.models.distribution import Distribution
from tf_tpp.models.options import require_count
from tf_tpp.models.present import Present
from tf_tpp.models.scoring import lost_mass
from tf_tpp.models.steps import Steps
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import Paths

GROUP = 16_384  # paths that advance together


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
    start = np.maximum(present.now, present.opened)
    until, lengths = (start + horizon)[sequences], np.full(len(sequences), MAX_PATH_EVENTS + 1)
    clock_at = _clock(distribution, vocabulary, events)
    owners, times, marks = run_paths(distribution, present, sequences, until, lengths, clock_at, rng)
    sequence, path = np.divmod(owners, paths)
    notes = lost_mass(distribution, present.histories, present.elapsed)
    names = vocabulary.mark_names
    return Paths(times, marks if names else None, path, sequence, start, float(horizon), paths, names, notes)


def new_events(
    distribution: Distribution, vocabulary: Vocabulary, n: int, sequences: int, start: Any, rng: np.random.Generator
) -> Events:
    require_count("The number of sequences", sequences, 1, MAX_PATHS)
    require_count("The number of events", n, sequences, min(MAX_SIMULATED_EVENTS, MAX_PATH_EVENTS * sequences))
    empty = vocabulary.no_events(start)
    present = Present.of(distribution.model, vocabulary, empty, None)
    lengths = n // sequences + (np.arange(sequences) < n % sequences)
    until, clock_at = np.full(sequences, np.inf), _clock(distribution, vocabulary, empty)
    owners, times, marks = run_paths(distribution, present, np.zeros(sequences, int), until, lengths, clock_at, rng)
    if len(times) < n:
        raise InputError(
            f"The simulation ended after {len(times):,} of {n:,} events: this model's density does not integrate "
            "to 1, and it drew a wait that never ends. The multiscale model has no such waits."
        )
    labels = pd.Categorical.from_codes(marks, vocabulary.mark_names) if vocabulary.mark_names else None
    events = Events(times, marks=labels, sequences=owners, start=empty.starts[0], tick=0)
    events.scale = empty.scale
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
    model = distribution.model
    found = []
    total = 0
    for group in range(0, len(sequences), GROUP):
        paths = np.arange(group, min(group + GROUP, len(sequences)))
        own = sequences[paths]
        histories, state = present.histories.take(own), present.state[:, own]
        opened, elapsed, clock = present.opened[own], present.elapsed[own], present.clock[own]
        count = 0
        while len(paths):
            targets = rng.standard_exponential(len(paths))
            waits = elapsed + distribution.wait_until(histories, clock, elapsed, targets)
            times = np.maximum(opened + waits, np.nextafter(opened + elapsed, np.inf))
            alive = np.flatnonzero((times <= until[paths]) & (count < lengths[paths]) & np.isfinite(times))
            if not len(alive):
                break
            paths, waits, opened, clock = paths[alive], waits[alive], times[alive], clock[alive]
            marks = distribution.draw_marks(histories.take(alive), clock, waits, rng.random((len(paths), 2)))
            found.append((paths.astype(np.int32), opened, marks))
            count, total = count + 1, total + len(paths)
            if count > MAX_PATH_EVENTS or total > MAX_SIMULATED_EVENTS:
                raise InputError("The simulation passed its limit on events. Ask for a shorter horizon or fewer paths.")
            gaps, clock, elapsed = model.calendar.to_busy(clock, waits), clock_at(opened), np.zeros(len(paths))
            histories, state = model.advance(Steps(gaps, marks, clock, np.arange(len(paths) + 1)), state[:, alive])
    if not found:
        return np.zeros(0, np.int32), np.zeros(0), np.zeros(0, np.int32)
    paths, times, marks = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(paths, kind="stable")
    return paths[order], times[order], marks[order]
