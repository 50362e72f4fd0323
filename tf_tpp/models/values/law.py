"""The distribution of an event's values, given its mark and the history: a Gaussian copula on their scales."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from tf_tpp.data.columns import Columns
from tf_tpp.models.parts import Part, Spec, build
from tf_tpp.models.values.scale import ValueScale

OWN_EVENTS, MAX_OWN = 100, 12  # that a mark needs for scales of its own, and how many marks get them


@dataclass(frozen=True)
class ValueLaw(Part):
    """The values' normal scores have this `covariance`, around their mark's `shifts` plus a history's `value_shift`.

    `scales` has one for each value over all events, and then as many again for each of the `own_marks`.
    """

    name = "values"
    scales: Sequence[Spec]
    own_marks: Sequence[int]
    shifts: Sequence[Sequence[float]] | np.ndarray = ()  # (marks + 1, values); the last is for a mark never seen
    covariance: Sequence[Sequence[float]] | np.ndarray = ()

    @classmethod
    def of(cls, values: np.ndarray, marks: np.ndarray, mark_count: int) -> Self:
        """Shapes: values (events, values), with NaN for a blank; marks (events,)."""
        count = max(mark_count, 1) + 1
        sizes = np.bincount(marks, ~np.isnan(values).any(axis=1), count)
        own = [int(mark) for mark in np.argsort(-sizes)[:MAX_OWN] if sizes[mark] >= OWN_EVENTS and mark_count > 1]
        groups = [values, *(values[marks == mark] for mark in own)]
        law = cls([ValueScale.of(column).spec() for group in groups for column in group.T], own)
        totals = np.stack([np.bincount(marks, np.nan_to_num(z), count) for z in law.scores(values, marks).T], axis=1)
        shifts = totals / (np.bincount(marks, minlength=count)[:, None] + 2)  # as if each had two more, typical values
        shifts[own if mark_count > 1 else slice(None)] = 0
        law = replace(law, shifts=shifts)
        return replace(law, covariance=law.covariance_of(law.departures(values, marks), values, marks))

    @property
    def count(self) -> int:
        return len(self.scales) // (len(self.own_marks) + 1)

    def covariance_of(self, errors: np.ndarray, values: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """Of the scores, given their `errors`. Ties narrow the scores, so their share of a variance of 1 is kept."""
        spread = np.sqrt(np.nanmean(self.scores(values, marks) ** 2, axis=0) + 1e-12)
        errors, prior = np.nan_to_num(errors) / spread, 2 * np.eye(values.shape[1])
        known = (~np.isnan(values)).sum(axis=0) + 2.0
        found = (errors.T @ errors + prior) / np.sqrt(np.outer(known, known))
        return np.where(np.outer(spread, spread) > 0.01, found, prior / 2)

    @cached_property
    def _scales(self) -> list[ValueScale]:
        return build(self.scales, [ValueScale])

    def _by_scale(self, method: Callable[..., np.ndarray], given: np.ndarray, marks: np.ndarray | None) -> np.ndarray:
        """(events, values) a method of each event's scales; without `marks`, of those over all events."""
        found, groups = np.empty(given.shape), np.zeros(len(given), np.intp)
        for group, mark in enumerate(self.own_marks if marks is not None else (), 1):
            groups[marks == mark] = group
        for group in np.unique(groups):
            for place, scale in enumerate(self._scales[group * self.count : (group + 1) * self.count]):
                found[groups == group, place] = method(scale, given[groups == group, place])
        return found

    def rarities(self, values: np.ndarray, marks: np.ndarray | None = None) -> np.ndarray:
        return self._by_scale(ValueScale.rarity, values, marks)

    def scores(self, values: np.ndarray, marks: np.ndarray) -> np.ndarray:
        return -special.ndtri_exp(-self.rarities(values, marks))

    def departures(self, values: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """The scores, less what their marks explain."""
        return self.scores(values, marks) - np.asarray(self.shifts)[marks]

    def nll(self, values: np.ndarray, marks: np.ndarray, histories: Columns) -> np.ndarray:
        """(events,) of the values that are not blank."""
        errors, known = self.departures(values, marks) - histories.get("value_shift", 0), ~np.isnan(values)
        alone = self._by_scale(ValueScale.log_density, values, marks)
        losses = -np.nansum(alone + self.scores(values, marks) ** 2 / 2, axis=1)
        patterns = known @ 2 ** np.arange(known.shape[1])
        for pattern in np.unique(patterns[patterns > 0]):
            own = known[(rows := np.flatnonzero(patterns == pattern))[0]]
            root = np.linalg.cholesky(np.asarray(self.covariance)[np.ix_(own, own)])
            losses[rows] += (np.linalg.solve(root, errors[rows][:, own].T) ** 2).sum(axis=0) / 2
            losses[rows] += np.log(root.diagonal()).sum()
        return losses

    def draw(self, normal: np.ndarray, marks: np.ndarray, histories: Columns) -> np.ndarray:
        """(events, values) from as many standard `normal` draws."""
        scores = normal @ np.linalg.cholesky(self.covariance).T + np.asarray(self.shifts)[marks]
        rarities = -special.log_ndtr(-scores - histories.get("value_shift", 0))
        return self._by_scale(ValueScale.value, rarities, marks)
