"""How fast time runs for a model. Its hazard describes waits in the *busy time* that its clock keeps.

A clock is a product of factors: the `Rhythm` of the week, and any others that are known in advance (`Factor`).
A new one is a class in this folder and an entry in `FACTORS`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tf_tpp.data.timescale import Timescale
from tf_tpp.models.clock.rhythm import Rhythm
from tf_tpp.models.clock.timeline import Factor, Timeline
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.parts import Part, Spec, build

FACTORS: list[type[Part]] = [Rhythm]


@dataclass(frozen=True)
class WaitClocks:
    """The clock as each of some waits sees it. Methods take the waits' `rows`, and lengths from their beginning."""

    timeline: Timeline
    opened: np.ndarray

    def to_busy(self, rows: np.ndarray | slice, lengths: np.ndarray) -> np.ndarray:
        return self.timeline.to_busy(self.opened[rows], lengths)

    def speed(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return self.timeline.speed(self.opened[rows] + lengths)

    def to_plain(self, rows: np.ndarray, elapsed: np.ndarray, busy: np.ndarray) -> np.ndarray:
        """(rows, columns) how much longer than `elapsed` it takes until each row's `busy` more has passed."""
        starts = np.repeat(self.opened[rows] + elapsed, busy.shape[1])
        return self.timeline.to_plain(starts, busy.ravel()).reshape(busy.shape)


@dataclass(frozen=True)
class Clock:
    rhythm: Rhythm = Rhythm()  # noqa: RUF009
    known: Sequence[Factor] = ()

    @classmethod
    def of(cls, specs: Sequence[Spec]) -> Self:
        parts = build(specs, FACTORS)
        rhythm = next((part for part in parts if isinstance(part, Rhythm)), Rhythm())
        return cls(rhythm, [part for part in parts if isinstance(part, Factor)])

    def specs(self) -> list[Spec]:
        return [part.spec() for part in (self.rhythm, *self.known) if part]

    def timeline(self, scale: Timescale, first: float, last: float) -> Timeline:
        return Timeline(self.rhythm, self.known, scale, first, last)

    def over(self, waits: InterEventTimes) -> WaitClocks:
        known = waits["opened"][~np.isnan(waits["opened"])]
        first = known.min() if len(known) else 0.0
        opened = np.nan_to_num(waits["opened"], nan=first)
        if not self.rhythm.follows_clock_changes:
            return WaitClocks(Timeline(self.rhythm, (), None, 0, 0), waits.scale.clock(opened))
        last = np.fmax(opened, opened + waits["length"]).max()
        return WaitClocks(self.timeline(waits.scale, first, last), opened)
