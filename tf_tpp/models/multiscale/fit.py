"""Fitting the default model, with every choice made from the training events."""

from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.data.timescale import DAY
from tf_tpp.models.base import Fit, basics
from tf_tpp.models.clock import Clock, Clocks, Doubt
from tf_tpp.models.clock.fit import are_places, find_factors, find_outages, find_places
from tf_tpp.models.clock.level_fit import lasts, swarm_share
from tf_tpp.models.counting import Counting, measure
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.likelihood import model_inputs
from tf_tpp.models.multiscale.doubt import common_doubt
from tf_tpp.models.multiscale.features import BLOCKS, LONGEST_SPAN, SHORT_SPAN, LastGaps, Sample, Unscaled
from tf_tpp.models.multiscale.model import Multiscale, commonest
from tf_tpp.models.multiscale.network import Sizes
from tf_tpp.models.multiscale.value_blocks import Aftershocks, has_aftershocks, value_blocks
from tf_tpp.models.training import Monitor, Trainer, counted_rows, gather_rows, hold_out

LEARNING_RATE = 0.015
PRIOR, MARKED_PRIOR = 10_000.0, 1500.0  # weight decay times the number of waits, at a batch of 256
MAX_ROWS = 2_000_000  # more waits than this are sampled; their histories still come from all events
TRIAL_ROWS, VALIDATION_ROWS = 50_000, 20_000
MIN_VALIDATED = 200  # with fewer waits, validation is mostly noise
MAX_WARY, WARY_ERRORS = 30_000, 14.0  # see `Design.wary`
HALVINGS = 4  # of `_recency`, over the record; on a log of permits it gains 0.07 nats on later cases
SWARMING = 0.1  # catalogues with great aftershock sequences have 0.11 to 0.22, and others under 0.04


