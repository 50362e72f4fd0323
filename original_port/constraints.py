"""What keeps the cumulative hazard increasing: kernels that start non-negative and stay so."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable(package="original_port")
class NonNegative(keras.constraints.Constraint):
    """Sets negative entries to zero after each update. (The paper says "absolute value"; its code clips.)"""

    def __call__(self, w: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(w)


@keras.saving.register_keras_serializable(package="original_port")
class AbsGlorotUniform(keras.initializers.GlorotUniform):
    """The absolute value of a Glorot-uniform draw. One instance repeats its draw, so each kernel needs its own."""

    def __call__(self, shape: tuple[int, ...], dtype: str | None = None) -> tf.Tensor:
        return tf.abs(super().__call__(shape, dtype))


def monotone_dense(
    units: int,
    name: str,
    *,
    activation: str | None = None,
    use_bias: bool = True,
    non_negative: bool = True,
    **kwargs: Any,
) -> keras.layers.Dense:
    """A Dense layer on the path from τ to Φ. Without the constraint it keeps the non-negative start."""
    return keras.layers.Dense(
        units,
        activation,
        use_bias,
        kernel_initializer=AbsGlorotUniform(),
        kernel_constraint=NonNegative() if non_negative else None,
        name=name,
        **kwargs,
    )
