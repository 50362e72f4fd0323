"""Recognising the events that a model was fitted on, from a small sample of their hashes."""

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events

SIZE = 4096


def _hashes(events: Events) -> np.ndarray:
    """A 52-bit hash of each scored event's recorded time, together with the two times before it in its sequence."""
    times = events.recorded
    if events.origin is not None:  # the origin depends on which events were read
        times = np.floor(times + 1e-7) + events.scale.epoch
    own = pd.util.hash_array(times + 0.0)
    place = np.arange(len(own)) - np.repeat(events.offsets[:-1], np.diff(events.offsets))
    for lag in (1, 2):
        own = pd.util.hash_array(own) + np.roll(own, 1) * (place >= lag)
    return (own[events.scored] >> np.uint64(12)).astype(np.int64)


def fingerprint(events: Events) -> list[int]:
    """The smallest hashes, which are a random sample that any other reading of the same events agrees on."""
    hashes = _hashes(events)
    return np.sort(np.partition(hashes, SIZE)[:SIZE] if len(hashes) > SIZE else hashes).tolist()


def share_seen(sample: list[int], events: Events) -> float:
    hashes = _hashes(events)
    if len(sample) == SIZE:
        hashes = hashes[hashes <= sample[-1]]
    return float(np.isin(hashes, sample).mean()) if len(hashes) else 0.0
