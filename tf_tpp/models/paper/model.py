"""The paper's four models on many sequences, from the port's layers."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from original_port import hazards
from tf_tpp.errors import InputError
from tf_tpp.models.base import Fit, Model, Tensors, basics
from tf_tpp.models.history import EventBatch, FeatureBlock
from tf_tpp.models.options import FitOptions
from tf_tpp.models.own_layer import OwnLayer
from tf_tpp.models.paper.encoders import window_encoder
from tf_tpp.models.paper.own_hazard import OwnHazard
from tf_tpp.models.parts import require_sizes
from tf_tpp.models.training import BLOCK, Monitor, Trainer, gather_rows, hold_out

SIZES = {"units": 64, "bins": 128}  # the paper's
BATCH, LOW_RATE = 256, 0.005
MAX_ROWS, VALIDATION_ROWS = 1_000_000, 20_000


@dataclass(frozen=True)
class GapWindow(FeatureBlock):
    """The last `depth` gaps, oldest first. The `typical` one stands in where there is none."""

    name = "gap_window"
    depth: int
    typical: float

    def initial_state(self) -> np.ndarray:
        return np.full(self.depth, self.typical)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps = np.clip(np.nan_to_num(batch["gap"] / batch["unit"], nan=self.typical), 1e-30, 1e30)
        windows = batch.recent(gaps, state)
        return windows[::-1], windows


class PaperModel(Model):
    """An encoder over the last few gaps, then one of the port's hazards, which a subclass names.

    `mu` and `sigma` standardise the log gap, and `longest` is the longest wait in training; all refer to `unit`.
    """

    block_kinds = (GapWindow,)
    option_names: tuple[str, ...] = ("steps", "learning_rate", "encoder", "time_step")
    top_rate = LOW_RATE  # the learning rate for small sets, which get few steps

    def __init__(
        self, encoder: str | OwnLayer, mu: float, sigma: float, longest: float, sizes: dict[str, int], **shared: Any
    ) -> None:
        super().__init__(encoder=encoder, mu=mu, sigma=sigma, longest=longest, sizes=sizes, **shared)
        time_step = self.history.feature_count
        FitOptions(encoder=encoder, time_step=time_step)  # refuses what no fit could have chosen
        require_sizes(sizes.values())
        self.mu, self.sigma, self.longest, self.units, self.bins = mu, sigma, longest, sizes["units"], sizes["bins"]
        self.encoder = window_encoder(encoder, self.units, time_step)
        self.encoder.mu_x, self.encoder.sigma_x = mu, sigma
        self.encoder.build((None, time_step, 1))
        self.head = self.make_head()
        self.head.build([(None, 1), self.encoder.compute_output_shape((None, time_step, 1))])

    def make_head(self) -> hazards.Hazard:
        raise NotImplementedError

    def encode(self, history: Tensors) -> Any:
        return self.encoder(history["features"][:, :, None])

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        _, log_hazard, cumulative = self.head([tf.cast(tau[:, None], tf.float32), h])
        return tf.cast(log_hazard[:, 0], tau.dtype), tf.cast(cumulative[:, 0], tau.dtype)


class Constant(PaperModel):
    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_const(dtype="float32")


class Exponential(PaperModel):
    proper = False
    top_rate = 0.02

    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_exp(dtype="float32")


class PiecewiseConstant(PaperModel):
    """The port's bins, the last of which runs on to infinity."""

    def make_head(self) -> hazards.Hazard:
        return hazards.HAZARD_pc(self.bins, 1.001 * self.longest, dtype="float32")

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        inside = tf.minimum(tau, self.longest)
        log_hazard, cumulative = super().hazard(h, inside)
        return log_hazard, cumulative + tf.exp(log_hazard) * (tau - inside)


class Neural(PaperModel):
    """The paper's network or the user's `hazard`, less its value at τ = 0+, so that Φ starts from 0."""

    option_names = (*PaperModel.option_names, "hazard")
    proper = False
    top_rate = 0.02

    def make_head(self) -> hazards.Hazard:
        if own := self.settings.data.get("hazard"):
            return OwnHazard(own)
        return hazards.HAZARD_NN(2, self.units, mu_x=self.mu, sigma_x=self.sigma, dtype="float32")

    def encode(self, history: Tensors) -> Any:
        h = super().encode(history)
        return h, self.head.cumulative(self.head.standardise(tf.ones_like(h[:, :1]) * 1e-30), h)[:, 0]

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        log_hazard, cumulative = super().hazard(h[0], tau)
        return log_hazard, tf.nn.relu(cumulative - tf.cast(h[1], tau.dtype))


def fit_paper_model(kind: type[PaperModel], fit: Fit) -> tuple[PaperModel, dict[str, Any]]:
    """Trains with a validation split, and keeps the weights that do best on it."""
    options, shared = fit.options, basics(fit.waits, fit.mark_count)
    gaps = fit.waits["length"][fit.waits.observed] / shared["unit"]
    mu, sigma = float(np.log(gaps).mean()), max(float(np.log(gaps).std()), 1e-3)
    shared |= {"blocks": [GapWindow(options.time_step, np.exp(mu)).spec()], "memory": options.time_step + 1}
    shared |= {"hazard": options.hazard} if options.hazard else {}
    with _seeded(options.seed):
        model = kind(options.encoder, mu, sigma, float(gaps.max()), SIZES, **shared)
    train, validation = hold_out(fit)
    rows, _ = gather_rows(model, train, MAX_ROWS, options.seed)
    held, jacobian = gather_rows(model, validation, VALIDATION_ROWS, options.seed)
    steps = options.steps or int(np.clip(10 * np.sqrt(len(gaps)), 300, 6000))
    every = BLOCK * max(steps // BLOCK // 20, 1)
    best, weights = {"steps": 0, "validation_loss": np.inf}, None
    with Monitor(options) as monitor:
        monitor.expect(steps)
        trainer = Trainer(model, [0.0] * len(model.trainable_weights), BATCH, monitor)
        rate = options.learning_rate or float(np.clip(1.5 / np.sqrt(len(gaps)), LOW_RATE, kind.top_rate))
        for step in trainer.run("train", rows, steps, rate, 0.0, np.random.default_rng(options.seed)):
            if step % every == 0 or step >= steps:
                loss = float(np.mean(trainer.losses(held) + jacobian))
                monitor.record("validation/loss", step, loss)
                if loss < best["validation_loss"]:
                    best, weights = {"steps": step, "validation_loss": loss}, model.get_weights()
    if weights is None:
        raise InputError("The validation loss was never finite. Try a lower learning rate, or another model.")
    model.set_weights(weights)
    if isinstance(model.head, OwnHazard):
        model.head.require_rising(model.encoder(held["features"][:200, :, None]))
    return model, best


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Fix the initial weights of the Keras layers built inside, and leave the caller's random state as it was."""
    state = random.getstate()
    random.seed(int(seed))
    try:
        yield
    finally:
        random.setstate(state)
