"""Notebook cell 3: the seven synthetic processes.

Each `generate_*` draws from NumPy's global generator and returns `[T, score]`: `n` event times, and the true model's
mean negative log-likelihood on the last 20% of them. The order of the draws is the notebook's.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats
from scipy.optimize import elementwise

N_EVENTS = 100_000
PERIOD, AMPLITUDE = 20_000, 0.99
LOGNORMAL_GAP = stats.lognorm(s=math.sqrt(math.log(37)), scale=1 / math.sqrt(37))  # mean 1, SD 6
GAMMA_GAP = stats.gamma(4, scale=1 / 4)  # mean 1
HAWKES1 = (0.2, [0.8, 0.0], [1.0, 20.0])  # mu, alpha, beta
HAWKES2 = (0.2, [0.4, 0.4], [1.0, 20.0])


def trend(t: np.ndarray) -> np.ndarray:
    """m(t), the slow wave of the two non-stationary processes."""
    return 1 + AMPLITUDE * np.sin(2 * np.pi * t / PERIOD)


def trend_integral(t: np.ndarray) -> np.ndarray:
    """M(t), the integral of m from 0."""
    return t + AMPLITUDE * PERIOD / np.pi * np.sin(np.pi * t / PERIOD) ** 2


def _score(LL: np.ndarray) -> float:
    return float(-LL[int(0.8 * len(LL)) :].mean())


def generate_stationary_poisson(*, n: int = N_EVENTS) -> list[Any]:
    """Rate 1. The score is the expectation, 1, not the value on this sample."""
    return [np.random.exponential(size=n).cumsum(), 1.0]


def generate_nonstationary_poisson(*, n: int = N_EVENTS) -> list[Any]:
    """Rate m(t), thinned from rate 2."""
    T = np.empty(0)
    while len(T) <= n:
        candidates = (np.random.exponential(size=21 * n // 10) / 2).cumsum()
        T = candidates[np.random.rand(len(candidates)) < trend(candidates) / 2]
    T = T[:n]
    return [T, _score(np.log(trend(T)) - np.diff(trend_integral(T), prepend=0))]


def generate_stationary_renewal(*, n: int = N_EVENTS) -> list[Any]:
    """Independent log-normal gaps."""
    gaps = LOGNORMAL_GAP.rvs(size=n)
    return [gaps.cumsum(), _score(LOGNORMAL_GAP.logpdf(gaps))]


def generate_nonstationary_renewal(*, n: int = N_EVENTS) -> list[Any]:
    """Independent Gamma gaps on the clock M(t)."""
    gaps = GAMMA_GAP.rvs(size=n)
    clock = gaps.cumsum()
    bracket = (clock - PERIOD, clock + 1)  # M(t) − t lies between 0 and a third of the period
    T = elementwise.find_root(lambda t, target: trend_integral(t) - target, bracket, args=(clock,)).x
    return [T, _score(GAMMA_GAP.logpdf(gaps) + np.log(trend(T)))]


def generate_self_correcting(*, n: int = N_EVENTS) -> list[Any]:
    """Log-rate t − N(t). The integrated rate between events is a unit exponential E, so e^T grows by E e^N."""
    E, N = np.random.exponential(size=n), np.arange(n)
    T = np.logaddexp.accumulate(np.append(0, np.log(E) + N))[1:]
    return [T, _score(T - N - E)]


def generate_hawkes1(*, n: int = N_EVENTS) -> list[Any]:
    """Self-exciting, with one time scale."""
    T, LL = simulate_hawkes(n, *HAWKES1)
    return [T, _score(LL)]


def generate_hawkes2(*, n: int = N_EVENTS) -> list[Any]:
    """Self-exciting, with two time scales."""
    T, LL = simulate_hawkes(n, *HAWKES2)
    return [T, _score(LL)]


def simulate_hawkes(n: int, mu: float, alpha: Sequence[float], beta: Sequence[float]) -> list[Any]:
    """Ogata's thinning for the rate mu + Σ_events Σ_j alpha_j beta_j exp(−beta_j age). Returns `[T, LL]` per event."""
    T: list[float] = []
    LL: list[float] = []
    t = integral = 0.0
    excitation = [0.0] * len(beta)
    while len(T) < n:
        bound = mu + sum(excitation)  # the rate only falls until the next event
        step = np.random.exponential() / bound
        decayed = [e * math.exp(-b * step) for e, b in zip(excitation, beta, strict=True)]
        integral += mu * step + sum((e - d) / b for e, d, b in zip(excitation, decayed, beta, strict=True))
        t, excitation, rate = t + step, decayed, mu + sum(decayed)
        if np.random.rand() < rate / bound:
            T.append(t)
            LL.append(math.log(rate) - integral)
            integral = 0.0
            excitation = [e + a * b for e, a, b in zip(excitation, alpha, beta, strict=True)]
    return [np.array(T), np.array(LL)]


PROCESSES: dict[str, Callable[..., list[Any]]] = {
    "s_poisson": generate_stationary_poisson,
    "n_poisson": generate_nonstationary_poisson,
    "s_renewal": generate_stationary_renewal,
    "n_renewal": generate_nonstationary_renewal,
    "self_correcting": generate_self_correcting,
    "hawkes1": generate_hawkes1,
    "hawkes2": generate_hawkes2,
}
