"""How many events, and how many of each mark, a model expected along the history that really came."""

import math
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from tf_tpp.data.events import Events
from tf_tpp.diagnostics.groupings import MAX_PIECES, Slots, by_mark, by_wait
from tf_tpp.diagnostics.scan import Scan
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary

if TYPE_CHECKING:  # it loads TensorFlow
    from tf_tpp.inference.distribution import Distribution

BATCH = 100_000  # pieces of waits whose histories are in memory at once
NAMED_SEQUENCES = 30  # more would not fit in a picture
NAMED_MARKS, MAX_MARKED = 8, 50_000  # each named mark costs a pass over the events, so rarer ones are pooled


class Expectations:
    """A model beside some events. Waits that it takes for outages are left out, and counted in `holes`."""

    def __init__(self, distribution: Distribution, vocabulary: Vocabulary, events: Events) -> None:
        self.distribution, self.model, self.events = distribution, distribution.model, events
        self.vocabulary, waits = vocabulary, InterEventTimes.of(events, vocabulary)
        self.waits, self.clocks = self.model.timed(waits)
        self.begins = np.maximum(waits["opened"], events.scored_from)
        self.ends = waits["opened"] + waits["length"]
        counted = waits["counted"] & (self.ends > self.begins)
        holes = counted & self.waits.columns.get("hole", False)
        self.rows, self.holes = np.flatnonzero(counted & ~holes), int(holes.sum())
        self.slots = Slots.of(events, waits.scale, self.begins[self.rows].min(), self.ends[self.rows].max())

    def rate(self) -> Scan:
        """Events by hour, weekday and stretch, and by each pair of those; of a few sequences, also by each."""
        rows, size, names = self.rows, len(self.slots.edges) - 1, self.events.sequence_names
        stride = math.ceil((self.ends - self.begins)[rows].sum() / self.slots.grain / MAX_PIECES)
        if stride > 1:
            rows = rows[np.unique(self.waits["sequence"][rows], return_inverse=True)[1] % stride == 0]
        groups = len(names) if len(names) <= min(NAMED_SEQUENCES, MAX_PIECES / size) else 1
        firsts, came = self.waits["sequence"] % groups * size, rows[self.waits.observed[rows]]
        observed = np.bincount(firsts[came] + self.slots.of_times(self.ends[came]), minlength=groups * size)
        sequences, slots = np.divmod(np.arange(groups * size), size)
        expected, by = self._by_slot(rows, firsts, groups * size), self.slots.groupings(slots)
        tests = [*combinations(by, 1), *combinations(by, 2)]
        if groups > 1:
            each = by_mark("sequence", sequences, list(map(repr, names)), "in")
            tests += [(each,), (each, by[0])]
        return Scan(np.stack([observed, expected, expected]), tests, len(rows) < len(self.rows))

    def _by_slot(self, counted: np.ndarray, firsts: np.ndarray, size: int) -> np.ndarray:
        """The growth of Φ within each slot, for which a wait is cut into pieces. Its slots count from its `firsts`."""
        edges, opened = self.slots.edges, self.waits["opened"]
        expected = np.zeros(size)
        for own, histories in self.model.batches(self.waits, counted):
            rows = counted[own]
            first, last = self.slots.of_times(self.begins[rows]), self.slots.of_times(self.ends[rows])
            pieces = last - first + 1
            wait, starts = np.repeat(np.arange(len(rows)), pieces), pieces.cumsum() - pieces
            slot = np.arange(len(wait)) + (first - starts)[wait]
            # Each piece's end; then the beginning of each wait that was already open when the checked time began.
            cut = np.flatnonzero(self.begins[rows] > opened[rows])
            times = np.append(np.minimum(edges[slot + 1], self.ends[rows][wait]), self.begins[rows[cut]])
            wait, reached = np.append(wait, cut), np.empty(len(times))
            for part in np.array_split(np.arange(len(times)), math.ceil(len(times) / BATCH)):
                busy = self.clocks.to_busy(rows[wait[part]], times[part] - opened[rows[wait[part]]])
                reached[part] = self.distribution.cumulative(histories.take(wait[part]), busy)
            reached = np.nan_to_num(reached, nan=1e30, posinf=1e30)
            before = np.append(0, reached[: len(slot) - 1])
            before[starts] = 0
            before[starts[cut]] = reached[len(slot) :]
            expected += np.bincount(
                slot + np.repeat(firsts[rows], pieces), np.maximum(reached[: len(slot)] - before, 0), size
            )
        return expected

    def marks(self) -> Scan | None:
        """Each of the commonest marks: in all, and by the mark before, the wait, the hour, the weekday and the stretch.

        The chance of a new mark is only a rough one, and none is new in the fitted events. So events with new marks
        count only if there are clearly more than twice as many as expected. None if there is nothing to test.
        """
        marks, names, novelty = self.waits["mark"], self.vocabulary.mark_names, self.vocabulary.novelty
        all_rows = self.rows[self.waits.observed[self.rows]]
        new = marks[all_rows] == len(names)
        if not (names and new.any() and special.gammainc(new.sum(), 2 * novelty * len(new)) < 0.001):
            all_rows, novelty = all_rows[~new], 0
        if len(names) + bool(novelty) < 2 or not len(all_rows):
            return None
        rows = all_rows[:: math.ceil(len(all_rows) / MAX_MARKED)]
        named = np.argsort(np.negative(self.model.settings.data["mark_counts"]), kind="stable")[:NAMED_MARKS]
        chances = {repr(names[mark]): row for mark, row in zip(named, self._chances(rows, named), strict=True)}
        if len(names) > len(named):
            chances["any rarer mark"] = np.maximum(1 - sum(chances.values()), 0)
        # Each mark's cell; then those of a new mark, and of the lack of one (−1) before a first event.
        cell = np.append(np.full(len(names), len(named)), [len(chances)] * 2)
        cell[named] = np.arange(len(named))
        others = [
            by_mark("mark before", cell[marks[rows - 1]], [*chances, "no known mark"], "after"),
            by_wait(self.waits["length"][rows], self.events.unit),
            *self.slots.groupings(self.slots.of_times(self.ends[rows])),
        ]
        if novelty:
            chances = {label: row * (1 - novelty) for label, row in chances.items()}
            chances["a new mark"] = np.full(len(rows), novelty)
        expected = np.concatenate(list(chances.values()))
        column, event = np.divmod(np.arange(len(expected)), len(rows))
        mark = by_mark("mark", column, list(chances), "with")
        tests = [[mark], *([mark, replace(other, cells=other.cells[event])] for other in others)]
        counts = np.stack([cell[marks[rows]][event] == column, expected, expected * (1 - expected)])
        return Scan(counts, tests, len(rows) < len(all_rows))

    def _chances(self, rows: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """(marks, rows) that a wait, given when it ended, would end in each of these marks, among the known."""
        logs = np.empty((len(marks), len(rows)))
        for own, histories in self.model.batches(self.waits, rows):
            for row, mark in zip(logs, marks, strict=True):
                asked = np.full(histories.size, mark, np.int32)
                row[own] = self.distribution.terms(histories, self.waits["gap"][rows[own]], asked)[2]
        return np.exp(np.minimum(logs, 0))
