"""What a model has learned, as tables, pictures and plain sentences."""

from __future__ import annotations  # so that inspect.signature does not need what is imported only for types

import calendar
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tf_tpp.data.events import Events
from tf_tpp.data.timescale import DAY, YEAR
from tf_tpp.diagnostics import effects, sentences
from tf_tpp.diagnostics.influence import influence, on_influence
from tf_tpp.diagnostics.response import response
from tf_tpp.diagnostics.sequences import KINDS, on_sequences, sequence_table
from tf_tpp.errors import InputError
from tf_tpp.files import write_text
from tf_tpp.models.clock import Clock
from tf_tpp.models.clock.cycles import Cycle
from tf_tpp.models.clock.level import Filtered
from tf_tpp.models.clock.level_filter import SLOW, WEEKDAY
from tf_tpp.models.clock.rhythm import Rhythm
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.plots import explain as pictures
from tf_tpp.plots.influence import influence_figure
from tf_tpp.plots.page import Section, page
from tf_tpp.plots.sequences import sequences_figure

if TYPE_CHECKING:
    from tf_tpp.inference.distribution import Distribution
    from tf_tpp.models.base import Model

MOST_POINTS, STRETCHES = 400, 60


class Explanation:
    """Prints as its `sentences`, by heading. `save` writes them with their pictures as one page, which notebooks show.

    Attributes:
        level: by `time`, the `observed` rate of one sequence and the model's lasting `level`, in events a day or,
            without dates, a unit of time. Both are freed of the weekly rhythm, and of covariates that all sequences
            share. Without a level it is the fitted mean.
        rhythm: the rate over its mean, by hour of the day and weekday; None if no rhythm was found.
        cycles: for each other cycle's period, the rate over its mean through one turn, by time.
        effects: for each covariate that has one, by `value`, the `ratio` of the rate to that at the usual value, with
            its 95% interval from `low` to `high`, and the share of the training time for which such values were `seen`.
        lags: for each effect that lingers, by `lag` after a lasting change, the `share` of it that has come; likewise.
        holidays: by kind of `day`, the `ratio` of its events to an ordinary day's; likewise. None without an effect.
        sequences: of several, a row for each as it stands at the record's end, busiest first; else None.
        influence: as `PointProcess.influence` gives it; None without marks.
        response: by `lag` after an event, the `extra` events that it has set off directly, and the `ratio` of the rate
            with it to the rate without. Lags are those at the record's mean rate.
    """

    def __init__(self, distribution: Distribution, vocabulary: Vocabulary, events: Events) -> None:
        model, waits = distribution.model, InterEventTimes.of(events, vocabulary)
        if waits.observed.sum() < 2:
            raise InputError("There are too few events to explain a model by. Give the file that it was fitted on.")
        clock, self._unit, (busy, clocks) = model.clock, events.unit, model.timed(waits)
        self.level, self.rhythm = _level(model, waits, clocks.filtered, events), _rhythm(clock.rhythm, clocks.filtered)
        self.cycles = {cycle.period: _turn(cycle, events) for cycle in clock.known if isinstance(cycle, Cycle)}
        self.response, usual = response(distribution, busy), waits.observed & ~clock.holes(waits)
        self.response["lag"] *= busy["length"][usual].sum() / busy["gap"][usual].sum()
        found = {own.column: effects.effect_tables(own) for own in (clock.drivers.effects if clock.drivers else [])}
        self.effects = {name: ratios for name, (ratios, _) in found.items()}
        self.lags = {name: lags for name, (_, lags) in found.items() if lags is not None}
        self.holidays = None
        if clock.holidays and clock.holidays.coefficients:
            self.holidays = effects.holiday_table(clock.holidays, clock.rhythm)
        self.sequences = sequence_table(distribution, vocabulary, events) if len(events.sequence_names) > 1 else None
        self.influence = influence(distribution, vocabulary, events) if model.mark_count > 1 else None
        self._sections = list(self._each_section(clock, events.dated))
        self.sentences = {heading: sentence for heading, sentence, _ in self._sections}

    def _each_section(self, clock: Clock, dated: bool) -> Iterator[tuple[str, str, Callable[[], Figure] | None]]:
        """Its heading, its sentence, and what draws its picture."""

        def drawn(figure: Callable[..., Figure], table: Any, *more: Any) -> Callable[[], Figure] | None:
            return None if table is None else partial(figure, table, *more)

        rate, unit = "events a day" if dated else "events a unit of time", self._unit
        rate += " per sequence" * (self.sequences is not None and not clock.shares)
        yield (
            "The level",
            sentences.on_level(self.level, clock.level, rate),
            drawn(pictures.level_figure, self.level, rate),
        )
        yield "The rhythm", sentences.on_rhythm(self.rhythm, dated), drawn(pictures.rhythm_figure, self.rhythm)
        for period, turn in self.cycles.items():
            yield *sentences.on_cycle(period, turn, unit), drawn(pictures.cycle_figure, turn)
        for name, ratios in self.effects.items():
            effect = name, ratios, self.lags.get(name), unit
            yield f"The effect of {name}", effects.on_effect(*effect), drawn(pictures.effect_figure, *effect)
        if clock.holidays:
            figure = drawn(partial(pictures.effect_figure, "holidays"), self.holidays, None, unit)
            yield "Holidays", effects.on_holidays(clock.holidays.region, self.holidays), figure
        if clock.drivers and clock.drivers.unused:
            yield "Other covariates", effects.on_unused(clock.drivers.unused, clock.joint), None
        if clock.joint:
            yield "Covariates together", effects.on_joint(clock.joint), None
        if self.sequences is not None:
            yield "The sequences", on_sequences(self.sequences, unit), drawn(sequences_figure, self.sequences, KINDS)
        figure = drawn(pictures.response_figure, self.response, unit)
        yield "After an event", sentences.on_response(self.response, unit), figure
        if self.influence is not None:
            said = " ".join([on_influence(self.influence), *self.influence.attrs["notes"]])
            yield "Who sets off whom", said, drawn(influence_figure, self.influence)

    def html(self, title: str = "What the model learned") -> str:
        return page(title, [Section(heading, said, draw() if draw else None) for heading, said, draw in self._sections])

    _repr_html_ = html

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.html())

    def __repr__(self) -> str:
        return "\n".join(self.sentences.values())


