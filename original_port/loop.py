"""What `Model.fit` and `Model.predict` do in the notebook, without their cost per batch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

CHUNK = 1024  # rows evaluated at once: small enough to stay in the processor's cache


def epoch_function(
    model: keras.Model, history: np.ndarray, tau: np.ndarray, batch_size: int
) -> Callable[[np.ndarray], float]:
    """Return a function that trains on the rows in a given order, in one graph call, and returns their mean loss.

    The short last batch is filled up with copies of its last row that weigh nothing, so all batches have one shape.
    """
    rows, batches = len(tau), -(-len(tau) // batch_size)
    filler = batches * batch_size - rows
    real = np.pad(np.ones(rows, "float32"), (0, filler)).reshape(batches, batch_size, 1)
    sizes = real.sum(axis=1, keepdims=True)
    data = [tf.constant(array, "float32") for array in (history, tau, real / sizes)]
    weights = model.trainable_weights
    if not model.optimizer.built:
        model.optimizer.build(weights)

    @tf.function(autograph=False)
    def run(order: tf.Tensor, history: tf.Tensor, tau: tf.Tensor, share: tf.Tensor) -> tf.Tensor:
        def step(i: tf.Tensor, losses: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            batch, batch_share = [tf.gather(history, order[i]), tf.gather(tau, order[i])], share[i]
            with tf.GradientTape() as tape:
                loss = -tf.reduce_sum(model(batch, training=True)[0] * batch_share)
            model.optimizer.apply(tape.gradient(loss, weights), weights)
            return i + 1, losses.write(i, loss)

        start = (0, tf.TensorArray(tf.float32, batches))
        return tf.while_loop(lambda i, _: i < batches, step, start, parallel_iterations=1)[1].stack()

    def epoch(order: np.ndarray) -> float:
        losses = run(np.pad(order, (0, filler), mode="edge").reshape(batches, batch_size), *data).numpy()
        return float(np.average(losses.astype("float64"), weights=sizes.ravel()))

    return epoch


def chunked(function: Callable[..., Any], rows: int = CHUNK, dtype: str | None = "float32") -> Callable[..., Any]:
    """Return `function`, which works row by row, for arrays of any number of rows. It is traced on first use.

    The arrays are given to it as `dtype`, or as they are if that is None.
    """

    @cache
    def traced(*forms: tuple[tuple[int, ...], np.dtype]) -> Any:
        specs = (tf.TensorSpec((None, *shape), kind) for shape, kind in forms)
        return tf.function(function, autograph=False).get_concrete_function(*specs)

    def apply(*arrays: np.ndarray) -> Any:
        graph = traced(*((a.shape[1:], np.dtype(dtype or a.dtype)) for a in arrays))
        begins = range(0, max(len(arrays[0]), 1), rows)
        chunks = [graph(*(tf.constant(np.asarray(a[i : i + rows], dtype)) for a in arrays)) for i in begins]
        return tf.nest.map_structure(lambda *parts: np.concatenate([part.numpy() for part in parts]), *chunks)

    return apply
