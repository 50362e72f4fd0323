"""The picture of how sequences differ."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tf_tpp.plots.style import BLUE, finish

SHOWN = 10


def sequences_figure(table: pd.DataFrame, kinds: tuple[str, str]) -> Figure:
    return _rhythms(table[:SHOWN], kinds) if kinds[0] in table else _histograms(table)


def _rhythms(table: pd.DataFrame, kinds: tuple[str, str]) -> Figure:
    rows = -(-len(table) // 5)
    figure = plt.figure(figsize=(11, 0.6 + 2.3 * rows), layout="constrained")
    for place, (_, row) in enumerate(table.iterrows()):
        ax = figure.add_subplot(rows, -(-len(table) // rows), place + 1)
        ax.stairs(row[kinds[0]], color=BLUE, fill=True, label=kinds[0])
        ax.stairs(row[kinds[1]], color="0.1", label=kinds[1])
        ax.set(xlim=(0, 24), xticks=[0, 6, 12, 18])
        finish(ax, row.sequence[:20], "hour", "" if place else "rate over its mean")
    figure.legend(*ax.get_legend_handles_labels(), frameon=False, ncols=2, loc="outside upper right")
    return figure


def _histograms(table: pd.DataFrame) -> Figure:
    figure, (sizes, chances) = plt.subplots(1, 2, figsize=(11, 3.4), layout="constrained")
    sizes.hist(table.events, np.unique(np.geomspace(1, table.events.max() + 2, 30).astype(int)) - 0.5, color=BLUE)
    sizes.set_xscale("log")
    sizes.xaxis.set_major_formatter("{x:g}")
    finish(sizes, "How many events each has had", "events", "sequences")
    chances.hist(100 * table.chance_of_more, np.linspace(0, 100, 21), color=BLUE)
    finish(chances, "The chance that it has another", "chance, %", "sequences")
    return figure
