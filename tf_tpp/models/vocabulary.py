"""What a fitted model knows of its events' form (marks, unit, zone), and how it reads other events in those terms."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events
from tf_tpp.data.timescale import Timescale
from tf_tpp.errors import InputError, option


@dataclass(frozen=True)
class Vocabulary:
    """The marks met in training, coded by position; any other mark has the code `len(mark_names)`."""

    mark_names: tuple[str, ...] = ()
    novelty: float = 0.0  # the chance that an event has a mark not among them
    unit: str | None = None  # None for a model with given parameters, which takes any unit
    last_date: str | None = None  # in ISO form, if the events were dated
    timezone: str | None = None
    value_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "value_names", tuple(self.value_names))  # a model file gives a list

    @property
    def dated(self) -> bool:
        return self.last_date is not None

    @classmethod
    def of(cls, events: Events) -> Vocabulary:
        last_date = events.from_time(events.recorded.max()).isoformat() if events.dated else None
        form = cls(unit=events.unit, last_date=last_date, timezone=events.timezone, value_names=events.value_names)
        if events.marks is None:
            return form
        counts = np.bincount(events.marks, minlength=len(events.mark_names))
        names = tuple(name for name, count in zip(events.mark_names, counts, strict=True) if count)
        good_turing = (np.sum(counts == 1) + 0.5) / (len(events) + 1)
        return replace(form, mark_names=names, novelty=float(good_turing))

    def require_form(self, events: Events) -> None:
        if self.unit is not None and (self.unit, self.dated) != (events.unit, events.dated):
            fitted, given = ("dates" if form.dated else f"numbers in {form.unit}" for form in (self, events))
            raise InputError(
                f"The model was fitted on {fitted}, but these times are {given}, so their units may differ. "
                f"Give the times in the same form; for Unix times, name their unit with {option('unit')}."
            )
        if self.mark_names and events.marks is None and len(events):
            raise InputError(
                "The model was fitted on events with marks, but these have none. "
                f"Name them with {option('mark', 'marks')}."
            )

    def codes(self, events: Events) -> np.ndarray:
        """The model's code for each of `events.mark_names`."""
        codes = pd.Index(self.mark_names, dtype=object).get_indexer(pd.Index(events.mark_names, dtype=object))
        if len(codes) and (codes < 0).all():
            raise InputError(
                f"The model has seen none of these marks, such as {events.mark_names[0]!r}; it knows marks such as "
                f"{self.mark_names[0]!r}. Check the column of marks, or fit a model on these events."
            )
        return np.where(codes < 0, len(self.mark_names), codes).astype(np.int32)

    def values(self, events: Events) -> np.ndarray:
        """(events, values) those that the model knows, in its order."""
        if not len(events):
            return np.zeros((0, len(self.value_names)))
        if lacking := [name for name in self.value_names if name not in events.value_names]:
            raise InputError(
                f"The model was fitted on events with the value {lacking[0]!r}, but these lack it. "
                f"Name its column with {option('value', 'values')}."
            )
        return events.fields["value"][:, [events.value_names.index(name) for name in self.value_names]]

    def timescale(self, events: Events) -> Timescale:
        """That of the events, with the wall clock of the fit if both zones are known."""
        scale = events.scale
        if self.timezone and scale.origin is not None and scale.origin.tz is not None:
            return replace(scale, origin=scale.origin.tz_convert(self.timezone))
        return scale

    def own_timescale(self) -> Timescale:
        """A scale for new events in the form of the fit."""
        if self.last_date is None:
            return Timescale(unit=self.unit or Timescale.unit)
        date = pd.Timestamp(self.last_date)
        return Timescale.of(pd.Series([date.tz_convert(self.timezone) if self.timezone else date]))
