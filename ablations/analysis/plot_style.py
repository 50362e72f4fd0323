"""What the study's pictures share: colours, fonts and the scale of a score."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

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
COLOURS = {"const": "#E69F00", "exp": "#009E73", "pc": "#CC79A7", "nn": "#0072B2"}
COLOURS |= dict.fromkeys(["rate 0.1", "patient"], "#D55E00")  # nn's second line in a figure
LINEAR_BELOW = 0.02  # scores above this go on a log scale where they would otherwise flatten the rest
SCORE_TICKS = np.array([-10, -1, -0.1, -0.02, -0.01, 0, 0.01, 0.02, 0.05, 0.1, 0.3, 1, 3, 10])
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def score_scale(ax: Axes, values: np.ndarray, allow_log: bool = True) -> None:
    """Fit the y axis to `values` alone, so that a wide interval or a collapsed run does not stretch it."""
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    if allow_log and high > max(5 * LINEAR_BELOW, 4 * low):
        ax.set_yscale("symlog", linthresh=LINEAR_BELOW, linscale=0.6)
        ax.set_yticks(SCORE_TICKS)
        ax.yaxis.set_minor_locator(NullLocator())
        ax.set_ylim(low / 2 if low > 2 * LINEAR_BELOW else min(1.3 * low, 0) - 0.004, 2 * high)
    else:
        pad = 0.15 * (high - low) or 0.01 * (abs(high) or 1)
        ax.set_ylim(low - pad, high + pad)
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PLAIN)
