"""Calling a TensorFlow function on named columns of any length, with one tracing."""

from collections.abc import Callable
from functools import cache
from typing import Any

import tensorflow as tf

from original_port.loop import chunked
from tf_tpp.data.columns import Columns


def on_columns(function: Callable[[dict[str, tf.Tensor]], Any], rows: int) -> Callable[[Columns], Any]:
    """`function`, which works row by row on a mapping of tensors, applied to that many `rows` at a time."""

    @cache
    def named(*names: str) -> Callable[..., Any]:
        return chunked(lambda *tensors: function(dict(zip(names, tensors, strict=True))), rows, None)

    return lambda columns: named(*columns)(*columns.values())
