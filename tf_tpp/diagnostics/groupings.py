"""The cells of a check, and their names: hours, weekdays, stretches of the record, marks and waits."""

from dataclasses import dataclass

import numpy as np

from tf_tpp.data.durations import SECONDS, spell_duration
from tf_tpp.data.events import Events
from tf_tpp.data.timescale import DAY, Timescale
from tf_tpp.diagnostics.scan import Grouping

HOUR = SECONDS["hour"]
STRETCHES = 16
MAX_PIECES = 2_000_000  # hours or days, over all sequences, in which the model's expected count is worked out
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


@dataclass(frozen=True)
class Slots:
    """The checked time, cut so finely that each slot lies in one hour, one weekday and one stretch.

    Attributes:
        edges, stretches: the bounds of the slots and of the stretches, in working time.
        grain: an hour, or a day if the stamps or the record's length allow no less; infinite without a calendar.
    """

    scale: Timescale
    edges: np.ndarray
    stretches: np.ndarray
    grain: float

    @classmethod
    def of(cls, events: Events, scale: Timescale, first: float, last: float) -> Slots:
        span, stretches = last - first, np.linspace(first, last, STRETCHES + 1)
        usable = [g for g, least in ((HOUR, 2), (DAY, 7)) if events.tick <= g and least * DAY <= span <= MAX_PIECES * g]
        if not (events.dated and usable):
            return cls(scale, np.unique(stretches), np.unique(stretches), np.inf)
        grain = usable[0]
        if span >= STRETCHES * DAY:
            stretches[1:-1] -= scale.clock(stretches[1:-1]) % DAY
        turns = np.arange(first - scale.clock(first) % grain + grain, last, grain)
        stretches = np.unique(np.clip(stretches, first, last))
        return cls(scale, np.union1d(turns, stretches), stretches, grain)

    def of_times(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges[1:-1], times, "right")

    def groupings(self, slots: np.ndarray) -> list[Grouping]:
        """By hour, weekday and stretch, as far as the record has them, for counts that lie in these slots."""
        middles, found = (self.edges[:-1] + self.edges[1:]) / 2, []
        wall = self.scale.clock(middles)[slots] if self.grain <= DAY else middles
        if self.grain == HOUR:
            hours = [f"{hour:02}" for hour in range(24)]
            found.append(Grouping("hour", (wall // HOUR % 24).astype(int), hours, "ring", _hours))
        if self.grain <= DAY and np.ptp(self.stretches) >= 7 * DAY:
            days = [day[:3] for day in WEEKDAYS]
            found.append(Grouping("weekday", (wall // DAY % 7).astype(int), days, "ring", _weekdays))
        bounds = self._spelt_bounds()

        def stretch(first: int, last: int) -> str:
            return "in all" if last - first == len(bounds) - 2 else f"between {bounds[first]} and {bounds[last + 1]}"

        cells = np.searchsorted(self.stretches[1:-1], middles, "right")[slots]
        return [*found, Grouping("stretch", cells, bounds[:-1], "line", stretch)]

    def _spelt_bounds(self) -> list[str]:
        bounds, span = self.scale.from_times(self.stretches), np.ptp(self.stretches)
        if self.scale.origin is None:
            digits = 3 + int(np.log10(max(np.abs(bounds).max() / span, 1)))
            return [np.format_float_positional(t, digits + 1, fractional=False, trim="-") for t in bounds]
        clock = "" if span >= STRETCHES * DAY else " %H:%M" if span >= HOUR else " %H:%M:%S"
        return list(bounds.strftime(f"%Y-%m-%d{clock}"))


def _hours(first: int, last: int) -> str:
    return f"from {first:02}:00 to {last + 1:02}:00"


def _weekdays(first: int, last: int) -> str:
    if first == last:
        return f"on {WEEKDAYS[first]}s"
    return f"on {WEEKDAYS[first]}s {'and' if (last - first) % 7 == 1 else 'to'} {WEEKDAYS[last]}s"


def by_mark(name: str, cells: np.ndarray, labels: list[str], lead: str) -> Grouping:
    return Grouping(name, cells, labels, "none", lambda first, _: f"{lead} {labels[first]}")


def by_wait(waits: np.ndarray, unit: str) -> Grouping:
    """By the quarter of the waits that each lies in."""
    bounds = np.quantile(waits, [0, 0.25, 0.5, 0.75, 1])
    spelt = [spell_duration(bound, unit) for bound in bounds]

    def phrase(first: int, last: int) -> str:
        return f"after waits of {spelt[first]} to {spelt[last + 1]}"

    return Grouping(
        "wait", np.searchsorted(bounds[1:-1], waits), ["shortest", "short", "long", "longest"], "line", phrase
    )
