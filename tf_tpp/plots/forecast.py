"""The picture of a forecast."""

import numpy as np
from matplotlib.axes import Axes

from tf_tpp.data.durations import spell_duration
from tf_tpp.data.events import Events
from tf_tpp.plots.style import BLUE, axes, finish, time_axis


def fan_chart(
    events: Events,
    now: np.ndarray,
    ahead: np.ndarray,
    simulated: np.ndarray,
    running: bool,
    title: str,
    ax: Axes | None,
) -> Axes:
    """The counts `simulated` (paths, periods) between the times `ahead` of now, or their `running` total."""
    ax, step, steps = axes(ax), ahead[1], len(ahead) - 1
    ages = events.recorded - now[events.owners]
    shown = int(min(max(steps, 10) * (1 if running else 2), max(-ages.min(initial=0), 0) // step))
    behind = -step * np.arange(shown, -1, -1)
    observed = np.diff(np.searchsorted(np.sort(ages), behind, side="right"))

    if np.ptp(now):
        x, x_label = np.append(behind, ahead), f"time since each sequence's now, in {events.unit}"
    else:
        x, x_label = time_axis(ax, events.from_time(now[0] + np.append(behind, ahead)))
    if not running:  # steps: the last value is repeated to close them
        simulated, observed = np.c_[simulated, simulated[:, -1]], np.append(observed, observed[-1:] if shown else 0)
        y_label, style = f"events per {spell_duration(step, events.unit).removeprefix('1 ')}", "post"
    else:
        simulated = np.pad(simulated.cumsum(axis=1), ((0, 0), (1, 0)))
        observed = np.append(0, observed.cumsum()) - observed.sum()
        y_label, style = "events since now", None
    q05, q25, q50, q75, q95 = np.quantile(simulated, [0.05, 0.25, 0.5, 0.75, 0.95], axis=0, method="inverted_cdf")
    past, future, lines = x[: shown + 1], x[shown + 1 :], "steps-post" if style else "default"
    ax.plot(past, observed, color="0.15", drawstyle=lines, label="observed")
    ax.plot(future, q50, color=BLUE, drawstyle=lines, label="median forecast")
    for low, high, alpha, label in ((q25, q75, 0.3, "50% interval"), (q05, q95, 0.15, "90% interval")):
        ax.fill_between(future, low, high, step=style, color=BLUE, alpha=alpha, linewidth=0, label=label)  # type: ignore[arg-type]
    ax.axvline(future[0], color="0.5", linestyle=":")
    if not running:
        ax.set_ylim(bottom=0)
    ax.legend(frameon=False, ncols=4, loc="upper left", bbox_to_anchor=(0, -0.16))
    return finish(ax, title, x_label, y_label)
