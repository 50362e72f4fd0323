"""Notebook cells 7–13 (Demo1) and 15–21 (Demo2): the four hazards on one process."""

import numpy as np

from original_port.depth_search import training
from original_port.npp import HAZARD_TYPES, NPP


def show(type_hazard: str, mnll: float, score: float, mae: float) -> None:
    print(f"  {type_hazard:5}  MNLL {mnll:6.3f}   standardised score {mnll - score:6.3f}   MAE {mae:6.3f}", flush=True)


def demo1(T: np.ndarray, score: float, seed: int | None = None) -> None:
    """Each hazard, with a history of 20 gaps."""
    for type_hazard in HAZARD_TYPES:
        npp = NPP(time_step=20, size_rnn=64, type_hazard=type_hazard, seed=seed)
        npp.set_data(T).set_model().compile(lr=1e-3).fit_eval(batch_size=256)
        show(type_hazard, npp.mnll, score, npp.mae)


def demo2(T: np.ndarray, score: float, seed: int | None = None) -> None:
    """Each hazard, with the depth of history that validation loss picks."""
    for type_hazard in HAZARD_TYPES:
        best = training().training(type_hazard, T, seed=seed)
        show(type_hazard, best.mnll, score, best.mae)
