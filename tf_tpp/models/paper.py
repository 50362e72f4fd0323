"""The paper's four models on many sequences, from the port's layers."""

from typing import Any, Self

import numpy as np
import tensorflow as tf

from original_port import hazards
from tf_tpp.models.base import Histories, Model, basics
from tf_tpp.models.options import FitOptions
from tf_tpp.models.steps import Steps
from tf_tpp.models.training import BLOCK, Monitor, Trainer, gather_rows, held_out, sample_rows, seeded
from tf_tpp.models.waits import Waits
from tf_tpp.window_encoders import window_encoder

UNITS, BINS, BATCH, MAX_ROWS = 64, 128, 256, 1_000_000


class PaperModel(Model):
    """An encoder over the last `time_step` gaps, then one of the port's hazards, which a subclass names.

    `mu` and `sigma` standardise the log gap, and `longest` is the longest wait in training; all refer to `unit`.
    """

    option_names = ("steps", "learning_rate", "encoder", "time_step")

    def __init__(self, encoder: str, time_step: int, mu: float, sigma: float, longest: float, **shared: Any) -> None:
        super().__init__(encoder=encoder, time_step=time_step, mu=mu, sigma=sigma, longest=longest, **shared)
        self.feature_count, self.memory = time_step, time_step + 1
        self.mu, self.sigma, self.longest = mu, sigma, longest
        self.encoder = window_encoder(encoder, UNITS, time_step)
        self.encoder.mu_x, self.encoder.sigma_x = mu, sigma
        self.encoder.build((None, time_step, 1))
        self.head = self.make_head()
        self.head.build([(None, 1), self.encoder.compute_output_shape((None, time_step, 1))])

    def make_head(self) -> hazards.Hazard:
        raise NotImplementedError

    @classmethod
    def fitted(cls, waits: Waits, mark_count: int, options: FitOptions) -> tuple[Self, dict[str, Any]]:
        """Trains on the earlier 80% of the waits, and keeps the weights that do best on the rest."""
        shared = basics(waits, mark_count)
        gaps = waits.length[waits.observed] / shared["unit"]
        mu, sigma = np.log(gaps).mean(), max(np.log(gaps).std(), 1e-3)
        with seeded(options.seed):
            model = cls(options.encoder, options.time_step, float(mu), float(sigma), float(gaps.max()), **shared)
        chosen = sample_rows(waits, MAX_ROWS, options.seed)
        rows, jacobian = gather_rows(model, waits, chosen)
        late = held_out(waits, chosen, 0.2)
        checked = np.flatnonzero(late)[:: -(-late.sum() // 20_000)]
        validation = rows.take(checked)
        steps = options.steps or int(np.clip(len(chosen) / 8, 500, 4000))
        every = BLOCK * max(steps // BLOCK // 20, 1)
        best: dict[str, Any] = {"validation_loss": np.inf}
        with Monitor(options) as monitor:
            monitor.expect(steps)
            trainer = Trainer(model, [], BATCH, monitor, xla=False)
            rate = options.learning_rate or 0.005
            for step in trainer.run("train", rows, np.flatnonzero(~late), steps, rate, 0.0, options.seed):
                if step % every == 0 or step >= steps:
                    loss = float(np.mean(trainer.losses(validation) + jacobian[checked]))
                    monitor.record("validation/loss", step, loss)
                    if loss < best["validation_loss"] or "steps" not in best:
                        best, weights = {"validation_loss": loss, "steps": step}, model.get_weights()
        model.set_weights(weights)
        return model, best

    def initial_state(self) -> np.ndarray:
        return np.full(self.feature_count, np.exp(self.mu))

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        gaps = np.clip(np.nan_to_num(steps.gaps / self.unit, nan=np.exp(self.mu)), 1e-30, 1e30)
        windows = steps.recent(gaps, state)
        return self.unmarked(windows[::-1].T), windows[:, steps.lasts]

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> Any:
        return self.encoder(features[:, :, None])

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        _, log_hazard, cumulative = self.head([tf.cast(tau[:, None], tf.float32), h])
        return tf.cast(log_hazard[:, 0], tau.dtype), tf.cast(cumulative[:, 0], tau.dtype)


class Constant(PaperModel):
    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_const()


class Exponential(PaperModel):
    proper = False

    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_exp()


class PiecewiseConstant(PaperModel):
    """The port's bins, the last of which runs on to infinity."""

    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_pc(BINS, 1.001 * self.longest)

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        inside = tf.minimum(tau, self.longest)
        log_hazard, cumulative = super().hazard(h, inside)
        return log_hazard, cumulative + tf.exp(log_hazard) * (tau - inside)


class Neural(PaperModel):
    """The paper's network, less its value at τ = 0+, so that Φ starts from 0."""

    proper = False

    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_NN(2, UNITS, mu_x=self.mu, sigma_x=self.sigma)

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> Any:
        h = super().encode(features, marks)
        return h, self.head.cumulative(tf.ones_like(h[:, :1]) * (np.log(1e-30) - self.mu) / self.sigma, h)[:, 0]

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        log_hazard, cumulative = super().hazard(h[0], tau)
        return log_hazard, tf.nn.relu(cumulative - tf.cast(h[1], tau.dtype))
