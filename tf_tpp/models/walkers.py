"""Simulated paths that advance together, by inverting Φ at unit exponential draws."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tf_tpp.models.base import Histories
from tf_tpp.models.distribution import Distribution
from tf_tpp.models.present import Present
from tf_tpp.models.steps import Steps

FEW_PATHS, ROWS = 32, 2048  # this few paths draw ahead, by at most this many waits in all
TOLERANCE = 1e-4  # relative, about that of the inversion itself


class Drafts(NamedTuple):
    """The next few events of each path, (paths, width) each: their random numbers, and the latest guess at them."""

    targets: np.ndarray
    uniform: np.ndarray  # (paths, width, 2)
    waits: np.ndarray
    marks: np.ndarray


class Walkers:
    """Paths that continue the given sequences.

    Each event depends on the one before, so a few long paths would need a call into TensorFlow per event. Instead, the
    random numbers of many events are fixed in advance, and each round redraws all of them from the histories that the
    previous round's draft gives. As far as the draft has stopped changing, it is what drawing one by one would give.
    """

    def __init__(
        self,
        distribution: Distribution,
        present: Present,
        sequences: np.ndarray,
        clock_at: Callable[[np.ndarray], np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.distribution, self.model, self.clock_at, self.rng = distribution, distribution.model, clock_at, rng
        self.histories = present.histories.take(sequences)
        self.state = self.model.before_simulation(present.state[:, sequences])
        self.opened, self.elapsed = present.opened[sequences], present.elapsed[sequences]
        self.clock = present.clock[sequences]
        self.drafts = self._fresh(1)
        self.stride = 1.0  # events made final per round, lately

    def _fresh(self, width: int) -> Drafts:
        targets = self.rng.standard_exponential((len(self.opened), width))
        uniform = self.rng.random((*targets.shape, 2))
        return Drafts(targets, uniform, targets * self.histories.unit[:, None], np.zeros(targets.shape, np.int32))

    def _times(self, waits: np.ndarray) -> np.ndarray:
        """When these waits end. One too short for float64 to tell lasts as long as it must."""
        times = self.opened[:, None] + np.cumsum(waits, axis=1)
        shortest = 2 * np.spacing(np.abs(np.nan_to_num(times, posinf=0)))
        return self.opened[:, None] + np.cumsum(np.maximum(waits, shortest), axis=1)

    def _advance(self, waits: np.ndarray, marks: np.ndarray, counts: np.ndarray) -> tuple[Steps, Histories, np.ndarray]:
        """Through the first `counts` of these events in each path."""
        used = np.arange(waits.shape[1]) < counts[:, None]
        clock = np.nan_to_num(self.clock_at(self._times(waits)[used]))
        offsets = np.append(0, np.cumsum(counts))
        before = np.concatenate([[0], clock[:-1]])
        before[offsets[:-1]] = self.clock
        steps = Steps(self.model.calendar.to_busy(before, waits[used]), marks[used], clock, offsets)
        return steps, *self.model.advance(steps, self.state)

    def draw(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The times and marks (paths, width) of each path's next events, and how many of them are final: at least 1."""
        drafts, (count, width) = self.drafts, self.drafts.waits.shape
        histories, clock, elapsed = self.histories, self.clock, self.elapsed
        if width > 1:
            guessed = np.minimum(drafts.waits, 1e15 * self.model.unit)
            steps, later, _ = self._advance(guessed, drafts.marks, np.full(count, width))
            rows = np.arange(count * width) + count - 1
            rows[::width] = np.arange(count)
            histories, clock = Histories.join([histories, later]).take(rows), np.append(clock, steps.clock)[rows]
            elapsed = np.append(elapsed, np.zeros(count * width))[rows]
        waits = elapsed + self.distribution.draw_waits(histories, clock, elapsed, drafts.targets.ravel())
        marks = self.distribution.draw_marks(histories, clock, waits, drafts.uniform.reshape(-1, 2))
        self.drafts = new = drafts._replace(waits=waits.reshape(count, width), marks=marks.reshape(count, width))
        settled = np.isclose(new.waits, drafts.waits, TOLERANCE, 0) & (new.marks == drafts.marks)
        final = 1 + np.cumprod(settled[:, :-1], axis=1).sum(axis=1)
        earliest = np.nextafter(self.opened + self.elapsed, np.inf)
        return np.maximum(self._times(new.waits), earliest[:, None]), new.marks, final

    def go_on(self, paths: np.ndarray, counts: np.ndarray, times: np.ndarray) -> None:
        """Keep only these `paths`, each moved past `counts` of the events just drawn, to the given time."""
        drafts = Drafts(*(part[paths] for part in self.drafts))
        self.state, self.opened, self.clock = self.state[:, paths], self.opened[paths], self.clock[paths]
        steps, histories, self.state = self._advance(drafts.waits, drafts.marks, counts)
        self.histories, self.clock = histories.take(steps.lasts), steps.clock[steps.lasts]
        self.opened, self.elapsed = times, np.zeros(len(paths))

        self.stride += (counts.mean() - self.stride) / 8
        width = min(ROWS // len(paths), int(48 * self.stride)) if len(paths) <= FEW_PATHS else 1
        places = np.arange(len(paths))[:, None], counts[:, None] + np.arange(width)
        extended = zip(drafts, self._fresh(width), strict=True)
        self.drafts = Drafts(*(np.concatenate(parts, axis=1)[places] for parts in extended))
