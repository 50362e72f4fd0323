"""The default model: a small network from the multiscale history to a cumulative hazard that is a proper one."""

from typing import Any, Self

import numpy as np
import tensorflow as tf

from tf_tpp.models import history
from tf_tpp.models.base import Histories, Model, basics
from tf_tpp.models.options import FitOptions
from tf_tpp.models.steps import Steps
from tf_tpp.models.training import MAX_ROWS, Monitor, Trainer, gather_rows, sample_rows, seeded
from tf_tpp.models.waits import Waits

TERMS = 4


class Multiscale(Model):
    memory = history.MEMORY
    option_names = ("steps", "learning_rate", "calendar")

    def __init__(self, summary: Any, **shared: Any) -> None:
        super().__init__(summary=summary, **shared)
        self.history = history.MultiscaleHistory(self.unit, **summary)
        self.feature_count = self.history.feature_count
        self.hidden = self.add_weight(shape=(self.feature_count, 32), name="hidden")
        self.kernel = self.add_weight(shape=(self.feature_count + 32, 6 * TERMS + 1), initializer="zeros")
        self.bias = self.add_weight(shape=(6 * TERMS + 1,), initializer="zeros", name="bias")

    @classmethod
    def fitted(cls, waits: Waits, mark_count: int, options: FitOptions) -> tuple[Self, dict[str, Any]]:
        shared = basics(waits, mark_count)
        typical = float(np.log(waits.length[waits.observed] / shared["unit"]).mean())
        summary = {
            "typical": typical,
            "pace_range": [-9, 9],
            "rates": np.geomspace(0.01, 100, 9).tolist(),
            "depth": 4,
            "periods": [],
        }
        with seeded(options.seed):
            model = cls(summary, **shared)
        rows, _ = gather_rows(model, waits, sample_rows(waits, MAX_ROWS, options.seed))
        with Monitor(options) as monitor:
            trainer = Trainer(model, [model.hidden, model.kernel], 256, monitor, xla=False)
            monitor.expect(1000)
            list(trainer.run("final", rows, np.arange(len(rows.tau)), 1000, 0.005, 1.0, options.seed))
        return model, {}

    def initial_state(self) -> np.ndarray:
        return self.history.initial

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        features, unit, state = self.history.advance(steps, state)
        return self.unmarked(np.ascontiguousarray(features.T))._replace(unit=unit), state

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> Any:
        x = tf.concat([features, tf.tanh(features @ self.hidden)], 1) * 0.3
        return tf.transpose(x @ self.kernel + self.bias)

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        c, a, b, w = tf.split(tf.cast(h, tau.dtype), [1] + [2 * TERMS] * 3)
        a, w, c = tf.exp(a), tf.exp(w - 2), tf.exp(c[0] - 1)
        u = a * (tf.math.log(tau) - b - np.linspace(-4, 2, 2 * TERMS)[:, None])
        slope = c + tf.reduce_sum(w * a * tf.sigmoid(u), 0) / tau
        return tf.math.log(slope), c * tau + tf.reduce_sum(w * tf.nn.softplus(u), 0)
