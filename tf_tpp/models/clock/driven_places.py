"""The clocks of places that have covariates of their own."""

from functools import cached_property
from typing import Any

import numpy as np

from tf_tpp.models.clock.drivers import Driven, to_speed
from tf_tpp.models.clock.shares import PlaceClocks


class DrivenPlaceClocks(PlaceClocks):
    """Each hour counts for as much as the place's own effects make of it, so its share is learned net of them."""

    def __init__(self, driven: Driven, *places: Any) -> None:
        super().__init__(*places)
        sequences, times = np.meshgrid(np.arange(driven.count), self.edges + self.timeline.epoch + 1e-3, indexing="ij")
        self._own = to_speed(driven.own_logs(sequences.ravel(), times.ravel())).reshape(self.hours.watched.shape)
        self.hours = self.hours._replace(watched=self.hours.watched * self._own)

    @cached_property
    def _speeds(self) -> np.ndarray:
        return (self._shares * self._own).reshape(len(self._own), -1)
