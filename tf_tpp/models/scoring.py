"""Scoring events: each wait's terms of the likelihood, gathered per event and per sequence."""

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.models.base import Histories
from tf_tpp.models.distribution import Distribution
from tf_tpp.models.steps import START
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.models.waits import Waits
from tf_tpp.results import LEVELS, Score


class LostMass(str):
    """The note that a model's density does not integrate to 1."""


def score_events(distribution: Distribution, vocabulary: Vocabulary, events: Events, intervals: bool) -> Score:
    model = distribution.model
    waits = Waits.of(events, vocabulary, bool(model.calendar))
    if not waits.observed.any():
        raise InputError(
            "There is no event to score. Without a window's start (--start), a sequence's first event is history only."
        )
    # Where a window is cut in two, the quiet up to the cut belongs to the earlier part, as its censored last wait.
    windowed = np.repeat(~np.isnan(events.ends), np.diff(waits.offsets))
    past = np.where(windowed, np.fmax(events.scored_from - waits.opened, 0), 0)
    terms = np.zeros((3, len(waits)))
    quantiles = []
    notes: list[str] = []
    counted = np.flatnonzero(waits.counted)
    for own, histories in model.batches(waits, counted):
        rows = counted[own]
        terms[:, rows] = distribution.terms(histories, waits.clock[rows], waits.length[rows], waits.marks[rows])
        if len(cut := np.flatnonzero(past[rows])):
            at = rows[cut]
            terms[1, at] -= distribution.terms(histories.take(cut), waits.clock[at], past[at], waits.marks[at])[1]
        if intervals:
            points = distribution.quantiles(histories, waits.clock[rows], past[rows], LEVELS)
            quantiles.append(points[waits.observed[rows]])
        sample = np.arange(0, len(rows), 16)
        notes = notes or lost_mass(distribution, histories.take(sample), np.zeros(len(sample)))

    log_intensity, residual, mark = terms[:, waits.observed]
    if model.mark_count:
        new = waits.marks[waits.observed] == model.mark_count
        mark += np.where(new, np.log(vocabulary.novelty), np.log1p(-vocabulary.novelty))
        if new.any():
            notes.append(
                f"{new.sum():,} events have a mark that the model has never seen. Each was scored with the chance of "
                f"meeting any new mark, {vocabulary.novelty:.2g}."
            )
    elif events.marks is not None:
        notes.append("The model was fitted without marks, so only the times were scored.")
    if not np.isfinite(terms).all():
        notes.append("The loss is not finite: the model gives some of these waits no chance at all.")
    low, median, high = np.concatenate(quantiles).T if intervals else (None, None, None)
    if median is not None:
        notes += missing_medians(median)
    index = np.flatnonzero(waits.observed[waits.marks != START])
    censored, wait = terms[1, waits.offsets[1:] - 1], (waits.length - past)[waits.observed]
    return Score(events, index, wait, residual - log_intensity, 0 - mark, residual, censored, low, median, high, notes)


def lost_mass(distribution: Distribution, histories: Histories, elapsed: np.ndarray) -> list[str]:
    """A note if Φ levels off after these histories, so that the next event may never come."""
    if distribution.model.proper:
        return []
    zeros, censored = np.zeros(len(elapsed)), np.full(len(elapsed), START, np.int32)
    spent, limit = (distribution.terms(histories, zeros, wait, censored)[1] for wait in (elapsed, zeros + np.inf))
    lost = float(np.mean(np.exp(spent - limit)))
    if lost < 1e-4:
        return []
    chance = f"it leaves a chance of about {lost:.2g} that no event comes"
    return [LostMass(f"This model's density does not integrate to 1: {chance}.")]


def missing_medians(medians: np.ndarray) -> list[str]:
    if missing := int(np.isinf(medians).sum()):
        return [f"{missing:,} of {len(medians):,} waits have no median: the model expects that they never end."]
    return []


def intensity_at(distribution: Distribution, vocabulary: Vocabulary, events: Events, times: np.ndarray) -> np.ndarray:
    """The intensity just before each of the working `times`, for events of one sequence."""
    waits = Waits.of(events, vocabulary, bool(distribution.model.calendar))
    rows = np.searchsorted(events.times, times)
    known = np.flatnonzero(times > waits.opened[rows])
    needed, places = np.unique(rows[known], return_inverse=True)
    histories, rows = distribution.model.histories(waits, needed).take(places), rows[known]
    marks = np.zeros(len(rows), np.int32)
    log_intensity = distribution.terms(histories, waits.clock[rows], times[known] - waits.opened[rows], marks)[0]
    intensity = np.full(len(times), np.nan)
    intensity[known] = np.exp(log_intensity)
    return intensity
