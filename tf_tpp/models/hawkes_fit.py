"""Fitting a Hawkes process by Newton's method, one exponential term at a time."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize

from tf_tpp.models.base import Fit, Model, basics
from tf_tpp.models.clock import Doubt
from tf_tpp.models.clock.fit import find_outages
from tf_tpp.models.hawkes import Hawkes, faded, hawkes_hazard
from tf_tpp.models.hawkes_marked import MarkedHawkes, commonest_marks, spectral_radius
from tf_tpp.models.hawkes_marked_fit import MarkedLikelihood
from tf_tpp.models.hawkes_terms import PILOT_WAITS, Stretch


class Point(NamedTuple):
    """Parameters, and the total loss there. Derivatives are by the logs of (base, *branching, *decay)."""

    base: float
    branching: np.ndarray
    decay: np.ndarray
    loss: float
    gradient: np.ndarray
    hessian: np.ndarray
    weights: np.ndarray  # (waits,) 1 / intensity where the wait ended in an event, else 0
    scores: np.ndarray  # (parameters, waits) the derivatives of the log intensity there


def fit_hawkes(fit: Fit) -> tuple[Model, dict[str, Any]]:
    clock, waits = find_outages(fit.waits)
    shared, facts = basics(waits, fit.mark_count), dict[str, Any]()
    named = commonest_marks(waits["mark"], fit.mark_count)
    stretch: Callable[..., Stretch] = partial(Likelihood, waits, shared["unit"])
    if len(named) > 1:
        stretch = partial(MarkedLikelihood, waits, shared["unit"], named, len(named) + (len(named) < fit.mark_count))
    likelihood = stretch()
    best = likelihood.best(stretch(PILOT_WAITS))
    order = np.argsort(best.decay)
    # The variance of the record's count, in which whole lines of descent come or do not.
    doubt = Doubt.within(1 / likelihood.events / max(1 - spectral_radius(best.branching), 1e-3) ** 2)
    shared["factors"] = replace(clock, doubt=doubt).specs()
    if likelihood.counted.sum() < waits["counted"].sum():
        facts["events_used"] = likelihood.events
    if len(named) <= 1:
        return Hawkes.of(best.base, best.branching[order], best.decay[order], **shared), facts
    model = MarkedHawkes.of(best.base, best.branching[order], best.decay[order], named, **shared)
    return model, facts | ({"note": " ".join(model.notes)} if model.notes else {})


class Likelihood(Stretch):
    """Of the times alone."""

    def _moments(self, decay: np.ndarray, derivatives: bool) -> list[np.ndarray]:
        """At the end of each wait, Σ x^k exp(−x) over the earlier events, x = decay × age; k = 0, or 0 to 2."""
        x, none = decay[:, None] * self.lengths, np.zeros((len(decay), len(self.batch.firsts)))
        kept = faded(x)
        moments = [self.batch.recur(kept, kept * self.opened, none)]
        if derivatives:
            aged = x * moments[0]
            moments.append(self.batch.recur(kept, aged, none))
            moments.append(self.batch.recur(kept, x * (2 * moments[1] - aged), none))
        return moments

    def at(self, base: float, branching: np.ndarray, decay: np.ndarray) -> Point:
        # By log decay, the derivative of the moment m_k is k m_k − m_(k+1).
        m0, m1, m2 = self._moments(decay, derivatives=True)
        f0, f1, f2 = (moment @ self.balance for moment in (m0, m1, m2))
        born, peak = self.born + f0, branching * decay
        intensity, cumulative = hawkes_hazard(base, branching, decay, m0, born[:, None], self.exposure)
        weights = self.observed / intensity
        scores = np.concatenate([np.full((1, len(weights)), base), peak[:, None] * m0, peak[:, None] * (m0 - m1)])
        scores *= weights
        gradient = np.concatenate([[base * self.exposure], branching * born, -branching * f1]) - scores.sum(axis=1)
        by_level, by_decay = np.split(gradient, [1 + len(decay)])
        bend = branching * (f2 - f1) - peak * (m0 @ weights - 3 * (m1 @ weights) + m2 @ weights)
        mixed = np.diag(np.append(0, by_decay), len(decay))
        hessian = scores @ scores.T + np.diag(np.append(by_level, bend)) + mixed + mixed.T
        loss = float(cumulative[0] - self.observed @ np.log(intensity))
        return Point(base, branching, decay, loss, gradient, hessian, weights, scores)

    def without_terms(self) -> Point:
        return self.at(1.0, np.zeros(0), np.zeros(0))

    def with_term(self, point: Point, decay: float, share: float) -> Point:
        branching = np.append(point.branching * (1 - share), share)
        return self.maximum(point.base * (1 - share), branching, np.append(point.decay, decay))

    def next_term(self, point: Point) -> tuple[float, float]:
        """By the score test."""
        inverse, promises = np.linalg.pinv(point.scores @ point.scores.T, 1e-10, hermitian=True), []
        for decay in self.candidates:
            [[m0]] = self._moments(np.array([decay]), derivatives=False)
            score = decay * m0 * point.weights
            overlap, size = point.scores @ score, score @ score
            slope = score.sum() - self.born - m0 @ self.balance + overlap @ inverse @ point.gradient
            promises.append(slope * abs(slope) / (2 * max(size - overlap @ inverse @ overlap, 1e-9 * size, 1e-300)))
        return self.candidates[np.argmax(promises)], max(promises)

    def maximum(self, base: float, branching: np.ndarray, decay: np.ndarray) -> Point:
        """The nearest maximum, sought over the logs of the base, the branchings and each decay less the slowest."""
        floor = np.append(np.zeros(1 + len(decay)), np.full(len(decay), self.slowest))

        @lru_cache(2)
        def evaluate(*x: float) -> tuple[Point, np.ndarray, np.ndarray]:
            values = floor + np.exp(x)
            point, chain = self.at(values[0], *np.split(values[1:], 2)), np.exp(x) / values
            hessian = np.outer(chain, chain) * point.hessian + np.diag(point.gradient * chain * (1 - chain))
            return point, chain * point.gradient, hessian

        found = optimize.minimize(
            lambda x: evaluate(*x)[0].loss,
            np.log(np.maximum(np.concatenate([[base], branching, decay]) - floor, 1e-12)),
            method="trust-exact",
            jac=lambda x: evaluate(*x)[1],
            hess=lambda x: evaluate(*x)[2],
            options={"gtol": 0.001 * np.sqrt(self.events), "max_trust_radius": 4, "maxiter": 100},
        )
        return evaluate(*found.x)[0]
