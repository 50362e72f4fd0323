"""What all pictures share."""

from typing import Any

import matplotlib.dates
import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes

BLUE, BAND = "#0072B2", "0.88"


def finish(ax: Axes, title: str, x_label: str, y_label: str) -> Axes:
    ax.set_title(title, loc="left", parse_math=False)  # a sequence's name may hold a $
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def axes(ax: Axes | None) -> Axes:
    return ax or plt.subplots(figsize=(9, 4.2), layout="constrained")[1]


def time_axis(ax: Axes, times: Any) -> tuple[Any, str]:
    """Users' times as they should be drawn, dates on their own wall clock, and a label for the axis."""
    times = pd.Index(times)
    if not isinstance(times, pd.DatetimeIndex):
        return times.to_numpy(), "time"
    ax.xaxis.set_major_locator(locator := matplotlib.dates.AutoDateLocator(maxticks=8, minticks=3))
    formatter = matplotlib.dates.ConciseDateFormatter(locator)
    formatter.formats[2] = formatter.zero_formats[2] = "%d %b"  # days name their month
    formatter.offset_formats[2] = "%Y"
    ax.xaxis.set_major_formatter(formatter)
    return times.tz_localize(None).to_numpy(), f"time ({times.tz})" if times.tz else "time"
