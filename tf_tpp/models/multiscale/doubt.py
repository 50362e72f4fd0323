"""How far the rate of all the sequences together strays from what the network expects."""

from dataclasses import replace

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.models.clock import Doubt
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.training import Trainer

STRETCHES = 8
# How sequences age beyond the record cannot be learned. Over as long again, totals were off by about this much.
DRIFT = 0.17


def common_doubt(trainer: Trainer, inputs: Columns, waits: InterEventTimes, rows: np.ndarray) -> Doubt:
    """From the later half of the events, in stretches that hold equally many. `inputs` are those of the `rows`.

    The earlier half would mislead: the sequences that show up first in a record are the busiest.
    """
    opened, length, observed = waits["opened"][rows], waits["length"][rows], waits.observed[rows]
    ended = opened + length
    edges = np.append(np.quantile(ended[observed], (1 + np.arange(STRETCHES) / STRETCHES) / 2), np.inf)
    quiet = inputs.plus(mark=np.full(len(rows), NO_EVENT, np.int32))  # the loss of a censored wait is its Φ
    whole, expected = trainer.losses(quiet), []
    for edge in edges:
        cut = (opened < edge) & (edge < ended)
        part = quiet.take(cut)
        part["tau"] = part["tau"] * ((edge - opened[cut]) / length[cut]).astype("float32")
        expected.append(whole[ended <= edge].sum() + (trainer.losses(part).sum() if cut.any() else 0))
    came = np.bincount(np.searchsorted(edges, ended[observed]), minlength=STRETCHES + 1)[1:] + 0.5
    strays = np.log(came / (np.maximum(np.diff(expected), 0) + 0.5))
    doubt = Doubt.within(max(np.mean(strays**2 - 1 / came), 0) + 1 / observed.sum())
    return replace(doubt, drift=float(DRIFT / (ended.max() - opened.min())))
