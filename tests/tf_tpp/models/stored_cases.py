"""The events that the stored model files are tried on, and the answers that must not change."""

from pathlib import Path

import numpy as np
import pandas as pd

import tf_tpp

STORED = Path(__file__).parent / "stored"


def events_for(name, stretch=1.0):
    """`stretch` slows the events down, or speeds them up, to far outside the rate of training."""
    rng = np.random.RandomState(0)  # its stream is frozen
    if name == "unmarked":
        return tf_tpp.Events(stretch * rng.lognormal(0, 1, 400).cumsum())
    if name == "many_marks":
        times = stretch * rng.exponential(size=(60, 20)).cumsum(axis=1)
        return tf_tpp.Events(list(times), marks=list(rng.randint(300, size=times.shape)))
    if name in ("etas", "aftershocks"):
        sizes, times = rng.exponential(0.5, 200).round(1), rng.uniform(0, 1000, 200)
        after = np.repeat(times, rng.poisson(0.3 * np.exp(2 * sizes)))
        times = np.append(times, after + 0.05 * rng.pareto(0.8, len(after)))
        return tf_tpp.Events(
            stretch * times, values={"size": np.append(sizes, rng.exponential(0.3, len(after)).round(1))}
        )
    if name in ("places", "driven"):  # a rising rate, halved by rain
        rain = (rng.rand(60) < 0.3).astype(float)
        days = np.repeat(np.arange(50), rng.poisson(np.linspace(30, 70, 50) * (1 - rain[:50] / 2)))
        owners = rng.randint(3, size=len(days))
        seconds = 19_723 * 86400 + stretch * 86400 * (days + rng.beta(3 + 3 * owners, 5))
        if name == "places":
            return tf_tpp.Events(seconds, unit="s", sequences=owners, tick=0)
        table = pd.DataFrame(
            {"time": pd.Timestamp("2024-01-01") + stretch * pd.to_timedelta(range(60), "D"), "rain": rain}
        )
        return tf_tpp.Events(seconds, unit="s", covariates=table, holidays="US", tick=0)
    if name == "weekly":  # across a change of the clocks
        first = pd.Timestamp("2021-02-15", tz="America/New_York")
        seconds = np.sort(rng.uniform(0, 35 * 86400, 3000))
        dates = first + pd.to_timedelta(seconds, "s").as_unit("ns")
        seconds = seconds[rng.rand(3000) < np.where((dates.hour >= 9) & (dates.day_of_week < 5), 1, 0.02)]
        return tf_tpp.Events(first + pd.to_timedelta(np.rint(stretch * seconds * 1e6), "us"), tick=0)
    frame = tf_tpp.read_events(STORED / "events.csv", mark="mark", sequence="sequence", tick=0).to_frame()
    frame["time"] = frame.time.min() + (frame.time - frame.time.min()) * stretch
    return tf_tpp.Events(frame, time="time", marks="mark", sequences="sequence", tick=0)


def answers(model, name):
    found = {}
    for stretch in (1.0, 100.0, 0.01):
        events = events_for(name, stretch)
        own_ends = events.before(events.times[events.offsets[1:] - 1])  # the default when format 1 was released
        score = model.score(own_ends, intervals=True)
        prediction = model.predict(events, events.from_time(events.times.max() + 3 * np.nanmedian(events.gaps)))
        every = slice(None, None, score.events // 8)
        found[f"{stretch:g}"] = {
            "nll": [score.nll, *(score.time_nll + score.mark_nll)[every]],
            "median_wait": score.median_wait[every].tolist(),
            "next_wait": [*prediction.low_wait[:2], *prediction.median_wait[:2], *prediction.high_wait[:2]],
        }
    return found
