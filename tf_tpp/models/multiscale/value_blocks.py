"""What the default model remembers of the values on events."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from tf_tpp.models.base import basics
from tf_tpp.models.hawkes import faded
from tf_tpp.models.history import EventBatch
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.multiscale.features import Block
from tf_tpp.models.parts import Spec, build
from tf_tpp.models.values.aftershocks import Omori, OmoriFit
from tf_tpp.models.values.law import ValueLaw

SPANS = (2.0, 8.0, 32.0, 128.0)
MOST_KEPT = 0.98  # of a departure, in later values
TRIGGERING = 10.0  # nats by which a value's size must matter, before it is taken to set off aftershocks
SOON = 1000  # mean gaps, within which a simulated event may have one direct offspring at most
MAX_WAITS = 500_000


@dataclass(frozen=True)
class Values(Block):
    """The `rarity` of the last two events' values, and moving averages of their scores.

    Those averages, by these `weights` (values, spans), give the `value_shift` of the next event's.
    """

    name = "values"
    passes_on = ("value_shift",)
    law: Spec
    weights: Sequence[Sequence[float]] | np.ndarray
    spans: Sequence[float] = SPANS

    @cached_property
    def _law(self) -> ValueLaw:
        return build([self.law], [ValueLaw])[0]

    def initial_state(self) -> np.ndarray:
        return np.tile(np.append(np.zeros(len(self.spans)), [1, 1]), len(self.weights))

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, spans = batch.values(len(self.weights)), np.array(self.spans)[:, None]
        rarities = batch.fields["rarity"] = np.nan_to_num(self._law.rarities(values), nan=1)
        departures, parts = np.clip(np.nan_to_num(self._law.departures(values, batch["mark"])), -5, 5), []
        for own, rarity, before in zip(departures.T, rarities.T, np.split(state, len(self.weights)), strict=True):
            parts.append(np.r_[batch.average(own, spans, before[:-2]), batch.recent(rarity, before[-2:])])
        shifts = [weights @ part[:-2] for weights, part in zip(self.weights, parts, strict=True)]
        batch.fields["value_shift"] = np.stack(shifts, axis=1).astype("float32")
        return (states := np.concatenate(parts)), states


@dataclass(frozen=True)
class Aftershocks(Omori, Block):
    """ETAS on the rarity of one `value`. Later blocks and the hazard see each wait as the count that it expects.

    The network then learns only how the events depart from ETAS, and a shock larger than any seen still gets its due.
    While the events outrun ETAS, the network speeds all of it up. Simulated events then have their offspring cut, so
    that they do not feed on themselves: they may outrun it `leeway` times, as measured over a `span` of them.
    """

    name = "aftershocks"
    passes_on = ("triggered", "triggered_decay")  # the terms of its rate, the steady one last
    value: int = 0
    lags: Sequence[float] = (0, 0.01, 0.3, 10, 300)  # at which the network is told ETAS's rate
    leeway: float = 1.0
    span: float = 32.0

    def initial_state(self) -> np.ndarray:
        return np.append(np.zeros(len(self.decay)), [1, np.inf])  # then the mean count a wait, and the leeway

    def before_simulation(self, state: np.ndarray) -> np.ndarray:
        return np.r_[state[:-1], np.full_like(state[-1:], self.leeway)]

    def advance(self, batch: EventBatch, state: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps, (mean, leeway) = batch["gap"] / batch["unit"], np.repeat(state[-2:], np.diff(batch.offsets), axis=1)
        weights = self.weights(batch, batch["rarity"][:, self.value]) * np.minimum(mean * leeway, 1)
        before = np.roll(counts := self.counts(batch, weights, state[:-2]), 1, axis=1)
        before[:, batch.firsts] = state[:-2]
        expected = self.base * gaps - self.branching @ (before * np.expm1(-np.outer(self.decay, gaps)))
        terms, decay = np.c_[counts.T * (self.branching * self.decay), np.full(len(batch), self.base)], [*self.decay, 0]
        batch.fields.update(gap=expected * batch["unit"], triggered=terms.astype("float32"))
        batch.fields["triggered_decay"] = np.broadcast_to(np.array(decay, "float32"), terms.shape)
        rates = faded(np.outer(self.lags, decay)) @ terms.T
        means = batch.average(np.nan_to_num(expected, nan=1), self.span, state[-2:-1])
        return np.log(np.r_[rates, [np.nan_to_num(gaps, nan=1) + 1e-12]]), np.r_[counts, means, [leeway]]


def value_blocks(waits: InterEventTimes, batch: EventBatch, shared: dict[str, Any], one_stream: bool) -> list[Block]:
    """The first blocks for these timed waits, which the `batch` opens. Both it and `shared` change to go with them."""
    law = build([shared["values"]], [ValueLaw])[0]
    block = Values(law.spec(), np.zeros((law.count, len(SPANS))))
    rows = np.flatnonzero(waits.observed[: len(batch)])
    values = waits["value"][rows]
    errors, weights = law.departures(values, waits["mark"][rows]), []
    states = block.advance(batch, np.repeat(block.initial_state()[:, None], len(batch.firsts), axis=1))[1]
    for own, means in zip(errors.T, np.split(states[:, rows], law.count), strict=True):
        weights.append(_kept_shares(means[:-2, ~np.isnan(own)].T, own[~np.isnan(own)]))
        own -= weights[-1] @ means[:-2]
    shared["values"] = replace(law, covariance=law.covariance_of(errors, values, waits["mark"][rows])).spec()
    blocks: list[Block] = [replace(block, weights=np.array(weights))]
    if one_stream and len(batch) <= MAX_WAITS:
        fits = [OmoriFit(waits, batch, rarity, shared["unit"]) for rarity in batch["rarity"].T]
        plain, found = fits[0].at(0)[0], [fit.search() for fit in fits]
        if plain - found[best := int(np.argmin([loss for loss, _ in found]))][0] > TRIGGERING:
            omori = found[best][1]
            soon = omori.branching @ -np.expm1(-SOON * np.array(omori.decay))
            leeway = max(1 / (soon * omori.weights(batch, batch["rarity"][:, best]).mean()), 1)
            blocks.append(shocks := Aftershocks(**asdict(omori), value=best, leeway=leeway))
            shocks.advance(batch, shocks.initial_state()[:, None])
    return blocks


def has_aftershocks(waits: InterEventTimes) -> bool:
    """Whether the values of one stream's timed waits set off further events."""
    shared = basics(waits, int(waits["mark"].max()) + 1)
    return isinstance(value_blocks(waits, waits.opening_events(0, len(waits)), shared, True)[-1], Aftershocks)


def _kept_shares(means: np.ndarray, departures: np.ndarray) -> np.ndarray:
    """Least squares, shrunk to nothing unless the past explains more than chance does."""
    found = np.linalg.solve(means.T @ means + np.eye(means.shape[1]), means.T @ departures)
    explained = found @ (means.T @ departures) / (np.mean(departures**2) + 1e-12)
    found *= 1 - 3 * len(found) / max(explained, 3 * len(found))
    return found * MOST_KEPT / max(found.sum(), MOST_KEPT)
