"""Goodness of fit. Under a true model, the values Φ(wait) are independent unit exponentials, and at no time do more
or fewer events come, of any mark, than it expects."""

from __future__ import annotations  # so that inspect.signature does not need what is imported only for types

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import stats

from tf_tpp.data.events import Events
from tf_tpp.diagnostics.expected import Expectations
from tf_tpp.diagnostics.scan import Misfit, Scan, chance_of_any
from tf_tpp.errors import InputError
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import Score, Summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from tf_tpp.inference.distribution import Distribution

MIN_EVENTS = 10
LEVEL = 0.05  # how often all the tests together may fault a true model
SMALL_DISTANCE, SMALL_ERROR = 0.02, 0.05  # below these, a misfit is called small: of probabilities; of anything else
MAX_LAG = 20
FEW_EVENTS = 200
CHANCE_MATCHES = 0.01  # times on a grid may equal those of the fit by chance, in up to this share of the events


class Fitted(Protocol):
    """What a check needs of a model."""

    def score(self, events: Any) -> Score: ...
    def intensity(self, events: Any, times: Any, sequence: int) -> np.ndarray: ...
    def fitted_share(self, events: Any) -> float: ...
    def summary(self) -> Summary: ...


def rescaled_waits(score: Score) -> np.ndarray:
    """The residuals of all sequences laid end to end, each censored wait joining the next residual.

    Dropping the censored waits instead would favour short ones, and so reject a true model on short windows.
    """
    following = np.searchsorted(score.index, score.source.offsets[1:])
    return score.residual + np.bincount(following, score.censored, score.events + 1)[:-1]


def ks_test(score: Score) -> tuple[float, float]:
    """The distance of the rescaled waits from unit exponentials, and its p-value."""
    result = stats.ks_1samp(rescaled_waits(score), stats.expon.cdf)
    return float(result.statistic), float(result.pvalue)


