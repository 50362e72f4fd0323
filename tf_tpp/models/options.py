"""What a user may set about a fit, checked once."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tf_tpp.errors import InputError
from tf_tpp.models import ENCODERS, PARTS
from tf_tpp.models.own_layer import OwnLayer

TUNABLE = ("steps", "learning_rate", "calendar", "encoder", "time_step", "hazard", "without")


@dataclass(frozen=True)
class FitOptions:
    """See `PointProcess` and its `fit`."""

    seed: int = 0
    steps: int | None = None
    learning_rate: float | None = None
    calendar: bool = True
    encoder: str | OwnLayer = "rnn"
    time_step: int = 20
    hazard: OwnLayer | None = None
    without: str | None = None
    progress: bool | None = None
    log_dir: str | Path | None = None

    def __post_init__(self) -> None:
        require_seed(self.seed)
        require_count("time_step", self.time_step, 1, 200)
        if self.steps is not None:
            require_count("steps", self.steps, 1, 1_000_000)
        if self.learning_rate is not None:
            require_positive("The learning rate", self.learning_rate)
        if not isinstance(self.encoder, OwnLayer) and not (isinstance(self.encoder, str) and self.encoder in ENCODERS):
            raise InputError(
                f"There is no encoder {self.encoder!r}. The encoders are {', '.join(ENCODERS)}, or a Keras layer."
            )
        if not isinstance(self.hazard, OwnLayer | None):
            raise InputError(f"hazard= takes a Keras layer whose call(h, tau) gives Φ; not {self.hazard!r}.")
        if self.without is not None and not (isinstance(self.without, str) and self.without in PARTS):
            raise InputError(f"without= takes one of {', '.join(PARTS)}; not {self.without!r}.")
        if not isinstance(self.calendar, bool | np.bool_):
            raise InputError(f"calendar= takes True or False, not {self.calendar!r}.")
        if self.log_dir is not None:
            require_path("log_dir=", self.log_dir)

    def require_usable(self, model: str, heeded: tuple[str, ...]) -> None:
        """Refuse a setting that the model would ignore."""
        for name in TUNABLE:
            if name not in heeded and getattr(self, name) != getattr(FitOptions, name):
                better = "a model such as 'nn'" if name in ("encoder", "time_step", "hazard") else "another model"
                raise InputError(f"The {model} model has no setting {name!r}. Leave it out, or choose {better}.")

    def chosen(self) -> dict[str, Any]:
        """The arguments of `PointProcess`, as plain data or `OwnLayer`."""
        names = (name for name in ("seed", *TUNABLE) if getattr(self, name) or name not in ("hazard", "without"))
        return {name: np.asarray(getattr(self, name)).tolist() for name in names}


def require_path(what: str, value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"{what} takes a path, as text or a pathlib.Path; not {type(value).__name__}.")
    return Path(value)


def require_seed(seed: Any) -> None:
    require_count("The seed", seed, 0, 2**63 - 1)


def require_positive(what: str, value: Any) -> None:
    if not (isinstance(value, int | float | np.integer | np.floating) and 0 < value < np.inf):
        raise InputError(f"{what} must be a positive number, not {value!r}.")


def require_count(what: str, value: Any, least: int, most: int) -> None:
    if isinstance(value, bool) or not (isinstance(value, int | np.integer) and least <= value <= most):
        raise InputError(f"{what} must be a whole number from {least:,} to the limit of {most:,}, not {value!r}.")
