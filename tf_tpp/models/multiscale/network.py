"""The default model's network: from the features of a history to the coefficients of Φ and the odds of each mark."""

from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from tf_tpp.models.multiscale import hazard

TERM_PRIOR = 0.03  # the share of the weight decay that holds each term near its initial shape
END_GAIN = 3.0  # ends are all but certain or all but impossible, so their odds have far to go in few steps

Encoded = tuple[tf.Tensor, tf.Tensor]  # v in its two parts: the tanh layer (units, waits), and x (waits, features)


@dataclass(frozen=True)
class Sizes:
    units: int = 32
    rank: int = 8
    mark_units: int = 16
    terms: int = 4  # of each kind, in Φ
    named_marks: int = 256  # the commonest marks have an output of their own
    embedded_from: int = 13  # with this many marks, the last two are embedded
    damping: float = 0.3  # on the linear path and on each term's own outputs, so that weight decay holds them tighter


class Network(keras.layers.Layer):
    """x = standardised features, clipped near their training range;  v = [tanh(W x + b), damping × x].

    From v come a stretch of time and a level that move all terms of Φ together, and `rank` numbers that move each
    term on its own. Weight decay switches off those of the `rank` that the data do not need. The `choices` of mark
    are a softmax over v and a tanh layer on v and τ. The last two marks, as one of `embedded` classes, add to b.

    Inside, waits lie along the last axis, so that the few terms broadcast over long rows.
    """

    def __init__(self, features: int, choices: int, embedded: int, ends: bool, sizes: Sizes) -> None:
        super().__init__(dtype="float32")
        self.sizes = sizes
        units, rank, mark_units, outputs = sizes.units, sizes.rank, sizes.mark_units, hazard.output_count(sizes.terms)

        def zeros(name: str, *shape: int, trainable: bool = True) -> keras.Variable:
            return self.add_weight(shape=shape, initializer="zeros", trainable=trainable, name=name)

        width = units + features
        self.scaling = zeros("scaling", 4, features, trainable=False)  # low, high, centre, factor
        self.origin = zeros("origin", outputs, 1, trainable=False)
        self.log_wait = zeros("log_wait", 2, trainable=False)  # its mean and its spread
        self.hidden, self.hidden_bias = zeros("hidden", units, features), zeros("hidden_bias", units, 1)
        self.down, self.up = zeros("down", 2 + rank, width), zeros("up", outputs, rank)
        self.shared_bias, self.term_bias = zeros("shared_bias", 2, 1), zeros("term_bias", outputs, 1)
        self.choices, self.embedded = choices, embedded
        if choices:
            self.mark_hidden = zeros("mark_hidden", mark_units, width + 2)
            self.mark_hidden_bias = zeros("mark_hidden_bias", mark_units, 1)
            self.mark_out, self.mark_bias = zeros("mark_out", mark_units + width, choices), zeros("mark_bias", choices)
        if embedded:
            self.embedding = zeros("embedding", 2 * embedded, units)
        if ends:
            self.end, self.end_bias = zeros("end", 1, width), zeros("end_bias", 1)
        self.ends, self.built = ends, True

    def decay_shares(self) -> list[float]:
        """How strongly weight decay pulls on each trainable weight."""
        return [
            TERM_PRIOR if weight.name in ("term_bias", "end") else float(not weight.name.endswith("bias"))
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
        self.origin.assign(hazard.initial_outputs(tau, spread, self.sizes.terms)[:, None])
        self.hidden.assign(rng.normal(0, self.hidden.shape[1] ** -0.5, self.hidden.shape))
        self.hidden_bias.assign(rng.normal(0, 0.5, self.hidden_bias.shape))
        self.up.assign(rng.normal(0, self.sizes.rank**-0.5, self.up.shape))
        if self.choices:
            sizes = np.append(np.full(self.mark_hidden.shape[1] - 2, 0.1), [1, 1])
            self.mark_hidden.assign(rng.normal(0, sizes, self.mark_hidden.shape))
            self.mark_hidden_bias.assign(rng.normal(0, 1, self.mark_hidden_bias.shape))
            self.mark_bias.assign(np.log(shares))

    def encode(self, features: tf.Tensor, classes: tf.Tensor | None) -> tuple[hazard.Coefficients, Encoded]:
        """Shapes: features (waits, features); classes (waits, depth). Returns the coefficients and v."""
        low, high, centre, factor = tf.unstack(self.scaling)
        x = (tf.minimum(tf.maximum(features, low), high) - centre) * factor
        inner = tf.matmul(self.hidden, x, transpose_b=True) + self.hidden_bias
        if self.embedded and classes is not None:
            vectors = tf.gather(self.embedding, classes[:, :2] + [0, self.embedded])
            inner += 4 * tf.transpose(tf.reduce_sum(vectors, axis=1))
        v = tf.tanh(inner), x
        shared, own = tf.split(self._read(self.down, v), [2, -1])
        outputs = tf.matmul(self.sizes.damping * self.up, own) + (self.origin + self.term_bias)
        return hazard.coefficients(shared + self.shared_bias, outputs, self.log_wait[1]), v

    def end_odds(self, v: Encoded) -> tf.Tensor:
        return END_GAIN * (self._read(self.end, v)[0] + self.end_bias) - 3

    def mark_probabilities(self, v: Encoded, tau: tf.Tensor) -> tf.Tensor:
        """(waits, choices)"""
        wait = [(tf.math.log(tau) - self.log_wait[0]) / self.log_wait[1], 2 * tf.math.log1p(tau)]
        hidden_on_v, hidden_on_wait = tf.split(self.mark_hidden, [-1, 2], axis=1)
        out_on_inner, out_on_v = tf.split(tf.transpose(self.mark_out), [self.sizes.mark_units, -1], axis=1)
        inner, odds = tf.split(self._read(tf.concat([hidden_on_v, out_on_v], axis=0), v), [-1, self.choices])
        inner = tf.tanh(inner + tf.matmul(hidden_on_wait, wait) + self.mark_hidden_bias)
        return tf.nn.softmax(tf.transpose(odds + tf.matmul(out_on_inner, inner)) + self.mark_bias)

    def _read(self, weights: tf.Tensor, v: Encoded) -> tf.Tensor:
        """weights · v. Keeping its parts apart saves copying x, and computing a gradient for it."""
        on_hidden, on_x = tf.split(weights, [self.sizes.units, -1], axis=1)
        return tf.matmul(on_hidden, v[0]) + tf.matmul(self.sizes.damping * on_x, v[1], transpose_b=True)
