"""What a fitted model knows of its events' form (marks, unit, zone), and how it reads other events in those terms."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from tf_tpp.errors import InputError
from tf_tpp.events import Events
from tf_tpp.timescale import Timescale


@dataclass(frozen=True)
class Vocabulary:
    """The marks met in training, coded by position; any other mark has the code `len(mark_names)`."""

    mark_names: tuple[str, ...] = ()
    novelty: float = 0.0  # the chance that an event has a mark not among them
    unit: str | None = None  # None for a model with given parameters, which takes any unit
    last_date: str | None = None  # in ISO form, if the events were dated
    timezone: str | None = None

    @property
    def dated(self) -> bool:
        return self.last_date is not None

    @classmethod
    def of(cls, events: Events) -> "Vocabulary":
        last_date = events.from_time(events.recorded.max()).isoformat() if events.dated else None
        form = cls(unit=events.unit, last_date=last_date, timezone=events.timezone)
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
                "Give the times in the same form; for Unix times, name their unit with --unit."
            )
        if self.mark_names and events.marks is None and len(events):
            raise InputError("The model was fitted on events with marks, but these have none. Name them with --mark.")

    def codes(self, events: Events) -> np.ndarray:
        """The model's code for each of `events.mark_names`."""
        codes = pd.Index(self.mark_names, dtype=object).get_indexer(pd.Index(events.mark_names, dtype=object))
        if len(codes) and (codes < 0).all():
            raise InputError(
                f"The model has seen none of these marks, such as {events.mark_names[0]!r}; it knows marks such as "
                f"{self.mark_names[0]!r}. Check the column of marks (--mark), or fit a model on these events."
            )
        return np.where(codes < 0, len(self.mark_names), codes).astype(np.int32)

    def clock(self, events: Events, times: np.ndarray) -> np.ndarray:
        """The wall clock at working times, in the zone of the fit if both zones are known."""
        scale = events.scale
        if self.timezone and scale.origin is not None and scale.origin.tz is not None:
            scale = replace(scale, origin=scale.origin.tz_convert(self.timezone))
        return scale.clock(times)

    def no_events(self, start: Any) -> Events:
        """One empty sequence in the form of the fit, observed from `start`."""
        events = Events([])
        events.scale = replace(events.scale, unit=self.unit or events.unit)
        if self.last_date is not None:
            date = pd.Timestamp(self.last_date)
            events.scale = Timescale.of(pd.Series([date.tz_convert(self.timezone) if self.timezone else date]))
        events.starts[:] = events.to_time(start)
        return events
