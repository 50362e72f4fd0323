"""The study's pictures."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ablations.analysis.results import processes_of
from ablations.analysis.views import View, series_of
from ablations.grid import MODELS
from tf_tpp.intervals import t_interval

STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a file's name may hold a $
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "grid.color": "0.92",
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "savefig.dpi": 100,
}
COLOURS = {"const": "#E69F00", "exp": "#009E73", "pc": "#CC79A7", "nn": "#0072B2", "rate 0.1": "#D55E00"}
BLUE = COLOURS["nn"]
ORDERED_AXES = ("train_size", "learning_rate", "layers", "units", "time_step")
LINEAR_BELOW = 0.02  # scores above this go on a log scale where they would otherwise flatten the rest
SCORE_TICKS = np.array([-10, -1, -0.1, -0.02, 0, 0.01, 0.02, 0.05, 0.1, 0.3, 1, 3, 10])
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def _score_scale(ax: Axes, values: np.ndarray, allow_log: bool = True) -> None:
    """Fit the y axis to `values` alone, so that a wide interval or a collapsed run does not stretch it."""
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    if allow_log and high > 5 * LINEAR_BELOW:
        ax.set_yscale("symlog", linthresh=LINEAR_BELOW, linscale=0.6)
        ax.set_yticks(SCORE_TICKS)
        ax.yaxis.set_minor_locator(NullLocator())
        ax.set_ylim(min(1.3 * low, 0) - 0.004, 2 * high)
    else:
        pad = 0.15 * (high - low) or 0.01 * (abs(high) or 1)
        ax.set_ylim(low - pad, high + pad)
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PLAIN)


def _panel(ax: Axes, view: View, runs: pd.DataFrame, published: pd.DataFrame, values: list, series: list) -> None:
    sound = runs[runs.status == "ok"]
    in_range = published.score[published.score <= max(1, sound[view.metric].max())]
    _score_scale(ax, pd.concat([sound[view.metric], in_range]).dropna().to_numpy(), view.metric == "std_mnll")
    top = ax.get_ylim()[1]
    for i, name in enumerate(series):
        colour, shift = COLOURS.get(name, BLUE), 0.17 * (i - (len(series) - 1) / 2)
        place = {value: x + shift for x, value in enumerate(values)}
        line, theirs = runs[runs.series == name], published[published.series == name]
        ok, failed = line[line.status == "ok"], line[line.status != "ok"]
        ax.plot(ok.value.map(place), ok[view.metric], ".", color=colour, alpha=0.35, markersize=4)
        intervals = {value: t_interval(part[view.metric].dropna()) for value, part in line.groupby("value", sort=False)}
        x = [place[value] for value in intervals]
        means, lows, highs = np.array([(i.mean, i.low, i.high) for i in intervals.values()]).reshape(-1, 3).T
        ax.vlines(x, lows, highs, color=colour, linewidth=1, alpha=0.7)
        ax.plot(x, means, "o-" if view.axis in ORDERED_AXES else "o", color=colour, markersize=4, linewidth=1)
        for value, count in failed.value.value_counts().items():
            style = {"color": colour, "ha": "right", "va": "top", "size": 8, "weight": "bold"}
            ax.annotate(f"×{count}", (place[value], top), (2, -8 * i), textcoords="offset points", **style)  # type: ignore[arg-type]
        for inside, marker in ((True, "D"), (False, "^")):
            part = theirs[(theirs.score <= top) == inside]
            if len(part):
                at = part.value.map(place) + 0.08
                ax.plot(at, part.score.clip(upper=top), marker, mfc="none", mec=colour, ms=5, clip_on=False)
    slanted: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(values)), values, size=8, **(slanted if len("".join(values)) > 21 else {}))
    ax.set_xlim(-0.5, len(values) - 0.5)


def view_figure(view: View, points: pd.DataFrame, published: pd.DataFrame, y_label: str) -> Figure:
    """A panel for each process: every run, the mean and its interval, and the published values."""
    processes, values, series = processes_of(points), list(points.value.unique()), series_of(points)
    rows = math.ceil((len(processes) + 1) / 4)
    columns = math.ceil((len(processes) + 1) / rows)
    below = 0.45 + (0.036 * max(map(len, values)) if len("".join(values)) > 21 else 0)  # inches for the x labels
    width, height = max(3.1 * columns, 9), 0.5 + rows * (below + (2.3 if rows > 1 else 3.2))
    figure = Figure((width, height))
    spacing = {"left": 1 / width, "right": 0.99, "top": 1 - 0.65 / height, "bottom": below / height, "wspace": 0.27}
    ratios = [2.5, 1] if len(processes) == 1 else None
    grid = figure.add_gridspec(rows, columns, hspace=(below + 0.25) / 2, width_ratios=ratios, **spacing)
    for i, process in enumerate(processes):
        ax = figure.add_subplot(grid[i])
        _panel(ax, view, points[points.process == process], published[published.process == process], values, series)
        ax.set_title(process, size=10, y=1)
    key = [Line2D([], [], color=COLOURS.get(name, BLUE), marker="o", label=name) for name in series if len(series) > 1]
    grey: dict[str, Any] = {"color": "0.3", "linestyle": "none"}
    key.append(Line2D([], [], marker="o", markersize=4, label="mean over seeds, 95% interval", **grey))
    key.append(Line2D([], [], marker=".", alpha=0.4, label="one run", **grey))
    if len(published):
        key.append(Line2D([], [], marker="D", mfc="none", label="published (△ if off the scale)", **grey))
    if (points.status != "ok").any():
        key.append(Line2D([], [], marker="x", label="n runs collapsed or diverged", **grey))
    box = grid[len(processes)].get_position(figure)
    figure.legend(handles=key, loc="center right", bbox_to_anchor=box)
    figure.suptitle(view.title, weight="bold", y=1 - 0.1 / height)
    figure.supylabel(y_label, size=9, x=0.1 / width)
    return figure


def intensity_figure(runs: pd.DataFrame) -> Figure:
    """Each default model's intensity on the first test events of each process, over the true one if it is known."""
    processes, models = processes_of(runs), [model for model in MODELS if model in set(runs.model)]
    width, height = max(3.1 * len(models), 7), 1.1 + 1.55 * len(processes) + (len(processes) == 1)
    figure = Figure((width, height))
    spacing = {"left": 1 / width, "right": 0.99, "top": 1 - 0.7 / height, "bottom": 0.55 / height, "wspace": 0.06}
    axes = figure.subplots(
        len(processes), len(models), sharey="row", squeeze=False, gridspec_kw=spacing | {"hspace": 0.25}
    )
    for row, process in zip(axes, processes, strict=True):
        own = runs[runs.process == process]
        traces = own[own.seed == own.seed.min()].set_index("model").trace
        shown = np.concatenate([np.ravel(np.array(trace.get("true", trace["model"]), float)) for trace in traces])
        low, high = np.nanquantile(shown[shown > 0], [0.1, 1])
        row[0].set(yscale="log", ylim=(low / 2.5, high * 2.5), ylabel=process)
        row[0].yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 10 * low else (1,)))
        row[0].yaxis.set_major_formatter(PLAIN)
        row[0].yaxis.set_minor_locator(NullLocator())
        for ax, model in zip(row, models, strict=True):
            if model in traces:
                trace = {name: np.array(values, float) for name, values in traces[model].items()}
                ends = trace["gaps"].cumsum()
                t = (ends[:, None] - trace["gaps"][:, None] * (1 - trace["fractions"])).ravel()
                if "true" in trace:
                    ax.plot(t, trace["true"].ravel(), color="0.7", linewidth=2.2)
                ax.plot(t, trace["model"].ravel(), color=COLOURS[model], linewidth=0.9)
                ax.plot(ends, np.full(len(ends), 0.03), "k|", markersize=4, transform=ax.get_xaxis_transform())
                ax.xaxis.set_major_locator(MaxNLocator(4))
    for ax, model in zip(axes[0], models, strict=True):
        ax.set_title(model, size=10, y=1)
    truth = ", over the true one in grey" if runs.true_mnll.notna().any() else ""
    figure.suptitle(f"Each model's intensity{truth}", weight="bold", y=1 - 0.1 / height)
    figure.supxlabel("time since the last training event; ticks are test events", size=9)
    return figure


