"""The effects of covariates and holidays as tables with 95% intervals, and in plain words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.durations import spell_duration
from tf_tpp.data.table import listing, show
from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.holiday import BRIDGE, KINDS, Holidays
from tf_tpp.models.clock.joint import Joint
from tf_tpp.models.clock.rhythm import Rhythm

DRAWS = 4000
WEDNESDAY = 2


def _draws(mean: Sequence[float], covariance: Sequence[Sequence[float]]) -> np.ndarray:
    """The mean, and then draws around it."""
    drawn = np.random.default_rng(0).multivariate_normal(mean, covariance, DRAWS, "ignore", method="eigh")
    return np.vstack([mean, drawn])


def _table(name: str, draws: np.ndarray, index: pd.Index) -> pd.DataFrame:
    low, high = np.quantile(draws[1:], [0.025, 0.975], axis=0)
    return pd.DataFrame({name: draws[0], "low": low, "high": high}, index)


def effect_tables(effect: Effect) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The `ratio` of the rate to that at the usual value, once a value has lasted; and the `share` of that by `lag`.

    An effect that mostly wears off is taken at its height.
    """
    curves, weights = np.split(_draws([*effect.curve, *effect.weights], effect.covariance), [effect.size], axis=1)
    reached = weights.cumsum(axis=1)
    top = int(np.abs(reached[0]).argmax())
    whole = reached[:, [-1 if reached[0, -1] / reached[0, top] > 0.5 else top]]
    usual = np.argmax(effect.shares) if effect.categories else np.searchsorted(np.cumsum(effect.shares), 0.5)
    values = pd.Index(effect.categories or effect.knots, name="value")
    ratios = _table("ratio", np.exp(whole * (curves - curves[:, [usual]])), values).assign(seen=effect.shares)
    lags = pd.Index(effect.step * np.array([0, *effect.lags]), name="lag")
    lingering = _table("share", reached / whole, lags) if effect.lags else None
    return ratios if effect.categories else ratios.iloc[1:-1], lingering


def holiday_table(holidays: Holidays, rhythm: Rhythm) -> pd.DataFrame:
    """The `ratio` of a day's events to those of an ordinary one, for a Wednesday."""
    days = [(name, 1.0, name, "") for name in holidays.names] + [("a holiday in general", 1, "", "")]
    days += [(kind, BRIDGE * (kind == KINDS[1]), "", kind) for kind in KINDS]
    speeds = rhythm.hour_speeds[WEDNESDAY]
    coefficients, shape, ratios = _draws(holidays.coefficients, holidays.covariance), holidays.shape[WEDNESDAY], []
    for _, off, name, kind in days:
        kinds = np.tile(np.array(KINDS) == kind, (24, 1))
        columns = holidays.columns(np.full(24, off), np.full(24, name, object), kinds, np.array(shape))
        ratios.append(np.exp(coefficients @ columns.T) @ speeds / speeds.sum())
    return _table("ratio", np.transpose(ratios), pd.Index([day[0] for day in days], name="day"))


def _times(row: pd.Series) -> str:
    return f"{row.ratio:.2f} times (95% interval {row.low:.2f} to {row.high:.2f})"


def _value(value: Any) -> str:
    return show(value) if isinstance(value, str) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def on_effect(name: str, ratios: pd.DataFrame, lags: pd.DataFrame | None, unit: str) -> str:
    usual = (ratios.high - ratios.low).idxmin()
    sure = [ratios.high.idxmin()] * bool(ratios.high.min() < 1) + [ratios.low.idxmax()] * bool(ratios.low.max() > 1)
    told = sure or [np.log(ratios.ratio).abs().idxmax()]
    said = f"When {show(name)} is {_value(told[0])}, the rate is {_times(ratios.loc[told[0]])} "
    said += f"that at the usual {_value(usual)}."
    said += "".join(f" At {_value(value)} it is {_times(ratios.loc[value])} that." for value in told[1:])
    if (seen := ratios.seen[told].min()) < 0.01:
        rarest = _value(ratios.seen[told].idxmin())
        said += f" Values like {rarest} held for only {seen:.2%} of the training time, so that rests on few occasions."
    if lags is None:
        return said
    half, most = (lags.index[np.argmax(lags.share >= share)] for share in (0.5, 0.9))
    said += f" That is its full effect. After a change, {np.clip(lags.share.iloc[0], 0, 1):.0%} of it comes at once"
    said += f", half within {spell_duration(half, unit)}" if 0 < half < most else ""
    said += f", and nine tenths within {spell_duration(most, unit)}." if most else "."
    return said + " Most of it then wears off." * bool(lags.share.iloc[-1] <= 0.5)


def on_holidays(region: str, table: pd.DataFrame | None) -> str:
    if table is None:
        return f"The public holidays of {region} showed no effect in the training events, so the model ignores them."
    named, general = table.iloc[: -len(KINDS) - 1], table.iloc[-len(KINDS) - 1]
    said = f"A public holiday ({region}) on a working day has {_times(general)} the events of an ordinary one."
    if len(named) > 1:
        low, high = (f"{named.ratio[name]:.2f} on {name}" for name in (named.ratio.idxmin(), named.ratio.idxmax()))
        said += f" Those in the training events range from {low} to {high}."
    return said


def on_unused(names: Sequence[str], joint: Joint | None) -> str:
    together = [name for name in names if joint and name in [own.column for own in joint.inputs]]
    ignored = [name for name in names if name not in together]
    said = [f"No effect of {listing(together)} alone showed in the training events."] * bool(together)
    ignoring = f"No effect of {listing(ignored)} showed in the training events, so the model does without."
    return " ".join(said + [ignoring] * bool(ignored))


def on_joint(joint: Joint) -> str:
    return (
        f"{listing([own.column for own in joint.inputs])} also act together: left-out stretches of time were foretold "
        f"better by their combinations. Those have a weight of {joint.share:.0%}, and the single effects the rest."
    )
