"""A Hawkes process from a user's own parameters."""

from typing import Any

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.models.base import Model
from tf_tpp.models.hawkes import Hawkes
from tf_tpp.models.hawkes_marked import MarkedHawkes


def given_hawkes(base: Any, branching: Any, decay: Any, marks: Any) -> tuple[Model, tuple[str, ...]]:
    """The model and the names of its marks. See `PointProcess.hawkes`."""
    try:
        base, branching, decay = (np.array(part, float) for part in (base, branching, decay))
    except (TypeError, ValueError) as error:
        raise InputError("The base, branching and decay must be numbers, or arrays of numbers.") from error
    base, decay, count = base.ravel(), decay.ravel(), base.size
    values, rate = np.concatenate([base, decay, branching.ravel()]), float(base.sum())
    shaped = branching.size == len(decay) * count**2 and (count == 1 or branching.shape[-2:] == (count, count))
    if not (shaped and np.isfinite(values).all() and rate > 0 and (decay > 0).all() and values.min() >= 0):
        each = "branching" if count == 1 else f"{count} × {count} matrix of branchings"
        raise InputError(f"Expected a positive base, and one positive decay for each {each} of 0 or more.")
    if count == 1 and marks is None:
        return Hawkes.of(1.0, branching.ravel(), decay / rate, unit=1 / rate), ()
    names = tuple(map(str, range(count) if marks is None else np.ravel(marks)))
    if len(set(names)) != count or len(names) != count:
        raise InputError(f"Expected {count} different names in marks=, one for each base; not {marks!r}.")
    shared = {"unit": 1 / rate, "mark_counts": [1] * count}
    branching = branching.reshape(-1, count, count)
    return MarkedHawkes.of(base / rate, branching, decay / rate, np.arange(count), **shared), names
