"""The picture of accuracy against training time."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ablations.analysis.plot_style import COLOURS, PLAIN, score_scale
from ablations.grid import MODELS
from tf_tpp.confidence import MARGIN

NEAR_BEST = 2 * MARGIN


def _number_points(ax: Axes, points: np.ndarray, numbers: list[int]) -> None:
    """Label the frontier below and to its left, where no other setting lies. Points that touch share a label."""
    ax.autoscale_view()
    apart = np.hypot(*np.diff(ax.transData.transform(points), axis=0).T) > 12  # pixels
    for group in np.split(np.arange(len(points)), np.flatnonzero(apart) + 1):
        if len(group):
            label, at = ", ".join(str(numbers[i]) for i in group), tuple(points[group].min(axis=0))
            ax.annotate(label, at, (-4, -11), textcoords="offset points", ha="right", weight="bold")


def _cost_panel(ax: Axes, table: pd.DataFrame, numbers: pd.Series) -> None:
    score_scale(ax, table.score.to_numpy())
    front = table[table.frontier]
    ax.step(front.seconds, front.score, where="post", color="0.6", linewidth=1)
    ax.vlines(front.seconds, front.score - front.half_width, front.score + front.half_width, color="0.8", linewidth=1)
    colours = [COLOURS[setting.model] for setting in table.setting]
    filled = [colour if good else "white" for colour, good in zip(colours, table.as_good, strict=True)]
    ax.scatter(table.seconds, table.score, 28, filled, edgecolors=colours, zorder=3)
    ax.plot(table.seconds[table.collapsed], table.score[table.collapsed], "kx", markersize=7, zorder=4)
    ax.set(xscale="log", xlabel="seconds a run")
    ax.margins(x=0.12)
    wide = table.seconds.max() > 4 * table.seconds.min()
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)) if wide else MaxNLocator(5))
    ax.xaxis.set_major_formatter(PLAIN)
    ax.xaxis.set_minor_locator(NullLocator())
    _number_points(ax, table.loc[numbers.index, ["seconds", "score"]].to_numpy(), list(numbers))


def tradeoff_figure(table: pd.DataFrame, y_label: str) -> Figure:
    """Every setting's score against its training time, with the frontier numbered and the best ones enlarged."""
    front, near = table[table.frontier], table[table.score < table.score.min() + NEAR_BEST]
    numbers = pd.Series(range(1, len(front) + 1), front.index)
    figure = Figure((12.4, 5))
    spacing = {"left": 0.07, "right": 0.77, "bottom": 0.11, "top": 0.86}
    if 3 < len(near) < len(table):
        whole, enlarged = figure.subplots(1, 2, gridspec_kw=spacing | {"width_ratios": [2, 3], "wspace": 0.15})
        _cost_panel(whole, table, numbers.drop(near.index, errors="ignore"))
        _cost_panel(enlarged, near, numbers[numbers.index.isin(near.index)])
        whole.set_title("every setting", size=10)
        enlarged.set_title(f"those within {NEAR_BEST} of the best", size=10)
    else:
        _cost_panel(whole := figure.subplots(gridspec_kw=spacing), table, numbers)
    whole.set_ylabel(y_label)
    models = [model for model in MODELS if model in {setting.model for setting in table.setting}]
    key = [Line2D([], [], color=COLOURS[m], marker="o", mfc="white", linestyle="none", label=m) for m in models]
    key.append(Line2D([], [], color="0.3", marker="o", linestyle="none", label="filled: as good as the best"))
    if front.half_width.notna().any():
        key.append(Line2D([], [], color="0.8", marker="|", ms=11, linestyle="none", label="95% interval over seeds"))
    if table.collapsed.any():
        key.append(Line2D([], [], color="k", marker="x", linestyle="none", label="with a collapsed run"))
    names = [textwrap.fill(f"{n}. {front.setting[i].label}", 34, subsequent_indent="    ") for i, n in numbers.items()]
    key += [Line2D([], [], linestyle="none", label=name) for name in names]
    figure.set_figheight(max(5, 0.22 * (len(key) + "".join(names).count("\n"))))
    figure.legend(handles=key, loc="center left", bbox_to_anchor=(0.775, 0.5))
    figure.suptitle("Accuracy against training time", weight="bold")
    return figure
