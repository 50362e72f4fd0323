"""The distribution of an event's values, given its mark and the history: a Gaussian copula on their scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from tf_tpp.data.columns import Columns
from tf_tpp.models.parts import Part, Spec, build
from tf_tpp.models.values.scale import ValueScale


@dataclass(frozen=True)
class ValueLaw(Part):
    """The values' normal scores have this `covariance`, around their mark's `shifts` plus a history's `value_shift`."""

    name = "values"
    scales: Sequence[Spec]
    shifts: Sequence[Sequence[float]] | np.ndarray  # (marks + 1, values); the last is for a mark never seen
    covariance: Sequence[Sequence[float]] | np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, marks: np.ndarray, mark_count: int) -> Self:
        """Shapes: values (events, values), with NaN for a blank; marks (events,)."""
        scales, count = [ValueScale.of(column).spec() for column in values.T], max(mark_count, 1) + 1
        scores = cls(scales, (), ()).scores(values)
        sizes = np.bincount(marks, minlength=count) + 2  # as if each mark had two more, typical values
        shifts = np.stack([np.bincount(marks, np.nan_to_num(own), count) / sizes for own in scores.T], axis=1)
        law = cls(scales, shifts * bool(mark_count), ())
        return cls(scales, law.shifts, law.covariance_of(law.departures(values, marks), values))

    def covariance_of(self, errors: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Of the scores, given their `errors`. Ties narrow the scores, so their share of a variance of 1 is kept."""
        spread = np.sqrt(np.nanmean(self.scores(values) ** 2, axis=0) + 1e-12)
        errors, prior = np.nan_to_num(errors) / spread, 2 * np.eye(values.shape[1])
        known = (~np.isnan(values)).sum(axis=0) + 2.0
        found = (errors.T @ errors + prior) / np.sqrt(np.outer(known, known))
        return np.where(np.outer(spread, spread) > 0.01, found, prior / 2)

    @cached_property
    def _scales(self) -> list[ValueScale]:
        return build(self.scales, [ValueScale])

    def rarities(self, values: np.ndarray) -> np.ndarray:
        return np.stack([scale.rarity(own) for scale, own in zip(self._scales, values.T, strict=True)], axis=1)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return -special.ndtri_exp(-self.rarities(values))

    def departures(self, values: np.ndarray, marks: np.ndarray) -> np.ndarray:
        """The scores, less what their marks explain."""
        return self.scores(values) - np.asarray(self.shifts)[marks]

    def nll(self, values: np.ndarray, marks: np.ndarray, histories: Columns) -> np.ndarray:
        """(events,) of the values that are not blank."""
        errors, known = self.departures(values, marks) - histories.get("value_shift", 0), ~np.isnan(values)
        alone = np.stack([scale.log_density(own) for scale, own in zip(self._scales, values.T, strict=True)], axis=1)
        losses = -np.nansum(alone + self.scores(values) ** 2 / 2, axis=1)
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
        return np.stack([scale.value(own) for scale, own in zip(self._scales, rarities.T, strict=True)], axis=1)
