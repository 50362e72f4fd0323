"""Finding what the covariates and holidays do: the record is cut into bins, and its counts are regressed on them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tf_tpp.data.covariates import Covariate
from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock import Clock
from tf_tpp.models.clock.drivers import HOUR, Drivers
from tf_tpp.models.clock.effect import Effect
from tf_tpp.models.clock.joint_fit import find_joint
from tf_tpp.models.clock.level import Grid
from tf_tpp.models.clock.record import Record
from tf_tpp.models.clock.regression import Regression, Term
from tf_tpp.models.clock.terms import covariate_term, holiday_term, step_of
from tf_tpp.models.history import NO_EVENT
from tf_tpp.models.inter_event_times import InterEventTimes

MIN_BINS, MAX_BINS = 100, 20_000
MAX_CELLS, CELL_COLUMNS = 60_000, 300_000  # sequences times bins; and that times the covariates, which bounds memory
POINTS = 4  # at which a bin that is longer than a covariate's step reads it


class Bins(NamedTuple):
    edges: np.ndarray
    blocks: np.ndarray  # (bins,) whether each begins a day or, without days, a row of the coarsest table
    width: float


def find_drivers(clock: Clock, waits: InterEventTimes, places: InterEventTimes | None) -> Clock:
    """First for what all the sequences share, on their sum; then for what each has of its own.

    If the waits are a pool, `places` are those of its sequences.
    """
    columns, region, names = waits.covariates.columns, waits.covariates.holidays, waits.covariates.sequences
    many = len(names) > 1
    own = {name: column for name, column in columns.items() if column.sequences and many}
    common = {name: column for name, column in columns.items() if name not in own}
    if common or region:
        clock = _with_effects(clock, waits, common, region, apart=False)
    if own:
        clock = _with_effects(clock, places or waits, own, None, apart=True)
    if own and places and clock.drivers:
        sizes = dict(zip(names, (np.diff(places.offsets) / len(places)).tolist(), strict=True))
        clock = replace(clock, drivers=replace(clock.drivers, sizes=sizes))
    return clock


def _with_effects(
    clock: Clock, waits: InterEventTimes, columns: dict[str, Covariate], region: str | None, apart: bool
) -> Clock:
    record, dated, names = clock.record(waits), waits.scale.origin is not None, waits.covariates.sequences
    span = record.ends.max() - record.begins.min()
    steps = {name: step_of(column, dated, span) for name, column in columns.items()}
    finest = min([step for step in steps.values() if step] + [HOUR] * bool(region), default=span)
    most = min(MAX_CELLS if apart else MAX_BINS, CELL_COLUMNS // (len(columns) + 1))
    # Of very many sequences a sample is read, so that bins can stay short enough.
    stride = int(np.ceil(len(names) * np.clip(span / finest, 4, MIN_BINS) / most)) if apart else len(names)
    sequences = np.arange(0, len(names), stride)
    least = max(span * len(sequences) / most, waits.covariates.stamp_length)
    bins = _bins(record, list(columns.values()), dated, max(min(finest, span / MIN_BINS), least))
    counts, watched = _by_sequence(record, bins.edges, sequences) if apart else _summed(record, waits, bins.edges)

    points = int(np.clip(np.ceil(bins.width / finest - 0.01), 1, POINTS))
    inside = bins.edges[:-1] + np.diff(bins.edges) * (np.arange(points)[:, None] + 0.5) / points
    times, owners = np.tile(inside + waits.scale.epoch, len(sequences)), np.repeat(sequences, len(bins.blocks))
    found = {}
    for name, column in columns.items():
        reach = min(max(min(64 * steps[name], 14 * DAY), 2 * DAY) if dated else 64 * steps[name], span / 10)
        own = column.owners_of(names)[owners]
        if made := covariate_term(name, column, own, times, watched.ravel(), steps[name], reach):
            found[name] = made
    holidays = [holiday_term(region, clock.rhythm, waits.scale, times)] if region else []
    if counts.any() and (terms := [term for _, term in [*found.values(), *holidays]]):
        known = _calendar(clock, record, inside.mean(axis=0), bins.width)
        regression = Regression(counts, watched, bins.blocks, np.tile(known, len(sequences)))
        regression.fit(terms)
        if not apart:
            joint = find_joint(regression, [*found.values()], terms[len(found) :], bins.edges + waits.scale.epoch)
            clock = replace(clock, joint=joint)

    effects = {
        name: _fitted(*pair, watched.ravel()).spec() for name, pair in found.items() if pair[1].kernel is not None
    }
    for part, term in holidays:
        if term.kernel is not None:
            part = replace(part, coefficients=term.curve.tolist(), covariance=term.covariance[:-1, :-1].tolist())
        clock = replace(clock, holidays=part)
    before, unused = clock.drivers or Drivers(), [name for name in columns if name not in effects]
    return (
        replace(clock, drivers=Drivers([*before.specs, *effects.values()], [*before.unused, *unused]))
        if columns
        else clock
    )


def _fitted(effect: Effect, term: Term, weights: np.ndarray) -> Effect:
    effect = replace(effect, weights=term.weights.tolist()) if term.free else replace(effect, lags=())
    size, spread = effect.size + len(effect.weights), float(np.sqrt(np.cov(term.logs, aweights=weights, ddof=0)))
    return replace(effect, curve=term.curve.tolist(), covariance=term.covariance[:size, :size].tolist(), spread=spread)


def _bins(record: Record, columns: list[Covariate], dated: bool, width: float) -> Bins:
    """Of about that `width`. They keep to local days if there are several, and else to the coarsest table's rows."""
    first, last = record.begins.min(), record.ends.max()
    coarsest = max((column for column in columns if column.regular), key=lambda own: own.spacing, default=None)
    if dated and last - first > 5 * DAY:
        grid = Grid(record.timeline, DAY, None)
    else:
        grid = Grid(record.timeline, *((coarsest.spacing, coarsest.times[1]) if coarsest else (8 * width, 0.0)))
    parts = max(int(grid.width / width + 1e-6), 1)
    if grid.anchor is None and parts < 48:
        parts = max(own for own in (1, 2, 3, 4, 6, 8, 12, 24) if own <= parts)
    stride = max(int(width / grid.width + 0.5), 1)
    begin, end = grid.number(np.array([first, last]), parts)
    numbers = np.arange(begin, end + stride + 1, stride)
    return Bins(
        np.maximum.accumulate(grid.start(numbers, parts)), numbers[:-1] % parts == 0, grid.width * stride / parts
    )


