"""What keeps a multivariate Hawkes fit from learning noise, and the Newton step under it.

There are as many branchings as pairs of marks, and most pairs are seen too rarely to be measured. As no branching is
negative, their noise does not cancel: at 100 marks, maximum likelihood takes a spectral radius of 0.6 for 1. So the
parameters are shrunk in groups, each towards what it would be if marks came by frequency, and the few links that stand
out are set apart. Marks that tell nothing then give the model without marks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

STRENGTHS = 0.05, 1000.0  # the range of a prior's weight, in events
WITHIN, BETWEEN, LINK = 1, 2, 3  # a term's groups of branchings. Group 0 is the bases


@dataclass(frozen=True)
class Point:
    """Parameters, and the loss there without the priors. Derivatives are by the parameters' logs.

    A class's own parameters are its base, then the branchings that lead to it, by term and source. The decays follow.
    """

    own: np.ndarray  # (classes, own parameters)
    decay: np.ndarray
    loss: float
    gradient: np.ndarray  # (classes, parameters)
    information: np.ndarray  # (classes, parameters, parameters) the sum of the events' squared scores
    held: np.ndarray  # (classes, own parameters) the curvature that the priors add

    @property
    def base(self) -> np.ndarray:
        return self.own[:, 0]

    @property
    def branching(self) -> np.ndarray:
        """(terms, sources, classes)"""
        return self.own[:, 1:].T.reshape(len(self.decay), len(self.own), len(self.own))


class Step(NamedTuple):
    own: np.ndarray  # what the parameters are multiplied by
    decay: np.ndarray
    held: np.ndarray
    measured: np.ndarray  # from 0 to 1: how far the events, and not the prior, decide each of a class's own parameters
    links: np.ndarray  # which of them stand out


class Priors:
    """Gamma priors. A parameter's mean is its class's share times its group's scale, which is the best one.

    A group's prior weighs as much as `strengths` events. Scales and decays should be judged with the many parameters
    integrated out, or else they grow to give those more room. `occam` is the slope that Laplace's method adds for that.
    """

    def __init__(self, shares: np.ndarray, terms: int) -> None:
        kinds = np.where(np.eye(len(shares)), WITHIN, BETWEEN)
        self.usual = np.hstack([np.zeros_like(kinds[:, :1]), *(kinds + LINK * term for term in range(terms))])
        self.shares, self.groups, self.strengths = shares[:, None], self.usual, np.array([10] + [0.3, 30, 0.5] * terms)
        self.occam, self.occam_by_decay = np.zeros(self.usual.shape), np.zeros(terms)
        self.link_price = np.log(len(shares)) + 1  # nats: the log odds against a pair, if a mark has a few links

    def _total(self, values: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(self.groups.ravel(), values if values is None else values.ravel(), len(self.strengths))

    def _scales(self, own: np.ndarray) -> np.ndarray:
        return self._total(own / self.shares) / np.maximum(self._total(), 1)

    def _ratios(self, own: np.ndarray) -> np.ndarray:
        """Each parameter over its prior's mean."""
        return own / self.shares / self._scales(own)[self.groups]

    def penalised(self, point: Point) -> float:
        occam = np.sum(self.occam * np.log(point.own)) + self.occam_by_decay @ np.log(point.decay)
        return float(point.loss + occam - self.strengths @ self._total(np.log(self._ratios(point.own))))

    def price(self, measured: np.ndarray) -> float:
        """Akaike's, and that of choosing the links."""
        return float(measured.sum() + self.link_price * np.sum(self.groups != self.usual))

    def adapt(self, own: np.ndarray, step: Step) -> None:
        """Set the strengths by MacKay's rule, as the parameters measured over how far they stray; and regroup."""
        staying, ratios = self.groups == self.usual + step.links, self._ratios(own)
        sizes, distances = self._total(staying), self._total(staying * (ratios - 1 - np.log(ratios)))
        found = self._total(staying * step.measured) * (1 - 1 / np.maximum(sizes, 1)) / (2 * distances + 1e-12)
        sizes[LINK::LINK] = 0  # links were chosen for their size, so their spread says nothing
        self.strengths = np.where(sizes > 1, np.clip(found, *STRENGTHS), self.strengths)
        self.strengths[BETWEEN::LINK] = self.strengths[BETWEEN::LINK].clip(1)  # or Laplace's method fails
        self.groups, self.occam = self.usual + step.links, step.measured * (1 - step.measured)
        self.occam_by_decay = self.occam[:, 1:].sum(axis=0).reshape(-1, len(own)).sum(axis=1) / 2

    def newton(self, point: Point, slowest: float) -> Step:
        """Solves for what all classes share, the decays and the scales, and then for each class alone."""
        size, terms, groups = point.own.shape[1], len(point.decay), len(self.strengths)
        strengths, information = self.strengths[self.groups], point.information[:, :size, :size]
        pull = strengths * (self._ratios(point.own) - 1) + self.occam
        gradient = point.gradient[:, :size] + pull
        held = strengths + np.maximum(gradient, 0)  # a primal-dual step: exact for a parameter on its way to 0
        inverse = np.linalg.inv(information + held[:, :, None] * np.eye(size))
        by_scale = -strengths[:, :, None] * np.eye(groups)[self.groups]
        mixed = np.concatenate([point.information[:, :size, size:], by_scale], axis=2)
        follow, alone = inverse @ mixed, np.vecdot(inverse, gradient[:, None])
        curvature = linalg.block_diag(point.information[:, size:, size:].sum(axis=0), *self._total(strengths))
        curvature += 0.1 * np.eye(terms + groups) - np.tensordot(mixed, follow, ((0, 1), (0, 1)))
        slope = np.append(point.gradient[:, size:].sum(axis=0) + self.occam_by_decay, np.zeros(groups))
        shared = np.clip(np.linalg.solve(curvature, np.tensordot(alone, mixed) - slope), -0.5, 0.9)
        shared[:terms] = np.maximum(shared[:terms], np.log(slowest / point.decay))
        move, measured = -alone - follow @ shared, np.vecdot(inverse, information)

        # What the events alone say of each parameter, over its present value, once the others have moved.
        precision = np.maximum(measured / np.diagonal(inverse, axis1=1, axis2=2), 1e-100)
        said = 1 + move + (pull + held * move + by_scale @ shared[terms:]) / precision
        errors = (said - self.shares * self._scales(point.own)[self.usual] / point.own) * np.sqrt(precision)
        linked = self.groups != self.usual  # the same evidence gives fewer errors at a link's larger value
        links = (self.usual % LINK == BETWEEN) & (errors > np.sqrt(2 * self.link_price) - 0.7 * linked)
        return Step(np.clip(1 + move, 0.1, 10), np.exp(shared[:terms]), held, measured, links)
