"""History encoders that can stand in for the port's RNN: each turns a window of past gaps into one vector."""

from functools import partial
from typing import Any

import keras
import tensorflow as tf

from original_port.rnn import RNN_PP
from original_port.standardise import StandardisingLayer
from tf_tpp.errors import InputError
from tf_tpp.models import ENCODERS
from tf_tpp.models.own_layer import OwnLayer, tried


@keras.saving.register_keras_serializable(package="tf_tpp")
class WindowEncoder(StandardisingLayer):
    """The standardised window through a GRU, an LSTM, one tanh layer ('mlp'), or as it is ('linear').

    Shapes: gaps (rows, time_step, 1), oldest first; returns (rows, units), or (rows, time_step) for 'linear'.
    """

    def __init__(self, kind: str, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if kind not in ENCODERS[1:]:
            raise ValueError(f"Expected kind to be one of {ENCODERS[1:]}. Received: {kind!r}")
        self.kind, self.units = kind, units

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        if self.kind in ("gru", "lstm"):
            recurrent = keras.layers.GRU if self.kind == "gru" else keras.layers.LSTM
            self.layer = recurrent(self.units, unroll=True, dtype=self.dtype)
            self.layer.build(input_shape)
        else:
            dense = partial(keras.layers.Dense, self.units, "tanh")
            self.layer = (dense if self.kind == "mlp" else keras.layers.Identity)(dtype=self.dtype)
            self.layer.build(input_shape[:2])

    def call(self, gaps: tf.Tensor) -> tf.Tensor:
        z = self.standardise(gaps)
        return self.layer(z if self.kind in ("gru", "lstm") else tf.squeeze(z, axis=2))

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], input_shape[1] if self.kind == "linear" else self.units)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"kind": self.kind, "units": self.units}


class OwnEncoder(StandardisingLayer):
    """The standardised window through a user's layer. Shapes: (rows, time_step, 1) to (rows, any number)."""

    def __init__(self, own: OwnLayer) -> None:
        super().__init__(dtype="float32")
        self.layer = own.fresh()

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        window = tf.zeros((3, *input_shape[1:]))
        shape = tried(self.layer, f"log gaps of shape (rows, {input_shape[1]}, 1)", window).shape
        if len(shape) != 2 or shape[0] != 3:
            raise InputError(
                f"The encoder must return one vector for each row, of shape (rows, units). Given {window.shape}, "
                f"{type(self.layer).__name__} returns {shape}. Flatten or pool its output."
            )
        self.width = shape[1]

    def call(self, gaps: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.layer(self.standardise(gaps)), tf.float32)

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return (input_shape[0], self.width)


def window_encoder(kind: str | OwnLayer, units: int, time_step: int) -> StandardisingLayer:
    """The one of `ENCODERS` with that name, or the user's."""
    if isinstance(kind, OwnLayer):
        return OwnEncoder(kind)
    return RNN_PP(units, time_step, dtype="float32") if kind == "rnn" else WindowEncoder(kind, units, dtype="float32")
