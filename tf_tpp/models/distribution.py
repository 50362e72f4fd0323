"""Likelihood, censoring, quantiles and sampling, each derived once from a model's cumulative hazard Φ."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.models.base import CHUNK, Histories, Model
from tf_tpp.models.steps import START

LOG_RANGE = 60.0  # waits are sought between e^−60 and e^60 units; a longer one never ends
TINY = 1e-30
MARK_CELLS = 2**21  # mark probabilities held at once


def log_likelihood(model: Model, features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor, marks: tf.Tensor) -> Any:
    """The terms of log-likelihood = log hazard − Φ + log P(mark). A censored wait (mark START) has only Φ."""
    h = model.encode(features, recent)
    log_hazard, cumulative = model.hazard(h, tau)
    mark = tf.zeros_like(tau)
    if model.mark_count:
        table = model.mark_log_probabilities(h, tau)
        codes = tf.clip_by_value(marks, 0, model.mark_count - 1)
        chosen = tf.cast(tf.gather(table, codes, batch_dims=table.shape.rank - 1), tau.dtype)
        mark = tf.where(codes == marks, chosen, mark)
    return tf.where(marks == START, tf.zeros_like(tau), log_hazard), cumulative, mark


def invert(model: Model, h: Any, elapsed: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """The further wait w at which Φ(elapsed + w) − Φ(elapsed) = target, or infinity if Φ never gets there.

    Newton's method on log Φ against log w, kept inside a shrinking bracket.
    """
    spent = tf.cond(
        tf.reduce_any(elapsed > 0), lambda: model.hazard(h, elapsed + TINY)[1], lambda: tf.zeros_like(elapsed)
    )
    log_target = tf.math.log(target)

    def refine(x: tf.Tensor, low: tf.Tensor, high: tf.Tensor, moved: tf.Tensor, turn: tf.Tensor) -> tuple[Any, ...]:
        log_hazard, cumulative = model.hazard(h, elapsed + tf.exp(x))
        log_gained = tf.math.log(tf.maximum(cumulative - spent, TINY))
        short = log_gained < log_target
        low, high = tf.where(short, x, low), tf.where(short, high, x)
        step = (log_target - log_gained) * tf.exp(log_gained - log_hazard - x)
        newton = x + tf.clip_by_value(step, -4.0, 4.0)
        trusted = (newton >= low) & (newton <= high) & (log_gained > np.log(2 * TINY)) & (turn < 30)
        trusted &= (tf.abs(step) < 0.7 * moved) | (high - low > LOG_RANGE / 2)
        proposal = tf.where(moved > 1e-4, tf.where(trusted, newton, (low + high) / 2), x)
        return proposal, low, high, tf.abs(proposal - x), turn + 1

    edge = tf.ones_like(target) * LOG_RANGE
    x = tf.while_loop(
        lambda x, low, high, moved, turn: tf.reduce_any(moved > 1e-4),
        refine,
        (log_target, -edge, edge, edge, 0),
        shape_invariants=(*[tf.TensorShape([None])] * 4, tf.TensorShape([])),
        parallel_iterations=1,
    )[0]
    return tf.where(x > LOG_RANGE - 1, tf.constant(np.inf, x.dtype), tf.exp(x))


class Distribution:
    """A model's answers as float64 arrays, for waits in working time that begin at `clock`.

    Each graph is traced once, for any number of waits.
    """

    def __init__(self, model: Model) -> None:
        self.model, self.calendar = model, model.calendar
        real, code = tf.TensorSpec([None], tf.float64), tf.TensorSpec([None], tf.int32)
        few = int(np.clip(MARK_CELLS // max(model.mark_count, 1), 64, CHUNK)) if model.mark_depth else CHUNK

        def marks(features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor) -> tf.Tensor:
            return tf.exp(model.mark_log_probabilities(model.encode(features, recent), tau))

        def draw(features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor, uniform: tf.Tensor) -> list[tf.Tensor]:
            edges = tf.cumsum(tf.cast(marks(features, recent, tau), tf.float64), axis=-1)
            points = uniform[:, None] if edges.shape.rank == 2 else uniform
            return [tf.reshape(tf.searchsorted(edges, points * edges[..., -1:]), [-1])]

        def table(features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor) -> list[tf.Tensor]:
            return [tf.broadcast_to(marks(features, recent, tau), [tf.size(tau), model.mark_count])]

        self._terms = self._traced(lambda *inputs: log_likelihood(model, *inputs), few, real, code)
        self._invert = self._traced(lambda f, r, *rest: [invert(model, model.encode(f, r), *rest)], CHUNK, real, real)
        self._draw = self._traced(draw, few, real, real)
        self._table = self._traced(table, few, real)

    def _traced(self, function: Callable[..., Any], size: int, *specs: tf.TensorSpec) -> Callable[..., Any]:
        features = tf.TensorSpec([None, self.model.feature_count], tf.float32)
        recent = tf.TensorSpec([None, self.model.mark_depth], tf.int32)
        graph = cache(lambda: tf.function(function, autograph=False).get_concrete_function(features, recent, *specs))

        def apply(histories: Histories, *columns: np.ndarray) -> list[np.ndarray]:
            arrays = (histories.features, histories.marks, *columns)
            begins = range(0, max(len(columns[0]), 1), size)
            chunks = [graph()(*(tf.constant(array[i : i + size]) for array in arrays)) for i in begins]
            return [np.concatenate([part.numpy() for part in parts]) for parts in zip(*chunks, strict=True)]

        return apply

    def _scaled(self, histories: Histories, clock: np.ndarray, waits: np.ndarray) -> np.ndarray:
        return np.clip(self.calendar.to_busy(clock, waits) / histories.unit, TINY, 1 / TINY)

    def terms(self, histories: Histories, clock: np.ndarray, waits: np.ndarray, marks: np.ndarray) -> list[np.ndarray]:
        """The log intensity at the end of each wait, Φ there, and the log probability of its mark among the known."""
        log_hazard, cumulative, mark = self._terms(histories, self._scaled(histories, clock, waits), marks)
        jacobian = np.log(self.calendar.speed(clock + waits) / histories.unit)
        return [log_hazard + np.where(marks == START, 0, jacobian), cumulative, mark]

    def wait_until(
        self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray, target: np.ndarray
    ) -> np.ndarray:
        """How much longer than `elapsed` it takes Φ to grow by `target`. A unit exponential target gives a sample."""
        [further] = self._invert(histories, self.calendar.to_busy(clock, elapsed) / histories.unit, target)
        return self.calendar.to_plain(clock + elapsed, further * histories.unit)

    def quantiles(self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray, levels: Any) -> np.ndarray:
        """(waits, levels) the quantiles of the further wait, given no event in the `elapsed` time."""
        rows = np.repeat(np.arange(len(clock)), len(levels))
        targets = np.tile(-np.log1p(-np.asarray(levels)), len(clock))
        return self.wait_until(histories.take(rows), clock[rows], elapsed[rows], targets).reshape(-1, len(levels))

    def draw_marks(self, histories: Histories, clock: np.ndarray, waits: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        if not self.model.mark_count:
            return np.zeros(len(waits), np.int32)
        return self._draw(histories, self._scaled(histories, clock, waits), uniform)[0]

    def mark_probabilities(self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """(waits, marks) the chance of each mark, whenever the event comes, by quadrature over the wait's quantiles."""
        if not self.model.mark_depth:
            return self._table(histories, np.ones(len(clock)))[0]
        nodes, weights = np.polynomial.legendre.leggauss(12)
        waits = elapsed[:, None] + self.quantiles(histories, clock, elapsed, (nodes + 1) / 2)
        total = np.zeros((len(clock), self.model.mark_count), np.float32)
        for wait, weight in zip(waits.T, weights, strict=True):
            total += np.float32(weight / 2) * self._table(histories, self._scaled(histories, clock, wait))[0]
        return total
