"""What Hawkes fits share, with marks or without: the waits that they read, and the search for exponential terms."""

from typing import Any

import numpy as np

from tf_tpp.models.inter_event_times import InterEventTimes

MAX_TERMS = 4
MAX_WAITS, PILOT_WAITS = 1_000_000, 8000
CANDIDATES = 8  # decays that a new term may start from


class Stretch:
    """The likelihood of the first `most` counted waits, with time measured in `unit`.

    A subclass has a kind of point: parameters, with the `loss` that they should be judged by.
    """

    def __init__(self, waits: InterEventTimes, unit: float, most: int = MAX_WAITS) -> None:
        stop = int(np.flatnonzero(waits["counted"])[:most][-1]) + 1
        self.batch = waits.plus(gap=waits["length"]).opening_events(0, stop)
        self.lengths = np.nan_to_num(waits["length"][:stop]) / unit
        counted, self.observed = waits["counted"][:stop], waits.observed[:stop].astype(float)
        self.opened = self.batch.is_event.astype(float)  # whether an event opened the wait
        self.counted = counted
        self.events, self.exposure = max(int(self.observed.sum()), 2), self.lengths @ counted
        # What fades in the counted waits is what they begin with, less what they end with; most of that cancels.
        self.born, self.balance = self.opened @ counted, np.append((counted * self.opened)[1:], 0) - counted
        # A slower decay than the longest record can show mimics a trend, with a branching that means nothing.
        self.slowest = 1 / np.add.reduceat(self.lengths, self.batch.firsts).max()
        fastest = max(1 / np.quantile(self.lengths[counted], 0.005), 4 * self.slowest)
        self.candidates = np.geomspace(max(min(0.003, fastest / 100), 2 * self.slowest), fastest, CANDIDATES)

    def without_terms(self) -> Any:
        raise NotImplementedError

    def next_term(self, point: Any) -> tuple[float, float]:
        """The candidate decay whose term promises to lower the loss most, and by how much."""
        raise NotImplementedError

    def with_term(self, point: Any, decay: float, share: float) -> Any:
        """The best point near this one, once a new term has taken a `share` of its events."""
        raise NotImplementedError

    def best(self, pilot: Stretch) -> Any:
        """Adds terms while the Bayesian information criterion improves. A shorter `pilot` says where to begin."""
        flat, price = pilot.without_terms(), np.log(self.events)
        best = self.with_term(flat, pilot.next_term(flat)[0], 0.5)
        for _ in range(MAX_TERMS - 1):
            decay, promise = self.next_term(best)
            if promise < price / 4 or best.loss - (larger := self.with_term(best, decay, 0.1)).loss < price:
                break
            best = larger
        return best
