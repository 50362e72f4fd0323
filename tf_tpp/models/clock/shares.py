"""Places: sequences that are open side by side, and take shares of one stream whose clock they all follow."""

from collections.abc import Iterator, Sequence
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
EVERY, KIND, WEEKDAY = range(3)  # the days that a correction pools: all, working days or weekends, or one weekday
WHOLE_DAY = -1.0
PRIORS = (500, 120, 30, 8, 2)
VARIANCE_DAYS, VARIANCE_KEPT = 10, 0.99  # the weight of the prior of a share's variance, and a day's a day later
ODD = 3.0  # standard deviations; a day further out counts as that far
EVIDENCE = 1.0  # nats, that a correction must gain on days that it has not yet seen


class Hours(NamedTuple):
    """(sequences, days, HOURS) each sequence's `events`, and the stream's busy time while it was `watched`."""

    events: np.ndarray
    watched: np.ndarray
    weekday: np.ndarray  # (days,)


class Correction(NamedTuple):
    """A factor on a share: the events of earlier days over those that the share so far would have expected."""

    days: float
    kept: float  # how much of a day's evidence is left a day later
    beside: float  # the weight of the two neighbouring hours, or WHOLE_DAY
    prior: float = 0.0  # in events, how firmly it keeps to 1

    def earlier(self, values: np.ndarray, weekday: np.ndarray) -> np.ndarray:
        """Fading sums of (sequences, days, ...) over the like days before each."""
        sums, last = np.zeros(values.shape), dict[int, int]()
        for day, group in enumerate((0 * weekday, weekday >= 5, weekday)[int(self.days)].tolist()):
            if (before := last.get(group)) is not None:
                sums[:, day] = self.kept ** (day - before) * (sums[:, before] + values[:, before])
            last[group] = day
        return sums

    def pooled(self, values: np.ndarray) -> np.ndarray:
        """Each hour's value with those of the hours that it learns from."""
        if self.beside == WHOLE_DAY:
            return values.sum(axis=2, keepdims=True)
        return values + self.beside * (np.roll(values, 1, axis=2) + np.roll(values, -1, axis=2))


OVERALL = Correction(EVERY, 1.0, WHOLE_DAY)
# From coarse to fine, first what lasts and then what is recent.
CORRECTIONS = (
    Correction(KIND, 0.995, WHOLE_DAY),
    Correction(KIND, 0.995, 1.0),
    Correction(KIND, 0.995, 0.0),
    Correction(WEEKDAY, 1.0, WHOLE_DAY),
    Correction(WEEKDAY, 1.0, 0.5),
    Correction(EVERY, 0.97, WHOLE_DAY),
    Correction(KIND, 0.85, WHOLE_DAY),
    Correction(KIND, 0.93, 0.3),
)


