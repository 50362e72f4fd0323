"""The picture of the models' intensities on a stretch of test events."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from ablations.analysis.plot_style import COLOURS, PLAIN
from ablations.analysis.results import processes_of
from ablations.grid import MODELS


def _usual_range(traces: list[dict[str, Any]]) -> np.ndarray:
    """From the level that the intensity exceeds 95% of the time to its peak: the true one's, or else the models'."""
    levels = np.array([trace.get("true", trace["model"]) for trace in traces], float)
    durations = np.array([np.outer(trace["gaps"], np.diff(trace["fractions"], prepend=0)) for trace in traces])
    return np.quantile(levels[levels > 0], [0.05, 1], weights=durations[levels > 0], method="inverted_cdf")


def intensity_figure(runs: pd.DataFrame, unit: str = "") -> Figure:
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
        low, high = _usual_range(list(traces))
        row[0].set(yscale="log", ylim=(low / 2.5, high * 2.5), ylabel=process)
        row[0].yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 10 * low else (1,), numticks=6))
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
    figure.supxlabel(f"time since the last training event{unit}; ticks are test events", size=9)
    return figure
