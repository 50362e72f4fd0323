"""The picture of who sets off whom."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tf_tpp.plots.style import finish

MOST_DRAWN, MOST_NUMBERED, LONGEST_NAME = 30, 12, 28


def influence_figure(table: pd.DataFrame) -> Figure:
    """Of many marks, it shows those with the strongest links."""
    sizes, title = np.nan_to_num(table.abs().to_numpy()), "What one event sets off directly"
    shown = np.sort(np.argsort(-np.maximum(sizes.max(axis=0), sizes.max(axis=1)), kind="stable")[:MOST_DRAWN])
    if len(shown) < len(table):
        title += f": the {len(shown)} most strongly linked of {len(table):,} marks"
    values, reach = table.to_numpy()[np.ix_(shown, shown)], max(sizes.max(), 0.1)
    names = [name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…" for name in table.index[shown]]
    long = max(map(len, names)) * len(names) > 70
    figure, ax = plt.subplots(figsize=(11, 2.8 + 0.2 * len(names) + 1.3 * long), layout="constrained")
    image = ax.imshow(values, "RdBu", vmin=-reach, vmax=reach, aspect="auto")
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_xticks(range(len(names)), names, parse_math=False, rotation=45 * long, ha="right" if long else "center")
    for (row, column), value in np.ndenumerate(values if len(names) <= MOST_NUMBERED else values[:0]):
        text, colour = "–" if np.isnan(value) else f"{value:z.2f}", "white" if abs(value) > 0.6 * reach else "black"
        ax.text(column, row, text, ha="center", va="center", color=colour)
    figure.colorbar(image, label="further events", pad=0.02)
    finish(ax, title, "mark of the further events", "mark of the one event")
    return figure
