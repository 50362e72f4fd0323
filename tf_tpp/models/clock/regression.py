"""A penalised regression of binned counts on terms that are each kept only on their evidence.

Counts are linearised around their fitted means (penalised quasi-likelihood), and weighed by what is `Unexplained`. A
term is a curve times the weights of its windows. It is chosen with weights from a short list, which are then set free.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from tf_tpp.models.clock.unexplained import Unexplained

EVIDENCE = 1.5  # nats; about one useless covariate in 40 passes, and is then shrunk
SETTLING, CHOOSING, REFINING = 2, 4, 4  # rounds


@dataclass
class Term:
    """Attributes:
    design: (windows, size, cells)
    roots: square roots (size, any) of the covariances that the curve's prior may have.
    kernels: (kernels, windows) the weights that are tried; the first has half of the prior's mass.
    freedom: (windows,) the prior standard deviation of the weights around those.
    needed: the evidence that it takes to be kept.
    margin: by how much it has more than that.
    kernel, root: what was chosen; None for a term that is left out.
    """

    design: np.ndarray
    roots: Sequence[np.ndarray]
    kernels: np.ndarray = field(default_factory=lambda: np.ones((1, 1)))
    freedom: np.ndarray = field(default_factory=lambda: np.zeros(1))
    needed: float = EVIDENCE
    kernel: int | None = None
    root: np.ndarray = field(init=False)
    margin: float = 0.0
    free: bool = False
    curve: np.ndarray = field(init=False)
    weights: np.ndarray = field(init=False)
    covariance: np.ndarray = field(init=False)  # of the curve and the weights

    def columns(self, weights: np.ndarray) -> np.ndarray:
        return np.tensordot(weights.astype(np.float32), self.design, 1)

    @property
    def logs(self) -> np.ndarray:
        return self.curve @ self.columns(self.weights)

    @property
    def leeway(self) -> np.ndarray:
        """The root of the weights' prior. They may not merely scale the curve."""
        start = self.kernels[self.kernel]
        return (np.eye(len(start)) - np.outer(start, start) / (start @ start)) * self.freedom


class Block(NamedTuple):
    """Some rows of a Gram matrix, whose last is the response's, and the root of their coefficients' prior."""

    rows: np.ndarray
    root: np.ndarray


def _posterior(gram: np.ndarray, blocks: Sequence[Block]) -> tuple[np.ndarray, np.ndarray]:
    """The blocks' rows, and the covariance of their coefficients."""
    rows, root = np.concatenate([own.rows for own in blocks]), linalg.block_diag(*(own.root for own in blocks))
    return rows, root @ np.linalg.solve(np.eye(root.shape[1]) + root.T @ gram[np.ix_(rows, rows)] @ root, root.T)


def _evidence(gram: np.ndarray, given: Sequence[Block], tried: np.ndarray, roots: Sequence[np.ndarray]) -> np.ndarray:
    """(tried, roots) the log Bayes factor of adding each row of `tried` rows to the `given` blocks."""
    (rows, covariance), found = _posterior(gram, given), np.empty((len(tried), len(roots)))
    for k, own in enumerate(np.c_[tried, np.full(len(tried), -1)]):
        across = gram[np.ix_(own, rows)]
        left = gram[np.ix_(own, own)] - across @ covariance @ across.T
        for j, root in enumerate(roots):
            precision, pull = np.eye(root.shape[1]) + root.T @ left[:-1, :-1] @ root, root.T @ left[:-1, -1]
            found[k, j] = (pull @ np.linalg.solve(precision, pull) - np.linalg.slogdet(precision)[1]) / 2
    return found


