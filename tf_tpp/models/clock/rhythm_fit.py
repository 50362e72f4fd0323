"""Finding the rhythm: the shape of a day, and how busy each day of the week is.

The shape is learned from where within its day each event falls, so an odd day or a trend cannot pass for one.
"""

from collections.abc import Callable

import numpy as np
from scipy import ndimage, special

from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock.rhythm import SLOT, STRONG, Rhythm

QUARTERS, FOLDS = DAY // SLOT, 5
MIN_DAYS, MAX_DAYS = 2.5, 20_000
CHANCE = 0.01  # of finding a shape, or a weekly pattern, in noise
# Days that share a correction to the shape: all; working days and weekends; each alone.
GROUPS = np.ones((7, 7)), np.equal.outer(np.arange(7) >= 5, np.arange(7) >= 5).astype(float), np.eye(7)
HOURS = [2.5, 0.7, 0.0]  # that a correction is smoothed over
PRIORS = np.geomspace(1e4, 1e-3, 8)  # in events, that hold a correction near 1
RECENT_DAYS = 21  # the half-life of the last corrections, which follow a shape that has changed


def find_rhythm(
    clock: np.ndarray, waits: np.ndarray, observed: np.ndarray, speed: Callable[[np.ndarray], np.ndarray] | None = None
) -> Rhythm:
    """The waits begin at `clock`, and end in an event where `observed`. The rhythm is empty if none shows.

    `speed` gives that of other factors, at times of the same wall clock.
    """
    ends = clock + waits
    if ends.max() - clock.min() < MIN_DAYS * DAY:
        return Rhythm()
    phase = np.mean(np.exp(2j * np.pi / SLOT * ends[observed][-10_000:]))
    shift = float(np.angle(phase) / (2 * np.pi) * SLOT - SLOT / 2) if abs(phase) > 0.7 else 0.0
    last = int((ends.max() - shift) // DAY)
    first = max(int((clock.min() - shift) // DAY), last - MAX_DAYS)
    slots = (last - first + 1) * QUARTERS
    begin, end = ((times - shift) / SLOT - first * QUARTERS for times in (clock, ends))
    counts = np.bincount(end[observed & (end >= 0)].astype(np.intp), minlength=slots)[:slots].reshape(-1, QUARTERS)
    exposure = np.maximum(_time_before(end, slots) - _time_before(begin, slots), 0).reshape(-1, QUARTERS)
    weekday = np.arange(first, last + 1) % 7
    middles = (np.arange(slots).reshape(-1, QUARTERS) + first * QUARTERS + 0.5) * SLOT + shift
    driven = exposure * speed(middles) if speed else exposure
    shapes = _shapes(counts, driven, weekday)
    watched, expected = ((time * shapes[weekday]).sum(axis=1) for time in (exposure, driven))
    seen = watched > 0.6 * watched.max()  # a record often begins and ends on an event, which biases those days
    speeds = shapes * _weekday_levels(counts.sum(axis=1), expected, seen, weekday)[:, None]
    speeds = np.maximum(speeds.ravel() / speeds.mean(), 1e-7)
    return Rhythm(speeds / speeds.mean(), shift=shift) if np.ptp(speeds) else Rhythm()


def _time_before(positions: np.ndarray, slots: int) -> np.ndarray:
    """The time spent in each slot between 0 and each position, summed over the positions."""
    positions = np.maximum(positions, 0)
    slot = np.minimum(positions.astype(np.intp), slots - 1)
    passed = len(slot) - np.cumsum(np.bincount(slot, minlength=slots))
    return passed + np.bincount(slot, positions - slot, minlength=slots)


def _shapes(counts: np.ndarray, exposure: np.ndarray, weekday: np.ndarray) -> np.ndarray:
    """(7, QUARTERS) with a mean of 1 on each day: corrections from coarse to fine, each kept if left-out days gain."""
    totals, days = counts.sum(axis=1), np.arange(len(counts))
    flat = np.ones((7, QUARTERS))
    if (totals > 0).sum() < 3:
        return flat
    # A day with far more events than usual, such as a swarm's, counts as no more than a busy one.
    weights = np.minimum(1, 2 * np.median(totals[totals > 0]) / np.maximum(totals, 1))
    recent = weights * 0.5 ** (days[::-1] / RECENT_DAYS)
    cell = days % FOLDS * 7 + weekday

    def by_cell(values: np.ndarray, weight: np.ndarray) -> np.ndarray:
        return ((cell == np.arange(FOLDS * 7)[:, None]) * weight @ values).reshape(FOLDS, 7, QUARTERS)

    def others(values: np.ndarray) -> np.ndarray:
        """(FOLDS + 1, 7, QUARTERS) summed without each fold, and then with all."""
        return np.maximum(values.sum(axis=0) - np.concatenate([values, 0 * values[:1]]), 0)

    def score(shapes: np.ndarray, own: np.ndarray, time: np.ndarray) -> float:
        """The log-likelihood of where in its day each left-out event falls."""
        mean = ((time * shapes[:FOLDS]).sum(axis=2) + 1e-12) / (time.sum(axis=2) + 1e-12)
        return float((own * np.log(shapes[:FOLDS] / mean[..., None])).sum())

    shapes = np.tile(flat, (FOLDS + 1, 1, 1))
    stages = [(weights, group, HOURS, PRIORS) for group in GROUPS]
    stages += [(recent, group, HOURS[1:], PRIORS[PRIORS > 1]) for group in GROUPS[:2] if len(days) > 3 * RECENT_DAYS]
    for weight, group, widths, priors in stages:
        for hours in widths:
            rates = totals / np.maximum((exposure * shapes[-1][weekday]).sum(axis=1), 1e-9)
            own, time = by_cell(counts, weight), by_cell(exposure, weight * rates)
            came, expected = (_smooth(group @ values, hours) for values in (others(own), others(time) * shapes))
            tried = [shapes, *(shapes * (prior + came) / (prior + expected) for prior in priors)]
            shapes = tried[np.argmax([score(one, own, time) - (one is not shapes) for one in tried])]
            shapes = shapes / shapes.mean(axis=2, keepdims=True)
    left_out = shapes[days % FOLDS, weekday]
    mean = ((exposure * left_out).sum(axis=1) + 1e-12) / (exposure.sum(axis=1) + 1e-12)
    gains = (weights * (counts * np.log(left_out / mean[:, None])).sum(axis=1))[totals > 0]
    chance = CHANCE * (5 if shapes[-1].std() > STRONG else 1)  # noise that gains on left-out days gives weak shapes
    needed = special.stdtrit(len(gains) - 1, 1 - chance) * gains.std(ddof=1) * np.sqrt(len(gains))
    return shapes[-1] if gains.sum() > max(needed, 3) else flat


def _smooth(values: np.ndarray, hours: float) -> np.ndarray:
    """Sums over about that many hours around each quarter."""
    width = hours * 3600 / SLOT
    return ndimage.gaussian_filter1d(values, width, mode="wrap") * 2.5 * width if hours else values


def _weekday_levels(totals: np.ndarray, exposure: np.ndarray, seen: np.ndarray, weekday: np.ndarray) -> np.ndarray:
    """(7,) each weekday's rate over that of the week around it, if an analysis of variance shows that they differ."""
    totals, exposure = totals * seen, exposure * seen
    if len(totals) < 7 or (spare := int(seen.sum()) - 7) < 4 or len(set(weekday[seen])) < 7:
        return np.ones(7)

    def week(values: np.ndarray) -> np.ndarray:
        return np.pad(np.convolve(values, np.ones(7), "valid"), 3, "edge")

    def by_weekday(values: np.ndarray) -> np.ndarray:
        return np.bincount(weekday, values, 7)

    def shared_out(exposure: np.ndarray) -> np.ndarray:
        return exposure * week(totals) / np.maximum(week(exposure), 1e-9)

    expected = shared_out(exposure)
    residuals = np.sqrt(totals) - np.sqrt(expected)  # on this scale a swarm or a holiday is one odd day among many
    residuals -= np.sqrt(expected) * (residuals @ np.sqrt(expected)) / (expected.sum() + 1e-9)  # roots of few run low
    sums = np.maximum(by_weekday(expected), 1e-9)
    effects = by_weekday(residuals * np.sqrt(expected)) / sums
    # The noise is measured where the evidence lies, in the busy weeks, and allows for each day's pull on its own fit.
    pull = np.minimum(expected / sums[weekday], 0.9)
    noise = pull @ ((residuals - effects[weekday] * np.sqrt(expected)) ** 2 / (1 - pull)) / 7
    ratio = effects**2 @ sums / 6 / (noise + 1e-12)
    if special.fdtrc(4, spare, ratio) > CHANCE:  # not 6, as neighbouring days go together
        return np.ones(7)
    levels = np.ones(7)
    for _ in range(2):  # a week that lacks a day is judged by the days that it has
        levels *= (by_weekday(totals) + 0.01) / (by_weekday(shared_out(exposure * levels[weekday])) + 0.01)
    # Each day is drawn toward the others of its kind, working or not, by as much as their differences may be noise.
    kind = GROUPS[1] * sums / (GROUPS[1] @ sums)[:, None]
    within = (effects - kind @ effects) ** 2 @ sums / 5 / (noise + 1e-12)
    common = GROUPS[1] @ levels / GROUPS[1].sum(axis=1)
    return common ** (1 - 1 / ratio) * (levels / common) ** (1 - 1 / max(within, 1))
