"""What a user may set about a fit, checked once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.models import ENCODERS

TUNABLE = ("steps", "learning_rate", "calendar", "encoder", "time_step")


@dataclass(frozen=True)
class FitOptions:
    """See `PointProcess` and its `fit`."""

    seed: int = 0
    steps: int | None = None
    learning_rate: float | None = None
    calendar: bool = True
    encoder: str = "rnn"
    time_step: int = 20
    progress: bool | None = None
    log_dir: str | Path | None = None

    def __post_init__(self) -> None:
        require_seed(self.seed)
        require_count("time_step", self.time_step, 1, 200)
        if self.steps is not None:
            require_count("steps", self.steps, 1, 1_000_000)
        if self.learning_rate is not None:
            require_positive("The learning rate", self.learning_rate)
        if self.encoder not in ENCODERS:
            raise InputError(f"There is no encoder {self.encoder!r}. The encoders are {', '.join(ENCODERS)}.")

    def require_usable(self, model: str, heeded: tuple[str, ...]) -> None:
        """Refuse a setting that the model would ignore."""
        for name in TUNABLE:
            if name not in heeded and getattr(self, name) != getattr(FitOptions, name):
                raise InputError(f"The {model} model has no setting {name!r}. Leave it out, or choose another model.")

    def chosen(self) -> dict[str, Any]:
        """The arguments of `PointProcess`, as plain data."""
        return {name: np.asarray(getattr(self, name)).tolist() for name in ("seed", *TUNABLE)}


def require_seed(seed: Any) -> None:
    require_count("The seed", seed, 0, 2**63 - 1)


def require_positive(what: str, value: Any) -> None:
    if not (isinstance(value, int | float | np.integer | np.floating) and 0 < value < np.inf):
        raise InputError(f"{what} must be a positive number, not {value!r}.")


def require_count(what: str, value: Any, least: int, most: int) -> None:
    if not (isinstance(value, int | np.integer) and least <= value <= most):
        raise InputError(f"{what} must be a whole number from {least:,} to the limit of {most:,}, not {value!r}.")
