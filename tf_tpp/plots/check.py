"""The pictures of a check."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.image import AxesImage
from scipy import stats

from tf_tpp.data.events import Events
from tf_tpp.plots.style import BAND, BLUE, finish, time_axis
from tf_tpp.results import Score

INTENSITY_EVENTS = 60
Intensity = Callable[[Events, np.ndarray, int], np.ndarray]  # of the events, at some times, in one sequence
Waits = tuple[Score, np.ndarray, np.ndarray, Intensity]  # with the residuals and their autocorrelation
# What chance readily gives, up to two standard errors, stays pale.
ERROR_COLOURS = LinearSegmentedColormap.from_list(
    "errors", [BLUE, "#7fb8d8", "#eef5f9", "white", "#fcf3ec", "#eaae7f", "#D55E00"]
)


def _quantile_plots(qq: Axes, ks: Axes, residuals: np.ndarray) -> None:
    n = len(residuals)
    ends = np.geomspace(1, n, 150)  # a few hundred ranks, dense in both tails
    ranks = np.unique(np.concatenate([ends, n + 1 - ends, np.linspace(1, n, 400)]).round().astype(int))
    observed, share = np.sort(residuals)[ranks - 1], (ranks - 0.5) / n
    expected = stats.expon.ppf(share)
    qq.fill_between(expected, *stats.expon.ppf(stats.beta.ppf([[0.025], [0.975]], ranks, n + 1 - ranks)), color=BAND)
    qq.plot(expected, expected, color="0.4", linewidth=1)
    qq.plot(expected, observed, ".", color=BLUE, markersize=4)
    finish(qq, "QQ plot: dots should follow the line", "quantile of a unit exponential", "rescaled wait")

    bound = 100 * stats.kstwo.ppf(0.95, n)
    ks.axhspan(-bound, bound, color=BAND)
    ks.plot(stats.expon.cdf(observed), 100 * (share - stats.expon.cdf(observed)), color=BLUE)
    finish(ks, "KS plot: the curve should stay in the band", "probability by the model", "observed − model, in points")


def _intensity_plot(ax: Axes, score: Score, intensity: Intensity) -> None:
    events = score.source
    busiest = int(np.bincount(score.sequence).argmax())
    times = events.select(busiest).times[-INTENSITY_EVENTS:]
    grid = (times[:-1, None] + np.diff(times)[:, None] * np.linspace(0.03, 1, 20) ** 2).ravel()
    x, x_label = time_axis(ax, events.from_time(np.append(grid, times)))
    ax.plot(x[: len(grid)], intensity(events, grid, busiest), color=BLUE, linewidth=1)
    ax.plot(x[len(grid) :], np.full(len(times), 0.03), "k|", transform=ax.get_xaxis_transform())
    ax.set_yscale("log")
    name = f" of {events.sequence_names[busiest][:24]}" if len(events.sequence_names) > 1 else ""
    per = "second" if events.unit == "seconds" else "unit of time"
    finish(ax, f"Intensity at the last {len(times)} events{name}", x_label, f"events per {per}")


def _wait_plots(figure: SubFigure, waits: Waits) -> None:
    score, residuals, autocorrelation, intensity = waits
    (qq, ks), (lags, rate) = figure.subplots(2, 2)
    _quantile_plots(qq, ks, residuals)
    bound = 1.96 / np.sqrt(len(residuals))
    lags.axhspan(-bound, bound, color=BAND)
    lags.bar(np.arange(len(autocorrelation)) + 1, autocorrelation, width=0.5, color=BLUE)
    lags.xaxis.get_major_locator().set_params(integer=True)
    finish(lags, "Autocorrelation: 19 bars in 20 should stay in the band", "lag, in events", "correlation")
    _intensity_plot(rate, score, intensity)


def _label(axis: Axis, labels: Sequence[str]) -> None:
    places = range(0, len(labels), 1 if len(labels) <= 10 else 3)
    shown = [labels[i] if len(labels[i]) <= 19 else f"{labels[i][:18]}…" for i in places]
    slanted = axis.axis_name == "x" and sum(map(len, shown)) > 30  # type: ignore[attr-defined]
    style: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    axis.set_ticks(places, shown, parse_math=False, fontsize=9, **style)


def _count_plot(ax: Axes, table: pd.DataFrame) -> None:
    x, spread, [name] = np.arange(len(table)), 1.96 * np.sqrt(table.variance), table.index.names
    low = np.maximum(table.expected - spread, 0)
    ax.bar(x, table.expected + spread - low, 0.9, low, color=BAND)
    ax.hlines(table.expected, x - 0.45, x + 0.45, color="0.4", linewidth=1, label="expected")
    ax.plot(x, table.observed, "o", color=BLUE, markersize=4, label="observed", clip_on=False)
    ax.use_sticky_edges = False
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, fontsize=9)
    _label(ax.xaxis, table.index.get_level_values(0))
    finish(ax, f"By {name}", "", "events")


def _pair_plot(ax: Axes, table: pd.DataFrame) -> AxesImage:
    width = int(np.sum(table.index.codes[0] == table.index.codes[0][0]))
    rows, columns = table.index.get_level_values(0)[::width], table.index.get_level_values(1)[:width]
    errors = ((table.observed - table.expected) / np.sqrt(table.variance + 0.5)).to_numpy().reshape(-1, width)
    image = ax.imshow(errors, ERROR_COLOURS, aspect="auto", vmin=-6, vmax=6)
    _label(ax.xaxis, columns)
    _label(ax.yaxis, rows)
    finish(ax, f"By {' and '.join(table.index.names)}", "", "")
    return image


def _scan_plots(figure: SubFigure, tables: list[pd.DataFrame]) -> None:
    rows, image = math.ceil(len(tables) / 3), None
    for place, table in enumerate(tables):
        ax = figure.add_subplot(rows, min(len(tables), 3), place + 1)
        if table.index.nlevels == 1:
            _count_plot(ax, table)
        else:
            image = _pair_plot(ax, table)
    if image:
        figure.colorbar(image, ax=ax, extend="both", label="observed − expected,\nin standard errors")


def check_figure(waits: Waits | None, scans: Sequence[list[pd.DataFrame]] = ()) -> Figure:
    """The pictures of the rescaled waits, above those of each scan's tables of observed and expected counts."""
    heights = [7.0] * bool(waits) + [3.2 * math.ceil(len(tables) / 3) for tables in scans]
    figure = plt.figure(figsize=(11, sum(heights)), layout="constrained")
    parts = list(figure.subfigures(len(heights), 1, squeeze=False, height_ratios=heights).ravel())
    if waits:
        _wait_plots(parts.pop(0), waits)
    for part, tables in zip(parts, scans, strict=True):
        _scan_plots(part, tables)
    return figure
