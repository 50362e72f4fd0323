"""What a clock's factors are learned from: how many events came, and how much time was watched, until any moment."""

import numpy as np

from tf_tpp.models.clock.timeline import Timeline
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes


class Record:
    """Waits on a timeline. Watched time is in its busy time, and leaves out the `holes`.

    Attributes:
        opened: (waits,) when each began; an undeclared start is put at the first event.
        events, watched: (waits,) the running totals at that moment, over all the sequences one after another.
        begins, ends: (sequences,)
    """

    def __init__(self, waits: InterEventTimes, timeline: Timeline, holes: np.ndarray) -> None:
        self.timeline, self.offsets, self.sequence = timeline, waits.offsets, waits["sequence"]
        firsts, lasts, lengths = waits.offsets[:-1], waits.offsets[1:] - 1, np.nan_to_num(waits["length"])
        self.opened = waits["opened"].copy()
        self.opened[firsts] = np.fmin(self.opened[firsts], self.opened[np.minimum(firsts + 1, lasts)])
        self.opened[firsts] = self.begins = np.nan_to_num(self.opened[firsts], nan=timeline.knots[0])
        self.ends = self.opened[lasts] + lengths[lasts]
        self.gaps = np.where(holes, 0, timeline.to_busy(self.opened, lengths))
        self.watched = np.append(0, np.cumsum(self.gaps[:-1]))
        self.events = np.append(0, np.cumsum((self.gaps > 0) & (waits["mark"] != NO_EVENT))[:-1])
        # Complex numbers sort by their real part first.
        self._keys = self.opened if len(firsts) == 1 else self.sequence + 1j * self.opened

    def until(self, times: np.ndarray, sequences: np.ndarray | int = 0) -> tuple[np.ndarray, np.ndarray]:
        """The running totals of events and of watched time just before these times of these sequences."""
        keys = times if len(self.begins) == 1 else sequences + 1j * times
        rows = np.maximum(np.searchsorted(self._keys, keys) - 1, self.offsets[sequences])
        since = self.timeline.to_busy(self.opened[rows], np.maximum(times - self.opened[rows], 0))
        return self.events[rows], self.watched[rows] + np.minimum(since, self.gaps[rows])

    def between(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The events and the watched time between neighbouring edges, in the first sequence."""
        events, watched = self.until(edges)
        return np.diff(events).astype(float), np.maximum(np.diff(watched), 0)
