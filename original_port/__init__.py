"""The model of Omi, Ueda & Aihara (2019) on today's TensorFlow, under the names of the authors' notebook.

Names load on first use, so that the generators can be used without importing TensorFlow.
"""

from importlib import import_module
from typing import Any

from original_port.host import forget_missing_plot_backend, load_keras

forget_missing_plot_backend()

# In the notebook's order of definition.
NOTEBOOK_NAMES = {
    "generate_stationary_poisson": "generators",
    "generate_nonstationary_poisson": "generators",
    "generate_stationary_renewal": "generators",
    "generate_nonstationary_renewal": "generators",
    "generate_self_correcting": "generators",
    "generate_hawkes1": "generators",
    "generate_hawkes2": "generators",
    "simulate_hawkes": "generators",
    "HAZARD_const": "hazards",
    "HAZARD_exp": "hazards",
    "HAZARD_pc": "hazards",
    "HAZARD_NN": "hazards",
    "RNN_PP": "rnn",
    "NPP": "npp",
    "training": "depth_search",
}
_MODULES = NOTEBOOK_NAMES | {"PROCESSES": "generators", "NonNegative": "constraints", "Rows": "npp"}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if _MODULES[name] != "generators":
        load_keras()
        import_module(f"{__name__}.npp")  # registers every layer, which loading a saved model needs
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
