"""The Poisson and Hawkes processes, fitted by maximum likelihood."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike
from scipy import optimize

from tf_tpp.models.base import Fit, Histories, Model, basics
from tf_tpp.models.calendar import Calendar
from tf_tpp.models.steps import START, Steps
from tf_tpp.models.waits import Waits

MAX_TERMS = 4
MAX_HAWKES_WAITS = 1_000_000


class Poisson(Model):
    """One event per `unit`, whatever the history: Φ = τ."""

    memory = 1
    min_events = 1

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        return self.unmarked(np.zeros((len(steps.gaps), 0))), state

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> None:
        return None

    def hazard(self, h: None, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return tf.zeros_like(tau), tau

    def parameters(self) -> dict[str, Any]:
        return {"rate": 1 / self.unit}


class Hawkes(Model):
    """Intensity base + Σ_j branching_j decay_j Σ_events exp(−decay_j age), with time measured in `unit`."""

    min_events = 10

    def __init__(self, base: float, branching: ArrayLike, decay: ArrayLike, **shared: Any) -> None:
        super().__init__(base=base, branching=branching, decay=decay, **shared)
        self.base, self.branching, self.decay = np.float64(base), np.array(branching, float), np.array(decay, float)
        self.feature_count = len(self.decay)

    def initial_state(self) -> np.ndarray:
        return np.zeros(len(self.decay))

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        counts = steps.recur(_kept(steps, self.decay / self.unit), steps.marks != START, state)
        return self.unmarked(counts.T), counts[:, steps.lasts]

    def exploded(self, state: np.ndarray, start: np.ndarray) -> np.ndarray:
        """Each event begets more than one, and so many are yet to be born that the line cannot die out."""
        return (self.branching @ state > 1000 + 10 * self.branching @ start) & (self.branching.sum() > 1)

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.transpose(features), tf.float64)

    def hazard(self, h: tf.Tensor, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return _hawkes_hazard(self.base, self.branching, self.decay, h, tau)

    def parameters(self) -> dict[str, Any]:
        return {
            "base": float(self.base / self.unit),
            "branching": self.branching.tolist(),
            "decay": (self.decay / self.unit).tolist(),
        }


def fit_poisson(fit: Fit) -> tuple[Poisson, dict[str, Any]]:
    return Poisson(**basics(fit.waits, fit.mark_count)), {}


def fit_hawkes(fit: Fit) -> tuple[Hawkes, dict[str, Any]]:
    """Adds exponentials one at a time, for as long as the Bayesian information criterion improves."""
    shared = basics(fit.waits, fit.mark_count)
    loss = _HawkesLoss(fit.waits, shared["unit"])
    best = loss.grow(np.zeros(1))
    for _ in range(MAX_TERMS - 1):
        larger = loss.grow(best.x)
        if best.fun - larger.fun < np.log(loss.events) / loss.events:
            break
        best = larger
    base, branching, decay = _unpack(best.x)
    order = np.argsort(decay)
    facts = {"events_used": loss.events} if fit.waits.counted.sum() > MAX_HAWKES_WAITS else {}
    return Hawkes(base[0], branching[order], decay[order], **shared), facts


def _kept(steps: Steps, decay: np.ndarray) -> np.ndarray:
    """(terms, steps) the share of each count that outlasts each gap."""
    return np.exp(np.maximum(-decay[:, None] * np.nan_to_num(steps.gaps), -100))


def _hawkes_hazard(base: Any, branching: Any, decay: Any, counts: tf.Tensor, tau: tf.Tensor) -> tuple[Any, Any]:
    """Shapes: branching and decay (terms,); counts (terms, waits), the decayed counts at the start of each wait."""
    offspring = branching[:, None] * counts
    left = tf.exp(tf.maximum(-decay[:, None] * tau, -100))
    intensity = base + tf.reduce_sum(offspring * decay[:, None] * left, axis=0)
    return tf.math.log(intensity), base * tau + tf.reduce_sum(offspring * (1 - left), axis=0)


def _unpack(x: np.ndarray) -> list[np.ndarray]:
    """The base, branchings and decays, from their logarithms in one vector."""
    return np.split(np.exp(x), [1, (len(x) + 1) // 2])


class _HawkesLoss:
    """The loss per event and its gradient: by tape through the hazard, by a recurrence through the counts."""

    def __init__(self, waits: Waits, unit: float) -> None:
        stop = int(np.flatnonzero(waits.counted)[:MAX_HAWKES_WAITS][-1]) + 1
        self.steps, self.unit = waits.steps(Calendar(), 0, stop), unit
        self.gaps = np.nan_to_num(self.steps.gaps) / unit
        self.tau = np.where(waits.counted[:stop], waits.length[:stop] / unit, 0)
        self.observed = waits.observed[:stop].astype(float)
        # A slower decay than the longest record can show mimics a trend, with a branching that means nothing.
        self.slowest = unit / np.add.reduceat(np.nan_to_num(waits.length[:stop]), self.steps.firsts).max()
        self.events = max(int(self.observed.sum()), 2)
        vector, matrix = tf.TensorSpec([None], tf.float64), tf.TensorSpec([None, None], tf.float64)
        specs = [vector, vector, vector, matrix, vector, vector]
        self.taped = tf.function(self._taped, autograph=False).get_concrete_function(*specs)

    def _taped(self, *inputs: tf.Tensor) -> tuple[tf.Tensor, Any]:
        base, branching, decay, counts, tau, observed = inputs
        sources = [base, branching, decay, counts]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            log_hazard, cumulative = _hawkes_hazard(base, branching, decay, counts, tau)
            loss = tf.reduce_sum(cumulative - observed * log_hazard) / self.events
        return loss, tape.gradient(loss, sources)

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        base, branching, decay = _unpack(x)
        events, empty = self.steps.marks != START, np.zeros((len(decay), len(self.steps.firsts)))
        kept = _kept(self.steps, decay / self.unit)
        counts = self.steps.recur(kept, events, empty)
        slopes = self.steps.recur(kept, (events - counts) * self.gaps, empty)  # ∂counts/∂decay
        loss, gradients = self.taped(*map(tf.constant, (base, branching, decay, counts, self.tau, self.observed)))
        by_base, by_branching, by_decay, by_counts = (gradient.numpy() for gradient in gradients)
        by_decay = by_decay + np.einsum("jn,jn->j", by_counts, slopes)
        return float(loss), np.concatenate([by_base, by_branching, by_decay]) * np.exp(x)

    def grow(self, x: np.ndarray) -> optimize.OptimizeResult:
        """The best fit with one more term than `x`, started from the most promising of a range of decays."""
        base, branching, decay = _unpack(x)
        share = 0.1 if len(decay) else 0.5
        fastest = 1 / np.quantile(self.tau[self.tau > 0], 0.02)
        starts = [
            np.log(np.concatenate([base * (1 - share), branching * (1 - share), [share], decay, [rate]]))
            for rate in np.geomspace(max(min(0.003, fastest / 100), self.slowest), fastest, 6)
        ]
        start = min(starts, key=lambda point: self(point)[0])
        bounds = [(-25, 5)] * (len(decay) + 2) + [(np.log(self.slowest), 30)] * (len(decay) + 1)
        settings = {"ftol": 0.01 / self.events, "maxiter": 200}
        return optimize.minimize(self, start, jac=True, method="L-BFGS-B", bounds=bounds, options=settings)