def tradeoff_figure(table: pd.DataFrame, y_label: str) -> Figure:
    """Every setting's score against its training time, with the frontier numbered."""
    figure = Figure((11, 5.5))
    ax = figure.add_axes((0.08, 0.1, 0.62, 0.82))
    _score_scale(ax, table.score.to_numpy())
    front = table[table.frontier]
    ax.step(front.seconds, front.score, where="post", color="0.6", linewidth=1)
    ax.vlines(front.seconds, front.score - front.half_width, front.score + front.half_width, color="0.6", linewidth=1)
    colours = [COLOURS[setting.model] for setting in table.setting]
    filled = [colour if good else "white" for colour, good in zip(colours, table.as_good, strict=True)]
    ax.scatter(table.seconds, table.score, 28, filled, edgecolors=colours, zorder=3)
    key = [Line2D([], [], color=COLOURS[m], marker="o", mfc="white", linestyle="none", label=m) for m in MODELS]
    key.append(Line2D([], [], color="0.3", marker="o", linestyle="none", label="filled: as good as the best"))
    for i, row in enumerate(front.itertuples(), start=1):
        ax.annotate(
            str(i), (row.seconds, row.score), (-9, -11) if i % 2 else (3, 5), textcoords="offset points", weight="bold"
        )
        key.append(Line2D([], [], linestyle="none", label=f"{i}. {row.setting.label}"))
    ax.set(xscale="log", xlabel="seconds a run, on one core", ylabel=y_label)
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter(PLAIN)
    ax.xaxis.set_minor_locator(NullLocator())
    figure.legend(handles=key, loc="center left", bbox_to_anchor=(0.71, 0.5))
    figure.suptitle("Accuracy against training time", weight="bold")
    return figure
