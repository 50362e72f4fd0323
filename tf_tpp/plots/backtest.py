"""The pictures of a backtest."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

from tf_tpp.plots.style import BLUE, axes, finish, time_axis


def backtest_chart(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    named = "sequence" not in table or table.sequence.nunique() > 1
    table = table if "sequence" in table else table.assign(sequence="the sum of the sequences")
    ax, totals = axes(ax), table.groupby("sequence").actual.sum()
    rows = table[table.sequence == totals.idxmax()]
    x, x_label = time_axis(ax, rows.start)
    width = min(9, 400 / len(rows))
    ax.vlines(x, rows.low_count, rows.high_count, color=BLUE, alpha=0.3, linewidth=width, label="90% interval")
    ax.plot(x, rows.median_count, "_", color=BLUE, markersize=width + 3, markeredgewidth=2, label="median forecast")
    ax.plot(x, rows.previous, "x", color="0.55", label="the period before")
    ax.plot(x, rows.actual, "o", color="0.1", label="actual")
    ax.legend(frameon=False, ncols=4, loc="upper left", bbox_to_anchor=(0, -0.16))
    title = "Past forecasts and what came" + (f": {totals.idxmax()}" if named else "")
    return finish(ax, title, f"{x_label} of the forecast", "events in the horizon")


def period_charts(by_period: pd.DataFrame, baseline: str) -> Axes:
    """Draw the coverage and the losses by period ahead, and return the free axes above them."""
    _, panels = plt.subplot_mosaic("AA;BC", figsize=(10, 7.5), layout="constrained")
    held, loss, x = panels["B"], panels["C"], by_period.period.to_numpy(int)
    marker = "o" if len(x) <= 50 else ""
    held.axhline(90, color="0.55", linestyle=":")
    held.plot(x, 100 * by_period.coverage, color=BLUE, marker=marker, markersize=4)
    held.set_ylim(0, 103)
    finish(held, "Counts inside the 90% interval", "period ahead", "share held, %")
    loss.plot(x, by_period.loss, color=BLUE, marker=marker, markersize=4, label="the model")
    loss.plot(x, by_period.baseline_loss, color="0.55", marker=marker, markersize=4, label=baseline)
    loss.set_ylim(bottom=0)
    loss.legend(frameon=False)
    finish(loss, "Pinball loss: lower is better", "period ahead", "events")
    for ax in (held, loss):
        ax.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    return panels["A"]
