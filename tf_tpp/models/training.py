"""Gradient descent for the neural models: the rows, the validation split, the loop, its progress bar and its logs."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import tensorflow as tf

from original_port.optimizers import Adam
from tf_tpp.data.columns import Columns
from tf_tpp.errors import InputError
from tf_tpp.models.base import Fit, Model, Tensors
from tf_tpp.models.clock import Clocks
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.likelihood import log_likelihood, model_inputs
from tf_tpp.models.options import FitOptions
from tf_tpp.models.tracing import on_columns
from tf_tpp.progress import progress_bar

BLOCK = 25  # updates per call into TensorFlow
VALIDATION_SHARE = 0.2
# Nats per wait behind both the starting weights and a constant rate. Sound runs, even of 25 steps, end under 0.3
# behind; a network whose units have all died ends 22 behind.
RUINOUS_LOSS = 1.0


def counted_rows(waits: InterEventTimes, most: int, seed: int) -> np.ndarray:
    rows = np.flatnonzero(waits["counted"])
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def gather_rows(
    model: Model, waits: InterEventTimes, most: int, seed: int, clocks: Clocks | None = None
) -> tuple[Columns, np.ndarray]:
    """The inputs of `log_likelihood` for the counted waits, or `most` of them at random; and what turns each one's
    loss into the events' own unit."""
    rows = counted_rows(waits, most, seed)
    waits, clocks = model.timed(waits, clocks)
    histories = model.histories(waits, rows)
    inputs = model_inputs(histories, waits["gap"][rows])
    log_speed = np.log(clocks.speed(rows, waits["length"][rows]) / histories["unit"])
    return inputs.plus(tau=inputs["tau"].astype("float32"), mark=waits["mark"][rows]), -log_speed * waits.observed[rows]


def hold_out(fit: Fit) -> tuple[InterEventTimes, InterEventTimes]:
    """The waits to train and to validate on.

    Unless the user gave the latter, they are every fifth sequence if all sequences are small, else the latest fifth.
    """
    waits = fit.waits
    if fit.validation is not None:
        return waits, fit.validation
    sizes = np.add.reduceat(waits["counted"], waits.offsets[:-1], dtype=np.int64)
    if sizes.max() < sizes.sum() * VALIDATION_SHARE / 10:
        late = np.repeat(np.cumsum(sizes > 0) % round(1 / VALIDATION_SHARE) == 0, np.diff(waits.offsets))
    else:
        ended = waits["opened"] + waits["length"]
        rows = np.flatnonzero(waits.observed)
        latest = rows[np.argsort(ended[rows], kind="stable")[int(len(rows) * (1 - VALIDATION_SHARE)) :]]
        late = (ended > ended[latest[0]]) & ~waits.observed
        late[latest] = True
    return waits.only(~late), waits.only(late)


