"""Covariates and holidays as terms of a regression: their knots, windows and priors."""

from dataclasses import replace

import numpy as np

from tf_tpp.data.covariates import Covariate
from tf_tpp.data.timescale import DAY, Timescale
from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.holiday import HolidayFactor, Holidays
from tf_tpp.models.clock.joint import spans
from tf_tpp.models.clock.regression import Term
from tf_tpp.models.clock.rhythm import Rhythm

QUANTILES = np.array([0, 0.02, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98, 1])
MAX_CATEGORIES, MAX_HOLIDAYS = 40, 20
WINDOWS = 9  # besides the present
CHANGE_STEPS = 16  # in the usual time between the rows of a log of changes
SIZES = 0.04, 0.12, 0.35, 1.0, 2.5  # prior standard deviations of a log speed
FREEDOM = 0.25
BEYOND = 0.5  # how much further a curve goes on beyond the values seen, as a share of its way from their middle


def step_of(covariate: Covariate, dated: bool, span: float) -> float:
    """The time in which its lags are counted; 0 for a fixed feature."""
    step = min(covariate.spacing / (1 if covariate.regular else CHANGE_STEPS), span / 50)
    if not dated or step < 3600:
        return step
    return (
        DAY if step > DAY / 2 and covariate.spacing > 0.9 * DAY else step if covariate.regular else step // 3600 * 3600
    )


def covariate_term(
    name: str,
    covariate: Covariate,
    owners: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
    step: float,
    reach: float,
) -> tuple[Effect, Term] | None:
    """None if it never varies. `times` are (points, cells), in cells with these `weights`. Lags end at `reach`."""
    rows = covariate.rows(owners, times)
    held = np.bincount(rows.ravel(), np.broadcast_to(weights, rows.shape).ravel(), len(covariate.values))
    seen = (held > 0) & ~np.isnan(covariate.values)
    values, places = np.unique(covariate.values[seen], return_inverse=True)
    if len(values) < 2:
        return None
    shares = np.bincount(places, held[seen]) / held[seen].sum()
    if covariate.categories:
        commonest = values[np.sort(np.argsort(-shares, kind="stable")[:MAX_CATEGORIES])]
        effect = Effect(name, categories=[covariate.categories[int(code)] for code in commonest])
        shapes = [np.eye(effect.size)]
    else:
        knots = _knots(values, shares)
        effect, shapes = Effect(name, knots=_continued(knots).tolist()), [*map(_continued, _shapes(knots))]
    if step and reach >= step:
        lags = np.unique(np.geomspace(1, reach // step, WINDOWS).round().astype(int))
        effect = replace(effect, lags=lags.tolist())
    places = effect.places(covariate)
    totals = held @ replace(effect, shares=np.zeros(effect.size).tolist()).basis(places)
    anchor = float(covariate.times[1]) if step else 0.0
    effect = replace(effect, shares=(totals / totals.sum()).tolist(), step=step, anchor=anchor)
    basis = effect.basis(places)
    design = sum(effect.windows(covariate, basis, owners, own).astype(np.float32) for own in times) / len(times)
    roots = [size * shape for size in SIZES for shape in shapes]
    freedom = FREEDOM * np.linspace(1, 0.4, 1 + len(effect.lags))
    return effect, Term(np.ascontiguousarray(np.swapaxes(design, 1, 2)), roots, _kernels(effect), freedom)


def _knots(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Quantiles, in which no one value, such as a rainfall of 0, takes up many; and more in wide gaps."""
    if len(values) <= len(QUANTILES):
        return values
    for _ in range(10):
        shares = np.minimum(shares / shares.sum(), 0.15)
    knots = np.quantile(values, QUANTILES, weights=shares, method="inverted_cdf")
    knots = np.unique(np.clip(knots, 2 * knots[1] - knots[-2], 2 * knots[-2] - knots[1]))  # a stray 999 sets no scale
    return np.union1d(knots, (knots[1:] + knots[:-1])[np.diff(knots) > np.ptp(knots) / 7] / 2)


def _continued(points: np.ndarray) -> np.ndarray:
    """With one more row at either end, further along the line from the middle row through that end."""
    middle = (points[len(points) // 2] + points[(len(points) - 1) // 2]) / 2
    first, last = (end + BEYOND * (end - middle) for end in (points[:1], points[-1:]))
    return np.concatenate([first, points, last])


def _shapes(knots: np.ndarray) -> list[np.ndarray]:
    """Roots of priors on a curve: nearly straight, smooth, and with steps. The last two bend where the knots crowd."""
    line, rank = 2 * (knots - knots[0]) / np.ptp(knots) - 1, np.linspace(-1, 1, len(knots))
    apart = np.subtract.outer(*[(line + 2 * rank) / 3] * 2)
    straight, smooth, rough = np.outer(line, line), np.exp(-((apart / 0.9) ** 2) / 2), np.exp(-np.abs(apart) / 2)
    covariances = (
        straight + 0.03 * smooth,
        (straight + straight**2) / 2 + smooth / 2 + 0.005 * rough,
        straight / 4 + rough,
    )
    return [np.linalg.cholesky(own + 1e-8 * np.eye(len(knots))) for own in covariances]


def _kernels(effect: Effect) -> np.ndarray:
    """All at once; fading at three rates; and after two delays."""
    at = np.eye(1 + len(effect.lags))
    if not effect.lags:
        return at
    found = np.array([*spans(effect), at[1], at[2:5].sum(axis=0) + at[1] * (len(at) < 3)])
    return found / found.sum(axis=1, keepdims=True)


def holiday_term(region: str, rhythm: Rhythm, scale: Timescale, times: np.ndarray) -> tuple[Holidays, Term]:
    """`times` are (points in a cell, cells)."""
    span = times.min(), times.max()
    days = HolidayFactor(Holidays(region), region, scale, *span).days
    first, last = (np.array(span) // DAY - days.first).astype(int)
    found, counts = np.unique(days.names[max(first, 0) : last + 1].astype(str), return_counts=True)
    names = [str(name) for name in found[np.argsort(-counts, kind="stable")] if name][:MAX_HOLIDAYS]
    speeds = rhythm.hour_speeds + 0.02
    holidays = Holidays(region, names, np.log(speeds[days.weekend].mean(axis=0) / speeds).round(4).tolist())
    factor = HolidayFactor(holidays, region, scale, *span)
    design = np.mean([factor.columns(own).T for own in times], axis=0)
    each = np.append(1, np.full(len(names), 0.5))
    roots = [
        np.diag(np.r_[size * each, 0.5 * each, size / 2, size / 2, [min(size, 0.5) / 2] * 2]) for size in SIZES[1:]
    ]
    return holidays, Term(design[None], roots, needed=0)
