"""The mapping of named columns in which the fields of events travel from the reader to the network and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


class Columns(dict[str, np.ndarray]):
    """Arrays by name, all with one row per event or wait along their first axis."""

    @property
    def size(self) -> int:
        return len(next(iter(self.values())))

    def take(self, rows: Any) -> Columns:
        return Columns({name: column[rows] for name, column in self.items()})

    def plus(self, more: Mapping[str, np.ndarray] | None = None, **named: np.ndarray) -> Columns:
        return Columns({**self, **(more or {}), **named})

    def without(self, *names: str) -> Columns:
        return Columns({name: column for name, column in self.items() if name not in names})

    @staticmethod
    def join(parts: Sequence[Columns], axis: int = 0) -> Columns:
        return Columns({name: np.concatenate([part[name] for part in parts], axis) for name in parts[0]})
