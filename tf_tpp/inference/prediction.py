"""The wait until each sequence's next event, until a given mark, or until its end."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data import limits
from tf_tpp.data.events import Events
from tf_tpp.errors import InputError, option
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.origin import ForecastOrigin
from tf_tpp.inference.scoring import missing_medians
from tf_tpp.inference.simulation import Futures, default_paths
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import LEVELS, Prediction, tail_notes

END = "end"
MAX_AHEAD = 1000  # events that a path is followed for


def predict(
    distribution: Distribution, vocabulary: Vocabulary, events: Events, now: Any, until: Any, rng: np.random.Generator
) -> Prediction:
    names = vocabulary.mark_names
    limits.check_mark_probabilities(len(events.sequence_names), len(names))
    mean = on_tail = None
    if until is None:
        origin = ForecastOrigin.of(distribution.model, vocabulary, events, now)
        waits, reached = origin.quantiles(distribution, LEVELS), None
        to_plain = partial(origin.clocks.to_plain, origin.waits.offsets[1:] - 1, origin.elapsed)
        mean, on_tail = distribution.means(origin.histories, origin.spent, to_plain)
        notes = tail_notes(on_tail) + missing_medians(waits[:, 1])
    else:
        paths, ample = default_paths(len(events.sequence_names)), MAX_AHEAD * distribution.model.unit
        last_mark = _code(str(until), names, bool(distribution.model.ending))
        futures = Futures.of(distribution, vocabulary, events, ample, now, paths, rng, doubted=0)
        origin, (waits, reached) = futures.origin, _remaining(futures, last_mark, rng)
        lost = int(np.sum(reached == 0))
        notes = [f"{lost:,} of the {len(reached):,} sequences reach {until!r} in no simulated path."] * bool(lost)
    low, median, high = waits.T
    marks = distribution.mark_probabilities(origin.histories, origin.spent) if names else None
    if (pd.isna(events.from_time(origin.now + high)) & np.isfinite(low)).any():
        notes.append("Some waits end too late to have a date.")
    more, notes = distribution.chance_of_more(origin.histories, origin.spent), origin.notes(distribution) + notes
    return Prediction(events, origin.now, low, median, high, names, marks, notes, more, reached, mean, on_tail)


def _code(until: str, names: tuple[str, ...], sequences_end: bool) -> int:
    if until in names:
        return names.index(until)
    if until != END:
        known = f"one of the model's marks, such as {names[0]!r}" if names else "a mark, but the model has none"
        raise InputError(f"{option('until')} takes {END!r} or {known}; not {until!r}.")
    if not sequences_end:
        raise InputError("This model's sequences never end. Fit the default model on many sequences that do.")
    return NO_EVENT


def _remaining(futures: Futures, last_mark: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(sequences, 3) quantiles of the wait among the paths that get there, and (sequences,) the share that do."""
    count, now = len(futures.clocks.sequences), futures.origin.now
    fields = futures.run(futures.distribution, np.full(count, np.inf), np.full(count, MAX_AHEAD), rng, last_mark)
    lasts = fields.take(np.diff(fields["path"], append=count) > 0)
    waits = np.zeros(count)
    waits[lasts["path"]] = lasts["time"] - now[lasts["path"] // futures.paths]
    reached = np.bincount(fields["path"], minlength=count) < MAX_AHEAD
    if last_mark != NO_EVENT:
        reached = np.isin(np.arange(count), lasts["path"][lasts["mark"] == last_mark])
    ranked, reached = np.sort(np.where(reached, waits, np.inf).reshape(len(now), -1)), reached.reshape(len(now), -1)
    places = np.maximum(np.ceil(np.outer(reached.sum(axis=1), LEVELS)).astype(np.intp) - 1, 0)
    return np.take_along_axis(ranked, places, axis=1), reached.mean(axis=1)
