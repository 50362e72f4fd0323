"""The standardisation of gaps that the RNN and the neural hazard share."""

from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf


class StandardisingLayer(keras.layers.Layer):
    """A layer that reads a gap x as z = (log x − mu_x) / sigma_x, or as (x − mu_x) / sigma_x without `log_mode`."""

    def __init__(self, log_mode: bool = True, *, mu_x: float = 0.0, sigma_x: float = 1.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.log_mode, self.mu_x, self.sigma_x = log_mode, mu_x, sigma_x

    def normalize_input(self, x: np.ndarray) -> Self:
        """Take mu_x and sigma_x from the gaps `x`."""
        x = np.log(x) if self.log_mode else np.asarray(x)
        self.mu_x, self.sigma_x = float(x.mean()), float(x.std())
        return self

    def standardise(self, x: tf.Tensor) -> tf.Tensor:
        return ((tf.math.log(x) if self.log_mode else x) - self.mu_x) / self.sigma_x

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"log_mode": self.log_mode, "mu_x": self.mu_x, "sigma_x": self.sigma_x}