@dataclass(frozen=True)
class Plan:
    """How much training a number of waits gets. The work grows as their square root."""

    batch: int
    steps: int
    trial_steps: int
    members: int
    prior: float
    search: bool  # whether the weight decay matters enough to be chosen by validation

    @classmethod
    def of(cls, waits: int, marked: bool, steps: int | None) -> Plan:
        batch = 256 if waits < 30_000 else 512 if waits < 300_000 else 1024
        members = 3 if marked and 10_000 <= waits <= 200_000 else 1
        effort = 3000 if members == 1 else 2000  # averaging removes the noise that a longer run would
        steps = steps or max(round(effort * np.sqrt(waits) / batch), 300)
        search = MIN_VALIDATED <= waits <= (200_000 if marked else 30_000)
        trial_steps = min(max(steps // 3, 300), 1000 if search else 400, steps)
        return cls(batch, steps, trial_steps, members, MARKED_PRIOR if marked else PRIOR, search)


class Choice(NamedTuple):
    """What validation decides."""

    clock: int  # a place among the `_clocks`
    wary: bool
    prior: float


@dataclass(frozen=True)
class Design:
    """A history and a clock, with the training rows that they give."""

    model: Multiscale  # with no networks
    rows: Columns
    scaling: np.ndarray
    waits: int

    @classmethod
    def of(cls, waits: InterEventTimes, fit: Fit, clock: Clock, clocks: Clocks, most: int) -> Design:
        busy, counted, level = clock.measured(waits, clocks), waits["counted"], clock.level
        # Trials rank the marks as the final run does, so that one graph serves them all.
        shared = basics(busy, fit.mark_count) | {"mark_counts": basics(fit.waits, fit.mark_count)["mark_counts"]}
        batch, periods = busy.opening_events(0, int(np.flatnonzero(counted)[-1]) + 1), _periods(fit)
        longest = SHORT_SPAN if clock.shares or (level and level.shocks) else LONGEST_SPAN
        ending, watched = _ending(fit, clock), None
        if ending == "watched" and fit.options.without != "own_rate":
            parts = waits.observed, np.where(counted, busy["gap"], 0)
            watched = np.array([np.bincount(waits["sequence"], part) for part in parts])
        first = value_blocks(busy, batch, shared, len(waits.offsets) == 2) if "values" in shared else []
        warped, marks = any(isinstance(block, Aftershocks) for block in first), commonest(shared["mark_counts"])
        sample = Sample(
            batch, shared["unit"], marks.tolist(), periods, longest, watched, warped, fit.options.without != "drift"
        )
        blocks = [block.spec() for block in (*first, *(kind.measured(sample) for kind in BLOCKS)) if block]
        if warped:
            pass  # its counts have no law but that of its events
        elif level and level.shocks:
            dispersion = (clock.shares or level).dispersion
            shared["counts"] = Counting(level.rate, dispersion, 2 * dispersion)
        elif clock.shares:
            shared["counts"] = measure(busy["gap"][waits.observed])._replace(rate=clock.shares.rate)
        elif len(waits.offsets) == 2:
            shared["counts"] = counts = measure(busy["gap"][waits.observed])
            clock = replace(clock, doubt=None if level else Doubt.within(counts.dispersion / waits.observed.sum()))
        # After 16 spans, all that came before has shrunk to 1e-7.
        shared |= {
            "factors": clock.specs(),
            "blocks": blocks,
            "memory": None if warped or watched is not None else 16 * LONGEST_SPAN,
        }
        model = Multiscale(asdict(Sizes()), 0, ending=ending, **shared)
        rows = gather_rows(model, waits, most, fit.options.seed, clocks)[0]

        low, high = rows["features"].min(axis=0), rows["features"].max(axis=0)
        features = rows["features"][:: -(-rows.size // 20_000)].astype(np.float64)
        factor = model.history.scaling(features)
        margin = (high - low) / 10
        if ending == "watched":
            rows["weight"] = _recency(waits["opened"][counted_rows(waits, most, fit.options.seed)])
        if ending == "apart":  # for training, the last wait of each sequence is one that has lasted for ever
            lasts = waits.offsets[1:][np.bincount(waits["sequence"], counted) > 0] - 1
            lasts = lasts[:: -(-counted.sum() // most)]
            more = model_inputs(model.histories(model.timed(waits, clocks)[0], lasts), np.ones(len(lasts)))
            rows = Columns.join([rows, more.plus(tau=np.full(len(lasts), 1e5, "float32"), mark=waits["mark"][lasts])])
        return cls(model, rows, np.stack([low - margin, high + margin, features.mean(axis=0), factor]), counted.sum())

    def wary(self) -> Design:
        """The same, with features muted unless they vary by many standard errors of the mean log gap.

        A sample's long averages always return to its own mean. A network that reads them at full volume takes that for
        a law, and its simulated counts then vary far too little.
        """
        scaling, history = self.scaling.copy(), self.model.history
        places = list(zip(history.blocks, history.places, strict=True))
        last_gap = next(own.start for block, own in places if isinstance(block, LastGaps))
        noise = WARY_ERRORS**2 * scaling[3, last_gap] ** -2 / self.waits
        for block, own in places:
            if not isinstance(block, Unscaled):
                scaling[3, own] /= 1 + noise * scaling[3, own] ** 2
        return replace(self, scaling=scaling)

    def muted(self, name: str | None) -> Design:
        """The same, but the networks do not hear the block of this name."""
        scaling, history = self.scaling.copy(), self.model.history
        for block, own in zip(history.blocks, history.places, strict=True):
            scaling[3, own] *= block.name != name
        return replace(self, scaling=scaling)

    def with_networks(self, members: int, **changes: Any) -> Multiscale:
        changes["members"] = members
        return Multiscale(**self.model.settings.data | changes)


def fit_multiscale(fit: Fit) -> tuple[Multiscale, dict[str, Any]]:
    """Short trials on a validation split make the choices. Then all waits are trained on."""
    without = fit.options.without
    clock, waits = (Clock(), fit.waits) if without == "outages" else find_outages(fit.waits)
    fit = replace(fit, waits=waits)
    count = int(fit.waits["counted"].sum())
    plan = Plan.of(count, fit.mark_count > 0, fit.options.steps)
    clocks = [(own, own.over(waits)) for own in _clocks(clock, fit)]
    with Monitor(fit.options) as monitor:
        monitor.expect(plan.members * plan.steps)
        runs = _Runs(fit, plan, monitor)
        choice = Choice(0, count <= MAX_WARY and without != "wary", plan.prior)
        if plan.search or len(clocks) > 1:
            choice = runs.choose(choice, clocks)
        design = Design.of(fit.waits, fit, *clocks[choice.clock], MAX_ROWS)
        weights, clock = [], design.model.clock
        for member in range(plan.members):
            trained = runs.train(f"network_{member + 1}", design, choice, plan.steps, member)
            weights += trained.model.get_weights()
        if design.model.ending == "watched":
            clock = replace(
                clock, doubt=common_doubt(trained, design.rows, waits, counted_rows(waits, MAX_ROWS, fit.options.seed))
            )
        model = design.with_networks(plan.members, surprise=(without != "hedge") / count, factors=clock.specs())
        model.set_weights(weights)
    return model, {"steps": plan.steps, "weight_decay": runs.decay(choice.prior, count)}


def _clocks(clock: Clock, fit: Fit) -> list[Clock]:
    """The clock that was found and, if it has a level, a rival that leaves all that fades to the history.

    Aftershocks are followed better by the history, and rainy days by the level. The history cannot follow a step that
    holds more events than it remembers. Events that keep to a calendar have odd days, whose counts the level forecasts
    better even where the history wins on the next event. The default comes first: the level, if its steps are days.
    """
    if fit.options.calendar and fit.options.without != "shares" and are_places(fit.waits):
        return [find_places(fit.waits, fit.options)]
    clock = find_factors(clock, fit.waits, fit.options)
    if not (level := clock.level) or clock.rhythm.strong:
        return [clock]
    record, still = clock.record(fit.waits), replace(clock, level=None)
    if "value" in fit.waits.columns and has_aftershocks(still.measured(fit.waits, still.over(fit.waits))):
        return [still]
    if level.rate * level.width > LONGEST_SPAN / 2:
        return [clock]
    if swarm_share(level, record) > SWARMING:  # a level would rise with each swarm, and forecasts count them twice
        return [still]
    rival = replace(clock, level=replace(level, shocks=False) if lasts(level, record) else None)
    return [clock, rival] if level.anchor is None else [rival, clock]


def _ending(fit: Fit, clock: Clock) -> str:
    """See `Model.ending`."""
    if len(fit.waits.offsets) == 2 or clock.shares:
        return ""
    return "watched" if fit.shared_clock or fit.waits["counted"][fit.waits.offsets[1:] - 1].any() else "apart"


def _recency(opened: np.ndarray) -> np.ndarray:
    """Weights for waits that began at these times. Sequences that come and go have no level to follow a change."""
    weights = 2 ** (HALVINGS * (opened - opened.min()) / (np.ptp(opened) or 1))
    return (weights / weights.mean()).astype("float32")


def _periods(fit: Fit) -> list[int]:
    """The cycles, in days, whose phase may bear on the marks. The rhythm says how it bears on the times."""
    if not (fit.options.calendar and fit.mark_count) or fit.waits["counted"].sum() < MIN_VALIDATED:
        return []
    days = np.ptp(fit.waits["opened"][fit.waits["counted"]]) / DAY
    return [period for period, least in ((1, 2.5), (7, 21)) if days >= least]


class _Runs:
    """Training runs that share one network and one traced graph."""

    def __init__(self, fit: Fit, plan: Plan, monitor: Monitor) -> None:
        self.fit, self.plan, self.monitor = fit, plan, monitor
        self.trainers: dict[Any, Trainer] = {}  # by the shapes of their inputs

    def decay(self, prior: float, waits: int) -> float:
        return float(prior / waits * np.sqrt(self.plan.batch / 256))

    def train(self, name: str, design: Design, choice: Choice, steps: int, member: int = 0) -> Trainer:
        design = design.wary() if choice.wary and not design.model.clock.filters else design
        design = design.muted(self.fit.options.without)
        if (
            key := (design.model.history.feature_count, design.rows.get("triggered", np.zeros(0)).shape[1:])
        ) not in self.trainers:
            model = design.with_networks(1, ending=design.model.ending and "watched")
            shares = model.networks[0].decay_shares()
            self.trainers[key] = Trainer(model, shares, self.plan.batch, self.monitor)
        trainer, rng = self.trainers[key], np.random.default_rng([self.fit.options.seed, member])
        ended = design.rows["tau"][design.rows["mark"] != NO_EVENT]
        waits = (ended if len(ended) else design.rows["tau"])[:: -(-design.rows.size // 50_000)].astype(np.float64)
        trainer.model.networks[0].restart(design.scaling, waits, design.model.choice_shares, rng)
        rate = self.fit.options.learning_rate or LEARNING_RATE
        for _ in trainer.run(name, design.rows, steps, rate, self.decay(choice.prior, design.waits), rng):
            pass
        return trainer

    def choose(self, default: Choice, clocks: list[tuple[Clock, Clocks]]) -> Choice:
        """Each part of the default gives way only to a clearly better alternative."""
        fit = self.fit
        train, validation = hold_out(fit)
        if min(train.observed.sum(), 5 * validation.observed.sum()) < MIN_VALIDATED / 2:
            return default
        designs = [Design.of(train, fit, *clock, TRIAL_ROWS) for clock in clocks]
        held = [
            gather_rows(design.model, validation, VALIDATION_ROWS, 0, seen if fit.validation is None else None)
            for design, (_, seen) in zip(designs, clocks, strict=True)
        ]

        def trial(choice: Choice) -> np.ndarray:
            name = f"trial_clock_{choice.clock + 1}_{'wary_' * choice.wary}prior_{choice.prior:.0f}"
            self.monitor.expect(self.plan.trial_steps)
            trainer = self.train(name, designs[choice.clock], choice, self.plan.trial_steps)
            rows, jacobian = held[choice.clock]
            losses = trainer.losses(rows) + jacobian
            self.monitor.record(f"{name}/validation_loss", self.plan.trial_steps, float(losses.mean()))
            return losses

        chosen, best = default, trial(default)

        def adopt(errors: float, **change: Any) -> bool:
            nonlocal chosen, best
            losses = trial(other := chosen._replace(**change))
            if better := _better(losses, best, errors):
                chosen, best = other, losses
            return better

        if len(clocks) > 1:
            adopt(2, clock=1)
        if default.wary and not designs[chosen.clock].model.clock.filters:
            adopt(2, wary=False)
        for factor in (1 / 4, 4) if self.plan.search else ():
            for _ in range(3):
                if not adopt(1, prior=chosen.prior * factor):
                    break
            if chosen.prior != default.prior:
                break
        return chosen


def _better(losses: np.ndarray, than: np.ndarray, errors: float) -> bool:
    """Whether the mean loss is lower by that many standard errors of the paired difference."""
    gains = than - losses
    return bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains)))
