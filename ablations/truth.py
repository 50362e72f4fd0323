"""The true intensity of each synthetic process, to draw beside the models'."""

import numpy as np

from original_port.generators import GAMMA_GAP, HAWKES1, HAWKES2, LOGNORMAL_GAP, trend, trend_integral

HAWKES_MEMORY = 50  # an event older than this adds less than e^−50


def true_intensity(process: str, past: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """The rate at each wait `tau` after the last of the events `past`, if nothing has happened since."""
    t = past[-1] + tau
    match process:
        case "s_poisson":
            return np.ones_like(tau)
        case "n_poisson":
            return trend(t)
        case "s_renewal":
            return LOGNORMAL_GAP.pdf(tau) / LOGNORMAL_GAP.sf(tau)
        case "n_renewal":
            clock = trend_integral(t) - trend_integral(past[-1])
            return trend(t) * GAMMA_GAP.pdf(clock) / GAMMA_GAP.sf(clock)
        case "self_correcting":
            return np.exp(t - len(past))
    mu, alpha, beta = {"hawkes1": HAWKES1, "hawkes2": HAWKES2}[process]
    ages = t[:, None] - past[past > past[-1] - HAWKES_MEMORY]
    return mu + np.exp(-ages[..., None] * beta).sum(axis=1) @ np.multiply(alpha, beta)