def _weekdays(states: np.ndarray) -> np.ndarray:
    """(steps, 7) by how much the level has corrected each weekday of the rhythm."""
    return np.exp(states[:, WEEKDAY:]) if states.shape[1] > WEEKDAY else np.ones((len(states), 7))


def _rhythm(rhythm: Rhythm, filtered: Filtered | None) -> pd.DataFrame | None:
    """As it stands at the record's end."""
    if not rhythm or not np.ptp(speeds := np.reshape(rhythm.speeds, (7, -1)).T):
        return None
    speeds = speeds * (_weekdays(filtered.state[-1:]) if filtered else 1)
    hours = np.linspace(0, 24, len(speeds), endpoint=False) + rhythm.shift / 3600
    return pd.DataFrame(speeds / speeds.mean(), hours, list(calendar.day_name))


def _level(model: Model, waits: InterEventTimes, filtered: Filtered | None, events: Events) -> pd.DataFrame:
    clock = replace(model.clock, shares=None)
    record = clock.record(waits.pooled() if model.clock.shares else waits)
    edges = np.linspace(record.begins.min(), record.ends.max(), min(STRETCHES, len(events) // 10 + 1) + 1)
    if clock.level:
        grid = clock.level.grid(record.timeline)
        first, last = grid.number(edges[[0, -1]])
        stride = -(-(last + 1 - first) // MOST_POINTS)
        edges = grid.start(np.arange(first, last + stride + 1, stride))
    own = np.arange(0, len(record.begins), -(-len(record.begins) // 2000))  # of many sequences, a sample
    totals = record.until(np.tile(edges, len(own)), np.repeat(own, len(edges)))
    counts, watched = (np.diff(total.reshape(len(own), -1)).sum(axis=0) for total in totals)
    middles, cycles = (edges[1:] + edges[:-1]) / 2, np.ones(len(counts))
    for factor in clock.known:
        if isinstance(factor, Cycle) and factor.period > 8 * (edges[1] - edges[0]):  # slow enough to be seen
            cycles *= factor.at(middles + events.scale.epoch)
    level = np.full(len(counts), 1 / model.unit)
    if clock.level and filtered:
        order = np.argsort(filtered.number, kind="stable")
        lasting = np.exp(filtered.state[:, SLOW]) * (_weekdays(filtered.state) @ clock.rhythm.day_speeds) / 7
        level = clock.level.rate * np.interp(middles, grid.start(filtered.number[order]), lasting[order])
    scale, seen = cycles * (DAY if events.dated else 1), watched > 0.1 * watched.mean()
    table = {"observed": scale * counts / np.where(seen, watched, np.nan), "level": scale * level}
    return pd.DataFrame(table, pd.Index(events.from_time(middles), name="time"))


def _turn(cycle: Cycle, events: Events) -> pd.Series:
    """The last whole turn of the record; of the year's cycle, its last calendar year."""
    last = events.times.max()
    if events.dated and np.isclose(cycle.period, YEAR):
        last = events.to_time(f"{events.from_time(last).year}-12-31")
    times = last + np.linspace(-cycle.period, 0, 200)[1:]
    return pd.Series(cycle.at(times + events.scale.epoch), events.from_time(times))
