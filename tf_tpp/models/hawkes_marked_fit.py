"""The likelihood of a multivariate Hawkes process. Given the decays, each class of mark has a part of its own."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.models.hawkes import faded
from tf_tpp.models.hawkes_marked import mark_classes, spectral_radius
from tf_tpp.models.hawkes_priors import Point, Priors
from tf_tpp.models.hawkes_terms import MAX_WAITS, Stretch
from tf_tpp.models.history import EventBatch
from tf_tpp.models.inter_event_times import InterEventTimes

MAX_CELLS = 25_000_000  # waits times classes; each takes 20 bytes
PIECE = 100_000  # cells handled at once, which stay in the processor's cache
TOLERANCE = 5e-5  # nats an event, at which steps stop
MAX_STEPS = 30


class Piece(NamedTuple):
    """The ends of some waits."""

    latest: np.ndarray  # (classes, waits) each class's latest event, as a place among the sources
    ages: np.ndarray  # (classes, waits) of those events
    balance: np.ndarray  # (waits,) see `Stretch`


def _slices(first: int, stop: int, width: int) -> list[slice]:
    return [slice(begin, min(begin + width, stop)) for begin in range(first, stop, width)]


class MarkedLikelihood(Stretch):
    """A class's fading count at any moment is that at its latest event, faded since. So each wait keeps, for every
    class, which event that is and its age; and the waits are sorted by the class that ends them."""

    def __init__(
        self, waits: InterEventTimes, unit: float, named: np.ndarray, classes: int, most: int = MAX_WAITS
    ) -> None:
        super().__init__(waits, unit, min(most, MAX_CELLS // classes))
        ends = np.cumsum(self.lengths)
        sequence = np.repeat(self.batch.firsts, np.diff(self.batch.offsets))  # by its first wait
        opening = mark_classes(self.batch["mark"], named)
        sources = np.flatnonzero(self.batch.is_event)
        sources = sources[np.argsort(opening[sources].astype(np.int16), kind="stable")]
        times, bounds = ends[sources - 1], np.searchsorted(opening[sources], np.arange(classes + 1))
        follows = (np.diff(opening[sources], prepend=-1) == 0) & (np.diff(sequence[sources], prepend=-1) == 0)
        self.sources = EventBatch(Columns(), np.append(np.flatnonzero(~follows), len(sources)))
        self.gaps = np.diff(times, prepend=0) * follows
        self.born_by_class = np.bincount(opening, self.opened * self.counted, classes)[:classes]

        observed = np.flatnonzero(self.observed)
        closing = mark_classes(waits["mark"][observed], named).astype(np.int16)
        edges = np.flatnonzero(self.balance * self.opened)  # the waits after which counting stops or starts
        rows = np.append(observed[np.argsort(closing, kind="stable")], edges)
        counts = np.bincount(closing, minlength=classes)
        self.shares = (counts + 0.5) / (counts + 0.5).sum()
        latest, ages = np.empty((classes, len(rows)), np.int32), np.empty((classes, len(rows)), np.float32)
        openers, times, sequence, ends = np.append(sources, -1), np.append(times, 0), sequence[rows], ends[rows]
        for source, (first, stop) in enumerate(pairwise(bounds)):
            spans = np.diff(sources[first:stop], prepend=0, append=len(self.lengths))
            found = np.repeat(np.append(-1, np.arange(first, stop)), spans)[rows]
            latest[source] = np.where(openers[found] >= sequence, found, len(sources))
            ages[source] = ends - times[found]
        width, balance = max(PIECE // classes, 1000), self.balance[rows]
        *self.pieces, self.edges = (
            [Piece(latest[:, own].astype(np.intp), ages[:, own].copy(), balance[own]) for own in _slices(*ends, width)]
            for ends in pairwise(np.cumsum([0, *counts, len(edges)]))
        )

    def _at_sources(self, decay: np.ndarray, aged: bool = True) -> np.ndarray:
        """(terms, 2, sources + 1) the log of its class's count at each event, and if `aged` its mean of decay × age."""
        x, none = decay[:, None] * self.gaps, np.zeros((len(decay), len(self.sources.firsts)))
        kept, found = faded(x), np.zeros((len(decay), 2, len(self.gaps) + 1), np.float32)
        counts = self.sources.recur(kept, np.ones(1), none)
        found[:, 0, :-1], found[:, 0, -1] = np.log(counts, dtype=np.float32), -100
        if aged:
            found[:, 1, :-1] = self.sources.recur(kept, x * (counts - 1), none) / counts
        return found

    def _fill(self, counts: np.ndarray, piece: Piece, decay: float, log_counts: np.ndarray) -> np.ndarray:
        """Write the (classes, waits) counts at the ends of these waits. Returns decay × the latest event's age."""
        x = np.float32(decay) * piece.ages
        np.subtract(log_counts.take(piece.latest, mode="clip"), x, out=counts)
        np.exp(counts.clip(-30, 30, out=counts), out=counts)  # squares stay clear of the subnormal numbers
        return x

    def _moments(self, piece: Piece, decay: np.ndarray, tables: np.ndarray, counts: np.ndarray) -> list[np.ndarray]:
        """Write the counts of all terms, and return each term's Σ x exp(−x) over earlier events, x = decay × age."""
        moments = []
        for rate, table, own in zip(decay, tables, counts.reshape(len(decay), len(self.shares), -1), strict=True):
            x = self._fill(own, piece, rate, table[0])
            x += table[1].take(piece.latest, mode="clip")
            moments.append(np.multiply(x, own, out=x))
        return moments

    def _faded(self, decay: np.ndarray, tables: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(terms, classes) how much of each count fades in the counted waits, and its derivative by log decay."""
        gone = np.tile(self.born_by_class, (len(decay), 1))
        slope = np.zeros_like(gone)
        for piece in self.edges if len(decay) else ():
            counts = np.empty((gone.size, len(piece.balance)), np.float32)
            slope -= np.array(self._moments(piece, decay, tables, counts)) @ piece.balance
            gone += (counts @ piece.balance).reshape(gone.shape)
        return np.maximum(gone, 0), slope

    def _scores(
        self, own: np.ndarray, decay: np.ndarray, tables: np.ndarray
    ) -> Iterator[tuple[int, Piece, np.ndarray]]:
        """For each piece of each class, the (parameters, waits) derivatives of the log intensity; but for the class's
        own parameters without the factor `_peaks`, so that the first row is 1 / intensity."""
        size = own.shape[1]
        for target, peaks in enumerate(self._peaks(own, decay).astype(np.float32)):
            for piece in self.pieces[target]:
                scores = np.empty((size + len(decay), len(piece.balance)), np.float32)
                scores[0], intensity = 1, np.full(scores.shape[1], peaks[0])
                for term, moment in enumerate(self._moments(piece, decay, tables, scores[1:size]) if size > 1 else ()):
                    part = slice(1 + term * len(own), 1 + (term + 1) * len(own))
                    intensity += (excited := peaks[part] @ scores[part])
                    scores[size + term] = excited - peaks[part] @ moment
                scores *= 1 / intensity
                yield target, piece, scores

    def _peaks(self, own: np.ndarray, decay: np.ndarray) -> np.ndarray:
        return own * np.append(1, np.repeat(decay, len(own)))

    def at(self, own: np.ndarray, decay: np.ndarray) -> Point:
        factors = np.hstack([self._peaks(own, decay), np.ones((len(own), len(decay)))])
        loss, sums, squares = 0.0, np.zeros(factors.shape), np.zeros((*factors.shape, factors.shape[1]))
        tables = self._at_sources(decay)
        for target, _, scores in self._scores(own, decay, tables):
            loss += np.log(scores[0]).sum(dtype=float)
            sums[target] += scores @ np.ones(scores.shape[1], np.float32)
            squares[target] += scores @ scores.T
        gone, slope = self._faded(decay, tables)
        expected = own * np.append(self.exposure, gone)
        by_decay = (own[:, 1:].reshape(len(own), *slope.shape) * slope).sum(axis=2)
        squares *= factors[:, :, None] * factors[:, None]
        gradient = np.hstack([expected, by_decay]) - factors * sums
        return Point(own, decay, loss + expected.sum(), gradient, squares, np.ones_like(own))

    def without_terms(self) -> Point:
        return self.at(self.shares[:, None] * self.events / self.exposure, np.zeros(0))

    def next_term(self, point: Point) -> tuple[float, float]:
        """By score tests: of all pairs of classes together, of each class on itself, and of pairs that stand out."""
        classes, size, tables = len(self.shares), point.own.shape[1], self._at_sources(self.candidates, aged=False)
        gone, peaks = self._faded(self.candidates, tables)[0], self._peaks(point.own, point.decay)
        shape = classes, len(self.candidates), classes + 1  # the last source stands for all together
        slopes, sizes, overlaps = np.zeros(shape), np.zeros(shape), np.zeros((*shape, size), np.float32)
        for target, piece, scores in self._scores(point.own, point.decay, self._at_sources(point.decay)):
            new = np.empty((classes + 1, scores.shape[1]), np.float32)
            for place, decay in enumerate(self.candidates):
                self._fill(new[:-1], piece, decay, tables[place, 0])
                new[-1] = np.ones(classes, np.float32) @ new[:-1]
                slopes[target, place] += new @ scores[0]
                new *= scores[0]
                sizes[target, place] += np.vecdot(new, new)
                overlaps[target, place] += new @ scores[:size].T
        slopes -= np.hstack([gone, gone.sum(axis=1, keepdims=True)]) / self.candidates[:, None]
        inverse = np.linalg.inv(point.information[:, :size, :size] + point.held[:, :, None] * np.eye(size))
        overlaps = overlaps * peaks[:, None, None]
        sizes = np.maximum(sizes - np.vecdot(overlaps @ inverse[:, None], overlaps), 1e-4 * sizes + 1e-30)

        def gain(slope: np.ndarray, size: np.ndarray) -> np.ndarray:
            return np.maximum(slope, 0) ** 2 / (2 * size)

        promises = np.maximum(gain(slopes, sizes)[..., :-1] - 2 * np.log(classes) - 1, 0).sum(axis=(0, 2))
        for sources in (np.full(classes, -1), np.arange(classes)):
            own = np.arange(classes), slice(None), sources
            promises = np.maximum(promises, gain(self.shares @ slopes[own], self.shares**2 @ sizes[own]))
        return self.candidates[np.argmax(promises)], max(promises)

    def with_term(self, point: Point, decay: float, share: float) -> Point:
        """Its loss includes the price of what the events decided, so that points of any size can be compared.

        A later term may not make the process explosive. Slow ones do that where sequences differ in their marks.
        """
        classes, stable = len(self.shares), len(point.decay) and spectral_radius(point.branching) < 1
        earlier = point.own if len(point.decay) else self.shares[:, None]  # a pilot may have other shares
        own = np.hstack([earlier * (1 - share), share * self.shares[:, None].repeat(classes, 1)])
        point, priors = self.at(own, np.append(point.decay, decay)), Priors(self.shares, len(point.decay) + 1)
        for _ in range(MAX_STEPS):
            step, gain = priors.newton(point, self.slowest), 0.0
            for length in (1, 0.3, 0.1, 0.03):
                trial = self.at(point.own * step.own**length, point.decay * step.decay**length)
                if (gain := priors.penalised(point) - priors.penalised(trial)) > -0.01:
                    point = trial
                    break
            priors.adapt(point.own, step)
            if gain < max(TOLERANCE * self.events, 0.3):
                break
        price = np.inf if stable and spectral_radius(point.branching) >= 1 else priors.price(step.measured)
        return replace(point, loss=point.loss + price, held=step.held)
