"""Finding whether covariates act together: whether a forest improves on their single effects, on left-out time."""

from dataclasses import replace

import numpy as np
from scipy import ndimage, special

from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.forest import grow
from tf_tpp.models.clock.joint import Joint, spans
from tf_tpp.models.clock.regression import Regression, Term

FOLDS, STRETCHES, TREES = 5, 30, 16
MIN_BINS, MAX_INPUTS = 300, 8
SHARES = np.array([0.25, 0.5, 0.75, 1])
ERRORS, LEAST_GAIN = 0.5, 0.02  # standard errors, and the share of the deviance, by which it must gain


def find_joint(
    regression: Regression, found: list[tuple[Effect, Term]], holidays: list[Term], edges: np.ndarray
) -> Joint | None:
    """`regression` has fitted the terms of these effects and of any `holidays`, on bins with these `edges`."""
    found = sorted(found, key=lambda pair: -pair[1].margin)
    kept = sum(term.kernel is not None for _, term in found)
    rivals = [term for _, term in found[: max(kept, MAX_INPUTS)]]
    found = [(effect, term) for effect, term in found[:MAX_INPUTS] if term.kernel is not None or not effect.categories]
    counts, size = regression.counts, len(regression.counts)
    if not kept or len(found) < 2 or size < MIN_BINS:
        return None
    inputs = [
        replace(effect, curve=(term.curve if effect.categories else np.linspace(0, 1, effect.size)).tolist())
        for effect, term in found
    ]
    x = np.concatenate([spans(own) @ (own.curve @ term.design) for own, (_, term) in zip(inputs, found, strict=True)])
    stretch = np.arange(size) * STRETCHES // size
    fold, holidays = stretch % FOLDS, [term for term in holidays if term.kernel is not None]
    offset = regression.expected * np.exp(sum(term.logs for term in holidays))

    def levelled(means: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """Times the slow change that they miss in the `seen` bins."""
        came, due = (ndimage.gaussian_filter1d(np.bincount(stretch, own * seen), 3) for own in (counts, means))
        slow = (came + 1) / (due + 1)
        return means * np.interp(np.arange(size), (np.arange(STRETCHES) + 0.5) * size / STRETCHES, slow)

    rng, forests, tried = np.random.default_rng(0), [], np.zeros((1 + len(SHARES), size))
    for own in range(FOLDS):
        seen = (fold != own) & (offset > 0)
        if not counts[seen].any():
            return None
        single = regression.refitted(rivals, sum(term.logs for term in holidays), seen)
        single -= np.log(np.average(np.exp(single), weights=offset * seen))
        base = levelled(offset * np.exp(single), seen) / np.exp(single)
        forests.append(grow(x[:, seen], counts[seen], base[seen], TREES, rng))
        together = np.log(forests[-1](x))
        for means, share in zip(tried, [0, *SHARES], strict=True):
            means[fold == own] = levelled(offset * np.exp(single + share * (together - single)), seen)[fold == own]
    losses = np.array([np.bincount(stretch, special.kl_div(counts * (offset > 0), means)) for means in tried])
    best = 1 + int(losses[1:].sum(axis=1).argmin())
    gains = losses[0] - losses[best]
    if gains.sum() <= max(ERRORS * gains.std() * np.sqrt(STRETCHES), LEAST_GAIN * losses[0].sum()):
        return None
    features, thresholds, rates = (np.array(part) for part in zip(*forests, strict=True))
    bounds, rates = edges[np.searchsorted(stretch, np.arange(STRETCHES + 1))].tolist(), np.maximum(rates.round(4), 1e-4)
    specs = [effect.spec() for effect in inputs]
    return Joint(float(SHARES[best - 1]), specs, bounds, features.tolist(), thresholds.tolist(), rates.tolist())
