"""Count forecasts: what many simulated futures have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tf_tpp.data.durations import spell_duration, to_duration
from tf_tpp.data.events import Events
from tf_tpp.data.limits import check_forecast_size
from tf_tpp.errors import InputError, option
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.simulation import Futures
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import LEVELS, Paths

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FAN_STEPS, FAN_PATHS = 60, 2000  # more paths would cost memory and not show
BREAKDOWNS = ("sequence", "period", "mark")


def count_summary(groups: np.ndarray, path: np.ndarray, size: int, paths: int) -> dict[str, np.ndarray]:
    """The distribution over paths of the number of events in each of `size` groups, from each event's group and path.

    Only the pairs of group and path that have an event are ever held, since in a fine breakdown most have none.
    """
    pairs, counts = np.unique(groups * paths + path, return_counts=True)
    owners = pairs // paths
    ranked = np.append(0, counts[np.lexsort((counts, owners))])
    nonzero = np.bincount(owners, minlength=size)
    columns = {"mean_count": np.bincount(owners, counts, size) / paths}
    for name, level in zip(("low_count", "median_count", "high_count"), LEVELS, strict=True):
        above = paths - math.ceil(level * paths)  # how many paths rank above this quantile
        columns[name] = ranked[np.where(above < nonzero, nonzero.cumsum() - above, 0)]
    return columns | {"chance_of_any": nonzero / paths}


@dataclass(frozen=True, repr=False)
class Forecast:
    """The number of events ahead. `low_count` to `high_count` is the central 90% interval.

    Attributes:
        source: the events that the forecast continues.
        paths: the simulated futures.
        every: the length of a period, in working time; None if the horizon is not divided.
        lost_mass: the chance that the model leaves for no next event at all, if its density does not integrate to 1.
    """

    source: Events
    paths: Paths
    every: float | None
    lost_mass: float = 0.0

    @property
    def edges(self) -> np.ndarray:
        """The periods' bounds, as time since now. The last period may be short."""
        horizon = self.paths.horizon
        count = math.ceil(horizon / (self.every or horizon) - 1e-9)
        return np.append(np.arange(count) * (self.every or 0.0), horizon)

    @property
    def shared_now(self) -> float | None:
        """The working time that all sequences were continued from, if there is one."""
        return float(self.paths.now[0]) if np.ptp(self.paths.now) == 0 else None

    @property
    def notes(self) -> list[str]:
        own = "Each sequence is continued from its own last event. To start all at one time, give "
        own += f"{option('now')} or {option('end')}."
        return self.paths.notes + ([own] if self.shared_now is None else [])

    def counts(self, *by: str) -> pd.DataFrame:
        """One row for each combination of `by`: any of "sequence", "period" and "mark". With none, the total."""
        paths, usable = self.paths, BREAKDOWNS[: 3 if self.paths.mark_names else 2]
        if not set(by) <= set(usable):
            raise InputError(f"This forecast can be broken down by {', '.join(usable)}; not by {', '.join(by)}.")
        edges = self.edges if "period" in by else self.edges[[0, -1]]
        shape = [
            len(paths.now) if "sequence" in by else 1,
            len(edges) - 1,
            len(paths.mark_names) if "mark" in by else 1,
        ]
        groups = paths.sequence.astype(np.int64) * (shape[0] > 1) * shape[1]
        if shape[1] > 1:
            groups += np.searchsorted(edges[1:-1], paths.times - paths.now[paths.sequence])
        if shape[2] > 1 and paths.marks is not None:
            groups = groups * shape[2] + paths.marks
        sequence, period, mark = np.indices(shape).reshape(3, -1)
        labels: dict[str, Any] = {}
        if "sequence" in by:
            labels["sequence"] = pd.Index(self.source.sequence_names, dtype=str)[sequence]
        if "period" in by:
            labels["period"] = pd.array(period + 1, "Int64")
        if "mark" in by:
            labels["mark"] = pd.Index(paths.mark_names, dtype=str)[mark]
        if "sequence" in by or self.shared_now is not None:
            labels["start"] = self.source.from_time(paths.now[sequence] + edges[period])
            labels["end"] = self.source.from_time(paths.now[sequence] + edges[period + 1])
        return pd.DataFrame(labels | count_summary(groups, paths.path, len(mark), paths.paths))

    @property
    def breakdowns(self) -> list[Sequence[str]]:
        """Every `by` that says something of this forecast, coarsest first."""
        found: list[Sequence[str]] = [()]
        found += [("period",)] if self.every else []
        found += [(*by, "mark") for by in found] if self.paths.mark_names else []
        return (found if len(self.paths.now) > 1 else []) + [("sequence", *by) for by in found]

    def to_frame(self) -> pd.DataFrame:
        """All breakdowns in one table. An empty `sequence`, `period` or `mark` stands for all of them together."""
        parts = [self.counts(*by) for by in self.breakdowns]
        return pd.concat(parts, ignore_index=True)[parts[-1].columns]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A fan chart of all sequences together, after the recent past: counts per period, or the running total."""
        from tf_tpp.plots.forecast import fan_chart  # matplotlib is slow to import

        paths, total = self.paths, self.counts().iloc[0]
        ahead = self.edges if self.every else np.linspace(0, paths.horizon, FAN_STEPS + 1)
        drawn, steps = min(paths.paths, FAN_PATHS), len(ahead) - 1
        cells = paths.path * steps + np.searchsorted(ahead[1:-1], paths.times - paths.now[paths.sequence])
        simulated = np.bincount(cells[paths.path < drawn], minlength=drawn * steps).reshape(drawn, steps)
        title = (
            f"{total.mean_count:,.0f} events expected, 90% interval {total.low_count:,.0f} to {total.high_count:,.0f}"
        )
        title += f", in {len(paths.now):,} sequences" if len(paths.now) > 1 else ""
        return fan_chart(self.source, paths.now, ahead, simulated, not self.every, title, ax)

    def __repr__(self) -> str:
        total, ahead = self.counts().iloc[0], spell_duration(self.paths.horizon, self.source.unit)
        chance = f"{total.chance_of_any:.1%}" if 0 < total.chance_of_any < 1 else None
        bound = f"{'over' if total.chance_of_any else 'under'} {abs(total.chance_of_any - 3 / self.paths.paths):.1%}"
        return (
            f"In the next {ahead}{'' if self.source.unit == 'seconds' else ' time units'}: {total.mean_count:,.1f} "
            f"events expected, 90% interval {total.low_count:,.0f} to {total.high_count:,.0f}. "
            f"The chance of at least one is {chance or bound}."
        )


def forecast(
    distribution: Distribution,
    vocabulary: Vocabulary,
    events: Events,
    horizon: Any,
    now: Any,
    every: Any,
    paths: int | None,
    rng: np.random.Generator,
) -> Forecast:
    length = to_duration(horizon, events.unit, "horizon")
    period = None if every is None else min(to_duration(every, events.unit, "period"), length)
    sequences = max(len(events.sequence_names), 1)
    check_forecast_size(length / (period or length), sequences, len(vocabulary.mark_names))
    if paths is None:
        paths = min(1000, max(100, 100_000 // sequences))
    futures = Futures.of(distribution, vocabulary, events, length, now, paths)
    return Forecast(
        events, futures.draw(rng), period, distribution.lost_mass(futures.origin.histories, futures.origin.spent)
    )
