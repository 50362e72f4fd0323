"""The default model's network: from the features of a history to the coefficients of Φ and the odds of each mark."""

import keras
import numpy as np
import tensorflow as tf

from tf_tpp.models import head

# Stored models depend on these.
UNITS, RANK, MARK_UNITS = 32, 8, 16
DAMPING = 0.3  # on the linear path and on each term's own outputs, so that weight decay holds them more tightly
TERM_PRIOR = 0.03  # the share of the weight decay that holds each term near its initial shape


class Network(keras.layers.Layer):
    """x = standardised features, clipped near their training range;  v = [tanh(W x + b), 0.3 x].

    From v come a stretch of time and a level that move all terms of Φ together, and `RANK` numbers that move each
    term on its own. Weight decay switches off those of the `RANK` that the data do not need. The `choices` of mark
    are a softmax over v and a tanh layer on v and τ. The last two marks, as one of `embedded` classes, add to b.

    Inside, waits lie along the last axis, so that the few terms broadcast over long rows.
    """

    def __init__(self, features: int, choices: int, embedded: int) -> None:
        super().__init__()

        def zeros(name: str, *shape: int, trainable: bool = True) -> keras.Variable:
            return self.add_weight(shape=shape, initializer="zeros", trainable=trainable, name=name)

        width = UNITS + features
        self.scaling = zeros("scaling", 4, features, trainable=False)  # low, high, centre, factor
        self.origin = zeros("origin", head.OUTPUTS, 1, trainable=False)
        self.log_wait = zeros("log_wait", 2, trainable=False)  # its mean and its spread
        self.hidden, self.hidden_bias = zeros("hidden", UNITS, features), zeros("hidden_bias", UNITS, 1)
        self.down, self.up = zeros("down", 2 + RANK, width), zeros("up", head.OUTPUTS, RANK)
        self.shared_bias, self.term_bias = zeros("shared_bias", 2, 1), zeros("term_bias", head.OUTPUTS, 1)
        self.choices, self.embedded = choices, embedded
        if choices:
            self.mark_hidden = zeros("mark_hidden", MARK_UNITS, width + 2)
            self.mark_hidden_bias = zeros("mark_hidden_bias", MARK_UNITS, 1)
            self.mark_out, self.mark_bias = zeros("mark_out", MARK_UNITS + width, choices), zeros("mark_bias", choices)
        if embedded:
            self.embedding = zeros("embedding", 2 * embedded, UNITS)
        self.built = True

    def decay_shares(self) -> list[float]:
        """How strongly weight decay pulls on each trainable weight."""
        return [
            TERM_PRIOR if weight is self.term_bias else float(not weight.name.endswith("bias"))
            for weight in self.trainable_weights
        ]

    def restart(self, scaling: np.ndarray, tau: np.ndarray, shares: np.ndarray, rng: np.random.Generator) -> None:
        """Initial weights: a Φ that roughly fits the waits `tau`, and the given `shares` of each choice of mark."""
        for weight in self.trainable_weights:
            weight.assign(np.zeros(weight.shape, "float32"))
        log_tau = np.log(tau)
        spread = max(log_tau.std(), 0.01)
        self.scaling.assign(scaling)
        self.log_wait.assign([log_tau.mean(), spread])
        self.origin.assign(head.initial_outputs(tau, spread)[:, None])
        self.hidden.assign(rng.normal(0, self.hidden.shape[1] ** -0.5, self.hidden.shape))
        self.hidden_bias.assign(rng.normal(0, 0.5, self.hidden_bias.shape))
        self.up.assign(rng.normal(0, RANK**-0.5, self.up.shape))
        if self.choices:
            sizes = np.append(np.full(self.mark_hidden.shape[1] - 2, 0.1), [1, 1])
            self.mark_hidden.assign(rng.normal(0, sizes, self.mark_hidden.shape))
            self.mark_hidden_bias.assign(rng.normal(0, 1, self.mark_hidden_bias.shape))
            self.mark_bias.assign(np.log(shares))

    def encode(self, features: tf.Tensor, classes: tf.Tensor | None) -> tuple[head.Coefficients, tf.Tensor]:
        """Shapes: features (waits, features); classes (waits, MARK_DEPTH). Returns the coefficients and v."""
        low, high, centre, factor = tf.unstack(self.scaling)
        x = tf.transpose((tf.minimum(tf.maximum(features, low), high) - centre) * factor)
        inner = tf.matmul(self.hidden, x) + self.hidden_bias
        if self.embedded and classes is not None:
            vectors = tf.gather(self.embedding, classes[:, :2] + [0, self.embedded])
            inner += 4 * tf.transpose(tf.reduce_sum(vectors, axis=1))
        v = tf.concat([tf.tanh(inner), DAMPING * x], axis=0)
        shared, own = tf.split(tf.matmul(self.down, v), [2, RANK])
        outputs = tf.matmul(DAMPING * self.up, own) + (self.origin + self.term_bias)
        return head.coefficients(shared + self.shared_bias, outputs, self.log_wait[1]), v

    def mark_probabilities(self, v: tf.Tensor, tau: tf.Tensor) -> tf.Tensor:
        """(waits, choices)"""
        wait = [(tf.math.log(tau) - self.log_wait[0]) / self.log_wait[1], 2 * tf.math.log1p(tau)]
        inner = tf.tanh(tf.matmul(self.mark_hidden, tf.concat([v, wait], axis=0)) + self.mark_hidden_bias)
        return tf.nn.softmax(tf.matmul(tf.concat([inner, v], axis=0), self.mark_out, transpose_a=True) + self.mark_bias)
