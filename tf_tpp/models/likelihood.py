"""The log-likelihood of a wait and of the event that ends it, which training and scoring share."""

import numpy as np
import tensorflow as tf

from tf_tpp.data.columns import Columns
from tf_tpp.models.base import ANY_MARK, Model, Tensors
from tf_tpp.models.history import NO_EVENT

TINY = 1e-30


def model_inputs(histories: Columns, busy: np.ndarray) -> Columns:
    """The histories, with lengths of busy time as the hazard's `tau`."""
    return histories.without("unit").plus(tau=np.clip(busy / histories["unit"], TINY, 1 / TINY))


def log_likelihood(model: Model, rows: Tensors) -> list[tf.Tensor]:
    """The terms of log-likelihood = log hazard − Φ + log P(mark), from `model_inputs` and each wait's `mark`.

    A censored wait has only Φ. If the sequence may have ended, with chance p, the survival is p + (1 − p) e^−Φ.
    """
    h, tau, marks = model.encode(rows), rows["tau"], rows["mark"]
    log_hazard, cumulative = model.hazard(h, tau)
    if model.ending == "watched":
        odds = tf.cast(model.end_odds(h), tau.dtype)
        log_hazard, cumulative = (
            log_hazard - tf.nn.softplus(odds + cumulative),
            tf.nn.softplus(-odds) - tf.nn.softplus(-odds - cumulative),
        )
    mark = tf.zeros_like(tau)
    if model.mark_count:
        chances, choices = model.mark_choices(h, tau)
        codes = tf.clip_by_value(marks, 0, model.mark_count - 1)
        frequency = tf.gather(model.mark_frequencies.astype("float32"), codes)[:, None]
        shares = tf.where(choices == ANY_MARK, frequency, tf.cast(choices == codes[:, None], tf.float32))
        log_chance = tf.math.log(tf.reduce_sum(chances * shares, axis=1) + TINY)
        mark = tf.where(codes == marks, tf.cast(log_chance, tau.dtype), mark)
    return [tf.where(marks == NO_EVENT, tf.zeros_like(tau), log_hazard), cumulative, mark]
