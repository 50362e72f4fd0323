"""Count forecasts: what many simulated futures have in common."""

from __future__ import annotations  # so that inspect.signature does not need what is imported only for types

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tf_tpp.data.durations import spell_duration, to_duration
from tf_tpp.data.events import Events
from tf_tpp.data.limits import check_forecast_size
from tf_tpp.errors import InputError, option
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.selection import Selection, spell_number
from tf_tpp.inference.simulation import Futures, default_paths
from tf_tpp.inference.tally import Breakdown, EventTally, PeriodTally, tally
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import Paths

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FAN_STEPS, FAN_PATHS = 60, 2000  # more paths would cost memory and not show


class Forecast:
    """The number of events ahead. `low_count` to `high_count` is the central 90% interval.

    Attributes:
        source: the events that the forecast continues.
        every: the length of a period, in working time; None if the horizon is not divided.
        horizon, path_count, now: its length; the number of paths; the working time that each sequence continues from.
        lost_mass: the chance that the model leaves for no next event at all, if its density does not integrate to 1.
    """

    def __init__(
        self, source: Events, futures: Futures, every: float | None, selection: Selection, rng: np.random.Generator
    ) -> None:
        origin, distribution = futures.origin, futures.distribution
        self.source, self.every, self.now, self.mark_names = source, every, origin.now, futures.mark_names
        self.horizon, self.path_count = futures.horizon, futures.paths
        self.lost_mass = distribution.lost_mass(origin.histories, origin.spent)
        self._ahead = self.edges if every else np.linspace(0, self.horizon, FAN_STEPS + 1)
        self._selection, self._draw = selection, partial(futures.draw, rng)
        self._tally = (
            EventTally(selection.among(self._draw()), self._ahead, selection.summed)
            if selection
            else tally(futures, self._ahead, len(self.edges) - 1, rng)
        )
        self.notes = origin.notes(distribution)
        if len(self.now) > 1 and self.shared_now is not None and source.shared_clock:
            self.notes.append(_on_newcomers(source, self.shared_now, self.horizon))
        if self.shared_now is None:
            self.notes.append(
                "Each sequence is continued from its own last event. To start all at one time, give "
                f"{option('now')} or {option('end')}."
            )

    @cached_property
    def paths(self) -> Paths:
        """The simulated events that count. Where counts were drawn without them, they are drawn now."""
        if isinstance(self._tally, PeriodTally):
            return self._draw()
        return self._tally.paths

    @property
    def edges(self) -> np.ndarray:
        """The periods' bounds, as time since now. The last period may be short."""
        count = math.ceil(self.horizon / (self.every or self.horizon) - 1e-9)
        return np.append(np.arange(count) * (self.every or 0.0), self.horizon)

    @property
    def shared_now(self) -> float | None:
        """The working time that all sequences were continued from, if there is one."""
        return float(self.now[0]) if np.ptp(self.now) == 0 else None

    def counts(self, *by: str) -> pd.DataFrame:
        """One row for each combination of `by`: any of "sequence", "period" and "mark". With none, the total."""
        usable = Breakdown._fields[: 3 if self.mark_names else 2]
        if not set(by) <= set(usable):
            raise InputError(f"This forecast can be broken down by {', '.join(usable)}; not by {', '.join(by)}.")
        edges = self.edges if "period" in by else self.edges[[0, -1]]
        apart = Breakdown("sequence" in by, len(edges) > 2, "mark" in by)
        shape = np.where(apart, [len(self.now), len(edges) - 1, len(self.mark_names)], 1)
        sequence, period, mark = np.indices(shape.tolist()).reshape(3, -1)
        labels: dict[str, Any] = {}
        if "sequence" in by:
            labels["sequence"] = pd.Index(self.source.sequence_names, dtype=str)[sequence]
        if "period" in by:
            labels["period"] = pd.array(period + 1, "Int64")
        if "mark" in by:
            labels["mark"] = pd.Index(self.mark_names, dtype=str)[mark]
        if "sequence" in by or self.shared_now is not None:
            labels["start"] = self.source.from_time(self.now[sequence] + edges[period])
            labels["end"] = self.source.from_time(self.now[sequence] + edges[period + 1])
        return pd.DataFrame(labels | self._tally.summary(apart))

    @property
    def breakdowns(self) -> list[Sequence[str]]:
        """Every `by` that says something of this forecast, coarsest first."""
        found: list[Sequence[str]] = [()]
        found += [("period",)] if self.every else []
        found += [(*by, "mark") for by in found] if self.mark_names else []
        return (found if len(self.now) > 1 else []) + [("sequence", *by) for by in found]

    def to_frame(self) -> pd.DataFrame:
        """All breakdowns in one table. An empty `sequence`, `period` or `mark` stands for all of them together."""
        parts = [self.counts(*by) for by in self.breakdowns]
        return pd.concat(parts, ignore_index=True)[parts[-1].columns]

    def plot(self, ax: Axes | None = None) -> Axes:
        """A fan chart of all sequences together, after the recent past: counts per period, or the running total."""
        from tf_tpp.plots.forecast import fan_chart  # matplotlib is slow to import

        total = self.counts().iloc[0]
        title = (
            f"{spell_number(total.mean_count)} {self._selection} expected, "
            f"90% interval {total.low_count:,.0f} to {total.high_count:,.0f}"
        )
        title += f", in {len(self.now):,} sequences" if len(self.now) > 1 else ""
        past = self._selection.recorded(self.source)
        return fan_chart(past, self.now, self._ahead, self._tally.by_path(FAN_PATHS), not self.every, title, ax)

    def __repr__(self) -> str:
        total, ahead = self.counts().iloc[0], spell_duration(self.horizon, self.source.unit)
        chance = f"{total.chance_of_any:.1%}" if 0 < total.chance_of_any < 1 else None
        bound = f"{'over' if total.chance_of_any else 'under'} {abs(total.chance_of_any - 3 / self.path_count):.1%}"
        return (
            f"In the next {ahead}{'' if self.source.unit == 'seconds' else ' time units'}: {total.mean_count:,.1f} "
            f"{self._selection} expected, 90% interval {total.low_count:,.0f} to {total.high_count:,.0f}. "
            f"The chance of at least one is {chance or bound}."
        ) + self._on_sum(total)

    def _on_sum(self, total: pd.Series) -> str:
        if not self._selection.summed:
            return ""
        mean, low, high = (spell_number(total[name]) for name in ("mean_sum", "low_sum", "high_sum"))
        return f" The expected sum of {self._selection.summed!r} is {mean}, 90% interval {low} to {high}."


