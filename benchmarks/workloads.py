"""Generated events to time on, of kinds that no model here was designed for."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

MEAN_GAP = 30.0  # seconds, in the one sequence
SHORT, MARKS = 20, 10  # the mean length of a short sequence, and the kinds of mark


def _dates(seconds: np.ndarray) -> pd.Series:
    return pd.Series(np.datetime64("2024-01-01", "us") + (seconds * 1e6).astype("m8[us]"))


def one_sequence(count: int) -> pd.DataFrame:
    """Clusters of Weibull-spaced events, most of which begin in the day's busy half."""
    rng = np.random.default_rng(count)
    starts = np.cumsum(rng.exponential(3 * MEAN_GAP / 2, count))
    starts = starts[rng.random(count) < (1 - 0.6 * np.cos(2 * np.pi * starts / 86_400)) / 2]
    times = np.repeat(starts, rng.geometric(1 / 3, len(starts)))
    return pd.DataFrame({"time": _dates(np.sort(times + 20 * rng.weibull(0.7, len(times)))[:count])})


def short_marked(count: int) -> pd.DataFrame:
    """Users of unequal pace and length, who begin within one hour. A mark follows the one before and sets the wait."""
    rng = np.random.default_rng(count)
    users = np.sort(rng.integers(0, count // SHORT, count))
    marks = np.cumsum(rng.poisson(0.7, count)) % MARKS
    paces = rng.lognormal(0, 0.4, count // SHORT)[users] * np.geomspace(0.3, 2, MARKS)[np.roll(marks, 1)]
    waits = pd.Series(3600 * paces * rng.gamma(2, 0.5, count)).groupby(users).cumsum().to_numpy()
    frame = pd.DataFrame({"time": _dates(waits), "user": users, "kind": np.array(list("abcdefghij"))[marks]})
    return frame.sort_values("time")


# Each shape's generator, and the options that read its file.
SHAPES: dict[str, tuple[Callable[[int], pd.DataFrame], dict[str, str]]] = {
    "one": (one_sequence, {}),
    "many": (short_marked, {"sequence": "user", "mark": "kind"}),
}


def write(shape: str, count: int, path: Path) -> None:
    SHAPES[shape][0](count).to_csv(path, index=False)
