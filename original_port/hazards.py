"""Notebook cell 5: the four hazards.

Each takes `[tau, h]`, the raw wait (rows, 1) and the history vector (rows, units), and returns `[LL, log_l, Int_l]`,
each (rows, 1): log_l is the log hazard at tau, Int_l the cumulative hazard Φ(tau), and LL = log_l − Int_l.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from original_port.constraints import monotone_dense
from original_port.standardise import StandardisingLayer

Shapes = Sequence[tuple[int | None, ...]]
HAZARD_FLOOR = 1e-10


class Hazard(keras.layers.Layer):
    """What all hazards share: the shapes of their outputs."""

    def compute_output_shape(self, input_shape: Shapes) -> Shapes:
        return [input_shape[0]] * 3


class TapedHazard(StandardisingLayer, Hazard):
    """A hazard given by its integral: a subclass defines Φ, and the hazard is ∂Φ/∂τ."""

    def cumulative(self, z: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        """Φ at the standardised wait z."""
        raise NotImplementedError

    def hazard_and_cumulative(self, tau: tf.Tensor, h: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(tau)
            Int_l = self.cumulative(self.standardise(tau), h)
        return tape.gradient(Int_l, tau), Int_l  # rows are independent, so this is each row's own derivative

    def call(self, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        l, Int_l = self.hazard_and_cumulative(*inputs)
        log_l = tf.math.log(HAZARD_FLOOR + l)
        return [log_l - Int_l, log_l, Int_l]


@keras.saving.register_keras_serializable(package="original_port")
class HAZARD_const(Hazard):
    """A hazard that is constant between events: p = Dense(h); hazard e^p; Φ = e^p τ."""

    def build(self, input_shape: Shapes) -> None:
        self.dense = keras.layers.Dense(1, name="output", dtype=self.dtype)
        self.dense.build(input_shape[1])

    def call(self, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        tau, h = inputs
        log_l = self.dense(h)
        Int_l = tf.exp(log_l) * tau
        return [log_l - Int_l, log_l, Int_l]


@keras.saving.register_keras_serializable(package="original_port")
class HAZARD_exp(Hazard):
    """An exponential hazard: p = Dense(h); hazard e^(p − aτ); Φ = e^p (1 − e^(−aτ)) / a, with one free scalar a."""

    def build(self, input_shape: Shapes) -> None:
        self.dense = keras.layers.Dense(1, name="output", dtype=self.dtype)
        self.dense.build(input_shape[1])
        self.a = self.add_weight(shape=(), initializer="ones", name="decay")

    def call(self, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        tau, h = inputs
        p = self.dense(h)
        log_l = p - self.a * tau
        Int_l = -tf.exp(p) * tf.math.expm1(-self.a * tau) / self.a
        return [log_l - Int_l, log_l, Int_l]


@keras.saving.register_keras_serializable(package="original_port")
class HAZARD_pc(Hazard):
    """A piecewise-constant hazard: softplus(Dense(h)) on `size_div` equal bins of [0, t_max), and 0 past t_max."""

    def __init__(self, size_div: int, t_max: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size_div, self.t_max = size_div, float(t_max)
        edges = np.linspace(0, t_max, size_div + 1, dtype="float32")
        self.left, self.right = edges[:-1], edges[1:]

    def build(self, input_shape: Shapes) -> None:
        self.dense = keras.layers.Dense(self.size_div, "softplus", name="output", dtype=self.dtype)
        self.dense.build(input_shape[1])

    def call(self, inputs: Sequence[tf.Tensor]) -> list[tf.Tensor]:
        tau, h = inputs
        rates = self.dense(h)  # (rows, bins), like the next two
        in_bin = tf.cast((tau >= self.left) & (tau < self.right), rates.dtype)
        time_in_bin = tf.nn.relu(tf.minimum(tau, self.right) - self.left)
        log_l = tf.math.log(tf.reduce_sum(rates * in_bin, axis=1, keepdims=True))
        Int_l = tf.reduce_sum(rates * time_in_bin, axis=1, keepdims=True)
        return [log_l - Int_l, log_l, Int_l]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size_div": self.size_div, "t_max": self.t_max}


@keras.saving.register_keras_serializable(package="original_port")
class HAZARD_NN(TapedHazard):
    """The paper's model: a network outputs Φ, and the hazard is its derivative (see `TapedHazard`).

    x = tanh(z(τ) W_τ + h W_h + b); `size_layer` − 1 more tanh layers; Φ = softplus(Dense(x)).
    Φ increases because the kernels from τ to Φ are non-negative. `non_negative` is one flag for all of them,
    or one each: W_τ, the hidden kernels, the output kernel.
    """

    def __init__(
        self,
        size_layer: int,
        size_nn: int,
        log_mode: bool = True,
        *,
        activation: str = "tanh",
        non_negative: bool | Sequence[bool] = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(log_mode, **kwargs)
        flags = (non_negative,) * (size_layer + 1) if isinstance(non_negative, bool) else tuple(non_negative)
        if size_layer < 1:
            raise ValueError(f"Expected size_layer of at least 1. Received: {size_layer}")
        if len(flags) != size_layer + 1:
            raise ValueError(f"Expected {size_layer + 1} flags in non_negative, one a kernel. Received: {len(flags)}")
        self.size_layer, self.size_nn, self.activation, self.non_negative = size_layer, size_nn, activation, flags

    def build(self, input_shape: Shapes) -> None:
        first, *middle, last = self.non_negative
        self.elapsed = monotone_dense(self.size_nn, "elapsed", use_bias=False, non_negative=first, dtype=self.dtype)
        self.history = keras.layers.Dense(self.size_nn, name="history", dtype=self.dtype)
        self.hidden = [
            monotone_dense(self.size_nn, f"hidden{i}", activation=self.activation, non_negative=flag, dtype=self.dtype)
            for i, flag in enumerate(middle, start=2)
        ]
        self.last = monotone_dense(1, "output", activation="softplus", non_negative=last, dtype=self.dtype)
        self.elapsed.build(input_shape[0])
        self.history.build(input_shape[1])
        for layer in [*self.hidden, self.last]:
            layer.build((None, self.size_nn))

    def cumulative(self, z: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        x = keras.activations.get(self.activation)(self.elapsed(z) + self.history(h))
        for layer in self.hidden:
            x = layer(x)
        return self.last(x)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "size_layer": self.size_layer,
            "size_nn": self.size_nn,
            "activation": self.activation,
            "non_negative": self.non_negative,
        }
