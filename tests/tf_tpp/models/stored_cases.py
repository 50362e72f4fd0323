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
