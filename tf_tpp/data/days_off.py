"""Public holidays, from the `holidays` package, which is loaded only when they are needed."""

import re
import warnings
from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np

from tf_tpp.data.table import show
from tf_tpp.errors import InputError


def _calendar(region: str, years: Iterable[int] = ()) -> Any:
    import holidays

    country, _, part = str(region).strip().upper().partition("-")
    known = holidays.list_supported_countries()
    if country not in known:
        raise InputError(f"--holidays takes a country's code such as US, or a region's such as DE-BY: {show(region)}.")
    parts = {name.upper(): name for name in known[country]}
    if part and part not in parts:
        regions = ", ".join(known[country]) or "none"
        raise InputError(f"--holidays knows no region {show(part)} of {country}. Its regions are: {regions}.")
    usual = holidays.country_holidays(country)  # without a language, the names would follow the machine's
    language = "en_US" if "en_US" in usual.supported_languages else usual.default_language
    return holidays.country_holidays(country, parts.get(part), years, language=language)


def checked(region: str) -> str:
    _calendar(region)
    return region.strip().upper()


def days_off(region: str, years: Iterable[int]) -> tuple[dict[date, str], list[int]]:
    """The name of each holiday in these years, a day in lieu under its holiday's; and the weekdays of the weekend."""
    calendar = _calendar(region, years)
    return {day: re.sub(r" \(.*|;.*", "", name) for day, name in calendar.items()}, sorted(calendar.weekend)


@lru_cache(2)
def countries(years: range) -> dict[str, np.ndarray]:
    """The days of each country's holidays. A territory is left out, as it keeps nearly those of its country."""
    import holidays
    from holidays.mixins.child_entity import ChildEntity

    with warnings.catch_warnings(action="ignore"):  # some calendars know only some years
        known = {
            code: holidays.country_holidays(code, years=years) for code in holidays.list_supported_countries(False)
        }
    return {code: np.array(list(own), "M8[D]") for code, own in known.items() if not isinstance(own, ChildEntity)}
