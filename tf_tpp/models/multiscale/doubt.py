"""How far the rate of all the sequences together strays from what the network expects."""

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.models.clock import Doubt
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.training import Trainer

STRETCHES = 8


def common_doubt(trainer: Trainer, inputs: Columns, waits: InterEventTimes, rows: np.ndarray) -> Doubt:
    """From the counts in stretches of the record that hold equally many events. `inputs` are those of the `rows`."""
    opened, length, observed = waits["opened"][rows], waits["length"][rows], waits.observed[rows]
    ended = opened + length
    edges = np.append(np.quantile(ended[observed], np.arange(1, STRETCHES) / STRETCHES), np.inf)
    quiet = inputs.plus(mark=np.full(len(rows), NO_EVENT, np.int32))  # the loss of a censored wait is its Φ
    whole, expected = trainer.losses(quiet), []
    for edge in edges:
        cut = (opened < edge) & (edge < ended)
        part = quiet.take(cut)
        part["tau"] = part["tau"] * ((edge - opened[cut]) / length[cut]).astype("float32")
        expected.append(whole[ended <= edge].sum() + (trainer.losses(part).sum() if cut.any() else 0))
    came = np.bincount(np.searchsorted(edges, ended[observed]), minlength=STRETCHES) + 0.5
    strays = np.log(came / (np.maximum(np.diff(expected, prepend=0), 0) + 0.5))
    variance = max(strays.var(ddof=1) - np.mean(1 / came), 0) + 1 / came.sum()
    return Doubt.within(variance, float(ended.max() - opened.min()))
