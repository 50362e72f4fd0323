"""Scoring events: each wait's terms of the likelihood, gathered per event and per sequence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.data.events import Events
from tf_tpp.data.limits import MAX_MARK_PROBABILITIES
from tf_tpp.errors import InputError, option
from tf_tpp.inference.distribution import Distribution
from tf_tpp.models.clock import Clocks
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.likelihood import TINY
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import LEVELS, Score, lost_mass_notes


def score_events(distribution: Distribution, vocabulary: Vocabulary, events: Events, intervals: bool) -> Score:
    model, waits = distribution.model, InterEventTimes.of(events, vocabulary)
    if not waits.observed.any():
        raise InputError(
            f"There is no event to score. Without a window's start ({option('start')}), "
            "a sequence's first event is history only."
        )
    waits, clocks = model.timed(waits)
    past, terms = _before_cut(events, waits), np.zeros((3, len(waits)))
    quantiles, values = [], []
    notes: list[str] = []
    counted = np.flatnonzero(waits["counted"])
    for own, histories in model.batches(waits, counted):
        rows = counted[own]
        terms[:, rows] = distribution.terms(histories, waits["gap"][rows], waits["mark"][rows])
        terms[0, rows] += np.log(clocks.speed(rows, waits["length"][rows]))
        spent = np.zeros(len(rows))
        if len(cut := np.flatnonzero(past[rows])):
            spent[cut] = clocks.to_busy(rows[cut], past[rows[cut]])
            terms[1, rows[cut]] -= distribution.cumulative(histories.take(cut), spent[cut])
        if intervals:
            points = clocks.to_plain(rows, past[rows], distribution.quantiles(histories, spent, LEVELS))
            quantiles.append(points[waits.observed[rows]])
        if model.values:
            losses = model.values.nll(waits["value"][rows], waits["mark"][rows], histories)
            values.append(losses[waits.observed[rows]])
        sample = np.arange(0, len(rows), 16)
        notes = notes or lost_mass_notes(distribution.lost_mass(histories.take(sample), np.zeros(len(sample))))

    log_intensity, residual, mark = terms[:, waits.observed]
    if model.mark_count:
        new = waits["mark"][waits.observed] == model.mark_count
        mark += np.where(new, np.log(vocabulary.novelty + TINY), np.log1p(-vocabulary.novelty))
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
    index = np.flatnonzero(waits.observed[waits["mark"] != NO_EVENT])
    censored, wait = terms[1, waits.offsets[1:] - 1], (waits["length"] - past)[waits.observed]
    parts = residual - log_intensity, 0 - mark, residual, censored, low, median, high, notes
    value_losses, predictor = (
        np.concatenate(values) if values else None,
        PointPredictor(distribution, vocabulary, events),
    )
    return Score(events, index, wait, *parts, value_losses, predictor=predictor)


def _before_cut(events: Events, waits: InterEventTimes) -> np.ndarray:
    """Where a window is cut in two, the quiet up to the cut belongs to the earlier part, as its censored last wait."""
    windowed = np.repeat(~np.isnan(events.watched_until), np.diff(waits.offsets))
    return np.where(windowed, np.fmax(events.scored_from - waits["opened"], 0), 0)


@dataclass(frozen=True)
class PointPredictor:
    """What a `Score` works out only when asked. Each `index` holds ascending positions in the events."""

    distribution: Distribution
    vocabulary: Vocabulary
    events: Events

    @property
    def mark_names(self) -> tuple[str, ...]:
        return self.vocabulary.mark_names

    @cached_property
    def _timed(self) -> tuple[InterEventTimes, Clocks]:
        waits = InterEventTimes.of(self.events, self.vocabulary)
        return self.distribution.model.timed(waits.plus(past=_before_cut(self.events, waits)))

    def _chunks(self, index: np.ndarray) -> Iterator[tuple[InterEventTimes, Clocks, np.ndarray, Columns]]:
        (waits, clocks), rows = self._timed, index + self.events.owners[index]
        return (
            (waits, clocks, rows[own], histories) for own, histories in self.distribution.model.batches(waits, rows)
        )

    def mean_waits(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = []
        for waits, clocks, rows, histories in self._chunks(index):
            past = waits["past"][rows]
            spent = np.where(past > 0, clocks.to_busy(rows, past), 0)
            parts.append(self.distribution.means(histories, spent, partial(clocks.to_plain, rows, past)))
        means, flags = map(np.concatenate, zip(*parts, strict=True))
        return means, flags

    def likeliest_marks(self, index: np.ndarray) -> np.ndarray:
        return np.concatenate([self.distribution.likeliest_marks(h, w["gap"][r]) for w, _, r, h in self._chunks(index)])

    def mark_probabilities(self, index: np.ndarray) -> np.ndarray:
        if len(index) * len(self.mark_names) > MAX_MARK_PROBABILITIES:
            raise InputError(
                f"{len(index):,} events times {len(self.mark_names):,} marks pass the limit of "
                f"{MAX_MARK_PROBABILITIES:,} probabilities. Score fewer events at a time."
            )
        marks, chances = np.arange(len(self.mark_names)), self.distribution.mark_chances
        return np.concatenate([chances(h, w["gap"][r], marks).astype("float32") for w, _, r, h in self._chunks(index)])


def missing_medians(medians: np.ndarray) -> list[str]:
    if missing := int(np.isinf(medians).sum()):
        return [f"{missing:,} of {len(medians):,} waits have no median: the model expects that they never end."]
    return []


def intensity_at(
    distribution: Distribution, vocabulary: Vocabulary, events: Events, times: np.ndarray, marks: np.ndarray | None
) -> np.ndarray:
    """(times, marks) the intensity just before each of the working `times`, for events of one sequence.

    Without `marks`, the one column holds all marks together.
    """
    last = np.fmax.reduce(np.concatenate([events.times[-1:], events.starts, times[np.isfinite(times)]]), keepdims=True)
    waits, clocks = distribution.model.timed(InterEventTimes.of(events, vocabulary).until(np.nan_to_num(last)))
    rows = np.searchsorted(events.times, times)
    known = np.flatnonzero(times > waits["opened"][rows])
    needed, places = np.unique(rows[known], return_inverse=True)
    intensity = np.full((len(times), 1 if marks is None else len(marks)), np.nan)
    if len(known):
        histories, rows = distribution.model.histories(waits, needed).take(places), rows[known]
        lengths = times[known] - waits["opened"][rows]
        busy = clocks.to_busy(rows, lengths)
        log_hazard = distribution.terms(histories, busy, np.zeros(len(rows), np.int32))[0]
        shares = 1 if marks is None else distribution.mark_chances(histories, busy, marks)
        intensity[known] = (np.exp(log_hazard) * clocks.speed(rows, lengths))[:, None] * shares
    return intensity
