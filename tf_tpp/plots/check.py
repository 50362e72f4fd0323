"""The pictures of a check."""

from collections.abc import Callable

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import stats

from tf_tpp.data.events import Events
from tf_tpp.plots.style import BAND, BLUE, finish, time_axis
from tf_tpp.results import Score

INTENSITY_EVENTS = 60
Intensity = Callable[[Events, np.ndarray, int], np.ndarray]  # of the events, at some times, in one sequence


def _quantile_plots(qq: Axes, ks: Axes, residuals: np.ndarray) -> None:
    n = len(residuals)
    ends = np.geomspace(1, n, 150)  # a few hundred ranks, dense in both tails
    ranks = np.unique(np.concatenate([ends, n + 1 - ends, np.linspace(1, n, 400)]).round().astype(int))
    observed, share = np.sort(residuals)[ranks - 1], (ranks - 0.5) / n
    expected = stats.expon.ppf(share)
    qq.fill_between(expected, *stats.expon.ppf(stats.beta.ppf([[0.025], [0.975]], ranks, n + 1 - ranks)), color=BAND)
    qq.plot(expected, expected, color="0.4", linewidth=1)
    qq.plot(expected, observed, ".", color=BLUE, markersize=4)
    finish(qq, "QQ plot: dots should follow the line", "quantile of a unit exponential", "rescaled wait")

    bound = 100 * stats.kstwo.ppf(0.95, n)
    ks.axhspan(-bound, bound, color=BAND)
    ks.plot(stats.expon.cdf(observed), 100 * (share - stats.expon.cdf(observed)), color=BLUE)
    finish(ks, "KS plot: the curve should stay in the band", "probability by the model", "observed − model, in points")


def _intensity_plot(ax: Axes, score: Score, intensity: Intensity) -> None:
    events = score.source
    busiest = int(np.bincount(score.sequence).argmax())
    times = events.select(busiest).times[-INTENSITY_EVENTS:]
    grid = (times[:-1, None] + np.diff(times)[:, None] * np.linspace(0.03, 1, 20) ** 2).ravel()
    x, x_label = time_axis(ax, events.from_time(np.append(grid, times)))
    ax.plot(x[: len(grid)], intensity(events, grid, busiest), color=BLUE, linewidth=1)
    ax.plot(x[len(grid) :], np.full(len(times), 0.03), "k|", transform=ax.get_xaxis_transform())
    ax.set_yscale("log")
    name = f" of {events.sequence_names[busiest][:24]}" if len(events.sequence_names) > 1 else ""
    per = "second" if events.unit == "seconds" else "unit of time"
    finish(ax, f"Intensity at the last {len(times)} events{name}", x_label, f"events per {per}")


def check_figure(score: Score, residuals: np.ndarray, autocorrelation: np.ndarray, intensity: Intensity) -> Figure:
    figure, ((qq, ks), (lags, rate)) = plt.subplots(2, 2, figsize=(11, 7), layout="constrained")
    _quantile_plots(qq, ks, residuals)
    bound = 1.96 / np.sqrt(len(residuals))
    lags.axhspan(-bound, bound, color=BAND)
    lags.bar(np.arange(len(autocorrelation)) + 1, autocorrelation, width=0.5, color=BLUE)
    lags.xaxis.get_major_locator().set_params(integer=True)
    finish(lags, "Autocorrelation: 19 bars in 20 should stay in the band", "lag, in events", "correlation")
    _intensity_plot(rate, score, intensity)
    return figure