class Monitor(ExitStack):
    """The progress bar and the TensorBoard log of one fit."""

    def __init__(self, options: FitOptions) -> None:
        super().__init__()
        self.writer = None
        if options.log_dir is not None:
            try:
                self.writer = tf.summary.create_file_writer(str(options.log_dir))
            except tf.errors.OpError as error:
                raise InputError(f"Logs cannot be written into {options.log_dir}. Choose another folder.") from error
            self.callback(self.writer.close)
        self.bar = self.enter_context(progress_bar("Fitting", "step", options.progress))

    def expect(self, steps: int) -> None:
        self.bar.total = (self.bar.total or 0) + BLOCK * -(-steps // BLOCK)

    def record(self, tag: str, step: int, value: float) -> None:
        self.bar.set_postfix({tag: f"{value:.4f}"}, refresh=False)
        if self.writer is not None:
            with self.writer.as_default():
                tf.summary.scalar(tag, value, step)


class Trainer:
    """Adam with warm-up, cosine decay and clipped gradients. Each weight also decays, by its share of a run's decay."""

    def __init__(self, model: Model, decay_shares: list[float], batch: int, monitor: Monitor) -> None:
        self.model, self.decay_shares, self.batch, self.monitor = model, decay_shares, batch, monitor
        self.optimizer = Adam(beta_2=0.99, global_clipnorm=1.0)
        self.optimizer.build(model.trainable_weights)
        self._fresh = [variable.numpy() for variable in self.optimizer.variables]
        self._losses, self._block = on_columns(self._row_losses, 1024), on_columns(self._updates, BLOCK)

    def _row_losses(self, rows: Tensors) -> tf.Tensor:
        log_hazard, cumulative, mark = log_likelihood(self.model, rows)
        return cumulative - log_hazard - mark

    def _updates(self, batches: Tensors) -> tf.Tensor:
        """The mean loss of `BLOCK` updates, each with its row of the `batches`, its `rate` and its `decay`."""
        weights = self.model.trainable_weights

        def update(i: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            rows = {name: tf.gather(column, i) for name, column in batches.items()}
            with tf.GradientTape() as tape:
                loss = tf.reduce_mean(self._row_losses(rows) * rows.get("weight", 1.0))
            gradients = [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]
            for weight, share in zip(weights, self.decay_shares, strict=True):
                if share:
                    weight.assign(weight * tf.exp(-share * rows["rate"] * rows["decay"]))
            self.optimizer.learning_rate.assign(rows["rate"])
            self.optimizer.apply(gradients, weights)
            return i + 1, total + loss

        return tf.while_loop(lambda i, _: i < BLOCK, update, (0, 0.0), parallel_iterations=1)[1][None] / BLOCK

    def losses(self, rows: Columns) -> np.ndarray:
        """The loss of each row at the present weights."""
        return self._losses(rows).astype(np.float64)

    def _ruined(self, rows: Columns, recent_loss: float, start: list[np.ndarray]) -> bool:
        """Whether a run that began at the weights `start` has ended with useless ones."""
        weights, marks = self.model.get_weights(), rows["mark"][rows["mark"] != NO_EVENT]
        if not all(np.isfinite(weight).all() for weight in weights):
            return True
        poisson = len(marks) * (1 + np.log(rows["tau"].sum(dtype=np.float64) / max(len(marks), 1)))
        poisson -= np.log(np.bincount(marks)[marks] / len(marks)).sum()
        if recent_loss < poisson / rows.size + RUINOUS_LOSS:
            return False
        loss = self.losses(rows).mean()  # that of a few batches may be one long wait's
        self.model.set_weights(start)
        bar = max(poisson / rows.size, self.losses(rows).mean())
        self.model.set_weights(weights)
        return not loss < bar + RUINOUS_LOSS

    def run(
        self, name: str, rows: Columns, steps: int, rate: float, decay: float, rng: np.random.Generator
    ) -> Iterator[int]:
        """Train from the present weights, yielding the number of steps done after each block of them."""
        for variable, value in zip(self.optimizer.variables, self._fresh, strict=True):
            variable.assign(value)
        steps = BLOCK * -(-steps // BLOCK)
        progress = (np.arange(steps) + 0.5) / steps
        rates = rate * np.minimum(progress / 0.05, 1) * (1 + np.cos(np.pi * progress)) / 2
        queue, start = np.zeros(0, np.int64), self.model.get_weights()
        for done in range(BLOCK, steps + 1, BLOCK):
            while len(queue) < BLOCK * self.batch:
                queue = np.append(queue, rng.permutation(rows.size))
            chosen, queue = np.split(queue, [BLOCK * self.batch])
            batches = Columns({name: part.take(chosen.reshape(BLOCK, -1), axis=0) for name, part in rows.items()})
            batches.update(rate=rates[done - BLOCK : done].astype("float32"), decay=np.full(BLOCK, decay, "float32"))
            [loss] = self._block(batches).tolist()
            if not np.isfinite(loss) or (done == steps and self._ruined(rows, loss, start)):
                raise InputError(
                    f"Training diverged by step {done}, at a learning rate of {rate:g}. "
                    "Try a lower learning rate, or another model."
                )
            self.monitor.bar.update(BLOCK)
            self.monitor.record(f"{name}/loss", done, loss)
            yield done
