"""What covariates do together beyond the product of their effects, as cold does with rain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.forest import Trees
from tf_tpp.models.parts import Part, Spec, build


@dataclass(frozen=True)
class Joint(Part):
    """A forest, which has a `share` in the log speed in place of the single effects.

    Training time was cut into stretches, which were dealt to folds, and each fold has trees that never saw it. Only
    those speak for its times, so the level and the network meet the errors that a forecast will.

    Attributes:
        specs: of effects whose curves are the forest's inputs, each taken over all its `spans`.
        features, thresholds, rates: (folds, trees, nodes) of the `Trees`.
        edges: of the stretches.
    """

    name = "joint"
    share: float
    specs: Sequence[Spec]
    edges: Sequence[float]
    features: Sequence[Sequence[Sequence[int]]]
    thresholds: Sequence[Sequence[Sequence[float]]]
    rates: Sequence[Sequence[Sequence[float]]]

    @cached_property
    def inputs(self) -> list[Effect]:
        return build(self.specs, [Effect])

    @cached_property
    def folds(self) -> list[Trees]:
        return [Trees(*map(np.array, own)) for own in zip(self.features, self.thresholds, self.rates, strict=True)]

    def logs(self, x: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The forest's log speed at these times, from its inputs there (features, times)."""
        stretch, rates = np.searchsorted(self.edges, times, "right") - 1, np.zeros(len(times))
        unseen = (stretch < 0) | (stretch == len(self.edges) - 1)
        for fold, trees in enumerate(self.folds):
            own = unseen | (stretch % len(self.folds) == fold)
            rates[own] += trees(x[:, own])
        return np.log(rates / np.where(unseen, len(self.folds), 1))


def spans(effect: Effect) -> np.ndarray:
    """(spans, windows) weights for the present alone, and ones that fade over up to a third of all the windows."""
    edges = np.array([0, 1, *np.add(effect.lags, 1)])
    found = -np.diff(np.exp(-edges / np.geomspace(1.2, max(edges[-1] / 3, 2), 3)[:, None]))
    return np.r_[np.eye(1, len(edges) - 1), found / found.sum(axis=1, keepdims=True)]
