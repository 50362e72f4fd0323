"""What a run records about its trained model besides the scores."""

from typing import Any

import numpy as np
import tensorflow as tf

from ablations.truth import true_intensity
from original_port.loop import chunked
from original_port.npp import NPP

HISTORIES = 2000  # test histories examined, evenly spaced
WAITS = np.logspace(-6, 4, 31)  # in mean gaps
FAR = 1e6  # a standardised wait that stands for the limits τ → 0 and τ → ∞
TRACE_EVENTS = 40
TRACE_FRACTIONS = np.append(0.002, np.linspace(0, 1, 12)[1:] ** 2)  # of each gap; denser just after an event


def validity(npp: NPP) -> dict[str, float]:
    """Is the score a likelihood? The share of histories with a negative hazard, and the density's mean total mass."""
    layer = npp.layer_hazard
    h = npp.encode(npp.dT_test_input[:: -(-npp.n_test // HISTORIES)])
    hazard = chunked(lambda tau, h: layer.hazard_and_cumulative(tau, h)[0])
    waits = WAITS * npp.dT_train_target.mean()
    negative = np.any([hazard(np.full((len(h), 1), wait), h) < 0 for wait in waits], axis=0)
    first, last = (tf.exp(-layer.cumulative(tf.fill((len(h), 1), z), tf.constant(h))) for z in (-FAR, FAR))
    return {"negative_share": float(negative.mean()), "mass": float(np.mean(first - last))}


def intensity_trace(npp: NPP, scale: float, truth: tuple[str, np.ndarray] | None) -> dict[str, Any]:
    """The model's intensity within the first test gaps; with `truth`, a process and its events, the true one too."""
    gaps = npp.dT_test_target[:TRACE_EVENTS, 0]
    tau = gaps[:, None] * TRACE_FRACTIONS
    h = np.repeat(npp.encode(npp.dT_test_input[:TRACE_EVENTS]), len(TRACE_FRACTIONS), axis=0)
    model = np.exp(npp.evaluate_hazard(tau.reshape(-1, 1), h)[:, 1]).reshape(tau.shape)
    trace = {"gaps": gaps * scale, "fractions": TRACE_FRACTIONS, "model": model / scale}
    if truth:
        process, T = truth
        before = len(T) - npp.n_test
        trace["true"] = np.array([true_intensity(process, T[: before + i], waits) for i, waits in enumerate(tau)])
    four_digits = np.vectorize(lambda value: float(f"{value:.4g}"))
    return {name: four_digits(values).tolist() for name, values in trace.items()}
