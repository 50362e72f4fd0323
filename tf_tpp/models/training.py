"""Gradient descent for the neural models: the rows, the validation split, the loop, its progress bar and its logs."""

import random
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import keras
import numpy as np
import tensorflow as tf
from tqdm import tqdm

from tf_tpp.errors import InputError
from tf_tpp.models.base import Model
from tf_tpp.models.distribution import TINY, log_likelihood
from tf_tpp.models.options import FitOptions
from tf_tpp.models.waits import Waits

MAX_ROWS = 2_000_000  # a larger set is sampled; its histories still come from all events
BLOCK = 25  # updates per call into TensorFlow


class Rows(NamedTuple):
    """The arguments of `log_likelihood`."""

    features: np.ndarray
    recent: np.ndarray
    tau: np.ndarray
    marks: np.ndarray

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(*(part.take(rows, axis=0) for part in self))


def sample_rows(waits: Waits, most: int, seed: int) -> np.ndarray:
    """The counted rows, or `most` of them at random, ascending."""
    rows = np.flatnonzero(waits.counted)
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def gather_rows(model: Model, waits: Waits, rows: np.ndarray) -> tuple[Rows, np.ndarray]:
    """The network's inputs for these ascending rows, and what turns each one's loss into the events' own unit."""
    histories = model.histories(waits, rows)
    clock, length = waits.clock[rows], waits.length[rows]
    tau = np.clip(model.calendar.to_busy(clock, length) / histories.unit, TINY, 1 / TINY).astype("float32")
    jacobian = np.log(histories.unit / model.calendar.speed(clock + length)) * waits.observed[rows]
    return Rows(histories.features, histories.marks, tau, waits.marks[rows]), jacobian


def held_out(waits: Waits, rows: np.ndarray, share: float) -> np.ndarray:
    """Which of the rows validate: whole sequences if there are many and none dominates, else the latest waits."""
    owners = np.searchsorted(waits.offsets, rows, "right") - 1
    sizes = np.bincount(owners)
    if sizes.max() < len(rows) * share / 10:
        ranks = np.cumsum(sizes > 0)
        return (np.floor(ranks * share) > np.floor((ranks - 1) * share))[owners]
    latest = np.argsort(waits.opened[rows] + waits.length[rows], kind="stable")[-max(round(len(rows) * share), 1) :]
    return np.bincount(latest, minlength=len(rows)) > 0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Fix the initial weights of the Keras layers built inside, and leave the caller's random state as it was."""
    state = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)


class Monitor(ExitStack):
    """The progress bar and the TensorBoard log of one fit."""

    def __init__(self, options: FitOptions) -> None:
        super().__init__()
        hidden = None if options.progress is None else not options.progress
        self.bar = self.enter_context(tqdm(desc="Fitting", unit="step", disable=hidden, leave=False))
        self.writer = None
        if options.log_dir is not None:
            self.writer = tf.summary.create_file_writer(str(options.log_dir))
            self.callback(self.writer.close)

    def expect(self, steps: int) -> None:
        self.bar.total = (self.bar.total or 0) + steps

    def record(self, tag: str, step: int, value: float) -> None:
        self.bar.set_postfix({tag: f"{value:.4f}"}, refresh=False)
        if self.writer is not None:
            with self.writer.as_default():
                tf.summary.scalar(tag, value, step)


class Trainer:
    """Adam with warm-up, cosine decay, clipped gradients and decoupled weight decay. One graph serves every run."""

    def __init__(self, model: Model, decayed: list[keras.Variable], batch: int, monitor: Monitor, xla: bool) -> None:
        self.model, self.decayed, self.batch, self.monitor = model, decayed, batch, monitor
        self.optimizer = keras.optimizers.Adam(beta_2=0.99, global_clipnorm=1.0)
        self.optimizer.build(model.trainable_weights)
        self._variables = [*model.trainable_weights, *self.optimizer.variables]
        self._start = [variable.numpy() for variable in self._variables]
        self._block = tf.function(self._updates, jit_compile=xla, autograph=False)
        self._losses = tf.function(self._row_losses, autograph=False, reduce_retracing=True)

    def _row_losses(self, rows: Rows) -> tf.Tensor:
        log_hazard, cumulative, mark = log_likelihood(self.model, *rows)
        return cumulative - log_hazard - mark

    def _updates(self, batches: Rows, rates: tf.Tensor, decay: tf.Tensor) -> tf.Tensor:
        weights = self.model.trainable_weights

        def update(i: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(self._row_losses(Rows(*(tf.gather(part, i) for part in batches))))
            gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]
            rate = tf.gather(rates, i)
            for weight in self.decayed:
                weight.assign(weight * tf.exp(-rate * decay))
            self.optimizer.learning_rate.assign(rate)
            self.optimizer.apply(gradients, weights)
            return i + 1, total + loss

        return tf.while_loop(lambda i, _: i < BLOCK, update, (0, 0.0), parallel_iterations=1)[1] / BLOCK

    def losses(self, rows: Rows) -> np.ndarray:
        """The loss of each row at the present weights."""
        chunks = (Rows(*(part[i : i + 1024] for part in rows)) for i in range(0, len(rows.tau), 1024))
        return np.concatenate([self._losses(chunk).numpy() for chunk in chunks], dtype=np.float64)

    def run(
        self, name: str, rows: Rows, chosen: np.ndarray, steps: int, rate: float, decay: float, seed: int
    ) -> Iterator[int]:
        """Train from the initial weights on the `chosen` rows, yielding the number of steps done now and then."""
        for variable, value in zip(self._variables, self._start, strict=True):
            variable.assign(value)
        blocks, rng = -(-steps // BLOCK), np.random.default_rng(seed)
        progress = (np.arange(blocks * BLOCK) + 0.5) / (blocks * BLOCK)
        rates = (rate * np.minimum(progress / 0.05, 1) * (1 + np.cos(np.pi * progress)) / 2).astype("float32")
        draws = blocks * BLOCK * self.batch
        order = np.concatenate([rng.permutation(chosen) for _ in range(-(-draws // len(chosen)))])[:draws]
        for block, batches in enumerate(order.reshape(blocks, BLOCK, self.batch)):
            done = (block + 1) * BLOCK
            loss = float(self._block(rows.take(batches), rates[done - BLOCK : done], tf.constant(decay, tf.float32)))
            if not (np.isfinite(loss) and all(np.isfinite(w.numpy()).all() for w in self.decayed[:1])):
                raise InputError(
                    f"Training diverged: the loss was {loss} by step {done}, at a learning rate of {rate:g}. "
                    "Try a lower learning rate, or another model."
                )
            self.monitor.bar.update(BLOCK)
            self.monitor.record(f"{name}/loss", done, loss)
            yield done