def _on_newcomers(events: Events, now: float, horizon: float) -> str:
    """The last horizon shows how much sequences that are yet to begin may add."""
    said = f"Only the {len(events.sequence_names):,} sequences already seen are counted."
    since = now - min(horizon, (now - events.recorded.min(initial=now)) / 2)
    recent = (events.recorded > since) & (events.recorded <= now)
    if (new := np.sum(recent & (events.recorded[events.offsets[events.owners]] > since))) <= recent.sum() / 100:
        return said
    return (
        f"{said} New ones brought {new / recent.sum():.0%} of the events of the last "
        f"{spell_duration(now - since, events.unit)}. To forecast everything, fit and forecast the events as one "
        f"stream, without {option('sequence', 'sequences')}."
    )


def forecast(
    distribution: Distribution,
    vocabulary: Vocabulary,
    events: Events,
    horizon: Any,
    now: Any,
    every: Any,
    paths: int | None,
    selection: Selection,
    rng: np.random.Generator,
) -> Forecast:
    length = to_duration(horizon, events.unit, "horizon")
    period = None if every is None else min(to_duration(every, events.unit, "period"), length)
    sequences = max(len(events.sequence_names), 1)
    check_forecast_size(length / (period or length), sequences, len(vocabulary.mark_names))
    paths = default_paths(sequences) if paths is None else paths
    futures = Futures.of(distribution, vocabulary, events, length, now, paths, rng, doubted=length)
    return Forecast(events, futures, period, selection, rng)
