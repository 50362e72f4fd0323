"""The true process's loss on the rows that a run trains and validates on: the level that its curves approach."""

from functools import lru_cache

import numpy as np

from ablations.grid import DEFAULT, Run
from ablations.sources import Synthetic
from original_port.generators import GAMMA_GAP, HAWKES1, HAWKES2, LOGNORMAL_GAP, trend, trend_integral


def true_losses(process: str, T: np.ndarray) -> np.ndarray:
    """The process's negative log-likelihood of each gap between the events `T`."""
    gaps, t = np.diff(T), T[1:]
    match process:
        case "s_poisson":
            return gaps
        case "n_poisson":
            return np.diff(trend_integral(T)) - np.log(trend(t))
        case "s_renewal":
            return -LOGNORMAL_GAP.logpdf(gaps)
        case "n_renewal":
            return -GAMMA_GAP.logpdf(np.diff(trend_integral(T))) - np.log(trend(t))
        case "self_correcting":
            log_rate = t - np.arange(1, len(T))
            return -np.exp(log_rate) * np.expm1(-gaps) - log_rate
    mu, alpha, beta = {"hawkes1": HAWKES1, "hawkes2": HAWKES2}[process]
    scaled = np.outer(T[:-1], beta)
    excitation = np.exp(np.logaddexp.accumulate(scaled) - scaled)  # Σ exp(−β age), just after each event
    decay = np.exp(-np.outer(gaps, beta))
    rate = mu + (excitation * decay) @ np.multiply(alpha, beta)
    return mu * gaps + (excitation * (1 - decay)) @ alpha - np.log(rate)


@lru_cache(maxsize=35)  # the plan's seven processes and five seeds
def _losses(process: str, seed: int, events: int) -> np.ndarray:
    return true_losses(process, np.asarray(Synthetic(events).dataset(Run(DEFAULT, process, seed)).events))


def true_curve(run: Run, events: int) -> dict[str, float]:
    """The true `loss` and `val_loss`, on the rows that `NPP.set_data` and `NPP.fit_eval` give to each."""
    first_test = int(0.8 * events)
    first = first_test - int(run.setting.train_size * events) + run.setting.time_step
    losses = _losses(run.process, run.seed, events)[first : first_test - 1]
    fitted, validating = np.split(np.random.RandomState(0).permutation(losses), [int(0.8 * len(losses))])
    return {"loss": round(float(fitted.mean()), 5), "val_loss": round(float(validating.mean()), 5)}
