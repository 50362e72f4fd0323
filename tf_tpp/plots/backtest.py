"""The picture of a backtest."""

import pandas as pd
from matplotlib.axes import Axes

from tf_tpp.plots.style import BLUE, axes, finish, time_axis


def backtest_chart(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    ax, totals = axes(ax), table.groupby("sequence").actual.sum()
    rows = table[table.sequence == totals.idxmax()]
    x, x_label = time_axis(ax, rows.start)
    ax.vlines(x, rows.low_count, rows.high_count, color=BLUE, alpha=0.3, linewidth=9, label="90% interval")
    ax.plot(x, rows.median_count, "_", color=BLUE, markersize=12, markeredgewidth=2, label="median forecast")
    ax.plot(x, rows.previous, "x", color="0.55", label="the period before")
    ax.plot(x, rows.actual, "o", color="0.1", label="actual")
    ax.legend(frameon=False, ncols=4, loc="upper left", bbox_to_anchor=(0, -0.16))
    title = "Past forecasts and what came" + (f": {totals.idxmax()}" if len(totals) > 1 else "")
    return finish(ax, title, f"{x_label} of the forecast", "events in the horizon")
