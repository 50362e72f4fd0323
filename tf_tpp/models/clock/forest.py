"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006) for a rate, grown side by side, a level at a time.

A tree is complete: node k has the children 2k + 1 and 2k + 2, and a split that nothing passes leaves a node whole.
"""

from typing import NamedTuple

import numpy as np

DEPTH, TRIED = 8, 12  # levels, and random splits of which each node takes the best
LEAST_ROWS = 10
NEVER = 1e9


class Trees(NamedTuple):
    features: np.ndarray  # (trees, inner nodes)
    thresholds: np.ndarray
    rates: np.ndarray  # (trees, leaves)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        """(rows,) the mean rate at x (features, rows)."""
        total, rows, inner = np.zeros(x.shape[1]), np.arange(x.shape[1]), self.features.shape[1]
        for features, thresholds, rates in zip(*self, strict=True):
            node = np.zeros(len(rows), np.intp)
            for _ in range(inner.bit_length()):
                node = 2 * node + 1 + (x[features[node], rows] > thresholds[node])
            total += rates[node - inner]
        return total / len(self.rates)


def grow(x: np.ndarray, counts: np.ndarray, expected: np.ndarray, trees: int, rng: np.random.Generator) -> Trees:
    """For counts over what was `expected`, at x (features, rows). Each rate is drawn toward its parent's."""
    node, rows = np.repeat(np.arange(trees), len(counts)), np.tile(np.arange(len(counts)), trees)
    prior, counts, expected = max(expected.mean(), 2), counts[rows], expected[rows]
    rates, levels = np.full(trees, counts.sum() / expected.sum()), []

    def by_side(sides: np.ndarray) -> list[np.ndarray]:
        return [np.bincount(sides, part, 2 * len(rates)).reshape(-1, 2) for part in (counts, expected, None)]

    for _ in range(DEPTH):
        best, features, thresholds = np.zeros(len(rates)), np.zeros(len(rates), int), np.full(len(rates), NEVER)
        for feature in rng.integers(len(x), size=(TRIED, len(rates))):
            values, low, high = x[feature[node], rows], np.full(len(rates), NEVER), np.full(len(rates), -NEVER)
            np.minimum.at(low, node, values)
            np.maximum.at(high, node, values)
            threshold = (low + rng.random(len(rates)) * (high - low)).round(4)
            came, due, sizes = by_side(2 * node + (values > threshold[node]))
            gain = (came**2 / (due + 1e-12)).sum(axis=1) * (sizes.min(axis=1) >= LEAST_ROWS)
            better = gain > best
            best[better], features[better], thresholds[better] = gain[better], feature[better], threshold[better]
        node = 2 * node + (x[features[node], rows] > thresholds[node])
        came, due, _ = by_side(node)
        rates = ((came + prior * rates[:, None]) / (due + prior)).ravel()
        levels.append((features.reshape(trees, -1), thresholds.reshape(trees, -1)))
    features, thresholds = map(np.hstack, zip(*levels, strict=True))
    return Trees(features, thresholds, rates.reshape(trees, -1))
