"""Neural temporal point processes: from a file of timestamps to a checked forecast."""

from importlib import import_module
from typing import Any

from original_port.host import load_keras  # importing that package also clears a notebook's unusable MPLBACKEND

# Each name is imported on first use, so that reading a file never waits for TensorFlow.
_MODULES = {
    "Events": "tf_tpp.data.events",
    "InputError": "tf_tpp.errors",
    "PointProcess": "tf_tpp.point_process",
    "backtest": "tf_tpp.evaluation.backtest",
    "compare": "tf_tpp.evaluation.compare",
    "load": "tf_tpp.point_process",
    "read_events": "tf_tpp.reading",
}
_WITHOUT_KERAS = ("Events", "InputError", "read_events")
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'tf_tpp' has no attribute {name!r}")
    if name not in _WITHOUT_KERAS:
        load_keras()
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
