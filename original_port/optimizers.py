"""Adam, RMSprop and Nadam as TensorFlow 1.15 defined them. Keras 3's RMSprop and Nadam take different steps."""

import keras
import tensorflow as tf

EPSILON = 1e-7


@keras.saving.register_keras_serializable(package="original_port")
class Adam(keras.optimizers.Adam):
    """Keras's Adam, each update done by TensorFlow's fused kernel instead of a dozen small ones."""

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        i, t = self._get_variable_index(variable), tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[i].value.handle,
            v=self._velocities[i].value.handle,
            beta1_power=self.beta_1**t,
            beta2_power=self.beta_2**t,
            lr=tf.cast(learning_rate, variable.dtype),
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


@keras.saving.register_keras_serializable(package="original_port")
class RMSprop(keras.optimizers.Optimizer):
    """v ← 0.9 v + 0.1 g²;  w ← w − lr g / (√v + ε). Keras 3 puts ε inside the root."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self.v = self.add_optimizer_variables(variables, "v")

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        v = self.v[self._get_variable_index(variable)]
        self.assign(v, 0.9 * v + 0.1 * tf.square(gradient))
        self.assign_sub(variable, tf.cast(learning_rate, variable.dtype) * gradient / (tf.sqrt(v) + EPSILON))


@keras.saving.register_keras_serializable(package="original_port")
class Nadam(keras.optimizers.Optimizer):
    """Adam with Nesterov momentum u_t = 0.9 (1 − 0.5 · 0.96^(0.004 t)). Keras 3 leaves out the 0.004."""

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self.m, self.v = self.add_optimizer_variables(variables, ["m", "v"])

    def update_step(self, gradient: tf.Tensor, variable: tf.Variable, learning_rate: tf.Tensor) -> None:
        def u(t: tf.Tensor) -> tf.Tensor:
            return 0.9 * (1 - 0.5 * 0.96 ** (0.004 * t))

        i, t = self._get_variable_index(variable), tf.cast(self.iterations + 1, variable.dtype)
        m, v = self.m[i], self.v[i]
        # P = u_1 ⋯ u_t enters only as 1 − P, which is exactly 1 in float32 well before 32 factors.
        steps = tf.range(1.0, 33.0, dtype=variable.dtype)
        P = tf.reduce_prod(tf.where(steps <= t, u(steps), 1.0))
        self.assign(m, 0.9 * m + 0.1 * gradient)
        self.assign(v, 0.999 * v + 0.001 * tf.square(gradient))
        ahead = (1 - u(t)) / (1 - P) * gradient + u(t + 1) / (1 - P * u(t + 1)) * m
        rate = tf.cast(learning_rate, variable.dtype)
        self.assign_sub(variable, rate * ahead / (tf.sqrt(v / (1 - 0.999**t)) + EPSILON))


OPTIMIZERS = {"adam": Adam, "rmsprop": RMSprop, "nadam": Nadam}
