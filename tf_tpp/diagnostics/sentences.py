"""An explanation's tables in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.durations import spell_duration
from tf_tpp.data.timescale import YEAR
from tf_tpp.models.clock.level import Level

SLIGHT = 0.1  # of a further event, or of the rate; fits of events that are independent come near it


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 1 else f"{value:.2g}"


def _moment(time: Any, form: str) -> str:
    return time.strftime(form).lstrip("0") if isinstance(time, pd.Timestamp) else f"time {time:.6g}"


def on_level(table: pd.DataFrame, level: Level | None, rate: str) -> str:
    if level is None:
        return f"The model has no moving level: it takes the rate to stay around {_number(table.level.mean())} {rate}."
    settled = table.level.iloc[len(table) // 20 :]  # the filter begins knowing nothing
    form = "%d %B %Y" if level.anchor is None or level.width > 3600 * 6 else "%d %B, %H:%M"
    low, high = (f"{_number(settled[time])} ({_moment(time, form)})" for time in (settled.idxmin(), settled.idxmax()))
    said = f"The level is now {_number(table.level.iloc[-1])} {rate}. It has ranged from {low} to {high}."
    if not level.shocks:
        return f"{said} Bursts come on top of it, and fade."
    odd = np.abs(np.log((table.observed + 1e-9) / table.level)).median()
    return (
        f"{said} A typical point lies {np.expm1(odd):.0%} from it. Odd {'days' if level.anchor is None else 'spells'} "
        "do not move the level unless they last, but forecasts allow for them."
    )


def on_rhythm(table: pd.DataFrame | None, dated: bool) -> str:
    if table is None:
        return "The model has no rhythm by time of day or day of week" + (
            "." if dated else ": the times are not dates."
        )
    days, said = table.mean(), []
    if np.ptp(days) > SLIGHT:
        quiet = f"has {days.min():.2f} times" if days.min() >= 0.01 else "has next to none"
        said.append(
            f"{days.idxmax()} has {days.max():.2f} times the events of an average day, and {days.idxmin()} {quiet}."
        )
    if np.ptp(hours := table.mean(axis=1).to_numpy()) > SLIGHT:
        hours = np.mean([np.roll(hours, -k) for k in range(len(hours) // 24)], axis=0)
        start = pd.Timestamp(0) + pd.Timedelta(hours=table.index[hours.argmax()])
        said.append(f"The busiest hour begins at {start.round('min'):%H:%M}, at {hours.max():.2f} times the mean rate.")
    if (closed := (table.to_numpy() < 0.05).mean()) > 0.05:
        said.append(f"For {closed:.0%} of the week, next to nothing happens.")
    return " ".join(said) or "The rate hardly depends on the time of day or the day of the week."


def on_cycle(period: float, turn: pd.Series, unit: str) -> tuple[str, str]:
    """A heading, and its sentence."""
    swing = f"the rate swings between {turn.min():.2f} and {turn.max():.2f} times its mean."
    if isinstance(turn.index, pd.DatetimeIndex) and np.isclose(period, YEAR):
        return "The year", f"Over a year {swing} It is highest in {turn.idxmax():%B}, and lowest in {turn.idxmin():%B}."
    length, peak = spell_duration(period, unit), _moment(turn.idxmax(), "%d %B %Y, %H:%M")
    return f"A cycle of {length}", f"Every {length} {swing} It last peaked at {peak}."


def on_response(table: pd.DataFrame, unit: str) -> str:
    extra, lags, ratio = (table[name].to_numpy() for name in ("extra", "lag", "ratio"))
    top = int(np.abs(extra).argmax())
    if abs(extra[top]) < SLIGHT * (1 if np.abs(ratio - 1).max() > SLIGHT else 2):
        return "An event hardly changes the rate of those after it."
    half, most = (spell_duration(lags[np.argmax(extra / extra[top] >= share)], unit) for share in (0.5, 0.9))
    effect = "sets off" if extra[top] > 0 else "holds back"
    return (
        f"Just after an event, the rate is typically {_number(ratio[0])} times what it would have been. On average an "
        f"event {effect} {abs(extra[top]):.2f} further events directly: half within {half}, "
        f"and nine tenths within {most}."
    )
