"""Goodness of fit by time rescaling: under a true model, the values Φ(wait) are independent unit exponentials."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from scipy import stats

from tf_tpp.data.events import Events
from tf_tpp.errors import InputError
from tf_tpp.results import Score, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_EVENTS = 10
KS_LEVEL = 0.05
DEPENDENCE_LEVEL = 0.01  # stricter, so that the two tests together rarely fault a true model
SMALL_DISTANCE = 0.02
MAX_LAG = 20
FEW_EVENTS = 200
CHANCE_MATCHES = 0.01  # times on a grid may equal those of the fit by chance, in up to this share of the events


class Fitted(Protocol):
    """What a check needs of a model."""

    @property
    def mark_names(self) -> tuple[str, ...]: ...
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
    """How well a model describes the timing of some events. It prints as its verdict.

    Attributes:
        residuals: the rescaled waits.
        ks_distance, ks_p: of the Kolmogorov–Smirnov test that they are unit exponentials.
        autocorrelation: of their ranks, from lag 1; `dependence_p` is the Ljung–Box test that all of it is chance.
        coverage: the share of waits inside the model's 90% interval.
        fitted_share: the share of the events that the model was fitted on.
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

    @property
    def rejected(self) -> bool:
        return self.ks_p < KS_LEVEL or self.dependence_p < DEPENDENCE_LEVEL

    @property
    def verdict(self) -> str:
        return " ".join(self.sentences)

    @property
    def sentences(self) -> list[str]:
        count, distance = self.score.events, f"{100 * self.ks_distance:.1f} percentage points"
        strongest = self.autocorrelation[np.abs(self.autocorrelation).argmax()]
        if not self.rejected:
            said = [f"The model fits: these {count:,} events give no evidence against it."]
        elif self.ks_distance < SMALL_DISTANCE and abs(strongest) < 0.05:
            said = [f"The model is close but not exact: {count:,} events are enough to show a small misfit."]
        else:
            said = [f"The model does not fit these {count:,} events."]
        shape = "do not follow" if self.ks_p < KS_LEVEL else "follow"
        said.append(
            f"The waits {shape} its distribution (KS p = {self.ks_p:.2g}): its probabilities are off by at most "
            f"{distance}, and its 90% intervals hold {self.coverage:.1%} of the waits."
        )
        if self.dependence_p < DEPENDENCE_LEVEL:
            said.append(
                f"Its errors depend on one another (correlation up to {strongest:.2f}, p = {self.dependence_p:.2g}), "
                "so it misses some trend, cycle or clustering, and its count intervals may have the wrong width."
            )
        if self.rejected:
            said.append("`compare` shows whether another model does better, and `backtest` whether forecasts hold.")
        elif count < FEW_EVENTS:
            said.append("With so few events, only a gross misfit could have shown.")
        if self.fitted_share >= CHANCE_MATCHES:
            which = "these events" if self.fitted_share == 1 else f"about {self.fitted_share:.0%} of these events"
            said.append(
                f"The model was fitted on {which}, which flatters it. For a stricter test, check it on later events."
            )
        if self.model.mark_names:
            said.append("This checks the times, not the marks.")
        return said + self.score.notes

    def plot(self) -> "Figure":
        """The QQ plot, the KS plot, the autocorrelation, and the intensity over the last events."""
        from tf_tpp.plots.check import check_figure  # matplotlib is slow to import

        return check_figure(self.score, self.residuals, self.autocorrelation, self.model.intensity)

    def __repr__(self) -> str:
        return self.verdict


def check(model: Fitted, events: Events) -> Check:
    score = model.score(events)
    if (n := score.events) < MIN_EVENTS:
        raise InputError(f"A check needs {MIN_EVENTS} or more events with a known wait before them; there are {n}.")
    residuals = rescaled_waits(score)
    ranks, lags = stats.rankdata(residuals) - (n + 1) / 2, np.arange(1, min(MAX_LAG, n // 5) + 1)
    autocorrelation = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags]) / (ranks @ ranks or 1)
    dependence_p = stats.chi2.sf(n * (n + 2) * np.sum(autocorrelation**2 / (n - lags)), len(lags))
    coverage = np.mean(np.abs(stats.expon.cdf(residuals) - 0.5) <= 0.45)
    return Check(
        model,
        score,
        residuals,
        *ks_test(score),
        autocorrelation,
        float(dependence_p),
        float(coverage),
        model.fitted_share(events),
    )
