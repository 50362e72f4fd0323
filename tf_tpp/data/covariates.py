"""What is known beside the events: covariates as step functions of time, and the region whose holidays count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from tf_tpp.data.table import listing
from tf_tpp.errors import InputError, option

EVER = 1e30  # a fixed feature holds from −EVER to EVER


def keys(owners: np.ndarray | int, times: np.ndarray) -> np.ndarray:
    """Numbers that sort by owner and then by time, as complex ones sort by their real part first."""
    found = np.empty(np.broadcast(owners, times).shape, complex)
    found.real, found.imag = owners, times
    return found


@dataclass(frozen=True)
class Covariate:
    """One column. Each row's value holds until the next row, and NaN stands for an unknown one.

    Rows are sorted by owner and then time. The first belongs to nobody, and each owner's last is NaN, so any time of
    any owner finds a row. Times count from `Timescale.epoch`.

    Attributes:
        sequences: the names that `owners` are places among; empty if the column is common to all sequences.
        categories: the names that `values` are places among; empty for numbers.
        spacing: the usual time between rows; 0 for a fixed feature.
        regular: whether the rows keep to that spacing, as measurements do and a log of changes does not.
    """

    owners: np.ndarray
    times: np.ndarray
    values: np.ndarray
    sequences: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    spacing: float = 0.0
    regular: bool = False

    @classmethod
    def unknown(cls) -> Covariate:
        return cls(np.array([-2]), np.zeros(1), np.full(1, np.nan))

    @cached_property
    def _keys(self) -> np.ndarray:
        return keys(self.owners, self.times)

    def owners_of(self, sequences: Sequence[str]) -> np.ndarray:
        """The owner that each of these sequences reads; −1 for one that the table lacks."""
        if not self.sequences:
            return np.zeros(len(sequences), np.intp)
        return pd.Index(self.sequences, dtype=object).get_indexer(pd.Index(sequences, dtype=object))

    def rows(self, owners: np.ndarray | int, times: np.ndarray) -> np.ndarray:
        """The row that holds at each time."""
        if not self.sequences:
            return np.searchsorted(self.times[1:], times + np.zeros(np.shape(owners)), "right")
        return np.searchsorted(self._keys, keys(owners, times), "right") - 1

    def at(self, owners: np.ndarray | int, times: np.ndarray) -> np.ndarray:
        return self.values[self.rows(owners, times)]


@dataclass(frozen=True)
class Covariates:
    """Attributes:
    holidays: a country's or a region's code.
    sequences, stamp_length: those of the events that they are read for, once these are laid out as waits.
    pooled: whether the sequences are taken together, as one stream.
    optional: whether a column that a model needs and that is missing counts as unknown.
    """

    columns: Mapping[str, Covariate] = field(default_factory=dict)
    holidays: str | None = None
    sequences: tuple[str, ...] = ()
    stamp_length: float = 0.0
    pooled: bool = False
    optional: bool = False

    def __bool__(self) -> bool:
        return bool(self.columns or self.holidays)

    def require(self, names: Sequence[str]) -> list[Covariate]:
        """These columns, in any letter case."""
        known = {name.casefold(): column for name, column in self.columns.items()} | dict(self.columns)
        found = [known.get(name) or known.get(name.casefold()) for name in names]
        if (lacking := [name for name, own in zip(names, found, strict=True) if not own]) and not self.optional:
            given = f"the table has only {listing(list(self.columns))}" if self.columns else "none were given"
            raise InputError(
                f"The model needs the covariates {listing([*dict.fromkeys(lacking)])}, but {given}. Give a table "
                f"that has them, for the events' time and for any time ahead, with {option('covariates')}."
            )
        return [column or Covariate.unknown() for column in found]
