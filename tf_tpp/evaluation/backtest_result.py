"""Replayed forecasts beside what came, and the verdict on them."""

from __future__ import annotations  # so that inspect.signature does not need what is imported only for types

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy import special

from tf_tpp.confidence import Interval, t_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FEW_EVENTS = 5
FEW_FORECASTS = 20  # so many find out intervals that hold only 60%, 19 times in 20


@dataclass(frozen=True, repr=False)
class Backtest:
    """Forecasts of past horizons beside what happened.

    Attributes:
        table: a row per fold and sequence: the forecast's columns, the `actual` count, whether the 90% interval
            `covered` it, the count one horizon before, `previous`, and the pinball `loss`; and the seasonal baseline's
            median, `baseline_count`, and `baseline_loss`.
        caveat: that the model loses probability mass, which lowers its counts; or nothing.
        periods: with `every`, the same columns with a row per fold, sequence and period.
        overlap: how many of the horizons cover each moment; 1 if they lie end to end.
        season: what the baseline averages over: "weeks", "days" or "horizons".
        shared_clock: False if each sequence has a clock of its own, and so meets no events in common with the others.
        total: for several sequences on one clock, the backtest of their sum. It has no `sequence` column.
    """

    table: pd.DataFrame
    caveat: str = ""
    periods: pd.DataFrame | None = None
    overlap: float = 1.0
    season: str = "horizons"
    shared_clock: bool = True
    total: Backtest | None = None

    @property
    def coverage(self) -> float:
        """The share of the horizons' actual counts that lie in their 90% interval."""
        return float(self.table.covered.mean())

    @property
    def mae(self) -> float:
        """The mean distance of the actual count from the forecast's median."""
        return float((self.table.actual - self.table.median_count).abs().mean())

    @property
    def naive_mae(self) -> float:
        """The same for the forecast "as many as in the period before"."""
        return float((self.table.actual - self.table.previous).abs().mean())

    @property
    def loss(self) -> float:
        """The mean pinball loss at 5%, 50% and 95%, in events: of the periods if there are any, else the horizons."""
        return float(self._finest.loss.mean())

    @property
    def baseline_loss(self) -> float:
        """The same for the mean of the last eight seasons."""
        return float(self._finest.baseline_loss.mean())

    @property
    def by_period(self) -> pd.DataFrame:
        """A row for each `period` ahead: its number of `forecasts`, their `coverage`, `loss` and `baseline_loss`."""
        return _means(self.table.assign(period=1) if self.periods is None else self.periods, "period")

    @property
    def by_sequence(self) -> pd.DataFrame:
        """A row for each `sequence`, as `by_period` has; the furthest behind the baseline come first."""
        table = _means(self._finest, "sequence")
        return table.iloc[np.argsort(table.baseline_loss - table.loss, kind="stable")].reset_index(drop=True)

    @property
    def _finest(self) -> pd.DataFrame:
        return self.table if self.periods is None else self.periods

    @property
    def _disjoint(self) -> float:
        """How many horizons would fill the replayed time end to end."""
        return 1 + (self.table.fold.nunique() - 1) / self.overlap

    def _mean(self, values: pd.Series) -> Interval:
        """Of a column of the finest table. On one clock, rows of a fold err together, as do folds that overlap."""
        blocks = values.groupby(self._finest["fold" if self.shared_clock else "sequence"]).mean().to_numpy()
        if self.shared_clock:
            blocks = [part.mean() for part in np.array_split(blocks, max(int(len(blocks) / self.overlap), 1))]
        return Interval(float(values.mean()), t_interval(blocks).half_width, len(blocks))

    def _on_horizons(self) -> str:
        count, covered = len(self.table), int(self.table.covered.sum())
        worth = count * self._disjoint / self.table.fold.nunique()
        said = f"The 90% interval held the actual count in {covered:,} of {count:,} forecasts"
        if worth < 0.8 * count:
            said += f" (they overlap, and are worth about {worth:,.0f})"
        held = self.coverage * worth
        if covered < count and special.betainc(worth - held, held + 1, 0.1) < 0.05:  # the binomial's lower tail
            return f"{said}, too few to be chance: take the model's intervals as too narrow at this horizon."
        if self.coverage > 0.95 and self.table.median_count.median() < FEW_EVENTS:
            return f"{said}; intervals of small whole numbers hold more than 90%."
        if worth < FEW_FORECASTS:
            return f"{said}, which chance allows, but so few say little."
        return f"{said}, which is in line with 90%."

    def _on_periods(self) -> str:
        held = self._mean(self._finest.covered)
        said = f"By period it held {held.mean:.0%} of {len(self._finest):,} counts"
        if held.high < 0.9:
            return f"{said}, too few to be chance: take the periods' intervals as too narrow."
        return f"{said}."

    def _on_loss(self) -> str:
        rows = self._finest
        behind = self._mean(rows.loss - rows.baseline_loss)
        outcome = "the model is better" if behind.high < 0 else "the model is worse" if behind.low > 0 else None
        return (
            f"The pinball loss per {'horizon' if self.periods is None else 'period'} is {self.loss:,.2f}, against "
            f"{self.baseline_loss:,.2f} for the mean of past {self.season}: "
            f"{outcome or 'these forecasts cannot tell the two apart'}."
        )

    @property
    def sentences(self) -> list[str]:
        said = [self._on_horizons(), "" if self.periods is None else self._on_periods(), self._on_loss()]
        said.append(
            f"Over a whole horizon, the median forecast was off by {self.mae:,.1f} events on average; "
            f"“the same as the period before” was off by {self.naive_mae:,.1f}."
        )
        if self.total:
            said = ["Each sequence:", *said, "Their sum:", *self.total.sentences]
        return list(filter(None, [*said, self.caveat]))

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    def to_frame(self) -> pd.DataFrame:
        """`table`, then any `periods`. An empty `period` stands for the whole horizon."""
        if self.periods is None:
            return self.table
        return pd.concat([self.table, self.periods], ignore_index=True)[self.periods.columns]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each forecast's interval and the actual count, for the sum or else the busiest sequence.

        With periods, and no `ax` to draw on, the figure also has the coverage and the losses by period ahead.
        """
        from tf_tpp.plots.backtest import backtest_chart, period_charts  # matplotlib is slow to import

        if self.total:
            return self.total.plot(ax)
        if ax is None and self.periods is not None:
            ax = period_charts(self.by_period, f"mean of past {self.season}")
        return backtest_chart(self.table, ax)

    def __repr__(self) -> str:
        return self.verdict


def _means(table: pd.DataFrame, by: str) -> pd.DataFrame:
    means = {"coverage": "covered", "loss": "loss", "baseline_loss": "baseline_loss"}
    columns = {name: (column, "mean") for name, column in means.items()}
    return table.groupby(by).agg(forecasts=("covered", "size"), **columns).reset_index()
