"""Likelihood, censoring, quantiles and sampling, each derived once from a model's cumulative hazard Φ."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.models.base import ANY_MARK, CHUNK, Histories, Model
from tf_tpp.models.graphs import Graph, input_specs
from tf_tpp.models.steps import START

LOG_RANGE = 60.0  # waits are sought between e^−60 and e^60 units; a longer one never ends
TINY = 1e-30
MARK_NODES = 16


def log_likelihood(model: Model, features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor, marks: tf.Tensor) -> Any:
    """The terms of log-likelihood = log hazard − Φ + log P(mark). A censored wait (mark START) has only Φ."""
    h = model.encode(features, recent)
    log_hazard, cumulative = model.hazard(h, tau)
    mark = tf.zeros_like(tau)
    if model.mark_count:
        chances, choices = model.mark_choices(h, tau)
        codes = tf.clip_by_value(marks, 0, model.mark_count - 1)
        frequency = tf.gather(model.mark_frequencies.astype("float32"), codes)[:, None]
        shares = tf.where(choices == ANY_MARK, frequency, tf.cast(choices == codes[:, None], tf.float32))
        log_chance = tf.math.log(tf.reduce_sum(chances * shares, axis=1) + TINY)
        mark = tf.where(codes == marks, tf.cast(log_chance, tau.dtype), mark)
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


def among_ending(model: Model, h: Any, target: tf.Tensor) -> tf.Tensor:
    """Turn unit exponential draws into draws of Φ(wait) given that the wait ends, for a Φ that levels off."""
    limit = model.hazard(h, tf.ones_like(target) * np.exp(LOG_RANGE / 2))[1]
    return -tf.math.log1p(-tf.math.expm1(-target) * tf.math.expm1(-limit))


def scaled(model: Model, histories: Histories, clock: np.ndarray, waits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Waits in working time as the hazard's τ, and the log of dτ/d(wait) at their ends."""
    tau = np.clip(model.calendar.to_busy(clock, waits) / histories.unit, TINY, 1 / TINY)
    return tau, np.log(model.calendar.speed(clock + waits) / histories.unit)


class Distribution:
    """A model's answers as float64 arrays, for waits in working time that begin at `clock`."""

    def __init__(self, model: Model, always_ending: bool = False) -> None:
        self.model, self.calendar = model, model.calendar
        inputs, real = input_specs(model), tf.TensorSpec([None], tf.float64)

        def waits(features: tf.Tensor, recent: tf.Tensor, elapsed: tf.Tensor, target: tf.Tensor) -> list[tf.Tensor]:
            return [invert(model, model.encode(features, recent), elapsed, target)]

        def draws(features: tf.Tensor, recent: tf.Tensor, elapsed: tf.Tensor, target: tf.Tensor) -> list[tf.Tensor]:
            h = model.simulated(model.encode(features, recent), elapsed)
            return [invert(model, h, elapsed, among_ending(model, h, target) if always_ending else target)]

        def choices(features: tf.Tensor, recent: tf.Tensor, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return model.mark_choices(model.encode(features, recent), tau)

        self._terms = Graph(partial(log_likelihood, model), [*inputs, real, tf.TensorSpec([None], tf.int32)], CHUNK)
        self._waits = Graph(waits, [*inputs, real, real], CHUNK)
        self._draws = Graph(draws, [*inputs, real, real], CHUNK)
        self._choices = Graph(choices, [*inputs, real], CHUNK)
        self._mark_edges = np.cumsum(model.mark_frequencies)

    @cached_property
    def always_ending(self) -> "Distribution":
        """The same, but it draws only waits that end. It is for waits that have not yet begun."""
        return self if self.model.proper else Distribution(self.model, always_ending=True)

    def terms(self, histories: Histories, clock: np.ndarray, waits: np.ndarray, marks: np.ndarray) -> list[np.ndarray]:
        """The log intensity at the end of each wait, Φ there, and the log probability of its mark among the known."""
        tau, log_speed = scaled(self.model, histories, clock, waits)
        log_hazard, cumulative, mark = self._terms(histories.features, histories.marks, tau, marks)
        return [log_hazard + np.where(marks == START, 0, log_speed), cumulative, mark]

    def _wait_until(
        self, graph: Graph, histories: Histories, clock: np.ndarray, elapsed: np.ndarray, target: np.ndarray
    ) -> np.ndarray:
        """How much longer than `elapsed` it takes Φ to grow by `target`."""
        spent = self.calendar.to_busy(clock, elapsed) / histories.unit
        [further] = graph(histories.features, histories.marks, spent, target)
        return self.calendar.to_plain(clock + elapsed, further * histories.unit)

    def draw_waits(self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """A further wait after each `elapsed` time, from unit exponential `draws`."""
        return self._wait_until(self._draws, histories, clock, elapsed, draws)

    def quantiles(self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray, levels: Any) -> np.ndarray:
        """(waits, levels) the quantiles of the further wait, given no event in the `elapsed` time."""
        rows = np.repeat(np.arange(len(clock)), len(levels))
        targets = np.tile(-np.log1p(-np.asarray(levels)), len(clock))
        waits = self._wait_until(self._waits, histories.take(rows), clock[rows], elapsed[rows], targets)
        return waits.reshape(-1, len(levels))

    def _mark_choices(self, histories: Histories, clock: np.ndarray, waits: np.ndarray) -> list[np.ndarray]:
        return self._choices(histories.features, histories.marks, scaled(self.model, histories, clock, waits)[0])

    def draw_marks(self, histories: Histories, clock: np.ndarray, waits: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """A mark for each event that ends one of the waits, from `uniform` draws of shape (waits, 2)."""
        if not self.model.mark_count:
            return np.zeros(len(waits), np.int32)
        chances, choices = self._mark_choices(histories, clock, waits)
        edges = np.cumsum(chances, axis=1, dtype=np.float64)
        chosen = choices[np.arange(len(waits)), (edges < uniform[:, :1] * edges[:, -1:]).sum(axis=1)]
        drawn = np.searchsorted(self._mark_edges, uniform[:, 1] * self._mark_edges[-1])
        return np.where(chosen == ANY_MARK, drawn, chosen).astype(np.int32)

    def mark_probabilities(self, histories: Histories, clock: np.ndarray, elapsed: np.ndarray) -> np.ndarray:
        """(waits, marks) the chance of each mark, whenever the event comes: a quadrature over the wait's quantiles."""
        nodes, weights = np.polynomial.legendre.leggauss(MARK_NODES if self.model.mark_depth else 1)
        table = np.empty((len(clock), self.model.mark_count), np.float32)
        for begin in range(0, len(clock), 256):
            own = np.arange(begin, min(begin + 256, len(clock)))
            waits = elapsed[own, None] + self.quantiles(histories.take(own), clock[own], elapsed[own], (nodes + 1) / 2)
            rows = np.repeat(own, len(nodes))
            chances, choices = self._mark_choices(histories.take(rows), clock[rows], np.minimum(waits.ravel(), 1e30))
            chances = weights / 2 @ chances.reshape(len(own), len(nodes), -1)
            choices = choices[:: len(nodes)]
            named = choices != ANY_MARK
            table[own] = np.outer((chances * ~named).sum(axis=1), self.model.mark_frequencies)
            np.add.at(table, (own[named.nonzero()[0]], choices[named]), chances[named])
        return table
