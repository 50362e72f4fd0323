"""Finding where counts stray from those that a model expects, allowing for the number of places that were searched."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

MAX_MISFITS = 3


def chance_of_any(p: float, tests: float) -> float:
    """That one of so many tests gives `p` or less by chance (Šidák). It errs high if they overlap."""
    return 1.0 if p >= 1 else float(-np.expm1(tests * np.log1p(-p)))


@dataclass(frozen=True)
class Grouping:
    """One way to sort counts into cells, such as by the hour of the day.

    Attributes:
        cells: each count's index into `labels`.
        order: a "line" or "ring" of cells is searched by runs of neighbours too.
        phrase: names the run from a first cell to a last.
    """

    name: str
    cells: np.ndarray
    labels: Sequence[str]
    order: Literal["line", "ring", "none"]
    phrase: Callable[[int, int], str]

    def runs(self, tested: bool) -> tuple[np.ndarray, np.ndarray]:
        """Each run's first cell, and (runs, cells) which cells it has; shortest first.

        The `tested` runs double in length and overlap by half at most, so that few of them are nearly the same test.
        """
        size, ring = len(self.labels), self.order == "ring"
        lengths = range(1, 2 if self.order == "none" else size + (not ring))
        runs = np.array(
            [
                (first, length)
                for length in lengths
                if not tested or length.bit_count() == 1
                for first in range(0, size if ring else size - length + 1, max(length // 2, 1) if tested else 1)
            ]
        )
        return runs[:, 0], (np.arange(size) - runs[:, :1]) % size < runs[:, 1:]


@dataclass(frozen=True)
class Misfit:
    """A place where the count strays by more than chance. `p` allows for all places of its `test`."""

    test: str
    where: str
    observed: int
    expected: float
    p: float


@dataclass(frozen=True)
class Scan:
    """Counts beside what a model expects of them. Each test looks at them by one or two groupings.

    Attributes:
        counts: (3, counts) observed, expected, and the variance of their difference.
        sampled: whether they are of a sample only.
    """

    counts: np.ndarray
    tests: Sequence[Sequence[Grouping]]
    sampled: bool = False

    def _cells(self, test: Sequence[Grouping]) -> np.ndarray:
        shape = [len(grouping.labels) for grouping in test]
        cells = np.ravel_multi_index([grouping.cells for grouping in test], shape)
        return np.reshape([np.bincount(cells, row, np.prod(shape)) for row in self.counts], (3, *shape))

    def _sums(self, test: Sequence[Grouping], tested: bool) -> np.ndarray:
        sums = self._cells(test)
        for grouping in test:
            sums = np.tensordot(sums, grouping.runs(tested)[1], (1, 1))
        return sums

    @cached_property
    def p_values(self) -> dict[str, float]:
        """By the name of each test."""
        found = {}
        for test in self.tests:
            sums = self._sums(test, True)
            found[_name(test)] = chance_of_any(float(_p(*sums).min()), int(np.sum(sums[1] > 0)) or 1)
        return found

    @property
    def p(self) -> float:
        """Of all tests together."""
        return chance_of_any(min(self.p_values.values()), len(self.tests))

    def tables(self) -> list[pd.DataFrame]:
        """For each test, `observed`, `expected` and `variance`, indexed by its groupings."""
        return [
            pd.DataFrame(
                self._cells(test).reshape(3, -1).T,
                pd.MultiIndex.from_tuples(product(*(g.labels for g in test)), names=[g.name for g in test]),
                ["observed", "expected", "variance"],
            )
            for test in self.tests
        ]

    def misfits(self, level: float) -> list[Misfit]:
        """The worst place; then the worst of what is left without it, for as long as that fails at this `level`."""
        found: list[Misfit] = []
        scan = self
        while len(found) < MAX_MISFITS and scan.p < level:
            _, misfit, inside = max(map(scan._worst, self.tests), key=lambda candidate: candidate[0])
            found.append(misfit)
            scan = replace(scan, counts=scan.counts * ~inside)
        return found

    def _worst(self, test: Sequence[Grouping]) -> tuple[float, Misfit, np.ndarray]:
        """A test's worst place, its evidence less the cost of the search, and which counts lie in it."""
        observed, expected, variance = self._sums(test, False)
        stray = variance + np.abs(observed - expected)
        evidence = np.maximum(special.kl_div(observed, expected + 1e-30), special.kl_div(stray, variance + 1e-30))
        best = np.unravel_index(np.argmax(evidence >= evidence.max() * (1 - 1e-9)), evidence.shape)
        inside, words = np.ones(self.counts.shape[1], bool), []
        for grouping, run in zip(test, best, strict=True):
            first, members = (part[run] for part in grouping.runs(False))
            inside &= members[grouping.cells]
            words.append(grouping.phrase(first, (first + members.sum() - 1) % len(members)))
        name = _name(test)
        misfit = Misfit(name, " ".join(words), round(observed[best]), float(expected[best]), self.p_values[name])
        return evidence[best] - np.log(evidence.size), misfit, inside


def _name(test: Sequence[Grouping]) -> str:
    return " and ".join(grouping.name for grouping in test)


def _tails(count: np.ndarray, mean: np.ndarray) -> tuple[np.ndarray, ...]:
    """Poisson's chance of more than a count, and of less, each with half that of the count itself."""
    mean = mean + 1e-30
    return tuple(
        (tail(count + 1e-30, mean) + tail(count + 1, mean)) / 2 for tail in (special.gammainc, special.gammaincc)
    )


def _p(observed: np.ndarray, expected: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Two-sided. By time rescaling, a count of events is as Poisson about its expectation.

    A count of marks varies less, the surer the model is; a Poisson tail of the same variance bounds it (Bennett).
    """
    sure = np.where(variance < expected, _tails(variance + np.abs(observed - expected), variance)[0], 1)
    return np.minimum(2 * np.min([*_tails(observed, expected), sure], axis=0), 1)
