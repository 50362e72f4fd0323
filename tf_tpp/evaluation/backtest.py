"""Replaying count forecasts: stand at earlier moments, fit on what was known then, and see what came."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.durations import to_duration
from tf_tpp.data.events import Events
from tf_tpp.data.limits import MAX_FOLDS
from tf_tpp.data.timescale import DAY, WEEK
from tf_tpp.errors import InputError
from tf_tpp.evaluation.backtest_result import Backtest
from tf_tpp.evaluation.baseline import QUANTILES, choose_season, pinball_loss, seasonal_quantiles
from tf_tpp.evaluation.origins import Record, plan_folds
from tf_tpp.models.catalogue import MODELS
from tf_tpp.models.options import require_count
from tf_tpp.point_process import PointProcess, as_events
from tf_tpp.progress import progress_bar
from tf_tpp.results import lost_mass_notes

DEFAULT_FITS = 5
SEASON_NAMES: dict[float, str] = {WEEK: "weeks", DAY: "days"}


@dataclass(frozen=True)
class _Outcomes:
    """What came in a record, and what the baseline would have said of it."""

    record: Record
    keys: np.ndarray  # sequence + i time, as complex numbers sort by their real part first
    season: float

    @classmethod
    def of(cls, events: Events, record: Record, season: float) -> _Outcomes:
        """An event that ends the record is left out, since it was certain to be there."""
        return cls(record, (events.owners + 1j * events.times)[events.times < record.last[events.owners]], season)

    def _up_to(self, sequences: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.keys, sequences[:, None] + 1j * times, "right")

    def _in_all(self, sequences: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._up_to(sequences, times).sum(axis=0, keepdims=True)

    def beside(
        self, forecasts: pd.DataFrame, sequences: np.ndarray, now: np.ndarray, edges: np.ndarray
    ) -> pd.DataFrame:
        """The `forecasts` for each period between the `edges`, of each of the `sequences` or of all, with what came."""
        count, now = partial(self._up_to, sequences), now[sequences]
        if "sequence" not in forecasts:
            count, now = partial(self._in_all, sequences), now[:1]
        actual, previous = (np.diff(count(now[:, None] + edges - back)).ravel() for back in (0, edges[-1]))
        baseline = seasonal_quantiles(count, self.record.first[sequences[: len(now)]], now, edges, self.season).reshape(
            -1, 3
        )
        return forecasts.assign(
            actual=actual,
            previous=previous,
            covered=(forecasts.low_count <= actual) & (actual <= forecasts.high_count),
            loss=pinball_loss(actual, forecasts[QUANTILES].to_numpy(float)),
            baseline_count=baseline[:, 1],
            baseline_loss=pinball_loss(actual, baseline),
        )


def _as_filed(events: Events, now: np.ndarray, begun: np.ndarray) -> Events:
    """What `fit` would have been given at `now`: the earlier events, with an end only where the user declared one."""
    past = events.before(now)
    past.ends[np.isnan(events.ends)] = np.nan
    return past.select(begun)


def backtest(
    events: Any,
    horizon: Any,
    *,
    every: Any = None,
    model: str = "multiscale",
    folds: int | None = None,
    fits: int = DEFAULT_FITS,
    paths: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
    **settings: Any,
) -> Backtest:
    """Forecast a `horizon` from each of several earlier moments, knowing only the events before it.

    Args:
        every: also judge each period of this length.
        folds: replay the last so many horizons. By default there are up to 30 origins in the record's second half.
        fits: at how many of the origins, evenly spaced, the model is fitted anew. At the others, the latest fit is
            given the events since, as a saved model would be.
        model, seed, settings: as for `PointProcess`.
    """
    events, process = as_events(events), PointProcess(model, seed, **settings)
    length = to_duration(horizon, events.unit, "horizon")
    period = length if every is None else min(to_duration(every, events.unit, "period"), length)
    require_count("fits", fits, 1, MAX_FOLDS)
    if not len(events):
        raise InputError("There are no events to replay.")
    record = Record.of(events)
    count, step = plan_folds(events, record.span, length, period, folds)
    backs = list(step * np.arange(count)[::-1])  # from the end of each horizon to the end of the record
    if folds is None:  # leave out origins with too little to fit on
        ages = (record.last[events.owners] - events.times)[events.scored]
        backs = [b for b in backs if not b or np.sum(ages >= b + length) >= MODELS[model].model.min_events]
    outcomes = _Outcomes.of(events, record, choose_season(length, record.span - backs[0] - length, events.dated))

    periodic = [()] if every is None else [(), ("period",)]
    summed = events.shared_clock and len(events.sequence_names) > 1
    tables: dict[tuple[str, ...], list[pd.DataFrame]] = {("sequence", *by): [] for by in periodic}
    tables |= {by: [] for by in periodic if summed}
    caveat, fitted = "", None
    for fold, back in enumerate(progress_bar("Replaying", "fold", progress, backs)):
        now = record.last - back - length
        begun = record.begins < now
        watched = np.flatnonzero(begun & (record.ends >= record.last - back))
        if not len(watched):
            continue
        if fitted != (turn := fold * fits // len(backs)):
            process.fit(_as_filed(events, now, begun), progress=progress)
            fitted = turn
        past = events.before(now).select(watched)
        forecast = process.forecast(past, length, every=every, paths=paths, seed=seed + fold)
        caveat = "".join(lost_mass_notes(forecast.lost_mass)) or caveat
        for by, parts in tables.items():
            edges = forecast.edges if "period" in by else np.array([0, length])
            parts.append(outcomes.beside(forecast.counts(*by), watched, now, edges))
            parts[-1].insert(0, "fold", fold + 1)
    if fitted is None:
        raise InputError("No sequence was observed both before and throughout a horizon. Choose a shorter horizon.")
    joined = {by: pd.concat(parts, ignore_index=True) for by, parts in tables.items()}
    season = SEASON_NAMES.get(outcomes.season, "horizons") if events.dated else "horizons"
    total = Backtest(joined[()], "", joined.get(("period",)), length / step, season) if summed else None
    periods = joined.get(("sequence", "period"))
    return Backtest(joined["sequence",], caveat, periods, length / step, season, events.shared_clock, total)
