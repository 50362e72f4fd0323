"""Notebook cell 5: the history encoder."""

from typing import Any

import keras
import tensorflow as tf

from original_port.standardise import StandardisingLayer


@keras.saving.register_keras_serializable(package="original_port")
class RNN_PP(StandardisingLayer):
    """A tanh RNN over the last `time_step` standardised gaps, oldest first: h ← tanh(h U + z W + b), from h = 0.

    This is Keras's SimpleRNN, with its initialisers, written out so that a step is one matrix product.
    Shapes: gaps (rows, time_step, 1); returns the last h, (rows, size_rnn).
    """

    def __init__(
        self, size_rnn: int, time_step: int, log_mode: bool = True, *, name: str = "rnn", **kwargs: Any
    ) -> None:
        super().__init__(log_mode, name=name, **kwargs)
        self.size_rnn, self.time_step = size_rnn, time_step

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        size = self.size_rnn
        self.W = self.add_weight(shape=(1, size), initializer="glorot_uniform", name="kernel")
        self.U = self.add_weight(shape=(size, size), initializer="orthogonal", name="recurrent_kernel")
        self.b = self.add_weight(shape=(size,), initializer="zeros", name="bias")

    def call(self, gaps: tf.Tensor) -> tf.Tensor:
        z = self.standardise(gaps)
        first, *rest = tf.unstack(tf.concat([z, tf.ones_like(z)], axis=2), self.time_step, axis=1)  # each [z, 1]
        Wb = tf.concat([self.W, self.b[None]], axis=0)
        UWb = tf.concat([self.U, Wb], axis=0)
        h = tf.tanh(first @ Wb)
        for step in rest:
            h = tf.tanh(tf.concat([h, step], axis=1) @ UWb)
        return h

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.size_rnn)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size_rnn": self.size_rnn, "time_step": self.time_step}
