"""Two readings of the study's "only one perceptron", whose code is unpublished. z is (rows, 1), h (rows, units)."""

import keras
import tensorflow as tf

from original_port.constraints import monotone_dense
from original_port.hazards import Shapes, TapedHazard


@keras.saving.register_keras_serializable(package="ablations")
class OnePerceptron(TapedHazard):
    """Φ = softplus(w z + v·h + b), w ≥ 0: a log-logistic wait."""

    def build(self, input_shape: Shapes) -> None:
        self.elapsed = monotone_dense(1, "elapsed", use_bias=False)
        self.history = keras.layers.Dense(1, name="history")
        self.elapsed.build(input_shape[0])
        self.history.build(input_shape[1])

    def cumulative(self, z: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        return tf.nn.softplus(self.elapsed(z) + self.history(h))


@keras.saving.register_keras_serializable(package="ablations")
class OnePerceptronTanh(TapedHazard):
    """Φ = softplus(Σ_i w_i tanh(z + h_i) + b), w ≥ 0: what remains when only the last Dense layer is kept."""

    def build(self, input_shape: Shapes) -> None:
        self.last = monotone_dense(1, "output", activation="softplus")
        self.last.build(input_shape[1])

    def cumulative(self, z: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        return self.last(tf.tanh(z + h))


HEADS = {"one_perceptron": OnePerceptron, "one_perceptron_tanh": OnePerceptronTanh}
