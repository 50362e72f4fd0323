"""The temporal ETAS model of Ogata (1988), on one value such as the magnitude."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.errors import InputError, option
from tf_tpp.models.base import Fit, Model, Tensors, basics
from tf_tpp.models.clock.fit import find_outages
from tf_tpp.models.hawkes import summed_terms
from tf_tpp.models.history import EventBatch, FeatureBlock
from tf_tpp.models.values.aftershocks import Omori, OmoriFit

MAX_WAITS = 1_000_000


@dataclass(frozen=True)
class Triggered(Omori, FeatureBlock):
    name = "triggered"

    def initial_state(self) -> np.ndarray:
        return np.zeros(len(self.decay))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = self.counts(batch, self.weights(batch, batch.values(1)[:, 0]), state)
        return counts, counts


class Etas(Model):
    """Intensity μ + Σ_events K exp(α (m − m₀)) (age + c)^−p, where m is the value and m₀ the least in training."""

    block_kinds = (Triggered,)

    def __init__(self, **shared: Any) -> None:
        super().__init__(**shared)
        [self.omori] = [block for block in self.history.blocks if isinstance(block, Triggered)]

    def encode(self, history: Tensors) -> tf.Tensor:
        return tf.cast(tf.transpose(history["features"]), tf.float64)

    def hazard(self, h: tf.Tensor, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return summed_terms(self.omori.base, self.omori.branching, np.array(self.omori.decay), h, tau)

    def parameters(self) -> dict[str, Any]:
        own, least = self.omori, self.settings.data["values"]["scales"][0]["least"]
        productivity = own.productivity * np.exp(own.alpha * (least - own.centre)) * self.unit ** (own.p - 1)
        found = {"mu": own.base / self.unit, "K": float(productivity), "alpha": own.alpha, "c": own.c * self.unit}
        return found | {"p": own.p, "m0": least}


def fit_etas(fit: Fit) -> tuple[Etas, dict[str, Any]]:
    if (count := fit.waits["value"].shape[1] if "value" in fit.waits.columns else 0) != 1:
        raise InputError(
            f"The etas model needs one value on each event, such as its magnitude, and these have {count}. "
            f"Name its column with {option('value', 'values')}."
        )
    clock, waits = find_outages(fit.waits)
    waits = clock.measured(waits, clock.over(waits))
    shared, batch = basics(waits, fit.mark_count), waits.opening_events(0, min(len(waits), MAX_WAITS))
    _, found = OmoriFit(waits, batch, batch.values(1)[:, 0], shared["unit"]).search()
    return Etas(blocks=[Triggered(**asdict(found)).spec()], factors=clock.specs(), **shared), {}