@dataclass(frozen=True)
class Shares(Part):
    """A sequence's speed in an hour is the stream's, times a share that is learned from the sequence's earlier days.

    Attributes:
        rate, typical: the stream's events in a unit of its busy time, and the share of a sequence yet unseen.
        corrections: the numbers of each `Correction` to a sequence's overall share.
        variance: of a typical share from day to day.
        dispersion: the variance over the mean of a sequence's count in an hour, given the stream's.
    """

    name = "shares"
    rate: float
    typical: float
    corrections: Sequence[Sequence[float]] = ()
    variance: float = 0.0
    dispersion: float = 1.0

    def _corrected(
        self, shares: np.ndarray, hours: Hours, by: Correction, priors: Sequence[float]
    ) -> Iterator[np.ndarray]:
        came = by.pooled(by.earlier(hours.events, hours.weekday))
        if by.days == EVERY:  # today's shares say nothing of the other kind of day
            due = self.rate * by.pooled(by.earlier(shares * hours.watched, hours.weekday))
        else:
            due = self.rate * by.pooled(shares * by.earlier(hours.watched, hours.weekday))
        return (shares * ((prior + came) / (prior + due)) for prior in priors)

    def of(self, hours: Hours) -> np.ndarray:
        """(sequences, days, HOURS)"""
        came, due = (OVERALL.earlier(OVERALL.pooled(part), hours.weekday) for part in hours[:2])
        shares = (came + 0.5) / (self.rate * due + 0.5 / self.typical) * np.ones(HOURS)
        for by in map(Correction._make, self.corrections):
            [shares] = self._corrected(shares, hours, by, [by.prior])
        return shares

    def fitted(self, hours: Hours, dispersion: float) -> Shares:
        def score(own: np.ndarray) -> float:
            return float(np.sum(hours.events * np.log(own) - self.rate * hours.watched * own))

        shares, kept = self.of(hours), []
        for by in CORRECTIONS:
            scores = [score(own) for own in self._corrected(shares, hours, by, PRIORS)]
            if max(scores) > score(shares) + EVIDENCE * dispersion:
                kept.append(by._replace(prior=PRIORS[np.argmax(scores)]))
                [shares] = self._corrected(shares, hours, by, [kept[-1].prior])
        best = replace(self, corrections=kept)
        hourly, totals = shares * hours.watched, hours.events.sum(axis=0)
        own = hourly / np.maximum(hourly.sum(axis=0), 1e-300)
        weights = 1 / (totals * own + 1)  # busy hours would mostly show the error of their share
        pearson = np.sum(weights * (hours.events - totals * own) ** 2) / np.sum(weights * totals * own * (1 - own))
        best = replace(best, dispersion=float(np.clip(np.nan_to_num(pearson, nan=1), 0.01, dispersion)))
        expected, strayed, noise = best._strays(hours, shares)
        weights = (best.seen(hours) > 3 * expected) * (expected / (expected + 10)) ** 2  # first days tell little
        variance = np.sum((strayed - noise) * weights) / (weights.sum() + 1e-300)
        return replace(best, variance=float(np.clip(variance, 1e-6, 1)))

    def _strays(self, hours: Hours, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(sequences, days) each: the count expected, given the stream's; the squared relative error of that; and
        what it would be by chance."""
        came, expected = hours.events.sum(axis=2), (shares * hours.watched).sum(axis=2)
        expected = expected * (came.sum(axis=0) / np.maximum(expected.sum(axis=0), 1e-300)) + 1e-9
        free = np.maximum(1 - expected / np.maximum(came.sum(axis=0), 1), 0.1)
        return expected, (came / expected - 1) ** 2 / free, self.dispersion * (1 / expected + 1 / self.seen(hours))

    def variances(self, hours: Hours, shares: np.ndarray) -> np.ndarray:
        """(sequences, 2) each one's own `variance` on working days and weekends, from its recent days.

        That of a kind of day is drawn toward the sequence's, and that toward the common one.
        """
        _, strayed, noise = self._strays(hours, shares)
        variance = max(self.variance, 1e-6)
        excess = np.minimum(strayed, ODD**2 * (noise + variance)) - noise
        weights = (variance / (noise + variance)) ** 2 * VARIANCE_KEPT ** np.arange(len(hours.weekday))[::-1]
        kinds = np.eye(2)[(hours.weekday >= 5).astype(int)]
        found, days = (weights * excess) @ kinds, weights @ kinds
        overall = (found.sum(axis=1) + VARIANCE_DAYS * variance) / (days.sum(axis=1) + VARIANCE_DAYS)
        return np.maximum((found + VARIANCE_DAYS * overall[:, None]) / (days + VARIANCE_DAYS), 1e-6)

    def seen(self, hours: Hours) -> np.ndarray:
        """(sequences, days) how many events the share of each day rests on."""
        rates = [by for by in map(Correction._make, self.corrections) if by.days == EVERY]
        daily = hours.events.sum(axis=2)
        return np.min([by.earlier(daily, hours.weekday) + by.prior for by in (OVERALL, *rates)], axis=0) + 0.5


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
        self.hours = Hours(events.reshape(count, -1, HOURS), np.diff(bounds).reshape(count, -1, HOURS), days % 7)

    @cached_property
    def _shares(self) -> np.ndarray:
        return self.shares.of(self.hours)

    @cached_property
    def _speeds(self) -> np.ndarray:
        return self._shares.reshape(len(self._shares), -1)

    @cached_property
    def _totals(self) -> np.ndarray:
        """(sequences, hours) own busy time until each."""
        return np.pad(np.cumsum(self._speeds[:, :-1] * np.diff(self.at_edges), axis=1), ((0, 0), (1, 0)))

    def week(self) -> np.ndarray:
        """(sequences, 7, HOURS) the shares as they now stand, from Monday on."""
        ahead = self._shares[:, self.today : self.today + 7]
        return np.roll(ahead, self.hours.weekday[self.today], axis=1)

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
        table, watched = self.week(), self.hours.watched.sum(axis=0)
        weights = np.array([watched[self.hours.weekday == weekday].sum(axis=0) for weekday in range(7)]) + 1e-9
        daily = (table * weights).sum(axis=2) / weights.sum(axis=1)  # (sequences, 7)
        if self.filtered:  # the stream's level holds all that is known of a day's sum, but not of its hours'
            table, daily = table / daily.sum(axis=0)[:, None], daily / daily.sum(axis=0)
        shares = table[:, day % 7, hour] if parts > 1 else daily[:, day % 7]
        shares[:, -1] = usual = np.average(daily, axis=1, weights=weights.sum(axis=1))
        seen = self.shares.seen(self.hours)[:, self.today, None, None]
        weekend = np.arange(day[0], day[-1] + 1) % 7 >= 5
        variance = self.shares.variances(self.hours, self._shares)[:, None, weekend.astype(int)]
        noise = rng.gamma(1 / variance, variance, (count, paths, len(weekend))) + 1e-9
        noise *= rng.gamma(seen, 1 / seen, (count, paths, 1)) + 1e-9
        if self.filtered:
            noise /= np.average(noise, axis=0, weights=usual)
        common = speeds[:, np.searchsorted(starts[1:], cells, "right")]
        return cells, noise[..., day - day[0]] * shares[:, None] * common
