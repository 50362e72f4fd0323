"""Fitting several models on the same events and scoring them on held-out ones."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.confidence import MARGIN, t_interval
from tf_tpp.diagnostics.check import ks_test
from tf_tpp.errors import InputError, option
from tf_tpp.models import MODEL_NAMES, VALUE_MODELS
from tf_tpp.models.catalogue import MODELS
from tf_tpp.point_process import PointProcess, as_events
from tf_tpp.progress import progress_bar
from tf_tpp.results import Score

CLASSICAL = ("poisson", "hawkes")
BLOCKS = 20


def paired_interval(differences: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean of a series whose neighbours may be dependent, from the means of long blocks."""
    blocks = np.array_split(differences, min(BLOCKS, len(differences)))
    if len(blocks) < 2 or not np.isfinite(differences).all():
        return math.nan, math.nan
    half_width = t_interval([block.mean() for block in blocks]).half_width
    return differences.mean() - half_width, differences.mean() + half_width


def _order(score: Score) -> np.ndarray | slice:
    """Of time if the sequences share a clock, else by sequence."""
    return np.argsort(score.source.times[score.index], kind="stable") if score.source.shared_clock else slice(None)


def event_losses(score: Score) -> np.ndarray:
    """Losses that sum to the score's total, in an order in which dependent ones are neighbours."""
    last = np.maximum(np.searchsorted(score.index, score.source.offsets[1:]) - 1, 0)
    return (score.time_nll + score.mark_nll + np.bincount(last, score.censored, score.events))[_order(score)]


