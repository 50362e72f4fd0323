"""Which simulated events a forecast counts, and which of their values it totals."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events
from tf_tpp.data.filters import COMPARISON, ORDERINGS
from tf_tpp.errors import InputError, option
from tf_tpp.results import Paths

SIGNS: dict[str, Any] = {**ORDERINGS, "=": np.equal, "==": np.equal, "!=": np.not_equal}


@dataclass(frozen=True)
class Selection:
    tests: tuple[tuple[str, str, float], ...] = ()  # a value's name, a sign and a number
    summed: str | None = None

    @classmethod
    def of(cls, only: Any, summed: Any, names: tuple[str, ...]) -> Selection:
        tests = []
        for test in only if isinstance(only, list | tuple) else [only] * (only is not None):
            match = COMPARISON.fullmatch(str(test))
            if not match or not np.isfinite(number := pd.to_numeric(match[3].strip(), errors="coerce")):
                raise InputError(f"{option('only')} compares a value with a number, like 'magnitude>=6'; not {test!r}.")
            tests.append((_known(match[1], names), match[2], float(number)))
        return cls(tuple(tests), None if summed is None else _known(str(summed), names))

    def __bool__(self) -> bool:
        return bool(self.tests or self.summed)

    def __str__(self) -> str:
        """What the counted events are called."""
        said = " and ".join(f"{name} {sign} {number:g}" for name, sign, number in self.tests)
        return f"events with {said}" if said else "events"

    def passes(self, values: dict[str, np.ndarray], count: int) -> np.ndarray:
        passed = np.ones(count, bool)
        for name, sign, number in self.tests:
            passed &= SIGNS[sign](values[name], number)
        return passed

    def recorded(self, events: Events) -> Events:
        """Those of the events that would have counted."""
        if not self.tests:
            return events
        part, values = copy.copy(events), dict(zip(events.value_names, events.fields["value"].T, strict=True))
        part.fields = events.fields.take(self.passes(values, len(events)))
        part.offsets = np.searchsorted(part.owners, np.arange(len(events.offsets)))
        return part

    def among(self, paths: Paths) -> Paths:
        if not self.tests:
            return paths
        kept = self.passes(paths.values, len(paths.times))
        marks, values = None if paths.marks is None else paths.marks[kept], paths.values.items()
        own = {name: getattr(paths, name)[kept] for name in ("times", "path", "sequence")}
        return replace(paths, marks=marks, values={name: column[kept] for name, column in values}, **own)


def spell_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _known(given: str, names: tuple[str, ...]) -> str:
    plain = given.strip().strip("'\"`")
    if found := [name for name in names if name == plain] or [n for n in names if n.casefold() == plain.casefold()]:
        return found[0]
    has = f"Its values are {', '.join(map(repr, names))}" if names else "It has none"
    raise InputError(
        f"The model has no value {plain!r}. {has}. Fit it with {option('value', 'values')} for that column."
    )
