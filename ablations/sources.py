"""Where a study's events come from: the seven generators, or a user's file."""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ablations.gap_windows import gap_windows
from ablations.grid import OURS, Run
from original_port import generators
from tf_tpp.data.timescale import Timescale


@dataclass(frozen=True)
class Dataset:
    """What one run trains on: times, or the four arrays of `original_port.Rows`, in units of `scale`."""

    events: np.ndarray | tuple[np.ndarray, ...]
    scale: float = 1.0
    true_mnll: float | None = None
    recorded: Recorded | None = None  # in place of the `events`, for a model that reads whole sequences and dates


@dataclass(frozen=True)
class Synthetic:
    """`events` events of the run's process, drawn with the run's seed."""

    events: int

    @property
    def identity(self) -> dict[str, Any]:
        return {"source": "synthetic", "events": self.events}

    def dataset(self, run: Run) -> Dataset:
        return _generate(run.process, run.seed, self.events)


@lru_cache(maxsize=35)  # the plan's seven processes and five seeds
def _generate(process: str, seed: int, events: int) -> Dataset:
    np.random.seed(seed)
    T, score = generators.PROCESSES[process](n=events)
    if process == "s_poisson":  # its generator gives the expectation, 1, not the score on these test events
        score = np.diff(T)[int(0.8 * events) - 1 :].mean()
    return Dataset(T, true_mnll=float(score))


@dataclass(frozen=True, eq=False)
class Recorded:
    """A user's events: `gaps` and `offsets` as in `tf_tpp.Events`. The last 20% of each sequence test.

    The first event is at the working time `begins` of the `timescale`.
    """

    name: str
    unit: str
    gaps: np.ndarray
    offsets: np.ndarray
    timescale: Timescale = Timescale()  # noqa: RUF009
    begins: float = 0.0

    @property
    def events(self) -> int:
        return len(self.gaps)

    @property
    def identity(self) -> dict[str, Any]:
        digest = hashlib.sha256(np.nan_to_num(self.gaps).tobytes() + self.offsets.tobytes()).hexdigest()
        return {"source": "file", "name": self.name, "unit": self.unit, "events": self.events, "sha256": digest}

    def parts(self, train_size: float) -> tuple[np.ndarray, np.ndarray]:
        """Which events train and which test. An event with no gap before it does neither."""
        lengths = np.diff(self.offsets)
        first_test = np.repeat(self.offsets[:-1] + (0.8 * lengths).astype(int), lengths)
        first_train = first_test - np.repeat((train_size * lengths).astype(int), lengths)
        index, has_gap = np.arange(self.events), self.gaps > 0
        return has_gap & (first_train <= index) & (index < first_test), has_gap & (index >= first_test)

    def dataset(self, run: Run) -> Dataset:
        if run.setting.model == OURS:
            return Dataset((), recorded=self)
        scale = float(self.gaps[self.parts(0.8)[0]].mean())  # the paper's models depend on the time unit
        gaps = self.gaps / scale
        if len(self.offsets) == 2:
            return Dataset(np.append(0, gaps[1:].cumsum()), scale)
        train, test = self.parts(run.setting.train_size)
        typical = float(np.exp(np.log(gaps[train]).mean()))  # standardises to 0
        windows = gap_windows(np.where(gaps > 0, gaps, np.nan), self.offsets, run.setting.time_step, typical)
        return Dataset((windows[train], gaps[train], windows[test], gaps[test]), scale)


Source = Synthetic | Recorded
