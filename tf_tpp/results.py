"""What a fitted model returns. Times and waits are in working time: seconds for dated events, else the file's unit."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd
from scipy import special

from tf_tpp.data.events import Events
from tf_tpp.errors import InputError

LEVELS = (0.05, 0.5, 0.95)  # of the low, median and high wait
PER_EVENT = ("time_nll", "mark_nll", "residual", "wait", "low_wait", "median_wait", "high_wait")
MOST_PREDICTED = 50_000  # events that commands and `compare` take `rmse` and `accuracy` from: a second's work
RUNS = 20  # of neighbouring events in a sample, which share most of their history


def lost_mass_notes(lost_mass: float) -> list[str]:
    chance = f"it leaves a chance of about {lost_mass:.2g} that no event comes"
    return [f"This model's density does not integrate to 1: {chance}."] if lost_mass >= 1e-4 else []


def tail_notes(rests_on_tail: np.ndarray) -> list[str]:
    said = "rest on the tail: most of each comes from the longest 1% of waits, which few events inform."
    return [f"{rests_on_tail.sum():,} of {len(rests_on_tail):,} mean waits {said}"] if rests_on_tail.any() else []


class Predictor(Protocol):
    """A model's point predictions for the events at some positions."""

    @property
    def mark_names(self) -> tuple[str, ...]: ...
    def mean_waits(self, index: np.ndarray) -> tuple[np.ndarray, np.ndarray]: ...
    def likeliest_marks(self, index: np.ndarray) -> np.ndarray: ...
    def mark_probabilities(self, index: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, repr=False)