def _mean(cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(columns, bins) over the sequences."""
    return np.einsum("csb,sb->cb", cells, weights / np.maximum(weights.sum(axis=0), 1e-300))


class Regression:
    """Cells are (sequences, bins), flattened. What the sequences have in common in a bin, and how they differ, are
    weighed apart, so that a storm over all of them counts once.

    Args:
        counts, exposure: (sequences, bins)
        blocks: (bins,) whether each begins a block, such as a day.
        known: (columns, cells) of what is adjusted for, such as the hour of the day.
    """

    def __init__(self, counts: np.ndarray, exposure: np.ndarray, blocks: np.ndarray, known: np.ndarray) -> None:
        self.shape, self.counts = counts.shape, counts.ravel()
        self.expected = exposure.ravel() * counts.sum() / exposure.sum()
        self.expected[self.expected < 1e-3 * self.expected.mean()] = 0  # a stray event there would outweigh all else
        self.known = np.r_[np.ones((1, counts.size), np.float32), known]
        self.fixed = Block(np.arange(len(self.known)), np.diag([5.0] + [0.5] * len(known)))
        firsts = np.arange(len(blocks)) == 0
        self.noises = [Unexplained.of(firsts, blocks)]
        if len(counts) > 1:
            self.noises.append(Unexplained.of(np.tile(firsts, len(counts)), np.tile(blocks, len(counts))))
        self.logs = np.log((self.counts + self.expected + 2) / (2 * self.expected + 2))

    def _split(self, columns: np.ndarray) -> list[np.ndarray]:
        """For each of the noises, its part of (columns, cells)."""
        if len(self.noises) == 1:
            return [columns]
        cells = columns.reshape(-1, *self.shape)
        common = _mean(cells, self.means)
        # The mean of a fixed feature moves only with who happens to be active, which says nothing of its effect.
        fixed = ~np.ptp(cells, axis=2).any(axis=1)
        common[fixed] = (common[fixed] @ self.means.sum(axis=0) / self.means.sum())[:, None]
        # Departures are from the plain mean, on which their noise is centred. The busiest sequences lie above it.
        return [common, (cells - _mean(cells, self.expected.reshape(self.shape))[:, None]).reshape(columns.shape)]

    def _linearise(self) -> np.ndarray:
        means = self.expected * np.exp(self.logs)
        self.means = means.reshape(self.shape)
        self.noises = [
            replace(own, means=m) for own, m in zip(self.noises, (self.means.sum(axis=0), means), strict=False)
        ]
        return self.logs + (self.counts - means) / np.where(means > 0, means, np.inf)

    def _gram(self, columns: Sequence[np.ndarray], response: np.ndarray) -> np.ndarray:
        parts = self._split(np.concatenate([self.known, *columns, response[None]]))
        return np.sum([own.gram(part) for own, part in zip(self.noises, parts, strict=True)], axis=0)

    def fit(self, terms: Sequence[Term]) -> None:
        """Choose among the terms and fit them, in place."""
        for turn in range(SETTLING + CHOOSING + REFINING):
            response = self._linearise()
            if turn < SETTLING + CHOOSING:
                known = self._choose(terms if turn >= SETTLING else [], response)
            elif not (terms := [term for term in terms if term.kernel is not None]):
                return
            else:
                known = self._refine(terms, response, turn == SETTLING + CHOOSING)
            explained = sum((term.logs for term in terms if term.kernel is not None), known @ self.known)
            left = [part[0] for part in self._split((response - explained)[None])]
            if turn % 2:
                effects = self._split((explained - known @ self.known)[None])
                each = zip(self.noises, left, effects, strict=True)
                wary = (own.wary(part, moved[0]) if turn > SETTLING else own for own, part, moved in each)
                sizes = 1, np.sqrt(self.shape[0] / max(self.shape[0] - 1, 1))  # of departures from their own mean
                self.noises = [own.fitted(part * size) for own, part, size in zip(wary, left, sizes, strict=False)]
            smooth = [own.smoothed(part[None])[0] for own, part in zip(self.noises, left, strict=True)]
            if smooth[1:]:
                smooth[0] -= _mean(smooth[1].reshape(1, *self.shape), self.means)[0]
            moved = explained + np.tile(smooth[0], self.shape[0]) + sum(smooth[1:]) - self.logs
            self.logs = np.clip(self.logs + np.clip(moved, -2, 1.5), -20, 20)

    def _choose(self, terms: Sequence[Term], response: np.ndarray) -> np.ndarray:
        """Each term's kernel and prior, given the others, the strongest first. Returns the `known` coefficients."""
        columns = [term.columns(term.kernels) for term in terms]
        gram = self._gram([own.reshape(-1, len(response)) for own in columns], response)
        starts = np.cumsum([len(self.known), *(own[..., 0].size for own in columns)])
        rows = [
            start + np.arange(own[..., 0].size).reshape(own.shape[:2])
            for start, own in zip(starts, columns, strict=False)
        ]
        chosen: dict[int, Block] = {}

        def weigh(place: int) -> tuple[float, np.ndarray]:
            term, others = terms[place], [own for other, own in chosen.items() if other != place]
            found = _evidence(gram, [self.fixed, *others], rows[place], term.roots) - np.log(len(term.roots))
            if len(found) > 1:
                found -= np.log(2 * np.append(1, np.full(len(found) - 1, len(found) - 1)))[:, None]
            return special.logsumexp(found) - term.needed, found

        for place in sorted(range(len(terms)), key=lambda place: -weigh(place)[0]) * 2:
            (margin, found), term = weigh(place), terms[place]
            kernel, root = divmod(int(found.argmax()), len(term.roots))
            term.kernel, term.root, term.weights = (
                kernel if margin > 0 else None,
                term.roots[root],
                term.kernels[kernel],
            )
            term.margin = margin
            chosen[place] = Block(rows[place][kernel], term.root)
            if term.kernel is None:
                del chosen[place]
        used, covariance = _posterior(gram, [self.fixed, *chosen.values()])
        coefficients = np.zeros(len(gram))
        coefficients[used] = covariance @ gram[used, -1]
        for place, block in chosen.items():
            terms[place].curve = coefficients[block.rows]
        return coefficients[: len(self.known)]

    def _refine(self, terms: Sequence[Term], response: np.ndarray, first: bool) -> np.ndarray:
        """A Gauss–Newton step on curves and weights. The `first` decides which weights have reason to move."""
        columns = []
        for term in terms:
            columns += [term.columns(term.weights), term.curve.astype(np.float32) @ term.design]
            response = response + (term.weights - term.kernels[term.kernel]) @ columns[-1]
        gram = self._gram(columns, response)
        rows = np.split(np.arange(len(gram) - 1), np.cumsum([len(self.known), *map(len, columns)])[:-1])
        curves = [self.fixed, *(Block(own, term.root) for own, term in zip(rows[1::2], terms, strict=True))]
        for own, term in zip(rows[2::2], terms, strict=True):
            if first:
                term.free = bool(term.kernel) or _evidence(gram, curves, own[None], [term.leeway])[0, 0] > 1
        weights = [Block(own, term.leeway * term.free) for own, term in zip(rows[2::2], terms, strict=True)]
        used, found = _posterior(gram, curves + weights)
        covariance = np.zeros((len(used), len(used)))
        covariance[np.ix_(used, used)] = found
        coefficients = covariance @ gram[:-1, -1]
        for curve, moved, term in zip(rows[1::2], rows[2::2], terms, strict=True):
            term.curve, term.weights = coefficients[curve], term.kernels[term.kernel] + coefficients[moved]
            term.covariance = covariance[np.ix_(*[np.append(curve, moved)] * 2)]
        return coefficients[: len(self.known)]

    def refitted(self, terms: Sequence[Term], offset: np.ndarray | float, seen: np.ndarray) -> np.ndarray:
        """The log speed that these terms and the `known` columns give, if chosen and fitted on the `seen` bins."""
        response, whole = self._linearise() - offset, self.noises
        self.noises, terms = [replace(own, means=own.means * seen) for own in whole], [copy(term) for term in terms]
        known = self._choose(terms, response)
        terms = [term for term in terms if term.kernel is not None]
        for first in (True, False) if terms else ():
            known = self._refine(terms, response, first)
        self.noises = whole
        return sum((term.logs for term in terms), known @ self.known)
