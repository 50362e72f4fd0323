"""A feature block, and the history that several of them make."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.models.history.batch import NO_EVENT, EventBatch
from tf_tpp.models.parts import Part


class FeatureBlock(Part):
    """Some features of the past, with the state that they are computed from. One code serves fits and simulations."""

    reads_clock: ClassVar[bool] = False  # whether it needs the batch's `clock`
    passes_on: ClassVar[tuple[str, ...]] = ()  # the columns that it adds to the batch for the hazard

    def initial_state(self) -> np.ndarray:
        """(channels,) what is remembered before a sequence starts."""
        return np.zeros(0)

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The features (features, events) and the state (channels, events) after each event.

        `state` (channels, runs) is that before each run.
        """
        raise NotImplementedError

    def scaling(self, sample: np.ndarray) -> np.ndarray:
        """What a network should multiply the centred features by, given a training sample (rows, features)."""
        return 1 / (sample.std(axis=0) + 1e-3)

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        """The state (channels, paths) that simulated events continue from."""
        return state


class History:
    """The blocks' features side by side, and their states stacked.

    `advance` gives the columns `features` (events, features), `unit` (the busy time that the hazard calls 1: the
    model's own, unless a block moves it) and whatever else the blocks pass on. No event further back than `memory`
    matters; None sets no bound.
    """

    def __init__(self, blocks: Sequence[FeatureBlock], unit: float, memory: int | None) -> None:
        self.blocks, self.unit, self.memory = blocks, unit, memory
        self.reads_clock = any(block.reads_clock for block in blocks)
        states = [block.initial_state() for block in blocks]
        self.initial = np.concatenate([np.zeros(0), *states])
        self._channels = _slices(map(len, states))
        start = Columns(gap=np.full(1, np.nan), mark=np.full(1, NO_EVENT), sequence=np.zeros(1, int), clock=np.zeros(1))
        features = self._each(EventBatch(start, np.arange(2)), self.initial[:, None])[0]
        self.places = _slices(map(len, features))  # of each block's features among all
        self.feature_count = sum(map(len, features))

    def _each(self, batch: EventBatch, state: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        features, after = [], np.empty_like(state)
        batch.fields["unit"] = np.full(len(batch), self.unit)
        for block, channels in zip(self.blocks, self._channels, strict=True):
            own, states = block.advance(batch, state[channels])
            features.append(own)
            after[channels] = states[:, batch.lasts]
        return features, after

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[Columns, np.ndarray]:
        """The history after each event, and the state (channels, runs) after each run, given that before it."""
        features, state = self._each(batch, state)
        passed = {name: batch[name] for block in self.blocks for name in block.passes_on}
        joined = np.concatenate([np.zeros((0, len(batch))), *features], dtype="float32")
        return Columns(passed, features=joined.T, unit=batch["unit"]), state

    def scaling(self, sample: np.ndarray) -> np.ndarray:
        return np.concatenate([b.scaling(sample[:, own]) for b, own in zip(self.blocks, self.places, strict=True)])

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        parts = (block.before_simulation(state[own]) for block, own in zip(self.blocks, self._channels, strict=True))
        return np.concatenate([state[:0], *parts])


def _slices(sizes: Iterable[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(np.cumsum([0, *sizes]).tolist())]
