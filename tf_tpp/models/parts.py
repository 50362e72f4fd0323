"""The form that clock factors and feature blocks share, by which a model file names them and their settings."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any, ClassVar

import numpy as np

MAX_SIZE = 1024
Spec = dict[str, Any]  # {"name": ..., **settings}, as plain data


class Part:
    """A dataclass whose fields are all of its settings, so that it depends on no constant in the code."""

    name: ClassVar[str]
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def spec(self) -> Spec:
        return {"name": self.name} | {own.name: np.asarray(getattr(self, own.name)).tolist() for own in fields(self)}


def build[P: Part](specs: Iterable[Spec], kinds: Iterable[type[P]]) -> list[P]:
    """The parts that the specs describe. Only the given kinds are ever made."""
    specs = list(specs)
    require_sizes([len(specs), *(spec.get("depth", 0) for spec in specs)])
    by_name = {kind.name: kind for kind in kinds}
    return [by_name[spec["name"]](**{key: spec[key] for key in spec if key != "name"}) for spec in specs]


def require_sizes(sizes: Iterable[int]) -> None:
    """A damaged file must not make us allocate without bound."""
    if wrong := [size for size in sizes if not 0 <= size <= MAX_SIZE]:
        raise ValueError(f"Expected sizes from 0 to {MAX_SIZE}. Received: {wrong}")
