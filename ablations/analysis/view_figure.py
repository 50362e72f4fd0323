"""The picture of one axis of the grid."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ablations.analysis.plot_style import COLOURS, score_scale
from ablations.analysis.results import processes_of
from ablations.analysis.views import BY_VALIDATION, View, series_of
from tf_tpp.confidence import t_interval

BLUE = COLOURS["nn"]
ORDERED_AXES = ("train_size", "learning_rate", "layers", "units", "time_step")


def _count_failures(ax: Axes, failed: pd.DataFrame, values: list) -> None:
    """Write each line's number of failed runs above the panel, where no mark can cover it."""
    style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "size": 8, "weight": "bold"}
    for value, part in failed.groupby("value"):
        names, at = series_of(part), (values.index(value), ax.get_ylim()[1])
        for i, name in enumerate(names):
            beside = (17 * (i - (len(names) - 1) / 2), 5)
            ax.annotate(f"×{(part.series == name).sum()}", at, beside, color=COLOURS.get(name, BLUE), **style)


def _panel(ax: Axes, view: View, runs: pd.DataFrame, published: pd.DataFrame, values: list, series: list) -> None:
    sound = runs[runs.status == "ok"]
    in_range = published.score[published.score <= max(1, sound[view.metric].max())]
    score_scale(ax, pd.concat([sound[view.metric], in_range]).dropna().to_numpy(), view.metric == "std_mnll")
    top = ax.get_ylim()[1]
    for i, name in enumerate(series):
        colour, shift = COLOURS.get(name, BLUE), 0.17 * (i - (len(series) - 1) / 2)
        place = {value: x + shift for x, value in enumerate(values)}
        line, theirs = runs[runs.series == name], published[published.series == name]
        ok = line[line.status == "ok"]
        ax.plot(ok.value.map(place), ok[view.metric], ".", color=colour, alpha=0.35, markersize=4)
        intervals = {value: t_interval(part[view.metric].dropna()) for value, part in line.groupby("value", sort=False)}
        x = np.array([place[value] for value in intervals])
        means, lows, highs = np.array([(i.mean, i.low, i.high) for i in intervals.values()]).reshape(-1, 3).T
        seen, joined = means <= top, [value != BY_VALIDATION for value in intervals]
        ax.vlines(x[seen], lows[seen], highs[seen], color=colour, linewidth=1, alpha=0.7)
        ax.plot(x, means, "o", color=colour, markersize=4)
        if view.axis in ORDERED_AXES:
            ax.plot(x[joined], means[joined], color=colour, linewidth=1)
        for inside, marker in ((True, "D"), (False, "^")):
            part = theirs[(theirs.score <= top) == inside]
            if len(part):
                at = part.value.map(place) + 0.08
                ax.plot(at, part.score.clip(upper=top), marker, mfc="none", mec=colour, ms=5, clip_on=False)
    _count_failures(ax, runs[runs.status != "ok"], values)
    ax.set_xlim(-0.5, len(values) - 0.5)


def _tick_style(ticks: list[str]) -> tuple[dict[str, Any], float]:
    """How to turn the x labels so that they fit, and the inches that this adds below a panel."""
    if len("".join(ticks)) <= 21:
        return {}, 0
    longest = max(map(len, ticks))
    if longest > 20 or len(ticks) > 10:
        return {"rotation": 90}, 0.065 * longest
    return {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}, 0.036 * longest


def view_figure(view: View, points: pd.DataFrame, published: pd.DataFrame, y_label: str) -> Figure:
    """A panel for each process: every run, the mean and its interval, and the published values."""
    processes, values, series = processes_of(points), list(points.value.unique()), series_of(points)
    rows = math.ceil((len(processes) + 1) / 4)
    columns = math.ceil((len(processes) + 1) / rows)
    # An own grid's values read `units=16 layers=1`: the names go into the x label, and the rest on the ticks.
    ticks = [", ".join(re.findall(r"=(\S+)", value)) or value for value in values]
    x_label = ", ".join(re.findall(r"(\w+)=", values[0])) or view.x_label
    tick_style, below = _tick_style(ticks)
    below += 0.45
    failures = (points.status != "ok").any()
    width, height = max(3.1 * columns, 9), 0.8 + rows * (below + (2.3 if rows > 1 else 3.2))
    figure = Figure((width, height))
    spacing = {"left": 1 / width, "right": 0.99, "top": 1 - 0.75 / height, "bottom": (below + 0.2) / height}
    ratios = [2.5, 1] if len(processes) == 1 else None
    grid = figure.add_gridspec(rows, columns, hspace=(below + 0.3) / 2, wspace=0.27, width_ratios=ratios, **spacing)
    for i, process in enumerate(processes):
        ax = figure.add_subplot(grid[i])
        _panel(ax, view, points[points.process == process], published[published.process == process], values, series)
        ax.set_xticks(range(len(ticks)), ticks, size=8, **tick_style)
        ax.set_title(process, size=10, y=1, pad=16 if failures else 6)
    key = [Line2D([], [], color=COLOURS.get(name, BLUE), marker="o", label=name) for name in series if len(series) > 1]
    grey: dict[str, Any] = {"color": "0.3", "linestyle": "none"}
    key.append(Line2D([], [], marker="o", markersize=4, label="mean over seeds, 95% interval", **grey))
    key.append(Line2D([], [], marker=".", alpha=0.4, label="one run", **grey))
    if len(published):
        key.append(Line2D([], [], marker="D", mfc="none", label="published (△ if off the scale)", **grey))
    if failures:
        key.append(Line2D([], [], marker="x", label="n runs collapsed or diverged", **grey))
    box = grid[len(processes)].get_position(figure)
    figure.legend(handles=key, loc="center right", bbox_to_anchor=box)
    figure.suptitle(view.title, weight="bold", y=1 - 0.1 / height)
    figure.supxlabel(x_label, size=9, y=0.1 / height, x=0.4 if len(processes) == 1 else 0.5)
    figure.supylabel(y_label, size=9, x=0.1 / width)
    return figure
