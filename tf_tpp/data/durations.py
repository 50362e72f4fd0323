"""Lengths of time, as users write them and as they like to read them."""

import math
import re
from contextlib import suppress
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.errors import InputError, option

SECONDS = {
    **dict.fromkeys(["ms", "millisecond"], 1e-3),
    **dict.fromkeys(["s", "sec", "second"], 1.0),
    **dict.fromkeys(["m", "min", "minute"], 60.0),
    **dict.fromkeys(["h", "hr", "hour"], 3600.0),
    **dict.fromkeys(["d", "day"], 86400.0),
    **dict.fromkeys(["w", "week"], 7 * 86400.0),
    **dict.fromkeys(["y", "year"], 365.25 * 86400),
}
WRITTEN = re.compile(r"\s*(\d*\.?\d+(?:e[+-]?\d+)?)\s*([a-z]*)\s*", re.IGNORECASE)


def to_duration(value: Any, unit: str, what: str) -> float:
    """A number, a timedelta, or text such as '7D' or '90 minutes', in the working `unit` of some events."""
    number, factor = math.nan, None
    if isinstance(value, timedelta | np.timedelta64):
        with suppress(ValueError):  # months and years have no one length
            number, factor = pd.Timedelta(value).total_seconds(), 1.0
    elif isinstance(value, int | float | np.number):
        number = float(value)
    elif (match := WRITTEN.fullmatch(str(value))) and match[2] != "M":  # a month has no one length
        number, word = float(match[1]), match[2].lower()
        factor = SECONDS.get(word, SECONDS.get(word.removesuffix("s"), math.nan)) if word else None
    length = number * (factor or 1)
    if not 0 < length < math.inf:
        examples = "30min, 12h, 7D or 2w" if unit == "seconds" else "100, in the file's own unit"
        raise InputError(f"The {what} must be a positive length of time, such as {examples}; not {value!r}.")
    if factor and unit != "seconds":
        raise InputError(
            f"The {what} is {value!r}, but the events' times are plain numbers. Give a number in the file's own unit "
            f"or, if they are Unix times, their unit with {option('unit')}."
        )
    return length


def spell_duration(length: float, unit: str) -> str:
    """A length in working time for people: in the largest fitting unit if it is in seconds."""
    if not math.isfinite(length):
        return "never"
    if unit != "seconds":
        return f"{length:.4g}"
    name = next((name for name in ("day", "hour", "minute") if length >= SECONDS[name]), "second")
    count = f"{length / SECONDS[name]:.3g}" if length < 100 * SECONDS[name] else f"{length / SECONDS[name]:,.0f}"
    return f"{count} {name}{'' if count == '1' else 's'}"
