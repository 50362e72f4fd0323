"""The real records of the forecast benchmark, and what each forecaster says of them from the same midnights."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import pandas as pd

import tf_tpp
from benchmarks.peers.process import theirs
from tf_tpp.data.timescale import DAY, WEEK
from tf_tpp.evaluation.baseline import QUANTILES, seasonal_quantiles
from tf_tpp.files import write_text
from tf_tpp.results import LEVELS

HOUR = 3600
ORIGINS, FIT_EVERY = 28, 7
CONTEXT = 2048  # past periods that Chronos-2 is shown


class View(NamedTuple):
    period: int  # seconds
    ahead: int


VIEWS = {"hours": View(HOUR, 24), "days": View(DAY, 7), "week": View(WEEK, 1)}
# Each record's file and how to read it. All are one stream, without marks.
RECORDS: dict[str, tuple[str, dict[str, Any]]] = {
    "bikes": ("bay_bike_trips_2014.csv.gz", {"time": "start_time"}),
    "casual_bikes": ("bay_bike_trips_2014.csv.gz", {"time": "start_time", "where": "subscription_type=Customer"}),
    "flights": ("nyc_flight_disruptions_2013.csv.gz", {"time": "scheduled"}),
    "retail": ("online_retail_invoices.csv.gz", {"time": "time"}),
    "cdnow": ("cdnow_purchases.csv.gz", {"time": "date", "start": "1997-04-01"}),  # after the last customer joined
    "permits": ("permit_receipts.csv.gz", {"time": "time:timestamp", "timezone": "Europe/Amsterdam"}),
    "taxi_month": ("nyc_taxi_trips_2019-03.csv", {"time": "tpep_pickup_datetime", "start": "2019-03-01"}),
    "quake_month": ("usgs_all_month.csv", {"time": "time"}),
    "large_quakes": ("significant_earthquakes.csv", {}),
    **{
        name: (f"quakes/{name}.csv.gz", {"time": "time"})
        for name in ("san_jacinto", "salton_sea", "white", "scedc", "comcat")
    },
}
Answers = dict[str, np.ndarray]  # by view: (origins, periods, 3) quantiles


@dataclass(frozen=True)
class Replay:
    """One record. Its `times` are sorted seconds since 1970 on the local wall clock."""

    dates: pd.DatetimeIndex
    times: np.ndarray
    origins: np.ndarray
    views: dict[str, View]

    @classmethod
    def of(cls, name: str) -> Replay:
        """Origins are evenly spaced midnights of the second half, never whole weeks apart.

        A record of dates has no hours to forecast, and one of a month too few days and weeks.
        """
        file, reading = RECORDS[name]
        events = tf_tpp.read_events(Path(os.environ["TF_TPP_DATA"], file), **reading)
        dates = events.from_time(np.sort(events.recorded)).tz_localize(None).sort_values()
        times = ((dates - pd.Timestamp(0)) / pd.Timedelta(1, "s")).to_numpy()
        first, last = int(times[0] // DAY), int(times[-1] // DAY)
        short = last - first < 16 * 7
        views = {name: view for name, view in VIEWS.items() if events.tick <= view.period <= (HOUR if short else WEEK)}
        latest = last - max(view.period * view.ahead for view in views.values()) // DAY
        step = max((latest - (first + last) // 2) // (ORIGINS - 1), 1)
        days = np.arange(latest, (first + last) // 2 - 1, -(step - (step % 7 == 0)))[:ORIGINS]
        return cls(dates, times, DAY * days[::-1], views)

    def before(self, moments: Any) -> np.ndarray:
        return np.searchsorted(self.times, moments)

    def actual(self, view: View) -> np.ndarray:
        return np.diff(self.before(self.origins[:, None] + view.period * np.arange(view.ahead + 1)))

    def task(self, now: int, view: View) -> dict[str, Any]:
        """What Chronos-2 is asked."""
        known = min(int((now - self.times[0]) // view.period), CONTEXT)
        return {"past": np.diff(self.before(now + view.period * np.arange(-known, 1))).tolist(), "ahead": view.ahead}

    def ours(self, model: str, paths: int | None) -> Answers:
        process, found = tf_tpp.PointProcess(model), []
        for turn, now in enumerate(self.origins):
            past = tf_tpp.Events(self.dates[: self.before(now)], end=pd.Timestamp(now, unit="s"))
            if turn % FIT_EVERY == 0:
                process.fit(past, progress=False)
            tables = {}
            if "hours" in self.views:
                tables["hours"] = process.forecast(past, DAY, every=HOUR, paths=paths, seed=turn).counts("period")
            if "days" in self.views:
                forecast = process.forecast(past, WEEK, every=DAY, paths=paths, seed=turn)
                tables |= {"days": forecast.counts("period"), "week": forecast.counts()}
            found.append(tables)
        return {name: np.array([tables[name][QUANTILES] for tables in found], float) for name in self.views}

    def seasonal(self) -> Answers:
        """The baseline of `tf-tpp backtest`."""
        begins = np.full(len(self.origins), self.times[0])
        return {
            name: seasonal_quantiles(self.before, begins, self.origins, period * np.arange(ahead + 1), WEEK)
            for name, (period, ahead) in self.views.items()
        }

    def chronos(self, python: Path | None, cache: Path) -> Answers:
        """Its answers are stored under a hash of the questions, so that none outlives its record or origin."""
        job = {"levels": LEVELS, "tasks": [self.task(now, v) for v in self.views.values() for now in self.origins]}
        stored = cache / f"chronos-2-{hashlib.sha256(json.dumps(job).encode()).hexdigest()[:20]}.json"
        if not stored.exists():
            if python is None:
                raise click.UsageError(f"{cache} lacks Chronos-2's forecasts of this record. Give --peers once.")
            cache.mkdir(parents=True, exist_ok=True)
            write_text(stored, json.dumps(theirs(python, "run_chronos.py", job)))
        answers = iter(json.loads(stored.read_text())["quantiles"])
        return {name: np.array([next(answers) for _ in self.origins]) for name in self.views}
