"""Places: sequences that are open side by side, and take shares of one stream whose clock they all follow."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tf_tpp.data.limits import check_place_hours
from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock.level import MAX_CELLS, Grid
from tf_tpp.models.clock.timeline import place_among
from tf_tpp.models.clock.waits import WaitClocks
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.parts import Part

HOURS, DAYS_AHEAD = 24, 15  # the last hour runs on
# The first of each says that nothing differs or changes, and gives way only to a gain of `EVIDENCE` nats.
CHOICES = {"rate_kept": (1.0, 0.99, 0.96, 0.9, 0.7), "prior": (1e6, 60, 20, 6, 2), "rhythm_kept": (1.0, 0.985, 0.95)}
EVIDENCE = 3.0


class Hours(NamedTuple):
    """(sequences, days, HOURS) each sequence's `events`, and the stream's busy time while it was `watched`."""

    events: np.ndarray
    watched: np.ndarray
    weekend: np.ndarray  # (days,)


def _earlier(values: np.ndarray, kept: float) -> np.ndarray:
    """Fading sums over the days before each, along the second axis."""
    sums = np.zeros(values.shape)
    for day in range(1, values.shape[1]):
        sums[:, day] = kept * sums[:, day - 1] + values[:, day - 1]
    return sums


@dataclass(frozen=True)
class Shares(Part):
    """A sequence's speed in an hour is the stream's, times a share that is learned from the sequence's earlier days.

    Attributes:
        rate, typical: the stream's events in a unit of its busy time, and the share of a sequence yet unseen.
        rate_kept, rhythm_kept: how much of a day's evidence is left a day later.
        prior: in events, how firmly an hour of a working day, or of the weekend, keeps to the common rhythm.
        variance: of a share from day to day.
        dispersion: the variance over the mean of a sequence's count in an hour, given the stream's.
    """

    name = "shares"
    rate: float
    typical: float
    rate_kept: float = 1.0
    rhythm_kept: float = 1.0
    prior: float = 1e6
    variance: float = 0.0
    dispersion: float = 1.0

    def by_kind(self, hours: Hours) -> np.ndarray:
        """(2, sequences, days, HOURS) the shares, if the day is a working day and if it is not."""
        both = hours.events, self.rate * hours.watched

        def overall(kept: float) -> np.ndarray:
            events, expected = (_earlier(part.sum(axis=2, keepdims=True), kept) for part in both)
            return (events + 0.5) / (expected + 0.5 / self.typical)

        ratios, usual = [], overall(self.rhythm_kept)
        for kind in (~hours.weekend, hours.weekend):
            events, expected = (_earlier(part * kind[:, None], self.rhythm_kept) for part in both)
            came, due = (part.sum(axis=2, keepdims=True) for part in (events, usual * expected))
            own = (self.prior + came) / (self.prior + due)  # of this kind of day, and then of each of its hours
            ratios.append(own * (self.prior + events) / (self.prior + own * usual * expected))
        return np.array(ratios) * overall(self.rate_kept)

    def of(self, hours: Hours) -> np.ndarray:
        shares = self.by_kind(hours)
        return np.where(hours.weekend[:, None], shares[1], shares[0])

    def fitted(self, hours: Hours, dispersion: float) -> "Shares":
        def score(shares: Shares) -> float:
            own = shares.of(hours)
            return float(np.sum(hours.events * np.log(own) - self.rate * hours.watched * own))

        best = self
        for name, values in CHOICES.items():
            tried = [replace(best, **{name: value}) for value in values]
            best = tried[np.argmax([score(one) - EVIDENCE * dispersion * (one is not tried[0]) for one in tried])]
        hourly, totals = best.of(hours) * hours.watched, hours.events.sum(axis=0)
        own = hourly / np.maximum(hourly.sum(axis=0), 1e-300)
        weights = 1 / (totals * own + 1)  # busy hours would mostly show the error of their share
        pearson = np.sum(weights * (hours.events - totals * own) ** 2) / np.sum(weights * totals * own * (1 - own))
        best = replace(best, dispersion=float(np.clip(np.nan_to_num(pearson, nan=1), 0.01, dispersion)))
        came, expected = hours.events.sum(axis=2), hourly.sum(axis=2)
        expected *= came.sum(axis=0) / np.maximum(expected.sum(axis=0), 1e-300)
        seen, free = best.seen(hours), 1 - expected / np.maximum(came.sum(axis=0), 1)
        excess = (came - expected) ** 2 / np.maximum(free, 0.1) - best.dispersion * expected * (1 + expected / seen)
        weights = (seen > 3 * expected) / (expected + 10) ** 2  # on its first days a share is mostly unknown
        variance = np.sum(excess * weights) / (np.sum(expected**2 * weights) + 1e-300)
        return replace(best, variance=float(np.clip(variance, 1e-6, 1)))

    def seen(self, hours: Hours) -> np.ndarray:
        """(sequences, days) how many events the share of each day rests on."""
        return _earlier(hours.events.sum(axis=2), self.rate_kept) + 0.5


class PlaceClocks:
    """`WaitClocks` for waits that follow the `stream`'s, which are those of the `pooled` waits. Holes take no time."""

    def __init__(
        self, shares: Shares, waits: InterEventTimes, pooled: InterEventTimes, stream: WaitClocks, holes: np.ndarray
    ) -> None:
        self.shares, self.stream, self.sequence = shares, stream, waits["sequence"]
        self.timeline, self.filtered, self.grid = stream.timeline, stream.filtered, Grid(stream.timeline, DAY, None)
        self.opened, self.running = np.nan_to_num(waits["opened"], nan=stream.opened[0]), np.where(holes, 1e-9, 1)
        gaps = stream.to_busy(slice(None), np.nan_to_num(pooled["length"])) * self.running
        self.passed, end = np.append(0, np.cumsum(gaps[:-1])), stream.opened[-1] + np.nan_to_num(pooled["length"][-1])
        first, self.today = self.grid.number(np.array([np.nanmin(stream.opened), end]))
        days, count = np.arange(first, self.today + DAYS_AHEAD), len(waits.offsets) - 1
        check_place_hours(count * len(days) * HOURS)
        self.edges = np.maximum.accumulate(self.grid.start(first * HOURS + np.arange(len(days) * HOURS), HOURS))
        self.at_edges, self.today = self._position(self.edges), self.today - first

        ends, rows = self.opened + np.nan_to_num(waits["length"]), waits["length"] > 0
        firsts, lasts = waits.offsets[:-1], waits.offsets[1:] - 1
        begins = self.opened[np.minimum(firsts + np.isnan(waits["opened"][firsts]), lasts)]
        bounds = np.clip(np.append(self.at_edges, np.inf), *(self._position(t)[:, None] for t in (begins, ends[lasts])))
        rows &= waits["mark"] != NO_EVENT
        cells = self.sequence[rows].astype(np.int64) * len(self.edges) + self._hour(ends[rows])
        events = np.bincount(cells, minlength=count * len(self.edges))
        self.hours = Hours(events.reshape(count, -1, HOURS), np.diff(bounds).reshape(count, -1, HOURS), days % 7 >= 5)

    @cached_property
    def _speeds(self) -> np.ndarray:
        return self.shares.of(self.hours).reshape(len(self.hours.events), -1)

    @cached_property
    def _totals(self) -> np.ndarray:
        """(sequences, hours) own busy time until each."""
        return np.pad(np.cumsum(self._speeds[:, :-1] * np.diff(self.at_edges), axis=1), ((0, 0), (1, 0)))

    def _hour(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges[1:], times, "right")

    def _wait(self, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stream's wait that each time lies in or ends, and how long that has lasted."""
        rows = np.searchsorted(self.stream.opened[1:], times)
        return rows, np.maximum(times - self.stream.opened[rows], 0)

    def _position(self, times: np.ndarray) -> np.ndarray:
        rows, since = self._wait(times)
        return self.passed[rows] + self.stream.to_busy(rows, since) * self.running[rows]

    def _own_position(self, rows: np.ndarray | slice, lengths: np.ndarray | float) -> np.ndarray:
        at = self.sequence[rows], self._hour(times := self.opened[rows] + lengths)
        return self._totals[at] + self._speeds[at] * (self._position(times) - self.at_edges[at[1]])

    def to_busy(self, rows: np.ndarray | slice, lengths: np.ndarray) -> np.ndarray:
        busy = self._own_position(rows, np.nan_to_num(lengths)) - self._own_position(rows, 0.0)
        return np.where(lengths > 0, np.maximum(busy, 1e-12), lengths)

    def speed(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        times = self.opened[rows] + lengths
        return self.stream.speed(*self._wait(times)) * self._speeds[self.sequence[rows], self._hour(times)]

    def to_plain(self, rows: np.ndarray, elapsed: np.ndarray, busy: np.ndarray) -> np.ndarray:
        own, target = self.sequence[rows, None], self._own_position(rows, elapsed)[:, None] + busy
        at = own, place_among(self._totals, own, target)
        position = (self.at_edges[at[1]] + (target - self._totals[at]) / self._speeds[at]).ravel()
        wait = np.searchsorted(self.passed[1:], position, "right")
        rest = (position - self.passed[wait]) / self.running[wait]
        times = self.stream.opened[wait] + self.stream.to_plain(wait, np.zeros(len(wait)), rest[:, None])[:, 0]
        return np.maximum(times.reshape(busy.shape) - (self.opened[rows] + elapsed)[:, None], 0)

    def draw(
        self, starts: np.ndarray, speeds: np.ndarray, horizon: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The stream's future cells (cells,) and their speeds (paths, cells), shared out: (sequences, paths, cells)."""
        count, paths = len(self.hours.events), len(speeds)
        room = MAX_CELLS // (count * paths)
        parts = HOURS if horizon / DAY * HOURS < room else 1
        turns = self.grid.number(starts[:1], parts) + 1 + np.arange(min(horizon / DAY * parts + 1, room)).astype(int)
        cells = np.union1d(starts[starts <= self.grid.start(turns[-1:], parts)], self.grid.start(turns, parts))
        day, hour = np.divmod(self.grid.number(cells + 1e-3, HOURS), HOURS)
        table = self.shares.by_kind(self.hours)[:, :, self.today]  # (2, sequences, HOURS)
        weights = (
            np.array([self.hours.watched[:, self.hours.weekend == kind].sum(axis=(0, 1)) for kind in (0, 1)]) + 1e-9
        )
        daily = (table * weights[:, None]).sum(axis=2, keepdims=True) / weights.sum(axis=1)[:, None, None]
        weekend = (day % 7 >= 5).astype(int)
        shares = (table if parts > 1 else daily + 0 * table)[weekend, :, hour].T
        shares[:, -1] = np.average(daily[..., 0], axis=0, weights=weights.sum(axis=1))
        seen = self.shares.seen(self.hours)[:, self.today, None, None]
        variance = max(self.shares.variance, 1e-6)
        noise = rng.gamma(1 / variance, variance, (count, paths, day[-1] + 1 - day[0])) + 1e-9
        noise *= rng.gamma(seen, 1 / seen, (count, paths, 1)) + 1e-9
        if self.filtered:  # the stream's level holds all that is known of a day's sum, but not of its hours'
            shares[:, :-1] /= daily[..., 0].sum(axis=1)[weekend[:-1]]
            shares[:, -1] /= shares[:, -1].sum()
            noise /= np.average(noise, axis=0, weights=daily[0, :, 0])
        common = speeds[:, np.searchsorted(starts[1:], cells, "right")]
        return cells, noise[..., day - day[0]] * shares[:, None] * common
