"""One run: build the setting's model from the port, train it by the port's protocol, and describe the outcome."""

import contextlib
import math
from typing import Any

import numpy as np

from ablations import multiscale
from ablations.grid import OURS, Run, Setting
from ablations.heads import HEADS
from ablations.patient import PatientNPP
from ablations.probes import intensity_trace, validity
from ablations.sources import Dataset
from original_port.npp import NPP, Rows
from tf_tpp.models.paper.encoders import window_encoder

RNN_UNITS = 64
COLLAPSE_MARGIN = 1.0  # nats per event behind a constant rate
COLLAPSE_LOSS = 20.0  # near −log(1e-10) = 23, the loss where the hazard is zero


def build(setting: Setting, seed: int) -> NPP:
    hazard = "NN" if setting.model == "nn" else setting.model
    return (PatientNPP if setting.stop_rule == "patient" else NPP)(
        setting.time_step,
        RNN_UNITS,
        HEADS[setting.component]() if setting.component in HEADS else hazard,
        size_layer=1 if setting.component == "no_hidden_layer" else setting.layers,
        size_nn=setting.units,
        activation=setting.activation,
        non_negative=setting.component != "no_positivity",
        encoder=window_encoder(setting.encoder, RNN_UNITS, setting.time_step),
        seed=seed,
    )


def status_of(mnll: float, npp: NPP) -> str:
    """'diverged' without a finite test score; 'collapsed' with one far worse than a constant rate's; else 'ok'."""
    if not math.isfinite(mnll):
        return "diverged"
    mean_gap = npp.dT_train_target.mean()
    constant_rate = math.log(mean_gap) + npp.dT_test_target.mean() / mean_gap
    return "collapsed" if mnll > min(constant_rate + COLLAPSE_MARGIN, COLLAPSE_LOSS) else "ok"


def fit(run: Run, data: Dataset) -> dict[str, Any]:
    """Train and score. Losses and errors are converted back to the data's own time unit."""
    setting, events = run.setting, data.events
    if setting.model == OURS:
        return multiscale.fit(run, data)
    npp = build(setting, run.seed)
    npp.set_data(Rows(*events) if isinstance(events, tuple) else events, train_size=setting.train_size)
    npp.set_model().compile(setting.learning_rate, setting.optimizer)
    mnll = mae = math.nan
    with contextlib.suppress(FloatingPointError):  # a run with no finite epoch is a result too
        mnll, mae = npp.fit_eval().mnll, npp.mae
    shift = math.log(data.scale)
    result = {
        "status": status_of(mnll, npp),
        "mnll": mnll + shift,
        "true_mnll": data.true_mnll,
        "mae": mae * data.scale,
        "val_loss": npp.val_loss + shift,
        "epochs": len(npp.history["loss"]),
        "stop_reason": npp.stop_reason,
        "curve": {name: np.round(losses + shift, 5).tolist() for name, losses in npp.history.items()},
    }
    if setting.model == "nn" and all(np.isfinite(weight).all() for weight in npp.model.get_weights()):
        result |= validity(npp)
    if not setting.changes and math.isfinite(mnll):
        truth = (run.process, events) if data.true_mnll is not None and not isinstance(events, tuple) else None
        result["trace"] = intensity_trace(npp, data.scale, truth)
    return result
