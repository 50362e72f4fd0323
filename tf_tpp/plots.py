"""The pictures of forecasts, backtests and checks."""

from typing import TYPE_CHECKING, Any

import matplotlib.dates
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from tf_tpp.durations import spell_duration

if TYPE_CHECKING:
    from tf_tpp.evaluation.backtest import Backtest
    from tf_tpp.evaluation.check import Check
    from tf_tpp.forecast import Forecast

BLUE, BAND = "#0072B2", "0.88"
FAN_STEPS, FAN_PATHS = 60, 2000  # more paths would cost memory and not show
INTENSITY_EVENTS = 60


def _finish(ax: Axes, title: str, x_label: str, y_label: str) -> Axes:
    ax.set_title(title, loc="left", parse_math=False)  # a sequence's name may hold a $
    ax.set(xlabel=x_label, ylabel=y_label)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _new(ax: Axes | None) -> Axes:
    return ax or plt.subplots(figsize=(9, 4.2), layout="constrained")[1]


def _time_axis(ax: Axes, times: Any) -> tuple[Any, str]:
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


def fan_chart(forecast: "Forecast", ax: Axes | None = None) -> Axes:
    ax, paths, events = _new(ax), forecast.paths, forecast.source
    ahead = forecast.edges if forecast.every else np.linspace(0, paths.horizon, FAN_STEPS + 1)
    step, steps = ahead[1], len(ahead) - 1
    drawn = min(paths.paths, FAN_PATHS)
    periods = np.searchsorted(ahead[1:-1], paths.times - paths.now[paths.sequence])
    kept = paths.path < drawn
    simulated = np.bincount(paths.path[kept] * steps + periods[kept], minlength=drawn * steps).reshape(drawn, steps)
    ages = events.recorded - paths.now[events.owners]
    shown = int(min(max(steps, 10) * (2 if forecast.every else 1), max(-ages.min(initial=0), 0) // step))
    behind = -step * np.arange(shown, -1, -1)
    observed = np.diff(np.searchsorted(np.sort(ages), behind, side="right"))

    if forecast.shared_now is None:
        x, x_label = np.append(behind, ahead), f"time since each sequence's now, in {events.unit}"
    else:
        x, x_label = _time_axis(ax, events.from_time(forecast.shared_now + np.append(behind, ahead)))
    if forecast.every:  # steps: the last value is repeated to close them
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
    if forecast.every:
        ax.set_ylim(bottom=0)
    ax.legend(frameon=False, ncols=4, loc="upper left", bbox_to_anchor=(0, -0.16))
    total = forecast.counts().iloc[0]
    title = f"{total.mean_count:,.0f} events expected, 90% interval {total.low_count:,.0f} to {total.high_count:,.0f}"
    return _finish(ax, title + (f", in {len(paths.now):,} sequences" if len(paths.now) > 1 else ""), x_label, y_label)


def backtest_chart(backtest: "Backtest", ax: Axes | None = None) -> Axes:
    ax, totals = _new(ax), backtest.table.groupby("sequence").actual.sum()
    rows = backtest.table[backtest.table.sequence == totals.idxmax()]
    x, x_label = _time_axis(ax, rows.start)
    ax.vlines(x, rows.low_count, rows.high_count, color=BLUE, alpha=0.3, linewidth=9, label="90% interval")
    ax.plot(x, rows.median_count, "_", color=BLUE, markersize=12, markeredgewidth=2, label="median forecast")
    ax.plot(x, rows.previous, "x", color="0.55", label="the period before")
    ax.plot(x, rows.actual, "o", color="0.1", label="actual")
    ax.legend(frameon=False, ncols=4, loc="upper left", bbox_to_anchor=(0, -0.16))
    title = "Past forecasts and what came" + (f": {totals.idxmax()}" if len(totals) > 1 else "")
    return _finish(ax, title, f"{x_label} of the forecast", "events in the horizon")


def _quantile_plots(qq: Axes, ks: Axes, residuals: np.ndarray) -> None:
    n = len(residuals)
    ends = np.geomspace(1, n, 150)  # a few hundred ranks, dense in both tails
    ranks = np.unique(np.concatenate([ends, n + 1 - ends, np.linspace(1, n, 400)]).round().astype(int))
    observed, share = np.sort(residuals)[ranks - 1], (ranks - 0.5) / n
    expected = stats.expon.ppf(share)
    qq.fill_between(expected, *stats.expon.ppf(stats.beta.ppf([[0.025], [0.975]], ranks, n + 1 - ranks)), color=BAND)
    qq.plot(expected, expected, color="0.4", linewidth=1)
    qq.plot(expected, observed, ".", color=BLUE, markersize=4)
    _finish(qq, "QQ plot: dots should follow the line", "quantile of a unit exponential", "rescaled wait")

    bound = 100 * stats.kstwo.ppf(0.95, n)
    ks.axhspan(-bound, bound, color=BAND)
    ks.plot(stats.expon.cdf(observed), 100 * (share - stats.expon.cdf(observed)), color=BLUE)
    _finish(ks, "KS plot: the curve should stay in the band", "probability by the model", "observed − model, in points")


def _intensity_plot(ax: Axes, check: "Check") -> None:
    events = check.score.source
    busiest = int(np.bincount(check.score.sequence).argmax())
    times = events.select(busiest).times[-INTENSITY_EVENTS:]
    grid = (times[:-1, None] + np.diff(times)[:, None] * np.linspace(0.03, 1, 20) ** 2).ravel()
    x, x_label = _time_axis(ax, events.from_time(np.append(grid, times)))
    ax.plot(x[: len(grid)], check.model.intensity(events, grid, busiest), color=BLUE, linewidth=1)
    ax.plot(x[len(grid) :], np.full(len(times), 0.03), "k|", transform=ax.get_xaxis_transform())
    ax.set_yscale("log")
    name = f" of {events.sequence_names[busiest][:24]}" if len(events.sequence_names) > 1 else ""
    per = "second" if events.unit == "seconds" else "unit of time"
    _finish(ax, f"Intensity at the last {len(times)} events{name}", x_label, f"events per {per}")


def check_figure(check: "Check") -> Figure:
    figure, ((qq, ks), (lags, intensity)) = plt.subplots(2, 2, figsize=(11, 7), layout="constrained")
    _quantile_plots(qq, ks, check.residuals)
    bound = 1.96 / np.sqrt(len(check.residuals))
    lags.axhspan(-bound, bound, color=BAND)
    lags.bar(np.arange(len(check.autocorrelation)) + 1, check.autocorrelation, width=0.5, color=BLUE)
    lags.xaxis.get_major_locator().set_params(integer=True)
    _finish(lags, "Autocorrelation: 19 bars in 20 should stay in the band", "lag, in events", "correlation")
    _intensity_plot(intensity, check)
    return figure
