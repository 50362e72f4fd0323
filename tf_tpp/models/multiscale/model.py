"""The default model: the multiscale history, read by one network or averaged over a few."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tf_tpp.models.base import ANY_MARK, Model, Tensors
from tf_tpp.models.clock.cycles import Cycle
from tf_tpp.models.counting import Counting
from tf_tpp.models.history import FeatureBlock
from tf_tpp.models.multiscale import hazard
from tf_tpp.models.multiscale.features import BLOCKS, Marks, MeanLogGaps
from tf_tpp.models.multiscale.network import Network, Sizes
from tf_tpp.models.multiscale.value_blocks import Aftershocks, Values
from tf_tpp.models.parts import require_sizes


class Multiscale(Model):
    """Φ is the mean of the `members`' cumulative hazards, hedged by a chance of `surprise`.

    The next mark is one of the commonest by name, a repeat of one of the last few, or a draw from the rest.
    `counts` are the numbers of its `Counting`, as measured in the fit.
    """

    option_names = ("steps", "learning_rate", "calendar", "without")
    marks_follow_wait = True

    def __init__(
        self,
        sizes: dict[str, Any],
        members: int,
        surprise: float = 0.0,
        counts: Sequence[float] = (),
        ending: str = "",
        **shared: Any,
    ) -> None:
        super().__init__(sizes=sizes, members=members, surprise=surprise, counts=counts, ending=ending, **shared)
        if not (0 <= members <= 16 and 0 <= surprise < 1):
            raise ValueError(f"Expected up to 16 members and a chance of surprise. Received: {members}, {surprise}")
        require_sizes(sizes.values())
        self.surprise, self.ending, own = surprise, ending, Sizes(**sizes)
        self.named = commonest(self.mark_frequencies)[: own.named_marks]
        named = self.mark_frequencies[self.named]
        repeats = sum(block.depth for block in self.history.blocks if isinstance(block, Marks))
        self.choice_shares = np.concatenate([named, np.full(repeats, 0.003), [max(1 - named.sum(), 0.01)]])
        if self.mark_count > own.named_marks:
            self.mark_frequencies[self.named] = 0
            self.mark_frequencies /= self.mark_frequencies.sum()
        # By mark code + 1: 0 for no event, then a class for each named mark, and one for all others.
        self.classes = np.full(self.mark_count + 2, len(self.named) + 1, "int32")
        self.classes[np.append(0, self.named + 1)] = np.arange(len(self.named) + 1)
        choices = len(self.choice_shares) if self.mark_count else 0
        self.embedded = len(self.named) + 2 if self.mark_count >= own.embedded_from else 0
        self.networks = [
            Network(self.history.feature_count, choices, self.embedded, bool(ending), own) for _ in range(members)
        ]

    @property
    def block_kinds(self) -> Sequence[type[FeatureBlock]]:  # type: ignore[override]
        return Values, Aftershocks, MeanLogGaps, *BLOCKS

    def simulated(self, h: Any, elapsed: tf.Tensor) -> Any:
        """The hedge is there to explain a quiet that has happened. Drawn from, it would put holes into forecasts."""
        return *h[:2], self.surprise * tf.cast(elapsed > 0, elapsed.dtype), h[3]

    def encode(self, history: Tensors) -> Any:
        marks = history.get("recent_marks")
        classes = tf.gather(self.classes, history["recent_marks"] + 1) if self.embedded else None
        encoded = [network.encode(history["features"], classes) for network in self.networks]
        return encoded, marks, self.surprise, history

    def hazard(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        own, speed = hazard.warped(tau, h[3])
        intensity, cumulative = map(_mean, zip(*(hazard.hazard(terms, own) for terms, _ in h[0]), strict=True))
        log_hazard = tf.math.log(intensity + 1e-30)
        if self.surprise:
            log_hazard, cumulative = hazard.hedged(log_hazard, cumulative, own, h[2])
        return log_hazard if speed is None else log_hazard + tf.math.log(speed), cumulative

    def end_odds(self, h: Any) -> tf.Tensor:
        return _mean([net.end_odds(v) for net, (_, v) in zip(self.networks, h[0], strict=True)])

    def mark_choices(self, h: Any, tau: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        encoded, recent, *_ = h
        tau = tf.cast(tau, tf.float32)
        chances = _mean([net.mark_probabilities(v, tau) for net, (_, v) in zip(self.networks, encoded, strict=True)])
        repeats = tf.where((recent >= 0) & (recent < self.mark_count), recent, ANY_MARK)
        rows = tf.zeros_like(recent[:, :1])
        return chances, tf.concat([rows + self.named, repeats, rows + ANY_MARK], axis=1)

    def counting(self) -> Counting | None:
        return Counting(*counts) if (counts := self.settings.data["counts"]) else None

    def parameters(self) -> dict[str, Any]:
        rhythm = "not used"
        if self.clock.rhythm:
            rhythm = "time of day and day of week" if self.clock.rhythm.weekly else "time of day"
        level = "not used"
        if self.clock.level:
            level = "slow changes and odd spells" if self.clock.level.shocks else "slow changes"
        cycles = [factor.period for factor in self.clock.known if isinstance(factor, Cycle)]
        found = {"calendar": rhythm, "cycles": cycles, "level": level, "networks": len(self.networks)}
        found |= self.clock.facts()
        if self.clock.shares:
            return found | {"each sequence": "has its own rate and rhythm"}
        return found | ({"each sequence": "has its own rate, and may end"} if self.ending else {})


def commonest(mark_counts: np.ndarray) -> np.ndarray:
    """The marks' codes, commonest first."""
    return np.argsort(-mark_counts, kind="stable").astype("int32")


def _mean(parts: Sequence[tf.Tensor]) -> tf.Tensor:
    return parts[0] if len(parts) == 1 else tf.add_n(parts) / len(parts)
