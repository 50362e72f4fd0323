"""Calling a TensorFlow function on NumPy arrays of any length, with one tracing."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.models.base import Model


def input_specs(model: Model) -> list[tf.TensorSpec]:
    """Of the arguments of `model.encode`."""
    return [tf.TensorSpec([None, model.feature_count], tf.float32), tf.TensorSpec([None, model.mark_depth], tf.int32)]


class Graph:
    """A function from rows to a list of results by row, traced on first use and applied to `size` rows at a time."""

    def __init__(self, function: Callable[..., Sequence[tf.Tensor]], specs: Sequence[tf.TensorSpec], size: int) -> None:
        self.function, self.specs, self.size = function, specs, size

    @cached_property
    def _traced(self) -> Any:
        return tf.function(self.function, autograph=False).get_concrete_function(*self.specs)

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        begins = range(0, max(len(arrays[0]), 1), self.size)
        chunks = [self._traced(*(tf.constant(array[i : i + self.size]) for array in arrays)) for i in begins]
        return [np.concatenate([part.numpy() for part in parts]) for parts in zip(*chunks, strict=True)]
