"""Speed of the port's `fit_eval` on one core, and a worker's memory. Run: python -m benchmarks.port_speed [--memory]

Rounds of the three timings alternate, so that the ratios hold when the machine's speed drifts.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import click
import numpy as np
import psutil

from ablations.grid import DEFAULT, FULL_SIZE, Run, axis_cells
from ablations.sources import Synthetic
from ablations.worker import execute, start_tensorflow

start_tensorflow()

import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

from ablations.fit import build  # noqa: E402
from original_port.npp import NPP  # noqa: E402
from original_port.standardise import StandardisingLayer  # noqa: E402

BATCH, UNITS = 256, 64


class StockRNN(StandardisingLayer):
    """The encoder as the notebook has it: Keras's own SimpleRNN."""

    def build(self, input_shape: Sequence[int | None]) -> None:
        self.rnn = keras.layers.SimpleRNN(UNITS)
        self.rnn.build(input_shape)

    def call(self, gaps: tf.Tensor) -> tf.Tensor:
        return self.rnn(self.standardise(gaps))


class EpochClock(keras.callbacks.Callback):
    def __init__(self) -> None:
        super().__init__()
        self.ends: list[float] = []

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.ends.append(time.perf_counter())

    @property
    def epoch(self) -> float:
        """Seconds an epoch, validation included; the first, which traces, does not count."""
        return float(np.median(np.diff(self.ends)))


def plain_keras(T: np.ndarray, encoder: keras.layers.Layer | None) -> Callable[[], float]:
    npp = NPP(DEFAULT.time_step, UNITS, "NN", encoder=encoder, seed=1).set_data(T).set_model()
    npp.model.compile(keras.optimizers.Adam())
    x = [npp.dT_train_input.astype("float32"), npp.dT_train_target.astype("float32")]

    def epoch() -> float:
        clock = EpochClock()
        npp.model.fit(x, epochs=2, batch_size=BATCH, validation_split=0.2, verbose=0, callbacks=[clock])
        return clock.epoch

    return epoch


def matrix_products(rows: int) -> Callable[[], float]:
    """The (256 × 64)(64 × 64) products of one epoch and nothing else, by the kernel that training uses."""
    recurrent = DEFAULT.time_step - 1
    forward = recurrent + 3  # W_h, the hidden layer, and the hidden layer again for ∂Φ/∂τ
    products = round((3 * forward * 0.8 + forward * 0.2) * rows / BATCH)  # each has two more in the backward pass
    a, b = tf.random.normal((BATCH, UNITS)), tf.constant(keras.initializers.Orthogonal()((UNITS, UNITS)))

    @tf.function(autograph=False)
    def chain(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
        for _ in range(500):
            a = a @ b
        return a

    def epoch() -> float:
        chain(a, b)
        started = time.perf_counter()
        for _ in range(40):
            chain(a, b)
        return (time.perf_counter() - started) / 20_000 * products

    return epoch


def speed(rounds: int) -> None:
    source, run = Synthetic(FULL_SIZE), Run(DEFAULT, "hawkes2", 1)
    T = np.asarray(source.dataset(run).events)
    others = {
        "Keras fit, SimpleRNN": plain_keras(T, StockRNN()),
        "Keras fit, our RNN layer": plain_keras(T, None),
        "matrix products alone": matrix_products(int(0.8 * FULL_SIZE)),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ["fit_eval", *others, "fixed cost of a fit"]}
    for _ in range(rounds):
        clock, started = EpochClock(), time.perf_counter()
        build(DEFAULT, 1).set_data(T).set_model().compile().fit_eval(4, callbacks=[clock])
        seconds["fixed cost of a fit"].append(time.perf_counter() - started - len(clock.ends) * clock.epoch)
        seconds["fit_eval"].append(clock.epoch)
        for name, epoch in others.items():
            seconds[name].append(epoch())
    print(f"{'':26} seconds  ÷ an epoch of fit_eval   (medians of {rounds} rounds)")
    for name, values in seconds.items():
        print(f"{name:26} {statistics.median(values):7.3f}  {np.median(np.divide(values, seconds['fit_eval'])):5.2f}")
    result = execute(run, source)
    fixed = result["seconds"] - result["epochs"] * statistics.median(seconds["fit_eval"])
    print(f"{'fixed cost of a study run':26} {fixed:7.3f}")


def memory() -> None:
    cells = [cell for cell in axis_cells() if cell.units <= 256]
    for i in range(200):
        execute(Run(cells[i % len(cells)], "hawkes2", 1 + i // len(cells)), Synthetic(1000))
        if (i + 1) % 25 == 0:
            print(f"after run {i + 1}: {psutil.Process().memory_info().rss / 1e6:.0f} MB", flush=True)


@click.command(help=__doc__)
@click.option("--memory", "of_memory", is_flag=True, help="Follow a worker's memory over 200 small runs instead.")
@click.option("--rounds", default=5)
def main(of_memory: bool, rounds: int) -> None:
    memory() if of_memory else speed(rounds)


if __name__ == "__main__":
    main()
