"""The pictures of an explanation."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tf_tpp.data.durations import SECONDS, spell_duration
from tf_tpp.plots.style import BAND, BLUE, finish, time_axis

SIZE = 11, 3.4
SPANS = [SECONDS[name] for name in ("ms", "s", "min", "h", "d", "w", "y")] + [0.03, 600, 6 * 3600]


def level_figure(table: pd.DataFrame, rate: str) -> Figure:
    figure, ax = plt.subplots(figsize=SIZE, layout="constrained")
    x, label = time_axis(ax, table.index)
    ax.plot(x, table.observed, ".", color="0.55", markersize=4, label="observed")
    ax.plot(x, table.level, color=BLUE, linewidth=2, label="level")
    if table.observed.max() > 8 * table.level.median():  # bursts would flatten all else
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
    else:
        ax.set_ylim(bottom=0)
    ax.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1))
    finish(ax, "The rate over time, freed of any weekly rhythm and covariates", label, rate)
    return figure


def rhythm_figure(table: pd.DataFrame) -> Figure:
    figure, panels = plt.subplots(1, 7, figsize=SIZE, layout="constrained", sharey=True)
    for ax, day in zip(panels, table, strict=True):
        ax.stairs(table[day], np.append(table.index, table.index[0] + 24), color=BLUE, fill=True)
        ax.axhline(1, color="0.5", linewidth=0.8, linestyle=":")
        ax.set(xlim=(0, 24), xticks=[0, 6, 12, 18])
        finish(ax, str(day), "hour", "rate over its mean" if ax is panels[0] else "")
    return figure


def cycle_figure(turn: pd.Series) -> Figure:
    figure, ax = plt.subplots(figsize=SIZE, layout="constrained")
    x, label = time_axis(ax, turn.index)
    ax.plot(x, turn, color=BLUE, linewidth=2)
    ax.axhline(1, color="0.5", linewidth=0.8, linestyle=":")
    ax.set_ylim(bottom=0)
    finish(ax, "One turn", label, "rate over its mean")
    return figure


def effect_figure(name: str, ratios: pd.DataFrame, lags: pd.DataFrame | None, unit: str) -> Figure:
    """A curve with its band or, for a few values and for categories, points with their bars."""
    named = ratios.index.dtype.kind not in "fiu"
    size = SIZE[0], max(SIZE[1], 1 + 0.24 * len(ratios) * named)
    figure, [[ax, *rest]] = plt.subplots(1, 1 + (lags is not None), figsize=size, layout="constrained", squeeze=False)
    title, label = f"The effect of {_short(name)}, with 95% intervals", "times the usual rate"
    if named:
        ax.hlines(rows := np.arange(len(ratios)), ratios.low, ratios.high, color=BLUE)
        ax.plot(ratios.ratio, rows, "o", color=BLUE)
        ax.axvline(1, color="0.5", linewidth=0.8, linestyle=":")
        ax.set_yticks(rows, list(map(_short, ratios.index)), parse_math=False)
        ax.set(xlim=(0, None), ylim=(len(ratios) - 0.5, -0.5))
    else:
        if len(ratios) < 4:
            ax.vlines(ratios.index, ratios.low, ratios.high, color=BLUE)
            ax.set_xticks(ratios.index)
        else:
            ax.fill_between(ratios.index, ratios.low, ratios.high, color=BAND)
        ax.plot(ratios.ratio, "o" if len(ratios) < 4 else ".-", color=BLUE, linewidth=2)
        ax.axhline(1, color="0.5", linewidth=0.8, linestyle=":")
        ax.set_ylim(bottom=0)
        if ratios.high.max() > 10:
            ax.set(ylim=(0.8 * ratios.low.min(), 1.25 * ratios.high.max()), yscale="log")
            ax.yaxis.set_major_formatter("{x:g}")
    finish(ax, title, *((label, "") if named else (_short(name), label)))
    ax.xaxis.label.set_parse_math(False)
    if lags is not None:
        [ax], places = rest, np.arange(len(lags))
        ax.fill_between(places, lags.low, lags.high, color=BAND)
        ax.plot(places, lags.share, ".-", color=BLUE, linewidth=2)
        ax.hlines([0, 1], 0, places[-1], color="0.5", linewidth=0.8, linestyle=":")
        spelt = [spell_duration(lag, unit).replace(" ", "\n", 1) if lag else "at\nonce" for lag in lags.index]
        ax.set_xticks(places, spelt, fontsize=8)
        ax.set_ylim(max(ax.get_ylim()[0], -1), min(ax.get_ylim()[1], 2))
        finish(ax, "How soon it comes", "time since a lasting change", "share of the effect")
    return figure


def _short(text: str) -> str:
    return text if len(text) <= 30 else text[:29] + "…"


def response_figure(table: pd.DataFrame, unit: str) -> Figure:
    figure, panels = plt.subplots(1, 2, figsize=SIZE, layout="constrained")
    titles = {
        "ratio": ("The rate after an event", "times the rate without it"),
        "extra": ("What it sets off", "further events so far"),
    }
    for ax, (name, (title, label)), none in zip(panels, titles.items(), (1, 0), strict=True):
        ax.semilogx(table.lag, table[name], color=BLUE, linewidth=2)
        ax.axhline(none, color="0.5", linewidth=0.8, linestyle=":")
        ax.set_ylim(min(ax.get_ylim()[0], none - 0.1), max(ax.get_ylim()[1], none + 0.1))
        if unit == "seconds":
            ticks = sorted(span for span in SPANS if table.lag.min() <= span <= table.lag.max())
            ax.set_xticks(ticks, [spell_duration(span, unit) for span in ticks], fontsize=9)
            ax.minorticks_off()
        finish(ax, title, "time since the event", label)
    return figure
