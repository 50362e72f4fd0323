"""The default model's network: from the features of a history to the coefficients of Φ and the odds of each mark."""

import keras
import numpy as np
import tensorflow as tf

from tf_tpp.models import head

# Stored models depend on these.
UNITS, RANK, MARK_UNITS = 32, 8, 16
DAMPING = 0.3  # on the linear path and on each term's own outputs, so that weight decay holds them more tightly
TERM_PRIOR = 0.03  # the share of the weight decay that holds each term near its initial shape

Encoded = tuple[tf.Tensor, tf.Tensor]  # v in its two parts: the tanh layer (UNITS, waits), and x (waits, features)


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

    def encode(self, features: tf.Tensor, classes: tf.Tensor | None) -> tuple[head.Coefficients, Encoded]:
        """Shapes: features (waits, features); classes (waits, MARK_DEPTH). Returns the coefficients and v."""
        low, high, centre, factor = tf.unstack(self.scaling)
        x = (tf.minimum(tf.maximum(features, low), high) - centre) * factor
        inner = tf.matmul(self.hidden, x, transpose_b=True) + self.hidden_bias
        if self.embedded and classes is not None:
            vectors = tf.gather(self.embedding, classes[:, :2] + [0, self.embedded])
            inner += 4 * tf.transpose(tf.reduce_sum(vectors, axis=1))
        v = tf.tanh(inner), x
        shared, own = tf.split(_read(self.down, v), [2, RANK])
        outputs = tf.matmul(DAMPING * self.up, own) + (self.origin + self.term_bias)
        return head.coefficients(shared + self.shared_bias, outputs, self.log_wait[1]), v

    def mark_probabilities(self, v: Encoded, tau: tf.Tensor) -> tf.Tensor:
        """(waits, choices)"""
        wait = [(tf.math.log(tau) - self.log_wait[0]) / self.log_wait[1], 2 * tf.math.log1p(tau)]
        hidden_on_v, hidden_on_wait = tf.split(self.mark_hidden, [-1, 2], axis=1)
        out_on_inner, out_on_v = tf.split(tf.transpose(self.mark_out), [MARK_UNITS, -1], axis=1)
        inner, odds = tf.split(_read(tf.concat([hidden_on_v, out_on_v], axis=0), v), [MARK_UNITS, self.choices])
        inner = tf.tanh(inner + tf.matmul(hidden_on_wait, wait) + self.mark_hidden_bias)
        return tf.nn.softmax(tf.transpose(odds + tf.matmul(out_on_inner, inner)) + self.mark_bias)


def _read(weights: tf.Tensor, v: Encoded) -> tf.Tensor:
    """weights · v. Keeping its parts apart saves copying x, and computing a gradient for it."""
    on_hidden, on_x = tf.split(weights, [UNITS, -1], axis=1)
    return tf.matmul(on_hidden, v[0]) + tf.matmul(DAMPING * on_x, v[1], transpose_b=True)
