"""Recognising the events that a model was fitted on, from a small sample of their hashes."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events

SIZE = 4096
Stored = dict[str, Any] | list[int]  # a `Fingerprint`; in files of format 1, hashes of runs of three times


@dataclass(frozen=True)
class Fingerprint:
    """The scored events of a fit, each known by its time, so that no filter or window changes what it is.

    Attributes:
        hashes: the smallest ones, which are a random sample that any other reading of the same events agrees on.
        count, first, last: of all the events, and the `_stamps` that they span.
        by_sequence: whether an event is also known by its sequence's name, since most share their time with another.
    """

    hashes: list[int]
    count: int
    first: float
    last: float
    by_sequence: bool

    @classmethod
    def of(cls, events: Events) -> Fingerprint:
        stamps = _stamps(events)
        by_sequence = len(events.sequence_names) > 1 and len(pd.unique(stamps)) < len(stamps) / 2
        hashes = _hashes(events, stamps, by_sequence)
        sample = np.sort(np.partition(hashes, SIZE)[:SIZE] if len(hashes) > SIZE else hashes)
        return cls(sample.tolist(), len(hashes), float(stamps.min()), float(stamps.max()), by_sequence)

    def share(self, events: Events) -> float:
        """Of the scored events. On a grid, times also match by chance: as often as they do when moved by a tick."""
        stamps = _stamps(events)
        inside = (self.first <= stamps) & (stamps <= self.last)
        if not inside.any():
            return 0.0
        most = min(self.count, int(inside.sum()))  # that can have been seen
        matched, possible = self._matches(events, stamps, inside)
        seen = 1.0
        if matched < possible:
            chance = 0.0
            if events.tick:
                moved, tried = self._matches(events, _stamps(events, events.tick), inside)
                chance = possible * moved / max(tried, 1)
            seen = (matched - chance) / (possible - chance) if matched > chance + 4 * np.sqrt(chance) else 0.0
        return seen * most / len(stamps)

    def _matches(self, events: Events, stamps: np.ndarray, chosen: np.ndarray) -> tuple[int, int]:
        """How many of the chosen events are in the sample, and how many would be if one set held the other."""
        hashes = _hashes(events, stamps, self.by_sequence)[chosen]
        if self.count > len(self.hashes):
            hashes = hashes[hashes <= self.hashes[-1]]
        return int(np.isin(hashes, self.hashes).sum()), min(len(hashes), len(self.hashes))


def _stamps(events: Events, shift: float = 0.0) -> np.ndarray:
    """The scored events' recorded times, in a form that depends neither on the origin nor on rounding errors."""
    times = events.recorded[events.scored] + shift
    if events.dated:
        return np.rint(times * 1e6) + events.scale.epoch * 1e6
    fraction, exponent = np.frexp(times + 0.0)
    return np.ldexp(np.rint(fraction * 2.0**44), exponent - 44)


def _hashes(events: Events, stamps: np.ndarray, by_sequence: bool) -> np.ndarray:
    """52 bits for each stamp. Equal ones are told apart by their number, so that each counts."""
    own = pd.util.hash_array(stamps)
    if by_sequence:
        names = pd.util.hash_array(np.array(events.sequence_names, object), categorize=False)
        own += names[events.owners[events.scored]]
    order = np.argsort(own)
    own[order] += (np.arange(len(own)) - np.searchsorted(own[order], own[order])).astype(np.uint64)
    return (pd.util.hash_array(own) >> np.uint64(12)).astype(np.int64)


def _share_of_runs(sample: list[int], events: Events) -> float:
    """By format 1's hashes, each of a recorded time together with the two before it in its sequence."""
    times = np.floor(events.recorded + 1e-7) + events.scale.epoch if events.dated else events.recorded
    own = pd.util.hash_array(times + 0.0)
    place = np.arange(len(own)) - np.repeat(events.offsets[:-1], np.diff(events.offsets))
    for lag in (1, 2):
        own = pd.util.hash_array(own) + np.roll(own, 1) * (place >= lag)
    hashes = (own[events.scored] >> np.uint64(12)).astype(np.int64)
    if len(sample) == SIZE:
        hashes = hashes[hashes <= sample[-1]]
    return float(np.isin(hashes, sample).mean()) if len(hashes) else 0.0


def fingerprint(events: Events) -> Stored:
    return vars(Fingerprint.of(events))


def checked(stored: Any) -> Stored:
    """What a model's file holds. Raises `TypeError` if that is no fingerprint."""
    return asdict(Fingerprint(**stored)) if isinstance(stored, dict) else list(stored)


def share_seen(stored: Stored, events: Events) -> float:
    return Fingerprint(**stored).share(events) if isinstance(stored, dict) else _share_of_runs(stored, events)