class Score:
    """How surprising the scored events are, in nats. Arrays have one entry per scored event, in the events' order.

    Attributes:
        index: each event's position in `source.times`.
        wait: the wait that led to it; where `split` or `after` cut a window in two, only the part after the cut.
        time_nll, mark_nll: the two parts of its loss; `mark_nll` is 0 without marks.
        residual: Φ(wait), the time-rescaled wait. Under a true model these are independent unit exponentials.
        censored: (sequences,) Φ from each sequence's last event to its window's end, or 0 if it has none.
        low_wait, median_wait, high_wait: with `intervals=True`, the 5%, 50% and 95% points of the wait as they stood
            at the event before; infinite where the model gives that much chance to no event at all.
        notes: what the reader of these numbers should know.
        value_losses: that of its values, which `nll` leaves out; None if the model has none.

    The mean waits, the marks' probabilities, `rmse` and `accuracy` are worked out when first read.
    """

    source: Events
    index: np.ndarray
    wait: np.ndarray
    time_nll: np.ndarray
    mark_nll: np.ndarray
    residual: np.ndarray
    censored: np.ndarray
    low_wait: np.ndarray | None = None
    median_wait: np.ndarray | None = None
    high_wait: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    value_losses: np.ndarray | None = None
    predictor: Predictor = field(kw_only=True)

    @property
    def events(self) -> int:
        return len(self.index)

    @property
    def total(self) -> float:
        """Minus the log-likelihood of everything scored, the censored waits included."""
        return float(self.time_nll.sum() + self.mark_nll.sum() + self.censored.sum())

    @property
    def nll(self) -> float:
        """The total per scored event."""
        return self.total / self.events

    @property
    def value_nll(self) -> float | None:
        """The values' loss per scored event."""
        return None if self.value_losses is None else float(self.value_losses.mean())

    @property
    def poisson_nll(self) -> float:
        """`nll` under the constant rate and mark frequencies that suit these very events best: a baseline."""
        events, sizes = self.source, np.diff(self.source.offsets)
        lasts = np.where(sizes > 0, np.append(events.times, 0)[events.offsets[1:] - 1], events.starts)
        exposure = self.wait.sum() + np.nansum(
            np.maximum(events.watched_until - np.maximum(lasts, events.scored_from), 0)
        )
        shares = np.bincount(events.marks[self.index]) / self.events if self.mark_nll.any() else np.ones(1)  # type: ignore[index]
        return float(1 + np.log(exposure / self.events) - shares[shares > 0] @ np.log(shares[shares > 0]))

    @property
    def sequence(self) -> np.ndarray:
        """Each event's index into `source.sequence_names`."""
        return self.source.owners[self.index]

    @property
    def mae(self) -> float | None:
        """The mean distance of the wait from its median; None without `intervals=True`, or if a median is missing."""
        if self.median_wait is None or np.isinf(self.median_wait).any():
            return None
        return float(np.abs(self.wait - self.median_wait).mean())

    @property
    def coverage(self) -> float | None:
        """The share of waits inside their 90% interval; None without `intervals=True`."""
        if self.low_wait is None or self.high_wait is None:
            return None
        return float(np.mean((self.low_wait <= self.wait) & (self.wait <= self.high_wait)))

    @cached_property
    def _means(self) -> tuple[np.ndarray, np.ndarray]:
        return self.predictor.mean_waits(self.index)

    @property
    def mean_wait(self) -> np.ndarray:
        """As it stood at the event before, given that another event comes, and without the tail kept for holes."""
        return self._means[0]

    @property
    def rests_on_tail(self) -> np.ndarray:
        """Whether most of the `mean_wait` comes from the longest 1% of waits. Then trust the median instead."""
        return self._means[1]

    @property
    def rmse(self) -> float:
        """The root mean squared distance of the wait from its mean."""
        return float(np.sqrt(np.mean((self.wait - self.mean_wait) ** 2)))

    @cached_property
    def mark_probabilities(self) -> np.ndarray | None:
        """(events, marks) given each event's time, among the model's `mark_names`; None without marks."""
        return self.predictor.mark_probabilities(self.index) if self.predictor.mark_names else None

    @cached_property
    def likeliest_mark(self) -> np.ndarray | None:
        """Its name, given each event's time; None without marks."""
        names = np.array(self.predictor.mark_names, object)
        return names[self.predictor.likeliest_marks(self.index)] if len(names) else None

    @property
    def accuracy(self) -> float | None:
        """The share of events that had their likeliest mark; None without marks."""
        if self.likeliest_mark is None or self.source.marks is None:
            return None
        return float(
            np.mean(np.array(self.source.mark_names, object)[self.source.marks[self.index]] == self.likeliest_mark)
        )

    def sample(self, most: int) -> Score:
        """At most so many of the scored events, in runs spread over all, with their share of the censored waits."""
        if not (isinstance(most, int | np.integer) and most > 0):
            raise InputError(f"A sample needs a whole number of events, 1 or more; not {most!r}.")
        if self.events <= most:
            return self
        run = np.arange(most) * RUNS // most
        kept = np.arange(most) + run * (self.events - most) // max(run[-1], 1)
        arrays = {name: getattr(self, name)[kept] for name in ("index", *PER_EVENT) if getattr(self, name) is not None}
        return replace(self, censored=self.censored * most / self.events, **arrays)

    def point_errors(self, most: int = MOST_PREDICTED) -> tuple[dict[str, float | None], list[str]]:
        """`rmse` and `accuracy` of a `sample`, and what their reader should know."""
        part = self.sample(most)
        notes = [f"rmse and accuracy are those of {part.events:,} events, in {RUNS} runs spread over all."] * (
            part is not self
        )
        return {"rmse": part.rmse, "accuracy": part.accuracy}, notes + tail_notes(part.rests_on_tail)

    def to_frame(self, predictions: bool = False) -> pd.DataFrame:
        """One row per scored event: `sequence`, the recorded `time`, `mark` if any, `nll` and the arrays above.

        With `predictions`, also `mean_wait`, `rests_on_tail`, `likeliest_mark`, and `p_` before each mark's name.
        """
        frame = self.source.to_frame().iloc[self.index].reset_index(drop=True)
        names = PER_EVENT + ("mean_wait", "rests_on_tail", "likeliest_mark") * bool(predictions)
        columns = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        frame = frame.assign(nll=self.time_nll + self.mark_nll, **columns)
        if predictions and self.mark_probabilities is not None:
            return frame.join(pd.DataFrame(self.mark_probabilities, columns=self.predictor.mark_names).add_prefix("p_"))
        return frame

    def by_sequence(self) -> pd.DataFrame:
        """The sequences, most unusual first: their scored `events`, the `expected` number, their total `nll`, and the
        `chance` of so odd a sequence. That joins, by Fisher's method, how rare each wait and each mark is, and
        allows also for a test of the count."""
        count, tails = len(self.censored), np.exp(-self.residual)
        surprise = -np.log(np.maximum(2 * np.minimum(tails, -np.expm1(-self.residual)), 1e-300))
        if marked := bool(self.mark_nll.any()):
            surprise -= np.log(pd.Series(-self.mark_nll).rank(method="max", pct=True).to_numpy())
        events, surprise, expected, nll = (
            np.bincount(self.sequence, part, count)
            for part in (None, surprise, self.residual, self.time_nll + self.mark_nll)
        )
        tests = events * (1 + marked) + (self.censored > 0)
        chance = np.where(tests > 0, special.gammaincc(np.maximum(tests, 1), surprise + self.censored), 1)
        expected += self.censored
        more, fewer = special.gammainc(events + 1e-30, expected + 1e-30), special.gammaincc(events + 1, expected)
        chance = np.minimum(chance, 2 * np.minimum(more, fewer))
        chance *= 2 - chance
        columns = {"events": events, "expected": expected, "nll": nll + self.censored, "chance": chance}
        table = pd.DataFrame({"sequence": pd.Index(self.source.sequence_names, dtype=str), **columns})
        return table.sort_values(["chance", "nll"], ascending=[True, False], ignore_index=True)

    def __repr__(self) -> str:
        return " ".join([f"Score({self.nll:.4f} nats per event, {self.events:,} events)", *self.notes])


