"""Likelihood, censoring, quantiles and sampling, each derived once from a model's cumulative hazard Φ."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.data.columns import Columns
from tf_tpp.models.base import ANY_MARK, CHUNK, Model, Tensors
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.likelihood import TINY, log_likelihood, model_inputs
from tf_tpp.models.storage import put_together, taken_apart
from tf_tpp.models.tracing import on_columns

LOG_RANGE = 60.0  # waits are sought between e^−60 and e^60 units; a longer one never ends
MARK_NODES = 16
# The mean wait is integrated between the waits at which Φ has these values. The last stretch is the longest hundredth.
MEAN_EDGES, MEAN_NODES = (0.05, 1.0, np.log(100), 16.0), 6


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


def final_level(model: Model, h: Any, like: tf.Tensor) -> tf.Tensor:
    """Of a Φ that levels off."""
    return model.hazard(h, tf.ones_like(like) * np.exp(LOG_RANGE / 2))[1]


def among_ending(target: tf.Tensor, limit: tf.Tensor) -> tf.Tensor:
    """Turn unit exponential draws into draws of Φ(wait) given that the wait ends, for a Φ that levels off."""
    return -tf.math.log1p(-tf.math.expm1(-target) * tf.math.expm1(-limit))


def survival_steps(model: Model, rows: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
    """A step function with the area of the further wait's survival, given that it ends and is no hole.

    Returns where each step ends, and its height, both (waits, steps). The heights are those at Gauss's nodes in τ^¼.
    """
    elapsed = rows["spent"]
    h = model.simulated(model.encode(rows), tf.zeros_like(elapsed))
    spent = model.hazard(h, elapsed + TINY)[1]
    limit = tf.ones_like(spent) * np.inf if model.proper else final_level(model, h, spent) - spent

    def edge(target: tf.Tensor) -> tf.Tensor:  # where Φ levels off, single precision cannot follow it as far
        return invert(model, h, elapsed, among_ending(target if model.proper else tf.minimum(target, 10), limit))

    highs = tf.map_fn(edge, tf.constant(MEAN_EDGES, elapsed.dtype), parallel_iterations=1)[:, None]
    lows = tf.concat([0 * highs[:1], highs[:-1]], axis=0)  # (stretches, 1, waits)
    nodes, weights = (part[:, None] for part in np.polynomial.legendre.leggauss(MEAN_NODES))
    roots = tf.sqrt(tf.sqrt(lows)) * (1 - nodes) / 2 + tf.sqrt(tf.sqrt(highs)) * (1 + nodes) / 2
    waits, shares = tf.square(tf.square(roots)), tf.cumsum(roots * tf.square(roots) * weights, axis=1)
    ends, shape = lows + (highs - lows) * shares / shares[:, -1:], [len(MEAN_EDGES) * MEAN_NODES, tf.size(elapsed)]
    gained = tf.map_fn(lambda w: model.hazard(h, elapsed + w)[1], tf.reshape(waits, shape), parallel_iterations=1)
    heights = 1 - tf.math.expm1(spent - gained) / tf.math.expm1(-limit)
    return tf.transpose(tf.reshape(ends, shape)), tf.transpose(tf.nn.relu(heights))


class Distribution:
    """A model's answers as float64 arrays. All waits are in busy time, and `spent` is how long they have lasted."""

    def __init__(self, model: Model, always_ending: bool = False) -> None:
        def waits(rows: Tensors) -> tf.Tensor:
            return invert(model, model.encode(rows), rows["spent"], rows["target"])

        def more(rows: Tensors) -> tf.Tensor:
            h, spent = model.encode(rows), rows["spent"]
            passed = model.hazard(h, spent + TINY)[1]
            if model.ending:
                return tf.sigmoid(-tf.cast(model.end_odds(h), spent.dtype) - passed)
            return -tf.math.expm1(passed - model.hazard(h, tf.ones_like(spent) / TINY)[1])

        def draws(rows: Tensors) -> tf.Tensor:
            h, target = model.simulated(model.encode(rows), rows["spent"]), rows["target"]
            if model.ending and not always_ending:
                share = -tf.math.expm1(-target) / more(rows)
                wait = invert(model, h, rows["spent"], tf.where(share < 1, -tf.math.log1p(-share), target))
                return tf.where(share < 1, wait, tf.constant(np.inf, wait.dtype))
            if always_ending and not model.proper:
                target = among_ending(target, final_level(model, h, target))
            return invert(model, h, rows["spent"], target)

        self._always_ending = always_ending
        self.model, self._mark_edges = model, np.cumsum(model.mark_frequencies)
        self._terms = on_columns(partial(log_likelihood, model), CHUNK)
        self._waits, self._draws = on_columns(waits, CHUNK), on_columns(draws, CHUNK)
        self._more, self._steps = on_columns(more, CHUNK), on_columns(partial(survival_steps, model), CHUNK)
        self._choices = on_columns(lambda rows: model.mark_choices(model.encode(rows), rows["tau"]), CHUNK)

    def __reduce__(self) -> tuple[Any, ...]:
        """Graphs cannot be pickled or copied, so the model travels as its settings and weights."""
        return _restored, (taken_apart(self.model), self._always_ending)

    @cached_property
    def always_ending(self) -> Distribution:
        """The same, but it draws only waits that end. It is for waits that have not yet begun."""
        return self if self.model.proper and not self.model.ending else Distribution(self.model, always_ending=True)

    def terms(self, histories: Columns, waits: np.ndarray, marks: np.ndarray) -> list[np.ndarray]:
        """The log intensity at the end of each wait, Φ there, and the log probability of its mark among the known."""
        log_hazard, cumulative, mark = self._terms(model_inputs(histories, waits).plus(mark=marks))
        return [log_hazard - np.where(marks == NO_EVENT, 0, np.log(histories["unit"])), cumulative, mark]

    def cumulative(self, histories: Columns, waits: np.ndarray) -> np.ndarray:
        return self.terms(histories, waits, np.full(len(waits), NO_EVENT, np.int32))[1]

    def lost_mass(self, histories: Columns, spent: np.ndarray) -> float:
        """The mean chance that the next event never comes, as Φ levels off."""
        return 0.0 if self.model.proper else float(1 - self.chance_of_more(histories, spent).mean())

    def chance_of_more(self, histories: Columns, spent: np.ndarray) -> np.ndarray:
        """(waits,) the chance that another event comes at all."""
        if self.model.proper and not self.model.ending:
            return np.ones(len(spent))
        return self._more(histories.without("unit").plus(spent=spent / histories["unit"]))

    def _until(self, graph: Any, histories: Columns, spent: np.ndarray, target: np.ndarray) -> np.ndarray:
        """How much longer than `spent` it takes Φ to grow by `target`."""
        return graph(histories.without("unit").plus(spent=spent / histories["unit"], target=target)) * histories["unit"]

    def draw_waits(self, histories: Columns, spent: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """A further wait after each `spent` time, from unit exponential `draws`."""
        return self._until(self._draws, histories, spent, draws)

    def quantiles(self, histories: Columns, spent: np.ndarray, levels: Any) -> np.ndarray:
        """(waits, levels) the quantiles of the further wait, given no event in the `spent` time, and no end."""
        rows = np.repeat(np.arange(len(spent)), len(levels))
        targets = np.tile(-np.log1p(-np.asarray(levels)), len(spent))
        return self._until(self._waits, histories.take(rows), spent[rows], targets).reshape(-1, len(levels))

    def means(
        self, histories: Columns, spent: np.ndarray, to_plain: Callable[[np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean further wait, given that it ends and without the tail kept for holes; and whether most of that mean
        comes from the longest hundredth of the waits. `to_plain` turns (waits, columns) of busy time into working time.
        """
        ends, heights = self._steps(histories.without("unit").plus(spent=spent / histories["unit"]))
        known = np.isfinite(ends + heights).all(axis=1)
        ends = to_plain(np.where(known[:, None], ends, 0) * histories["unit"][:, None])
        areas = np.diff(ends, prepend=0) * heights
        means, tails = areas.sum(axis=1), areas[:, -MEAN_NODES:].sum(axis=1) + ends[:, -MEAN_NODES - 1] / 100
        return np.where(known, means, np.inf), ~known | (tails > means / 2)

    def draw_marks(self, histories: Columns, waits: np.ndarray, uniform: np.ndarray) -> np.ndarray:
        """A mark for each event that ends one of the waits, from `uniform` draws of shape (waits, 2)."""
        if not self.model.mark_count:
            return np.zeros(len(waits), np.int32)
        chances, choices = self._choices(model_inputs(histories, waits))
        edges = np.cumsum(chances, axis=1, dtype=np.float64)
        chosen = choices[np.arange(len(waits)), (edges < uniform[:, :1] * edges[:, -1:]).sum(axis=1)]
        drawn = np.searchsorted(self._mark_edges, uniform[:, 1] * self._mark_edges[-1])
        return np.where(chosen == ANY_MARK, drawn, chosen).astype(np.int32)

    def mark_probabilities(self, histories: Columns, spent: np.ndarray) -> np.ndarray:
        """(waits, marks) the chance of each mark, whenever the event comes: a quadrature over the wait's quantiles."""
        nodes, weights = np.polynomial.legendre.leggauss(MARK_NODES if self.model.marks_follow_wait else 1)
        table = np.empty((len(spent), self.model.mark_count), np.float32)
        for begin in range(0, len(spent), 256):
            own = np.arange(begin, min(begin + 256, len(spent)))
            waits = spent[own, None] + self.quantiles(histories.take(own), spent[own], (nodes + 1) / 2)
            chances, choices = self._choices(model_inputs(histories.take(np.repeat(own, len(nodes))), waits.ravel()))
            chances = weights / 2 @ chances.reshape(len(own), len(nodes), -1)
            table[own] = self._by_mark(chances, choices[:: len(nodes)], np.arange(self.model.mark_count))
        return table

    def mark_chances(self, histories: Columns, waits: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """(waits, marks) the chance of each of these marks, for an event that ends the wait."""
        chances, choices = self._choices(model_inputs(histories, waits))
        return self._by_mark(chances, choices, marks)

    def likeliest_marks(self, histories: Columns, waits: np.ndarray) -> np.ndarray:
        """(waits,) the likeliest mark of an event that ends the wait."""
        chances, choices = self._choices(model_inputs(histories, waits))
        found = np.empty(len(waits), np.int32)
        for own in (slice(begin, begin + 512) for begin in range(0, len(waits), 512)):
            marks = np.union1d(choices[own][choices[own] != ANY_MARK], self.model.mark_frequencies.argmax())
            found[own] = marks[self._by_mark(chances[own], choices[own], marks).argmax(axis=1)]
        return found

    def _by_mark(self, chances: np.ndarray, choices: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """(waits, marks) from the chances of `Model.mark_choices`."""
        columns = np.full(self.model.mark_count - ANY_MARK, len(marks))  # one for other marks, and one for any mark
        columns[marks], columns[ANY_MARK] = np.arange(len(marks)), len(marks) + 1
        cells = columns[choices] + (len(marks) + 2) * np.arange(len(choices))[:, None]
        table = np.bincount(cells.ravel(), chances.ravel(), len(choices) * (len(marks) + 2)).reshape(-1, len(marks) + 2)
        return table[:, :-2] + table[:, -1:] * self.model.mark_frequencies[marks]


def _restored(parts: tuple[Any, ...], always_ending: bool) -> Distribution:
    return Distribution(put_together(*parts), always_ending)
