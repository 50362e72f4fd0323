"""A user's Keras layer as the cumulative hazard."""

import numpy as np
import tensorflow as tf

from original_port.hazards import Shapes, TapedHazard
from tf_tpp.errors import InputError
from tf_tpp.models.own_layer import OwnLayer, tried

TRIED_WAITS = np.geomspace(1e-3, 10, 13, dtype="float32")  # in mean gaps


class OwnHazard(TapedHazard):
    """Φ = layer(h, τ), with τ as it is. Shapes: h (rows, units); τ and Φ (rows, 1)."""

    def __init__(self, own: OwnLayer) -> None:
        super().__init__(log_mode=False, dtype="float32")
        self.layer = own.fresh()

    def build(self, input_shape: Shapes) -> None:
        h = tf.zeros((3, input_shape[1][1]))
        shape = tried(
            self.layer, f"h of shape (rows, {h.shape[1]}) and tau of shape (rows, 1)", h, tf.ones((3, 1))
        ).shape
        if shape != (3, 1):
            raise InputError(
                f"The hazard must return Φ in the shape of tau, (rows, 1). For 3 rows, {type(self.layer).__name__} "
                f"returns {shape}."
            )
        self.require_rising(h)

    def cumulative(self, z: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.layer(h, z), tf.float32)

    def require_rising(self, h: tf.Tensor) -> None:
        """A Φ that falls anywhere is no distribution, and can earn any likelihood."""
        found = np.array([self.layer(h, tf.ones_like(h[:, :1]) * tau) for tau in TRIED_WAITS])
        falls = found[1:] < found[:-1] - 1e-4 * (1 + np.abs(found[:-1]).clip(max=1e30))
        if np.isnan(found).any() or falls.any() or not (found[-1] > found[0]).any():
            raise InputError(
                f"Φ must rise with tau, and that of {type(self.layer).__name__} does not. Keep the weights between tau "
                "and Φ positive, as with exp, softplus or a NonNeg constraint and a positive start."
            )
