"""The default model's cumulative hazard: a sum of smooth steps and ramps in the wait."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

SLOWEST = 0.01  # of `slowed`, so that every wait has a date


def output_count(terms: int) -> int:
    """The free numbers that Φ takes, with this many `terms` of each of its three kinds."""
    return 1 + 3 * 3 * terms


class Coefficients(NamedTuple):
    """Of Φ(τ) = c t + Σ w σ(u) + Σ w softplus(u) + Σ w t σ(u), with t = stretch × τ.

    Each term has its own w and u = a (log t − b). The three kinds of term are a burst that passes, a hazard that falls
    off as 1 / τ, and a rate that switches on. As a, c and w are positive, Φ rises from 0 to infinity.
    Shapes: log_stretch and c (waits,); a, b and w (3, terms, waits).
    """

    log_stretch: tf.Tensor
    c: tf.Tensor
    a: tf.Tensor
    b: tf.Tensor
    w: tf.Tensor


def coefficients(shared: tf.Tensor, outputs: tf.Tensor, spread: tf.Tensor) -> Coefficients:
    """From free numbers: `shared` (2, waits) and `outputs` (output_count, waits). `spread` is the SD of log τ."""
    stretch, level = tf.unstack(shared)
    terms = outputs.shape[0] // 9
    c, *parts = tf.split(outputs, [1, *[3 * terms] * 3])
    a, b, w = (tf.reshape(part, [3, terms, -1]) for part in parts)
    return Coefficients(stretch * spread, tf.exp(tf.squeeze(c, 0) + level), tf.exp(a), b * spread, tf.exp(w + level))


def initial_outputs(tau: np.ndarray, spread: float, terms: int) -> np.ndarray:
    """Outputs that lay the terms across the quantiles of the waits `tau`."""
    levels = (np.arange(terms) + 0.5) / terms
    b = np.quantile(np.log(tau), [0.8 * levels, 0.4 + 0.6 * levels, levels]) / spread
    w = np.repeat([0.5, 0.5, 0.3 / tau.mean()], terms) / terms
    steady = 0.1 * min(spread, 1) / tau.mean()  # regular waits leave no room for it
    return np.concatenate([np.log([steady]), np.full(3 * terms, np.log(2 / spread)), b.ravel(), np.log(w)])


def hazard(h: Coefficients, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """∂Φ/∂τ and Φ, in the type of `tau`."""
    log_stretch, c, a, b, w = h
    t = tf.cast(tf.minimum(tau, 1e20), c.dtype) * tf.exp(log_stretch)
    u = a * (tf.math.log(t) - b)
    steps, slopes = w * tf.sigmoid(u), a * tf.sigmoid(-u)
    (burst, tail, rate), (burst_slope, _, rate_slope) = tf.unstack(steps), tf.unstack(slopes)
    cumulative = c * t + tf.reduce_sum(burst + w[1] * tf.nn.softplus(u[1]) + rate * t, axis=0)
    by_log = c * t + tf.reduce_sum(burst * burst_slope + tail * a[1] + rate * t * (1 + rate_slope), axis=0)
    return tf.cast(by_log, tau.dtype) / tau, tf.cast(cumulative, tau.dtype)


def slowed(tau: tf.Tensor, evidence: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The wait on a clock that slows as the quiet lowers a rate known from so many events, and that clock's speed.

    Poisson sequences with gamma rates have unit exponential waits on it, so the network learns only what else there is.
    """
    evidence = tf.cast(evidence, tau.dtype)
    return evidence * tf.math.log1p(tau / evidence) + SLOWEST * tau, evidence / (evidence + tau) + SLOWEST


def hedged(
    log_hazard: tf.Tensor, cumulative: tf.Tensor, tau: tf.Tensor, chance: tf.Tensor | float
) -> tuple[tf.Tensor, tf.Tensor]:
    """The log hazard and Φ if, with a small `chance`, the wait has the heavy-tailed survival 1 / (1 + τ) instead.

    A wait unlike any in training, such as a hole in the record, then costs tens of nats and not thousands.
    """
    usual, heavy = (1 - chance) * tf.exp(-tf.minimum(cumulative, 600)), chance / (1 + tau)
    density = usual * tf.exp(log_hazard) + heavy / (1 + tau)
    small = (1 - chance) * cumulative + heavy * tau  # to first order, where the logarithm below would lose its digits
    hedged_cumulative = -tf.math.log(usual + heavy)
    return tf.math.log(density) + hedged_cumulative, tf.where(small < 1e-8, small, hedged_cumulative)