@dataclass(frozen=True, repr=False)
class Prediction:
    """The next event of each sequence. Arrays have one entry per sequence, in the order of `source.sequence_names`.

    Attributes:
        now: the working time that the waits run from.
        low_wait, median_wait, high_wait: the 5%, 50% and 95% points of the wait, given the quiet until `now`;
            infinite where the model gives that much chance to no event at all, which `notes` then says.
            Where sequences end, they hold given that the event comes.
        mark_probabilities: (sequences, marks) in the order of `mark_names`; None without marks.
        chance_of_more: that the sequence has another event at all.
        chance_of_reaching: with `until`, that it ever gets there.
        mean_wait, rests_on_tail: as in `Score`, given the quiet until `now`; None with `until`.
    """

    source: Events
    now: np.ndarray
    low_wait: np.ndarray
    median_wait: np.ndarray
    high_wait: np.ndarray
    mark_names: tuple[str, ...]
    mark_probabilities: np.ndarray | None
    notes: list[str]
    chance_of_more: np.ndarray
    chance_of_reaching: np.ndarray | None
    mean_wait: np.ndarray | None = None
    rests_on_tail: np.ndarray | None = None

    def to_frame(self) -> pd.DataFrame:
        """One row per sequence: `now`, the three waits, the times they end at, and the likeliest mark."""
        waits = {"median": self.median_wait, "low": self.low_wait, "high": self.high_wait}
        columns: dict[str, Any] = {"sequence": self.source.sequence_names, "now": self.source.from_time(self.now)}
        columns |= {f"{name}_wait": wait for name, wait in waits.items()}
        columns |= {f"{name}_time": self.source.from_time(self.now + wait) for name, wait in waits.items()}
        if self.mark_probabilities is not None:
            columns["mark"] = pd.Index(self.mark_names, dtype=str)[self.mark_probabilities.argmax(axis=1)]
            columns["mark_probability"] = self.mark_probabilities.max(axis=1)
        columns["chance_of_more"] = self.chance_of_more
        further = {name: getattr(self, name) for name in ("chance_of_reaching", "mean_wait", "rests_on_tail")}
        return pd.DataFrame(columns | {name: column for name, column in further.items() if column is not None})

    def __repr__(self) -> str:
        return "\n".join([repr(self.to_frame()), *self.notes])


@dataclass(frozen=True)
class Paths:
    """Simulated futures, as flat arrays with one entry per event, sorted by sequence, then path, then time.

    Attributes:
        times: working times, in (now, now + horizon] of the event's sequence.
        marks: indices into `mark_names`, which are the model's; None without marks.
        values: the numbers on the events, by name, if the model has any.
        path: from 0 to `paths` − 1. A path in which nothing happens has no entry.
        sequence: indices into the events' `sequence_names`.
        now: (sequences,) the working time that each sequence was continued from.
    """

    times: np.ndarray
    marks: np.ndarray | None
    path: np.ndarray
    sequence: np.ndarray
    now: np.ndarray
    horizon: float
    paths: int
    mark_names: tuple[str, ...]
    notes: list[str] = field(default_factory=list)
    values: dict[str, np.ndarray] = field(default_factory=dict)


class Summary(dict[str, Any]):
    """Facts about a fitted model, as plain data that prints as a table."""

    def __repr__(self) -> str:
        facts = {name: value for name, value in self.items() if name != "parameters"} | self["parameters"]
        return "\n".join(f"{name.replace('_', ' '):<18}{_text(value)}" for name, value in facts.items())


def _text(value: Any) -> str:
    if isinstance(value, list) and len(value) > 12 and isinstance(value[0], float):
        return f"{_text(value[:8])} and {len(value) - 8:,} more"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    return f"{value:.4g}" if isinstance(value, float) else f"{value:,}" if type(value) is int else str(value)
