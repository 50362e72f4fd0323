"""Cycles of any period, such as the year or the tides."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tf_tpp.models.clock.timeline import Factor

MAX_KNOTS = 4_000_000


@dataclass(frozen=True)
class Cycle(Factor):
    """A speed of 1 + Σ_h cosines_h cos hθ + sines_h sin hθ, but at least `floor`, in `cells` steps a `period`.

    θ is 0 at the `anchor`.
    """

    name = "cycle"
    period: float
    anchor: float
    cosines: Sequence[float]
    sines: Sequence[float]
    cells: int = 256
    floor: float = 0.005

    @property
    def profile(self) -> np.ndarray:
        """(cells,) the speeds over one period."""
        angles = 2 * np.pi * np.outer((np.arange(self.cells) + 0.5) / self.cells, np.arange(len(self.sines)) + 1)
        return np.maximum(
            1 + np.cos(angles) @ np.array(self.cosines) + np.sin(angles) @ np.array(self.sines), self.floor
        )

    def knots(self, first: float, last: float) -> np.ndarray:
        width = self.period / self.cells
        count = min((last - first) / width + 64 * self.cells, MAX_KNOTS)  # predicted waits reach past the last event
        return self.anchor + width * ((first - self.anchor) // width + np.arange(1, count))

    def speeds(self, knots: np.ndarray) -> np.ndarray:
        beyond = np.diff(knots) > 2 * self.period / self.cells  # its own knots
        return np.where(beyond, 1, self.at((knots[1:] + knots[:-1]) / 2))

    def at(self, times: np.ndarray) -> np.ndarray:
        return self.profile[((times - self.anchor) // (self.period / self.cells) % self.cells).astype(np.intp)]
