"""The default model: the multiscale history, read by one network or averaged over a few."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.models import head, history
from tf_tpp.models.base import ANY_MARK, Histories, Model
from tf_tpp.models.network import Network
from tf_tpp.models.steps import Steps

# Stored models depend on these.
TRACKED_MARKS = 12  # the commonest marks have features of their own
NAMED_MARKS = 256  # and this many have an output of their own


class Multiscale(Model):
    """Φ is the mean of the `members`' cumulative hazards, hedged by a chance of `surprise`.

    `summary` holds the arguments of the history that were measured in training.
    The next mark is one of the commonest by name, a repeat of one of the last few, or a draw from the rest.
    """

    memory = history.MEMORY
    option_names = ("steps", "learning_rate", "calendar")

    def __init__(self, summary: dict[str, Any], members: int, surprise: float = 0.0, **shared: Any) -> None:
        super().__init__(summary=summary, members=members, surprise=surprise, **shared)
        if not (0 <= members <= 16 and 0 <= surprise < 1):
            raise ValueError(f"Expected up to 16 members and a chance of surprise. Received: {members}, {surprise}")
        self.surprise = surprise
        self.named = np.argsort(-self.mark_frequencies, kind="stable")[:NAMED_MARKS].astype("int32")
        self.history = history.MultiscaleHistory(
            self.unit, self.mark_count > 0, tracked=self.named[:TRACKED_MARKS].tolist(), **summary
        )
        self.feature_count, self.mark_depth = self.history.feature_count, self.history.mark_depth
        named = self.mark_frequencies[self.named]
        rest = max(1 - named.sum(), 0.01)
        self.choice_shares = np.concatenate([named, np.full(self.mark_depth, 0.003), [rest]])
        if self.mark_count > NAMED_MARKS:
            self.mark_frequencies[self.named] = 0
            self.mark_frequencies /= self.mark_frequencies.sum()
        # By mark code + 1: 0 for no event, then a class for each named mark, and one for all others.
        self.classes = np.full(self.mark_count + 2, len(self.named) + 1, "int32")
        self.classes[np.append(0, self.named + 1)] = np.arange(len(self.named) + 1)
        choices = len(self.choice_shares) if self.mark_count else 0
        embedded = len(self.named) + 2 if self.mark_count > TRACKED_MARKS else 0
        self.networks = [Network(self.feature_count, choices, embedded) for _ in range(members)]

    def initial_state(self) -> np.ndarray:
        return self.history.initial

    def advance(self, steps: Steps, state: np.ndarray) -> tuple[Histories, np.ndarray]:
        features, marks, unit, state = self.history.advance(steps, state)
        return Histories(features.T, marks.T, unit), state

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        """A simulated burst is no evidence that the world has sped up. Taken as such, it would feed on itself."""
        return self.history.anchored(state)

    def simulated(self, h: Any, elapsed: tf.Tensor) -> Any:
        """The hedge is there to explain a quiet that has happened. Drawn from, it would put holes into forecasts."""
        return *h[:2], self.surprise * tf.cast(elapsed > 0, elapsed.dtype)

    def encode(self, features: tf.Tensor, marks: tf.Tensor) -> Any:
        classes = tf.gather(self.classes, marks + 1) if self.mark_count > TRACKED_MARKS else None
        return [network.encode(features, classes) for network in self.networks], marks, self.surprise

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        intensity, cumulative = map(_mean, zip(*(head.hazard(terms, tau) for terms, _ in h[0]), strict=True))
        log_hazard = tf.math.log(intensity + 1e-30)
        return head.hedged(log_hazard, cumulative, tau, h[2]) if self.surprise else (log_hazard, cumulative)

    def mark_choices(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        encoded, recent, _ = h
        tau = tf.cast(tau, tf.float32)
        chances = _mean([net.mark_probabilities(v, tau) for net, (_, v) in zip(self.networks, encoded, strict=True)])
        repeats = tf.where((recent >= 0) & (recent < self.mark_count), recent, ANY_MARK)
        rows = tf.zeros_like(recent[:, :1])
        return chances, tf.concat([rows + self.named, repeats, rows + ANY_MARK], axis=1)

    def parameters(self) -> dict[str, Any]:
        rhythm = "not used"
        if self.calendar:
            rhythm = "time of day and day of week" if self.calendar.weekly else "time of day"
        return {"calendar": rhythm, "networks": len(self.networks)}


def _mean(parts: Sequence[tf.Tensor]) -> tf.Tensor:
    return parts[0] if len(parts) == 1 else tf.add_n(parts) / len(parts)
