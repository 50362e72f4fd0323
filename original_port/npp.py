"""Notebook cell 5: `NPP`, which joins the RNN to a hazard and holds the protocol for data, training and scoring."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import keras
import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from original_port.hazards import HAZARD_NN, HAZARD_const, HAZARD_exp, HAZARD_pc
from original_port.loop import chunked, epoch_function
from original_port.optimizers import OPTIMIZERS
from original_port.rnn import RNN_PP

HAZARD_TYPES = ("const", "exp", "pc", "NN")


class Rows(NamedTuple):
    """Ready-made rows for `NPP.set_data`: windows of gaps (rows, time_step), and the gap after each (rows,)."""

    train_input: np.ndarray
    train_target: np.ndarray
    test_input: np.ndarray
    test_target: np.ndarray


@keras.saving.register_keras_serializable(package="original_port")
class LikelihoodLoss(keras.layers.Layer):
    """Passes LL through and makes −mean(LL) the model's loss. Keras 3 takes such a loss only from inside a layer."""

    def call(self, LL: tf.Tensor) -> tf.Tensor:
        self.add_loss(-tf.reduce_mean(LL))
        return LL

    def compute_output_shape(self, input_shape: tuple[int | None, ...]) -> tuple[int | None, ...]:
        return input_shape


class NPP:
    """A neural point process: `NPP(20, 64, "NN").set_data(T).set_model().compile().fit_eval()`, then `.mnll`, `.mae`.

    `type_hazard` is 'const', 'exp', 'pc', 'NN' or a layer like those; `encoder` is a layer that replaces `RNN_PP`.
    `activation` and `non_negative` go to `HAZARD_NN`. `seed` fixes the initial weights and the shuffling.
    """

    def __init__(
        self,
        time_step: int,
        size_rnn: int,
        type_hazard: str | keras.layers.Layer,
        size_layer: int = 2,
        size_nn: int = 64,
        size_div: int = 128,
        log_mode: bool = True,
        *,
        activation: str = "tanh",
        non_negative: bool | Sequence[bool] = True,
        encoder: keras.layers.Layer | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(type_hazard, keras.layers.Layer) and type_hazard not in HAZARD_TYPES:
            raise ValueError(f"Expected type_hazard to be one of {HAZARD_TYPES} or a layer. Received: {type_hazard!r}")
        self.time_step, self.size_rnn, self.type_hazard = time_step, size_rnn, type_hazard
        self.size_layer, self.size_nn, self.size_div, self.log_mode = size_layer, size_nn, size_div, log_mode
        self.activation, self.non_negative, self.encoder, self.seed = activation, non_negative, encoder, seed

    def set_data(self, T: np.ndarray | Rows, *, train_size: float = 0.8) -> Self:
        """Cut the times `T` into rows. The last 20% test; the `train_size` of all events before them train."""
        rows = T if isinstance(T, Rows) else self._cut(np.asarray(T, "float64"), train_size)
        self.n_train, self.n_test = len(rows.train_target), len(rows.test_target)
        if np.ptp(rows.train_target) == 0:
            raise ValueError("Expected gaps that vary. All training gaps are equal, so they cannot be standardised.")
        order = np.random.RandomState(0).permutation(self.n_train)
        self.dT_train_input = rows.train_input[order].reshape(self.n_train, self.time_step, 1)
        self.dT_train_target = rows.train_target[order].reshape(self.n_train, 1)
        self.dT_test_input = rows.test_input.reshape(self.n_test, self.time_step, 1)
        self.dT_test_target = rows.test_target.reshape(self.n_test, 1)
        self.t_max = 1.001 * max(self.dT_train_target.max(), self.dT_test_target.max())
        return self

    def _cut(self, T: np.ndarray, train_size: float) -> Rows:
        if T.ndim != 1 or not np.isfinite(T).all():
            raise ValueError("Expected T to be a flat array of finite times.")
        if (stalled := np.flatnonzero(np.diff(T) <= 0)).size:
            i = stalled[0]
            raise ValueError(f"Expected strictly increasing times. Received: T[{i}] = {T[i]}, T[{i + 1}] = {T[i + 1]}")
        if not 0 < train_size <= 0.8:
            raise ValueError(f"Expected 0 < train_size <= 0.8. Received: {train_size}")
        n_tr, n_used = int(0.8 * len(T)), int(train_size * len(T))
        n_train = n_used - self.time_step - 1
        if n_train < 2:
            raise ValueError(
                f"Too few events: time_step={self.time_step} needs {self.time_step + 3} to train on. "
                f"Received: {n_used}, of {len(T)} in all"
            )
        rows = sliding_window_view(np.diff(T[n_tr - n_used :]), self.time_step + 1)
        return Rows(rows[:n_train, :-1], rows[:n_train, -1], rows[n_train:, :-1], rows[n_train:, -1])

    def set_model(self) -> Self:
        if self.seed is not None:
            random.seed(self.seed)  # Keras's initialisers take their seeds from here; NumPy's generator is left alone
            tf.random.set_seed(self.seed)
        self._shuffler = np.random.default_rng(random.getrandbits(64))
        self.rnn = self.encoder or RNN_PP(self.size_rnn, self.time_step, self.log_mode, dtype="float32")
        self.layer_hazard = self._hazard()
        for layer in (self.rnn, self.layer_hazard):
            if hasattr(layer, "normalize_input"):
                layer.normalize_input(self.dT_train_target)

        history = keras.Input((self.time_step, 1), dtype="float32", name="history")
        tau = keras.Input((1,), dtype="float32", name="tau")
        h = self.rnn(history)
        LL, log_l, Int_l = self.layer_hazard([tau, h])
        self.model = keras.Model([history, tau], [LikelihoodLoss(dtype="float32")(LL), log_l, Int_l])

        rnn, hazard = self.rnn, self.layer_hazard
        self.encode = chunked(lambda history: rnn(history))
        self.evaluate_hazard = chunked(lambda tau, h: tf.concat(hazard([tau, h]), axis=1))
        self._cumulative = chunked(lambda tau, h: hazard([tau, h])[2])
        return self

    def _hazard(self) -> keras.layers.Layer:
        match self.type_hazard:
            case "const":
                return HAZARD_const(dtype="float32")
            case "exp":
                return HAZARD_exp(dtype="float32")
            case "pc":
                return HAZARD_pc(self.size_div, self.t_max, dtype="float32")
            case "NN":
                options: dict[str, Any] = {"activation": self.activation, "non_negative": self.non_negative}
                return HAZARD_NN(self.size_layer, self.size_nn, self.log_mode, dtype="float32", **options)
        return self.type_hazard

    def compile(self, lr: float = 1e-3, optimizer: str = "adam") -> Self:
        if optimizer not in OPTIMIZERS:
            raise ValueError(f"Expected optimizer to be one of {tuple(OPTIMIZERS)}. Received: {optimizer!r}")
        self.model.compile(OPTIMIZERS[optimizer](learning_rate=float(lr)), jit_compile=False)
        return self

    def fit_eval(
        self, epochs: int = 100, batch_size: int = 256, *, callbacks: Sequence[keras.callbacks.Callback] = ()
    ) -> Self:
        """Train on 80% of the training rows, stop by the other 20%, and score the test rows.

        Sets `history`, `val_loss`, `stop_reason`, `mnll` and `mae`. `callbacks` hear of each epoch's end.
        Raises FloatingPointError if no epoch has a finite validation loss.
        """
        n_fit = int(0.8 * self.n_train)
        x, y = self.dT_train_input, self.dT_train_target
        train_epoch = epoch_function(self.model, x[:n_fit], y[:n_fit], batch_size)
        stopping = self.CustomEarlyStopping()
        listeners = keras.callbacks.CallbackList([stopping, *callbacks], model=self.model)
        curve = []
        listeners.on_train_begin()
        for epoch in range(epochs):
            loss = train_epoch(self._shuffler.permutation(n_fit))
            val_loss = float(self._losses(x[n_fit:], y[n_fit:]).mean(dtype="float64"))
            curve.append({"loss": loss, "val_loss": val_loss})
            listeners.on_epoch_end(epoch, curve[-1])
            if self.model.stop_training:
                break
        listeners.on_train_end()

        self.history = {key: np.array([logs[key] for logs in curve]) for key in ("loss", "val_loss")}
        self.val_loss, self.stop_reason = stopping.best_val_loss, stopping.stop_reason
        if not math.isfinite(self.val_loss):
            raise FloatingPointError("Training gave no finite validation loss. Try a lower learning rate.")
        self.mnll = float(self.scores().mean(dtype="float64"))
        self.mae = self.mean_absolute_error()
        return self

    class CustomEarlyStopping(keras.callbacks.Callback):
        """Keeps the weights of the lowest validation loss, restores them at the end, and records why training ended.

        'worsened': an epoch is more than 0.05 above the best. 'plateau': after epoch 15, 20, …, the best has gained
        less than 0.001 in five epochs. 'non_finite': the validation loss is NaN or infinite. Otherwise 'max_epochs'.
        """

        def on_train_begin(self, logs: Mapping[str, float] | None = None) -> None:
            self.best_val_loss, self.stop_reason = math.inf, "max_epochs"
            self.best_by_epoch: list[float] = []
            self.best_weights = None
            self.model.stop_training = False

        def on_epoch_end(self, epoch: int, logs: Mapping[str, float]) -> None:
            val_loss, done = logs["val_loss"], epoch + 1
            if -math.inf < val_loss < self.best_val_loss:
                self.best_val_loss, self.best_weights = val_loss, self.model.get_weights()
            self.best_by_epoch.append(self.best_val_loss)
            if not math.isfinite(val_loss):
                self.stop_reason = "non_finite"
            elif val_loss > self.best_val_loss + 0.05:
                self.stop_reason = "worsened"
            elif done >= 15 and done % 5 == 0 and self.best_val_loss > self.best_by_epoch[-6] - 0.001:
                self.stop_reason = "plateau"
            self.model.stop_training = self.stop_reason != "max_epochs"

        def on_train_end(self, logs: Mapping[str, float] | None = None) -> None:
            if self.best_weights is not None:
                self.model.set_weights(self.best_weights)

    def _losses(self, history: np.ndarray, tau: np.ndarray) -> np.ndarray:
        return -self.evaluate_hazard(tau, self.encode(history))[:, 0]

    def scores(self) -> np.ndarray:
        """−LL of each test row."""
        return self._losses(self.dT_test_input, self.dT_test_target)

    def bisect_target(self, taus: np.ndarray, *, h: np.ndarray | None = None) -> np.ndarray:
        """Φ(taus) − log 2 for the test rows, which is 0 at the median. `h` saves encoding their histories again."""
        return self._cumulative(taus, self.encode(self.dT_test_input) if h is None else h) - math.log(2)

    def median_prediction(self, l: np.ndarray, r: np.ndarray) -> np.ndarray:
        h = self.encode(self.dT_test_input)
        for _ in range(13):
            middle = (l + r) / 2
            too_short = self.bisect_target(middle, h=h) < 0
            l, r = np.where(too_short, middle, l), np.where(too_short, r, middle)
        return (l + r) / 2

    def mean_absolute_error(self) -> float:
        mean_gap = np.full((self.n_test, 1), self.dT_train_target.mean())
        return float(np.abs(self.median_prediction(1e-4 * mean_gap, 100 * mean_gap) - self.dT_test_target).mean())

    def _named_variables(self) -> dict[str, keras.Variable]:
        """Weights as `<layer>_<weight>`, such as `rnn_kernel` and `hidden2_bias`; the hazard's own keep bare names."""
        names = ("_".join(weight.path.split("/")[-2:]) for weight in self.model.weights)
        bare = (name.removeprefix(f"{self.layer_hazard.name}_") for name in names)
        return dict(zip(bare, self.model.weights, strict=True))

    def get_named_weights(self) -> dict[str, np.ndarray]:
        return {name: variable.numpy() for name, variable in self._named_variables().items()}

    def set_named_weights(self, mapping: Mapping[str, np.ndarray]) -> Self:
        variables = self._named_variables()
        missing, extra = sorted(set(variables) - set(mapping)), sorted(set(mapping) - set(variables))
        if missing or extra:
            raise ValueError(f"Expected exactly the model's weights. Missing: {missing}. Extra: {extra}")
        for name, variable in variables.items():
            variable.assign(mapping[name])
        return self
