"""What one covariate does to the rate: a curve of its value, spread over the time that follows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tf_tpp.data.covariates import EVER, Covariate
from tf_tpp.data.labels import label_text
from tf_tpp.data.table import show
from tf_tpp.errors import InputError
from tf_tpp.models.parts import Part

MAX_STEPS = 2_000_000  # of a lingering effect, over all sequences; beyond that it is updated less often
STEPS_AHEAD = 5000  # predicted waits reach past the last event


@dataclass(frozen=True)
class Effect(Part):
    """The log speed Σ_k weights_k × (the mean of f(x) in window k), for a curve f of the covariate x.

    Window 0 is the present. Window k holds the whole steps from `lags[k − 1]` (at first 0) to `lags[k]` steps ago.
    f is a broken line through the `knots`, level beyond them, or has a value for each of the `categories`. It is
    `curve` less its mean over the training time, and 0 where x is unknown.

    Attributes:
        shares: of the training time, by knot or category.
        step, anchor: the length of a step, and a time at which one begins.
        covariance: of the curve and the weights, one after the other.
        spread: the standard deviation of the log speed in training.
    """

    name = "effect"
    column: str
    knots: Sequence[float] = ()
    categories: Sequence[str] = ()
    shares: Sequence[float] = ()
    step: float = 0.0
    anchor: float = 0.0
    lags: Sequence[int] = ()
    curve: Sequence[float] = ()
    weights: Sequence[float] = (1.0,)
    covariance: Sequence[Sequence[float]] = ()
    spread: float = 0.0

    @property
    def size(self) -> int:
        return len(self.categories) or len(self.knots)

    def places(self, covariate: Covariate) -> np.ndarray:
        """Where each row's value lies among the knots or categories; NaN if it is unknown or a new category."""
        if covariate.categories and not self.categories:
            raise InputError(
                f"The model knows the covariate {show(self.column)} as numbers, but this table has text there, such as "
                f"{show(covariate.categories[-1])}. Correct the column."
            )
        if not self.categories:
            return np.interp(covariate.values, self.knots, np.arange(self.size))
        codes, found = pd.factorize(covariate.values)
        names = [covariate.categories[int(value)] if covariate.categories else label_text(value) for value in found]
        places = pd.Index(self.categories, dtype=object).get_indexer(pd.Index(names, dtype=object))
        return np.append(np.where(places < 0, np.nan, places), np.nan)[codes]

    def basis(self, places: np.ndarray) -> np.ndarray:
        """(places, size) what multiplies the `curve` to give f."""
        return np.nan_to_num(np.maximum(1 - np.abs(places[:, None] - np.arange(self.size)), 0) - self.shares)

    def windows(self, covariate: Covariate, by_row: np.ndarray, owners: np.ndarray, times: np.ndarray) -> np.ndarray:
        """(windows, *times, ...) the mean of something that has a value for each row, and is 0 on unknown ones."""
        found = [by_row[covariate.rows(owners, times)]]
        if not (self.lags and covariate.spacing):
            return np.array(found * (1 + len(self.lags)))
        shaped = (..., *[None] * (by_row.ndim - 1))
        lengths = np.diff(covariate.times, append=0) * ~np.isnan(covariate.values)
        totals = np.cumsum(by_row * lengths[shaped], axis=0) - by_row * lengths[shaped]
        begun, edges, integrals = times - (times - self.anchor) % self.step, [0, *self.lags], []
        for lag in edges:
            rows = covariate.rows(owners, moments := begun - lag * self.step)
            integrals.append(totals[rows] + by_row[rows] * (moments - covariate.times[rows])[shaped])
        spans = np.diff(edges) * self.step
        return np.array(found + [(a - b) / span for a, b, span in zip(integrals, integrals[1:], spans, strict=False)])

    def by_row(self, covariate: Covariate) -> np.ndarray:
        """f of each row's value."""
        curve = np.subtract(self.curve, np.dot(self.shares, self.curve))
        return np.nan_to_num(np.interp(self.places(covariate), np.arange(self.size), curve))

    def logs(self, covariate: Covariate, owners: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The log speed at these times of these owners."""
        return np.tensordot(self.weights, self.windows(covariate, self.by_row(covariate), owners, times), 1)

    def changes(self, covariate: Covariate, owners: np.ndarray, first: float, last: float) -> tuple[np.ndarray, ...]:
        """When the speed may change after `first`: places among the `owners`, and times."""
        begins, stops = (covariate.rows(owners, np.array(time)) for time in (first, EVER / 2))
        sizes = stops - begins
        places = np.repeat(np.arange(len(owners)), sizes)
        times = covariate.times[np.arange(len(places)) + (stops + 1 - np.cumsum(sizes))[places]]
        if not (self.lags and covariate.spacing):
            return places, times
        end = min(covariate.times[1:].max() + (self.lags[-1] + 1) * self.step, last + STEPS_AHEAD * self.step)
        stride = self.step * max(np.ceil((end - first) / self.step * len(owners) / MAX_STEPS), 1)
        grid = np.arange(first - (first - self.anchor) % self.step + self.step, end + stride, stride)
        each = np.arange(len(owners))
        return np.append(places, np.repeat(each, len(grid))), np.append(times, np.tile(grid, len(owners)))

    @property
    def doubt(self) -> float:
        """The standard error of its whole size, as a share of it."""
        shares, covariance = np.array(self.shares), np.array(self.covariance)[: self.size, : self.size]
        curve = np.subtract(self.curve, shares @ self.curve)
        return float(min(np.sqrt((shares * curve) @ covariance @ (shares * curve)) / (shares @ curve**2 + 1e-12), 1))
