"""One interface to every model: fit, score, predict, simulate, save and load."""

from __future__ import annotations  # so that inspect.signature does not need what is imported only for types

import time
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from tf_tpp.data.durations import to_duration
from tf_tpp.data.events import Events
from tf_tpp.data.holes import list_holes
from tf_tpp.diagnostics.influence import influence
from tf_tpp.errors import InputError
from tf_tpp.inference import scoring, simulation
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.forecast import Forecast, forecast
from tf_tpp.inference.prediction import predict
from tf_tpp.inference.selection import Selection
from tf_tpp.models import fingerprint, storage
from tf_tpp.models.base import Fit, Model
from tf_tpp.models.catalogue import MODELS
from tf_tpp.models.hawkes_given import given_hawkes
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.options import FitOptions, require_path, require_positive, require_seed
from tf_tpp.models.own_layer import OwnLayer, layer_classes
from tf_tpp.models.poisson import Poisson
from tf_tpp.models.vocabulary import Vocabulary
from tf_tpp.results import Paths, Prediction, Score, Summary

if TYPE_CHECKING:
    from tf_tpp.diagnostics.check import Check
    from tf_tpp.diagnostics.explain import Explanation


class PointProcess:
    """A model of when the next event comes, and with which mark, given the events so far.

    Wherever events are expected, anything that `Events` accepts will do. Waits, horizons and rates are in the events'
    working time: seconds if they are dated, else their own unit. Bad input raises `InputError`.

    Args:
        model: "multiscale"; the paper's "nn", "const", "exp" or "pc"; "poisson", "hawkes" or "etas". By default
            "multiscale" or, with a layer of your own, "nn".
        seed: of the fit, and of simulations that name none.
        steps, learning_rate: of a neural model's training; by default chosen from the data.
        calendar: whether "multiscale" may use the time of day and the day of the week.
        encoder, time_step: how the paper's models read the past: "rnn", "gru", "lstm", "mlp" or "linear", over the
            last `time_step` gaps. Or a Keras layer from standardised log gaps (rows, time_step, 1) to (rows, units).
        hazard: for "nn", a Keras layer in place of the paper's network. Its `call(h, tau)` takes histories
            (rows, units) and waits (rows, 1) in mean gaps, and returns Φ (rows, 1), which must rise with `tau`.
        without: a part of "multiscale" to leave out, such as "level", to see what it earns. See docs/study/parts.md.

    Attributes:
        name: the model's name.
        reading: the reading options of the events it was fitted on, for `read_events(path, **model.reading)`.
    """

    def __init__(
        self,
        model: str | None = None,
        seed: int = 0,
        *,
        steps: int | None = None,
        learning_rate: float | None = None,
        calendar: bool = True,
        encoder: Any = "rnn",
        time_step: int = 20,
        hazard: Any = None,
        without: str | None = None,
    ) -> None:
        encoder, hazard = OwnLayer.of(encoder), OwnLayer.of(hazard)
        if model is None:
            model = "nn" if isinstance(encoder, OwnLayer) or hazard is not None else "multiscale"
        if not isinstance(model, str):
            raise InputError(
                f"A model is chosen by its name, one of {', '.join(MODELS)}; not by a {type(model).__name__}. "
                "Events go to fit(), and a Keras layer to encoder= or hazard=."
            )
        if model not in MODELS:
            raise InputError(f"There is no model {model!r}. The models are {', '.join(MODELS)}.")
        self.name = model
        self.options = FitOptions(seed, steps, learning_rate, calendar, encoder, time_step, hazard, without)
        self.options.require_usable(model, MODELS[model].model.option_names)
        self.reading: dict[str, Any] = {}
        self._vocabulary = Vocabulary()
        self._facts: dict[str, Any] = {}
        self._fingerprint: fingerprint.Stored = []
        self._fitted: Distribution | None = None

    @classmethod
    def poisson(cls, rate: float) -> Self:
        """The Poisson process of this rate, ready to use without fitting."""
        require_positive("The rate", rate)
        return cls("poisson")._holding(Poisson(1 / rate, memory=1))

    @classmethod
    def hawkes(cls, base: Any, branching: Any, decay: Any, marks: Sequence[Any] | None = None) -> Self:
        """The process of intensity base + Σ_j branching_j decay_j Σ_events exp(−decay_j age), ready to use.

        With a `base` for each mark, each decay has a matrix of branchings, from the mark of a row to that of a column.
        The `marks` are named 0, 1, … by default.
        """
        process, (model, names) = cls("hawkes"), given_hawkes(base, branching, decay, marks)
        process._vocabulary = Vocabulary(names)
        return process._holding(model)

    def _holding(self, model: Model) -> Self:
        self._fitted = Distribution(model)
        return self

    @property
    def _distribution(self) -> Distribution:
        if self._fitted is None:
            raise InputError("The model is not fitted yet. Call fit(events) first.")
        return self._fitted

    @property
    def mark_names(self) -> tuple[str, ...]:
        """The marks that the model met in fitting."""
        return self._vocabulary.mark_names

    def fit(
        self, events: Any, *, validation: Any = None, progress: bool | None = None, log_dir: str | Path | None = None
    ) -> Self:
        """Fit afresh on the scored events, and return the model. Whatever it must choose, it chooses from them alone.

        A neural model holds some of them out to make its choices on, unless other events are given as `validation`.
        It shows a progress bar on standard error (by default, only in a terminal), and writes its curves
        for TensorBoard into `log_dir`, if that is given.
        """
        events, began, (kind, fit) = as_events(events), time.perf_counter(), MODELS[self.name]
        if (count := int(events.scored.sum())) < kind.min_events:
            raise InputError(
                f"Too few events: the {self.name} model needs {kind.min_events} or more with a known wait before "
                f"them, and there are {count}. Give more events"
                + ("." if kind is Poisson else ", or choose the poisson model.")
            )
        vocabulary = Vocabulary.of(events)
        use_clock = events.dated and self.options.calendar and "calendar" in kind.option_names
        options = replace(self.options, calendar=use_clock, progress=progress, log_dir=log_dir)
        held = None if validation is None else InterEventTimes.of(as_events(validation), vocabulary)
        if held is not None and not held.observed.any():
            raise InputError("The validation events have no wait to score. Give more of them, or none.")
        model, details = fit(
            Fit(InterEventTimes.of(events, vocabulary), held, len(vocabulary.mark_names), options, events.shared_clock)
        )
        self.reading, self._vocabulary = dict(events.reading), vocabulary
        self._fingerprint = fingerprint.fingerprint(events)
        self._facts = {"events": len(events), "sequences": len(events.sequence_names), **details}
        if model.clock.outages and (holes := list_holes(events, model.clock.outages.longer_than)):
            self._facts["outages"] = [f"{hole['from']} to {hole['to']}" for hole in holes]
        if model.clock.holidays and not events.covariates.holidays:
            self._facts["days_off"] = f"match the public holidays of {model.clock.holidays.region}"
        self._facts["seconds"] = time.perf_counter() - began
        return self._holding(model)

    def score(self, events: Any, *, intervals: bool = False) -> Score:
        """The loss and the time-rescaled residual of each scored event, given the events before it.

        With `intervals`, also the median and the 90% interval of each wait, which takes several times as long.
        """
        return scoring.score_events(self._distribution, self._vocabulary, as_events(events), intervals)

    def intensity(self, events: Any, times: Any, sequence: int = 0, *, by_mark: bool = False) -> np.ndarray:
        """Events per unit of time just before each of the `times`: dates, or working times.

        All marks count together or, `by_mark`, each has a place along a further axis, in the order of `mark_names`.
        `sequence` is an index into `events.sequence_names`. The result is NaN up to the window's start or, if there
        is none, up to the first event.
        """
        events, distribution = as_events(events), self._distribution
        moments = events.scale.to_working(times)
        if not (isinstance(sequence, int | np.integer) and 0 <= sequence < len(events.sequence_names)):
            raise InputError(f"Expected a sequence's index, from 0 to {len(events.sequence_names) - 1}: {sequence!r}.")
        if by_mark and not self.mark_names:
            raise InputError("The model has no marks. Fit it on events with marks=, or leave out by_mark=.")
        marks = np.arange(len(self.mark_names)) if by_mark else None
        found = scoring.intensity_at(distribution, self._vocabulary, events.select(sequence), moments.ravel(), marks)
        return found.reshape(moments.shape + found.shape[1:] * bool(by_mark))

    def influence(self, events: Any) -> pd.DataFrame:
        """The further events of each mark (columns) that one of each mark (rows) sets off directly.

        For "hawkes" these are its branchings. Other models are shown the events with one taken out, and an entry is
        negative where an event holds others back. What the table leaves out is in `attrs["notes"]`, and is warned of.
        """
        table = influence(self._distribution, self._vocabulary, as_events(events))
        for note in table.attrs["notes"]:
            warnings.warn(note, stacklevel=2)
        return table

    def predict(self, events: Any, now: Any = None, *, until: Any = None, seed: int | None = None) -> Prediction:
        """The wait from `now` to each sequence's next event, the chance that there is one, and that of each mark.

        `now` is a date or a number, as the events' times were given. Later events are ignored, and the quiet since
        the last one counts. By default it is the record's end. With `until`, the wait is instead that until the next
        event with this mark or, for "end", until the sequence's last event; it is simulated.
        """
        return predict(self._distribution, self._vocabulary, as_events(events), now, until, self._rng(seed))

    def sample_paths(
        self, events: Any, horizon: Any, *, now: Any = None, paths: int = 1000, seed: int | None = None
    ) -> Paths:
        """Simulate `paths` futures of each sequence, from `now` (as in `predict`) over a `horizon` (as in `forecast`).

        Raises `InputError` past the limits of `tf_tpp.data.limits`, and if the model explodes.
        """
        events, rng = as_events(events), self._rng(seed)
        length = to_duration(horizon, events.unit, "horizon")
        futures = simulation.Futures.of(self._distribution, self._vocabulary, events, length, now, paths, rng, length)
        return futures.draw(rng)

    def forecast(
        self,
        events: Any,
        horizon: Any,
        *,
        now: Any = None,
        every: Any = None,
        only: Any = None,
        sum: str | None = None,
        paths: int | None = None,
        seed: int | None = None,
    ) -> Forecast:
        """How many events will come in the `horizon` after `now`: in all, and by sequence, mark and period of `every`.

        Lengths are numbers of working time or, for dated events, timedeltas or text such as "7D". By default there are
        1,000 simulated `paths`, falling to 100 as the number of sequences grows from 100 to 1,000.

        With values on the events, `only` counts those that pass a test such as "magnitude>=6", or each of a list of
        tests, and `sum` names a value to total.
        """
        selection = Selection.of(only, sum, self._vocabulary.value_names)
        return forecast(
            self._distribution,
            self._vocabulary,
            as_events(events),
            horizon,
            now,
            every,
            paths,
            selection,
            self._rng(seed),
        )

    def check(self, events: Any) -> Check:
        """Test whether the events could have come from this model, and find where it fails. Prints as a verdict."""
        from tf_tpp.diagnostics.check import check  # scipy.stats is slow to import, and fitting does not need it

        return check(self, self._distribution, self._vocabulary, as_events(events))

    def explain(self, events: Any) -> Explanation:
        """What the model has learned, shown on these events. It prints as sentences, and `save` writes a page."""
        from tf_tpp.diagnostics.explain import Explanation  # matplotlib is slow to import

        return Explanation(self._distribution, self._vocabulary, as_events(events))

    def simulate(
        self, n: int, *, sequences: int = 1, start: Any = None, covariates: Any = None, seed: int | None = None
    ) -> Events:
        """`n` new events in all, shared evenly among `sequences` that begin with no history.

        They begin at `start`: by default 0 or, for a model of dated events, the last date it was fitted on.
        `covariates` is a table, or its file, for the time from then on.
        """
        if start is None:
            start = self._vocabulary.last_date or 0.0
        return simulation.new_events(
            self._distribution, self._vocabulary, n, sequences, start, self._rng(seed), covariates
        )

    def _rng(self, seed: int | None) -> np.random.Generator:
        seed = self.options.seed if seed is None else seed
        require_seed(seed)
        return np.random.default_rng(seed)

    def fitted_share(self, events: Any) -> float:
        """The share of the scored events that the model was fitted on: 1 for its training events, 0 for new ones.

        Events are known by their times, so another filter does not hide them. A large fit keeps a sample of 4,096.
        """
        return fingerprint.share_seen(self._fingerprint, as_events(events))

    def summary(self) -> Summary:
        """What the model was fitted on, what it chose, and its readable parameters: a dict that prints as a table."""
        model = self._distribution.model
        form = {"model": self.name, "unit": self._vocabulary.unit, "marks": len(self.mark_names)}
        return Summary(form | self._facts | {"weights": model.count_params(), "parameters": model.parameters()})

    def save(self, path: str | Path) -> None:
        """Write the model to one `.keras` file, atomically."""
        record = {
            "model": self.name,
            "options": self.options.chosen(),
            "vocabulary": asdict(self._vocabulary),
            "reading": self.reading,
            "facts": self._facts,
            "fingerprint": self._fingerprint,
        }
        storage.write(require_path("save", path), record, self._distribution.model)

    def __repr__(self) -> str:
        return f"PointProcess({self.name!r}, {'not fitted' if self._fitted is None else 'fitted'})"


def load(path: str | Path, layers: Sequence[type] = ()) -> PointProcess:
    """The model that `PointProcess.save` wrote, in this release or an earlier one.

    No code that the file names is run. A model with layers of your own needs their classes as `layers`.
    """
    record, model = storage.read(require_path("load", path), layer_classes(layers))
    try:
        process = PointProcess(record["model"], **record["options"])._holding(model)
        words = record["vocabulary"]
        process._vocabulary = Vocabulary(**words | {"mark_names": tuple(words["mark_names"])})
        process.reading, process._facts = dict(record["reading"]), dict(record["facts"])
        process._fingerprint = fingerprint.checked(record["fingerprint"])
    except (KeyError, TypeError, ValueError) as error:
        raise storage.damaged(Path(path)) from error
    return process


def as_events(events: Any) -> Events:
    return events if isinstance(events, Events) else Events(events)