@dataclass(frozen=True, repr=False)
class Check:
    """How well a model describes some events. It prints as its verdict.

    Attributes:
        residuals: the rescaled waits.
        ks_distance, ks_p: of the Kolmogorov–Smirnov test that they are unit exponentials.
        autocorrelation: of their ranks, from lag 1; `dependence_p` is the Ljung–Box test that all of it is chance.
        coverage: the share of waits inside the model's 90% interval.
        fitted_share: the share of the events that the model was fitted on.
        rate, marks: the counts of events and of marks beside those expected; see `Scan.tables`. `marks` may be None.
        holes: how many gaps the model takes for outages. They are left out of the counts.
    """

    model: Fitted
    score: Score
    residuals: np.ndarray
    ks_distance: float
    ks_p: float
    autocorrelation: np.ndarray
    dependence_p: float
    coverage: float
    fitted_share: float
    rate: Scan
    marks: Scan | None
    holes: int

    @property
    def rate_p(self) -> float:
        """Of the test that the model expects the right number of events in every hour, weekday and stretch."""
        return self.rate.p

    @property
    def marks_p(self) -> float | None:
        """Of the test that it gives each mark the right chance; None without marks."""
        return self.marks.p if self.marks else None

    @property
    def level(self) -> float:
        """A p-value below this fails. The three or four tests share `LEVEL` evenly."""
        return chance_of_any(LEVEL, 1 / (4 if self.marks else 3))

    @property
    def rejected(self) -> bool:
        return min(self.ks_p, self.dependence_p, self.rate_p, 1 if self.marks_p is None else self.marks_p) < self.level

    @cached_property
    def _misfits(self) -> list[list[Misfit]]:
        return [scan.misfits(self.level) if scan else [] for scan in (self.rate, self.marks)]

    @property
    def misfits(self) -> list[Misfit]:
        """Where the counts stray by more than chance: of events, then of marks, each with the worst place first."""
        return [misfit for found in self._misfits for misfit in found]

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        return [self.headline, *self.on_waits, *self.on_rate, *self.on_sequences, *self.on_marks, *self.caveats]

    @property
    def headline(self) -> str:
        count = self.score.events
        if not self.rejected:
            return f"The model fits: these {count:,} events give no evidence against it."
        errors = [*np.abs(self.autocorrelation), *(abs(m.observed / (m.expected or 1e-30) - 1) for m in self.misfits)]
        if self.ks_distance < SMALL_DISTANCE and max(errors) < SMALL_ERROR:
            return f"The model is close but not exact: {count:,} events are enough to show a small misfit."
        return f"The model does not fit these {count:,} events."

    @property
    def on_waits(self) -> list[str]:
        said = [
            f"The waits {'do not follow' if self.ks_p < self.level else 'follow'} its distribution "
            f"(KS p = {self.ks_p:.2g}): its probabilities are off by at most {100 * self.ks_distance:.1f} percentage "
            f"points, and its 90% intervals hold {self.coverage:.1%} of the waits."
        ]
        if self.dependence_p < self.level:
            strongest = self.autocorrelation[np.abs(self.autocorrelation).argmax()]
            said.append(
                f"Its errors depend on one another (correlation up to {strongest:.2f}, p = {self.dependence_p:.2g}), "
                "so it misses some trend, cycle or clustering, and its count intervals may have the wrong width."
            )
        return said

    @property
    def on_rate(self) -> list[str]:
        *others, last = (test[0].name for test in self.rate.tests if len(test) == 1)
        where = f"{', '.join(others)} and {last}" if others else last
        said = _on_scan(self.rate, self._misfits[0], "rate", f"in each {where} of the record")
        return said + [f"Gaps that the model takes for outages were left out: {self.holes:,}."] * bool(self.holes)

    @cached_property
    def by_sequence(self) -> pd.DataFrame:
        """The sequences, most unusual first; see `Score.by_sequence`."""
        return self.score.by_sequence()

    @property
    def on_sequences(self) -> list[str]:
        if len(table := self.by_sequence) < 2:
            return []
        odd = table[table.chance < chance_of_any(LEVEL, 1 / len(table))]
        if odd.empty:
            return [f"Taken one by one, none of the {len(table):,} sequences stands out."]
        worst = ", ".join(map(repr, odd.sequence[:3]))
        return [f"Taken one by one, {len(odd):,} of the {len(table):,} sequences stand out, most of all {worst}."]

    @property
    def on_marks(self) -> list[str]:
        return _on_scan(self.marks, self._misfits[1], "mix of marks", "throughout") if self.marks else []

    @property
    def caveats(self) -> list[str]:
        said, share = [], self.fitted_share
        if self.rejected:
            said.append("`compare` shows whether another model does better, and `backtest` whether forecasts hold.")
        elif self.score.events < FEW_EVENTS:
            said.append("With so few events, only a gross misfit could have shown.")
        if share >= CHANCE_MATCHES:
            which = "" if share == 1 else "nearly all of " if share >= 0.995 else f"about {share:.0%} of "
            said.append(
                f"The model was fitted on {which}these events, which flatters it. "
                "For a stricter test, check it on later events."
            )
        return said + self.score.notes

    def plot(self) -> Figure:
        """The rescaled waits and the intensity; then the counts of events, and of marks, beside those expected."""
        from tf_tpp.plots.check import check_figure  # matplotlib is slow to import

        scans = [scan.tables() for scan in (self.rate, self.marks) if scan]
        return check_figure((self.score, self.residuals, self.autocorrelation, self.model.intensity), scans)

    def __repr__(self) -> str:
        return self.verdict


def _on_scan(scan: Scan, misfits: list[Misfit], what: str, where: str) -> list[str]:
    p = f"p = {scan.p:.2g}{', in a sample' * scan.sampled}"
    if not misfits:
        return [f"Its {what} is within chance {where} ({p})."]
    places = [
        f"{m.observed:,} event{'s' * (m.observed != 1)} came {m.where}, where it expects "
        f"{m.expected:{',.0f' if 10 <= m.expected < 1e12 else '.2g'}}."
        for m in misfits
    ]
    return [f"Its {what} is wrong ({p}): {places[0]}", *(f"Apart from those, {place}" for place in places[1:])]


def check(model: Fitted, distribution: Distribution, vocabulary: Vocabulary, events: Events) -> Check:
    score = model.score(events)
    if (n := score.events) < MIN_EVENTS:
        raise InputError(f"A check needs {MIN_EVENTS} or more events with a known wait before them; there are {n}.")
    residuals = rescaled_waits(score)
    ranks, lags = stats.rankdata(residuals) - (n + 1) / 2, np.arange(1, min(MAX_LAG, n // 5) + 1)
    autocorrelation = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags]) / (ranks @ ranks or 1)
    dependence_p = stats.chi2.sf(n * (n + 2) * np.sum(autocorrelation**2 / (n - lags)), len(lags))
    coverage = np.mean(np.abs(stats.expon.cdf(residuals) - 0.5) <= 0.45)
    expectations = Expectations(distribution, vocabulary, events)
    return Check(
        model,
        score,
        residuals,
        *ks_test(score),
        autocorrelation,
        float(dependence_p),
        float(coverage),
        model.fitted_share(events),
        expectations.rate(),
        expectations.marks(),
        expectations.holes,
    )