def _by_sequence(record: Record, edges: np.ndarray, sequences: np.ndarray) -> list[np.ndarray]:
    totals = record.until(np.tile(edges, len(sequences)), np.repeat(sequences, len(edges)))
    return [np.maximum(np.diff(total.reshape(len(sequences), -1)), 0.0) for total in totals]


def _summed(record: Record, waits: InterEventTimes, edges: np.ndarray) -> list[np.ndarray]:
    """(1, bins) the events and the watched time of all sequences."""
    if len(record.begins) == 1:
        return [part[None] for part in record.between(edges)]
    ended = np.flatnonzero((record.gaps > 0) & (waits["mark"] != NO_EVENT)) + 1
    at, totals = record.timeline.position(np.maximum(edges, record.timeline.knots[0])), np.zeros(len(edges))
    for sign, times in ((1, record.begins), (-1, record.ends)):
        bounds = np.sort(record.timeline.position(times))
        passed = np.searchsorted(bounds, at)
        totals += sign * (passed * at - np.append(0, np.cumsum(bounds))[passed])
    return [np.histogram(record.opened[ended], edges)[0][None] * 1.0, np.maximum(np.diff(totals), 0)[None]]


def _calendar(clock: Clock, record: Record, times: np.ndarray, width: float) -> np.ndarray:
    """(columns, bins) by which the rhythm may be corrected. It has absorbed what covariates do at set hours."""
    found = [np.zeros((0, len(times)), bool)]
    if clock.rhythm and width <= DAY:
        day, hour = np.divmod(record.timeline.wall(times) // HOUR, 24)
        found += [day % 7 == np.arange(7)[:, None]] * clock.rhythm.weekly
        found += [hour + 24 * (day % 7 >= 5) * clock.rhythm.weekly == np.arange(48)[:, None]] * (width < DAY)
    columns = np.concatenate(found)
    return columns[columns.any(axis=1)].astype(np.float32)
