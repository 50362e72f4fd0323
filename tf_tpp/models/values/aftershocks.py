"""The memory of the ETAS model, in which an event of size s adds K exp(α s) (age + c)^−p to the rate; and its fit.

The power of the age is a sum of exponentials, so the cost grows in proportion to the number of events.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize, special

from tf_tpp.models.hawkes import faded
from tf_tpp.models.history import EventBatch
from tf_tpp.models.inter_event_times import InterEventTimes

SPACING = 1.0  # of the log decay rates. Their sum is then within 0.1% of the power
MAX_EXPONENT = 30.0


@dataclass(frozen=True)
class Omori:
    """Times are in the model's unit, and sizes are taken from their `centre`."""

    base: float
    productivity: float
    alpha: float
    c: float
    p: float
    centre: float
    decay: Sequence[float]

    @cached_property
    def branching(self) -> np.ndarray:
        """(terms,) the direct offspring of an event at the centre."""
        return self.productivity * _terms(np.asarray(self.decay), self.c, self.p)

    def weights(self, batch: EventBatch, sizes: np.ndarray) -> np.ndarray:
        return _weights(self.alpha, sizes - self.centre, batch)

    def counts(self, batch: EventBatch, weights: np.ndarray, state: np.ndarray) -> np.ndarray:
        """(terms, events) the fading sums of the weights, after each event."""
        return batch.recur(_kept(self.decay, batch), weights, state)


def _terms(decay: np.ndarray, c: float, p: float) -> np.ndarray:
    """(t + c)^−p = ∫ r^p exp(−r (t + c)) d log r / Γ(p); each term of that sum, over its rate r."""
    return SPACING * np.exp((p - 1) * np.log(decay) - np.minimum(decay * c, 200) - special.gammaln(p))


def _kept(decay: Sequence[float] | np.ndarray, batch: EventBatch) -> np.ndarray:
    """A hole in the record is not known to be long, so the counts pass it unchanged."""
    return faded(np.outer(decay, np.nan_to_num(batch["gap"] / batch["unit"])))


def _weights(alpha: float, sizes: np.ndarray, batch: EventBatch) -> np.ndarray:
    return np.exp(np.minimum(alpha * np.nan_to_num(sizes), MAX_EXPONENT)) * batch.is_event


class OmoriFit:
    """Maximum likelihood on the timed `waits` that a `batch` opens: a search for α, with all else fitted at each."""

    def __init__(self, waits: InterEventTimes, batch: EventBatch, sizes: np.ndarray, unit: float) -> None:
        self.rows, self.centre = np.flatnonzero(waits["counted"][: len(batch)]), float(np.nanmean(sizes))
        tau, self.came, self.sizes = waits["gap"][self.rows] / unit, waits.observed[self.rows], sizes - self.centre
        shortest, span = np.quantile(tau[self.came], 0.001) / 3, np.bincount(waits["sequence"][self.rows], tau).max()
        self.decay = decay = np.exp(np.arange(np.log(1e-3 / span), np.log(12 / shortest) + SPACING, SPACING))
        batch.fields["unit"] = np.full(len(batch), unit)
        self.batch, self.kept, self.time = batch, _kept(decay, batch), tau.sum()
        self.rates = decay[:, None] * faded(np.outer(decay, tau[self.came]))
        self.gone = -np.expm1(-np.outer(decay, tau))
        self.start = [-1, -2, np.log(max(shortest, 0.01)), 1.1]  # log base, log productivity, log c, p
        self.bounds = [(-20, 3), (-30, 10), (np.log(shortest), np.log(span)), (0.5, 4)]

    def search(self) -> tuple[float, Omori]:
        """As `at`, for the best α."""
        tried = [self.at(0)]

        def loss(alpha: float) -> float:
            tried.append(self.at(alpha))
            return tried[-1][0]

        if spread := np.nanstd(self.sizes):
            most = min(3 / spread, MAX_EXPONENT / np.nanmax(self.sizes))
            optimize.minimize_scalar(loss, bounds=(0, most), options={"xatol": most / 500})
        return min(tried, key=lambda one: one[0])

    def at(self, alpha: float) -> tuple[float, Omori]:
        """The least loss, in nats, and where it is."""
        decay, count, weights = self.decay, self.came.sum(), _weights(alpha, self.sizes, self.batch)
        state = np.zeros((len(decay), len(self.batch.firsts)))
        counts = self.batch.recur(self.kept, weights / weights.mean(), state)[:, self.rows]
        rates, gone = counts[:, self.came] * self.rates, np.einsum("kn,kn->k", counts, self.gone)

        def loss(x: np.ndarray) -> tuple[float, np.ndarray]:
            base, productivity, c = np.exp(x[:3])
            branching = productivity * _terms(decay, c, x[3])
            intensity = base + branching @ rates
            pull = branching * (gone - rates @ (1 / intensity))
            slopes = [base * (self.time - np.sum(1 / intensity)), pull.sum(), -c * pull @ decay]
            slopes.append(pull @ (np.log(decay) - special.digamma(x[3])))
            return (base * self.time + branching @ gone - np.log(intensity).sum()) / count, np.array(slopes) / count

        found = optimize.minimize(loss, self.start, jac=True, bounds=self.bounds, options={"ftol": 1e-11})
        base, productivity, c = np.exp(found.x[:3])
        omori = Omori(base, productivity / weights.mean(), alpha, c, found.x[3], self.centre, decay.tolist())
        return found.fun * count, omori
