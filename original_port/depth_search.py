"""Notebook cell 5: `training`, which lets validation loss choose how many past gaps the RNN reads."""

from typing import Self

import numpy as np

from original_port.npp import NPP


class training:
    """`training().training("NN", T)` fits four depths and keeps `mnll`, `mae` and `time_step` of the best."""

    def training(self, type_hazard: str, T: np.ndarray, *, seed: int | None = None) -> Self:
        fits = (
            NPP(time_step, 64, type_hazard, seed=seed).set_data(T).set_model().compile().fit_eval()
            for time_step in (5, 10, 20, 40)
        )
        best = min(fits, key=lambda npp: npp.val_loss)
        self.mnll, self.mae, self.time_step = best.mnll, best.mae, best.time_step
        return self
