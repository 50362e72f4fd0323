"""Replaying count forecasts: stand at earlier moments, fit on what was known then, and see what came."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from tf_tpp.data.durations import spell_duration, to_duration
from tf_tpp.data.events import Events
from tf_tpp.data.limits import MAX_FOLDS
from tf_tpp.errors import InputError
from tf_tpp.point_process import PointProcess, as_events
from tf_tpp.progress import progress_bar
from tf_tpp.results import lost_mass_notes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_FOLDS = 5


@dataclass(frozen=True, repr=False)
class Backtest:
    """Forecasts of past horizons beside what happened.

    Attributes:
        table: a row per fold and sequence: the forecast's columns, the `actual` count, whether the 90% interval
            `covered` it, and the count in the horizon before, `previous`.
        caveat: that the model loses probability mass, which lowers its counts; or nothing.
    """

    table: pd.DataFrame
    caveat: str = ""

    @property
    def coverage(self) -> float:
        """The share of the actual counts that lie in their 90% interval."""
        return float(self.table.covered.mean())

    @property
    def mae(self) -> float:
        """The mean distance of the actual count from the forecast's median."""
        return float((self.table.actual - self.table.median_count).abs().mean())

    @property
    def naive_mae(self) -> float:
        """The same for the forecast "as many as in the period before"."""
        return float((self.table.actual - self.table.previous).abs().mean())

    @property
    def verdict(self) -> str:
        count, covered = len(self.table), int(self.table.covered.sum())
        said = f"The 90% interval held the actual count in {covered:,} of {count:,} forecasts"
        if stats.binom.cdf(covered, count, 0.9) < 0.05:
            said += ", too few to be chance: take the model's intervals as too narrow at this horizon."
        else:
            said += ", which chance allows, but so few say little." if count < 20 else ", which is in line with 90%."
        return (
            f"{said} The median forecast was off by {self.mae:,.1f} events on average; "
            f"“the same as the period before” was off by {self.naive_mae:,.1f}. {self.caveat}"
        ).strip()

    def to_frame(self) -> pd.DataFrame:
        return self.table

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Each forecast's interval and the actual count, for the busiest sequence."""
        from tf_tpp.plots.backtest import backtest_chart  # matplotlib is slow to import

        return backtest_chart(self.table, ax)

    def __repr__(self) -> str:
        return self.verdict


def _record(events: Events) -> tuple[np.ndarray, np.ndarray]:
    """When each sequence's record begins and ends. On a shared clock, all last to the latest event by default."""
    filled = np.diff(events.offsets) > 0
    firsts, lasts = np.full((2, len(filled)), np.nan)
    firsts[filled], lasts[filled] = (
        events.recorded[events.offsets[:-1][filled]],
        events.recorded[events.offsets[1:][filled] - 1],
    )
    if events.shared_clock:
        lasts[:] = np.nanmax(lasts)
    return np.fmin(events.starts, firsts), np.fmax(events.ends, np.where(np.isnan(events.ends), lasts, np.nan))


def _counts(events: Events, after: np.ndarray, until: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The events in (after, until]. One that ends the record is left out, since it was certain to be there."""
    owners, times = events.owners, events.times
    inside = (times > after[owners]) & (times <= until[owners]) & (times < ends[owners])
    return np.bincount(owners[inside], minlength=len(after))


def backtest(
    events: Any,
    horizon: Any,
    *,
    model: str = "multiscale",
    folds: int | None = None,
    paths: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Backtest:
    """Forecast each of the last `folds` horizons with a model fitted only on the events before it.

    By default there are five folds, or as many as leave a third of the record, and one horizon, to fit on.
    """
    events, process = as_events(events), PointProcess(model, seed)
    length = to_duration(horizon, events.unit, "horizon")
    if not len(events):
        raise InputError("There are no events to replay.")
    begins, ends = _record(events)
    last = np.full(len(ends), np.nanmax(ends)) if events.shared_clock else ends
    span = float(np.nanmax(last - begins) if events.shared_clock else np.nanmedian(last - begins))
    room = int(min(span / length - 1, MAX_FOLDS))
    if room < 1:
        raise InputError(
            f"The record spans {spell_duration(span, events.unit)}, and a backtest needs at least two horizons of "
            f"{spell_duration(length, events.unit)}. Choose a shorter horizon."
        )
    if folds is None:
        folds = int(min(DEFAULT_FOLDS, room, 2 / 3 * span / length))
    if not 1 <= folds <= room:
        raise InputError(
            f"This record and horizon allow 1 to {room:,} folds (the limit is {MAX_FOLDS:,}), not {folds}."
        )

    parts, caveat = [], ""
    for fold in progress_bar("Replaying", "fold", progress, range(folds)):
        earlier, now, later = (last - (folds - fold - step) * length for step in (-1, 0, 1))
        begun = np.flatnonzero(begins < now)
        watched = (ends >= later)[begun]
        if not watched.any():
            continue
        past = events.before(now).select(begun)
        forecast = process.fit(past, progress=progress).forecast(
            past.select(watched), length, paths=paths, seed=seed + fold
        )
        caveat = "".join(lost_mass_notes(forecast.lost_mass)) or caveat
        actual, previous = (_counts(events, *part, last)[begun[watched]] for part in ((now, later), (earlier, now)))
        table = forecast.counts("sequence").assign(actual=actual, previous=previous)
        table.insert(0, "fold", fold + 1)
        parts.append(table.assign(covered=table.actual.between(table.low_count, table.high_count)))
    if not parts:
        raise InputError("No sequence was observed both before and throughout a horizon. Choose a shorter horizon.")
    return Backtest(pd.concat(parts, ignore_index=True), caveat)