def dominant_events(differences: np.ndarray, waits: np.ndarray) -> str:
    """Names the few events, if there are such, that make most of both the sum of some differences and their spread."""
    few = np.argsort(-differences)[: max(len(differences) // 100, min(3, len(differences) // 2))]
    few = few[differences[few] > differences[few[:1]].sum() / 10]
    squares = (differences - differences.mean()) ** 2
    if not (len(few) and differences[few].sum() > differences.sum() / 2 > 0 and squares[few].sum() > squares.sum() / 2):
        return ""
    return "a few long waits" if (waits[few] > np.median(waits)).mean() > 0.5 else "a few events"


@dataclass(frozen=True, repr=False)
class Comparison:
    """Held-out scores of several models, best first.

    Attributes:
        table: by model: `nll`; `gain`, Poisson's `nll` minus this; `behind`, this `nll` minus the best, with its
            paired 95% interval `behind_low` to `behind_high`; `mae` of the median wait; `rmse` of the mean wait;
            `accuracy` of the likeliest mark; `coverage` of the 90% interval; `ks_p`;
            `seconds` to fit; and a `note`, which explains any missing value.
        models: the fitted models, by name.
        caveat: empty; nothing is known to bias the comparison.
        swayed_by: by model, the few events on which its distance from the best rests, in words; or nothing.
    """

    table: pd.DataFrame
    models: dict[str, PointProcess]
    test_events: int
    caveat: str = ""
    swayed_by: dict[str, str] = field(default_factory=dict)

    @property
    def best(self) -> str:
        return str(self.table.index[0])

    @property
    def verdict(self) -> str:
        said = [f"{self.best} has the lowest loss on {self.test_events:,} held-out events."]
        if self.best in CLASSICAL and set(self.models) - set(CLASSICAL):
            said.append("It is a classical model: the neural ones add nothing here.")
        for name in (name for name in CLASSICAL if name in self.table.index[1:]):
            row = self.table.loc[name]
            gap = f"{row.behind:.3f} nats per event behind, 95% interval {row.behind_low:z.3f} to {row.behind_high:.3f}"
            if row.behind_high < MARGIN:
                said.append(f"The classical {name} is as good ({gap}), and its parameters can be read.")
            elif row.behind_low <= 0 and self.swayed_by.get(name):
                said.append(
                    f"The classical {name} did worse here ({gap}), but {self.swayed_by[name]} make the comparison "
                    "unsure: most of the difference is theirs."
                )
            elif row.behind_low <= 0:
                said.append(f"The classical {name} may be as good: these events cannot tell them apart ({gap}).")
            elif row.behind_low > 0:
                said.append(f"The classical {name} is worse ({gap}).")
        return " ".join(said)

    def to_frame(self) -> pd.DataFrame:
        return self.table.reset_index()

    def __repr__(self) -> str:
        return f"{self.table.drop(columns='note').dropna(axis=1, how='all').round(4).to_string()}\n{self.verdict}"


def compare(
    events: Any,
    models: Sequence[str] | None = None,
    *,
    split: str | None = None,
    validation: Any = None,
    test: Any = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Comparison:
    """Fit each model on the first 80% of the events and score the rest; or, given `test`, fit on all and score that.

    `split` is "time" or "sequence"; by default "time", unless each sequence has a clock of its own.
    `validation` replaces the part of the training events that a model would hold out to decide when to stop.
    """
    if isinstance(models, str) or not isinstance(models, Iterable | None):
        raise InputError(f"Give the models as a list of names, such as ['multiscale', 'hawkes']; not {models!r}.")
    train = as_events(events)
    models = MODEL_NAMES + VALUE_MODELS * (len(train.value_names) == 1) if models is None else models
    candidates = {model.name: model for model in (PointProcess(name, seed) for name in models)}
    if not candidates:
        raise InputError(f"Name at least one model of {', '.join(MODELS)}.")
    if test is None and validation is not None:
        raise InputError(f"Validation events ({option('validation')}) need test events ({option('test')}) too.")
    if test is not None and split is not None:
        raise InputError(f"Give either a way to split ({option('split')}) or test events ({option('test')}), not both.")
    if test is None:
        split = split or ("time" if train.shared_clock else "sequence")
        train, test = train.split(0.8, split)
    poisson = PointProcess("poisson").fit(train, validation=validation).score(test).nll

    rows: dict[str, dict[str, Any]] = {}
    fitted, losses = {}, {}
    for name in progress_bar("Comparing", "model", progress, candidates):
        try:
            fitted[name] = candidates[name].fit(train, validation=validation, progress=progress)
        except InputError as error:  # such as too few events for this model; the others still count
            rows[name] = {"note": str(error)}
            continue
        score = fitted[name].score(test, intervals=True)
        losses[name] = event_losses(score)
        errors, notes = score.point_errors()
        rows[name] = errors | {
            "nll": score.nll,
            "gain": poisson - score.nll,
            "mae": score.mae,
            "coverage": score.coverage,
            "ks_p": ks_test(score)[1],
            "seconds": fitted[name].summary()["seconds"],
            "note": " ".join(score.notes + notes),
        }
    if not fitted:
        raise InputError(next(iter(rows.values()))["note"])

    best = min(fitted, key=lambda name: np.nan_to_num(rows[name]["nll"], nan=np.inf))
    swayed_by = {}
    for name in fitted:
        low, high = paired_interval(losses[name] - losses[best])
        rows[name] |= {"behind": rows[name]["nll"] - rows[best]["nll"], "behind_low": low, "behind_high": high}
        if rows[name]["behind"] > MARGIN and np.isfinite(low):
            swayed_by[name] = dominant_events(losses[name] - losses[best], score.wait[_order(score)])
        if len(losses[name]) < 2:
            rows[name]["note"] = f"{rows[name]['note']} One test event gives no interval.".strip()
    numbers = ["nll", "gain", "behind", "behind_low", "behind_high", "mae", "coverage", "ks_p", "seconds"]
    numbers += ["rmse", "accuracy"]
    table = pd.DataFrame.from_dict(rows, "index").reindex(columns=[*numbers, "note"]).rename_axis("model")
    table = table.astype(dict.fromkeys(numbers, float)).sort_values("nll", kind="stable")
    return Comparison(table, fitted, len(losses[best]), swayed_by=swayed_by)
