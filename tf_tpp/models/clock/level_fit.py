"""Finding whether a record has a level, and how it moves."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import ndimage, optimize, special

from tf_tpp.data.timescale import DAY
from tf_tpp.models.clock.level import Grid, Level
from tf_tpp.models.clock.level_filter import SLOW, Belief, Dynamics, LevelFilter, Posterior, Steps
from tf_tpp.models.clock.record import Record

# Each is sought between two bounds, on a log scale. Sizes are standard deviations of the log rate, per step.
# The third number is the price, in nats, of going from the lower bound to the upper: what is not needed stays small.
RANGES = {
    "slow": (0.003, 0.3, 1.0),
    "trend": (5e-5, 0.02, 1.5),
    "trend_kept": (0.9, 0.995, 0.0),
    "medium": (0.005, 0.6, 1.0),
    "medium_kept": (0.5, 0.985, 0.0),
    "shock": (0.003, 1.0, 0.0),
    "shock_kept": (0.03, 0.7, 0.0),
    "quiet_days": (0.1, 2.0, 0.0),  # the power of a step's size by which its shock's variance falls
    "weekday": (0.0005, 0.05, 1.0),
    "weekend": (0.0005, 0.1, 1.0),
    "low": (0.15, 1.5, 0.0),
    "low_chance": (0.002, 0.25, 0.0),
    "high": (0.15, 1.5, 0.0),
    "high_chance": (0.002, 0.25, 0.0),
    "closed_chance": (0.0005, 0.05, 0.0),
    "odd_learned": (0.005, 0.25, 0.0),  # how far a step moves the chances of the kinds toward its own kind
    "odd_faded": (0.1, 0.7, 0.0),  # and back toward the season's
    "odd_season": (0.003, 0.05, 0.0),  # and how far it moves the season's
}
# With covariates: the error of their effect on a step, as a share of it, where they raise the rate and where not.
DRIVEN = {"raised": (0.05, 1.5, 0.0), "lowered": (0.05, 1.5, 0.0)}
# Where steps are days, these are set, as one record says too little of them.
DAILY = {
    "unrest_learned": 0.05,  # how fast the unrest follows the surprises
    "weekday_doubt": 0.5,  # how far the rhythm's weekdays may be off, as a share of a day's noise
    "lasting_evidence": 7.0,  # nats against chance, that a streak of odd weeks must give to count as a change
}
ROUNDS, PROBE, DRAWN, KEPT = 5, 0.25, 64, 16
SEARCHED_STEPS = 400  # the latest
MIN_STEPS, STEPS = 10, 300
STEP_EVENTS, DAILY_EVENTS = 15, 2  # the least that a step holds on average, unless it is a day; and then
EVIDENCE = 4.0  # nats
PLAIN_DAYS = 8  # that a plain candidate remembers


def find_level(record: Record, dated: bool, rng: np.random.Generator) -> Level | None:
    """The level of a record of one sequence; None if its counts vary no more than their bursts explain."""
    begin, end, events = record.begins[0], record.ends[0], record.events[-1]
    days = (end - begin) / DAY
    # Filtering costs by the step, so a long and sparse record gets days only if they mean something to its events.
    worth_days = days <= SEARCHED_STEPS or events >= STEP_EVENTS * days or record.timeline.rhythm.strong
    daily = dated and days >= MIN_STEPS and events >= DAILY_EVENTS * days and worth_days
    if not daily and events < MIN_STEPS * STEP_EVENTS:
        return None
    width, parts = (DAY, 24) if daily else ((end - begin) / min(events / STEP_EVENTS, STEPS), 8)
    grid = Grid(record.timeline, width, None if daily else begin + record.timeline.epoch)
    first, last = grid.number(np.array([begin, end]))
    edges = grid.start(np.arange(max(first, last - SEARCHED_STEPS) * parts, (last + 1) * parts + 1), parts)
    counts, watched = (values.reshape(-1, parts) for values in record.between(edges))
    rate = float(events / (record.watched[-1] + record.gaps[-1]))
    level = Level(width, grid.anchor, parts, rate, *_dispersions(counts, watched), dynamics={})
    if not _varies(steps := level.steps(record)[0]):
        return None
    steps = _latest(steps)
    dynamics = _search(steps, daily, rng)
    dynamics = _with_plain(dynamics, steps) if daily else dynamics
    level = replace(level, dynamics={name: values.tolist() for name, values in dynamics.items()})
    [(*_, belief, _)] = deque(_run(level.filter, steps), maxlen=1)
    return replace(
        level,
        until=float(end + record.timeline.epoch),
        latest=level.lasting(belief.mean[0].mean(axis=0)).tolist(),
        latest_variance=float(belief.covariance[..., SLOW, SLOW].mean()),
    )


def _latest(steps: Steps, count: int = SEARCHED_STEPS) -> Steps:
    parts = [part[-count:] for part in steps[:-1]]
    return Steps._make([*parts, np.array([0, len(parts[0])])])


def _run(own: LevelFilter, steps: Steps) -> Iterator[tuple[np.ndarray, np.ndarray, Belief, Posterior]]:
    return own.run(steps, own.start(np.zeros((1, own.noise.shape[1])), np.ones(1)))


def _dispersions(counts: np.ndarray, watched: np.ndarray) -> tuple[float, float, float]:
    """`Level`'s dispersion, step dispersion and flutter, from how counts (steps, parts) fall into the parts."""
    shares = watched / np.maximum(watched.sum(axis=1, keepdims=True), 1e-300)
    expected = counts.sum(axis=1, keepdims=True) * shares
    used = (expected > 0.02 * expected.mean()) & (shares < 0.9)
    if used.sum() < 20:
        return 1.0, 1.0, 0.0
    count, mean, free = counts[used], expected[used], 1 - shares[used]  # a step's total is given

    def loss(x: np.ndarray) -> float:
        """Of negative binomial counts."""
        excess = np.maximum(free * (np.exp(x[0]) + np.exp(x[1]) * mean) - 1, 1e-6)
        shape = mean / excess
        fit = special.gammaln(count + shape) - special.gammaln(shape) + count * np.log(excess)
        return float(((count + shape) * np.log1p(excess) - fit).sum())

    pearson = float(np.sum((count - mean) ** 2) / (mean @ free))
    if pearson <= 1:
        return max(pearson, 0.01), max(pearson, 0.01), 0.0
    start = np.log([(1 + pearson) / 2, (pearson - 1) / 2 / mean.mean() + 1e-9])
    found = optimize.minimize(loss, start, method="L-BFGS-B", bounds=[(0, 20), (-25, 2)], options={"ftol": 1e-6})
    dispersion, flutter = np.exp(found.x).tolist()
    return dispersion, dispersion + flutter * float(mean @ mean / mean.sum()), flutter


def _varies(steps: Steps) -> bool:
    """Whether the steps' counts follow one another, or vary well beyond what their parts' dispersion explains."""
    used = steps.exposure > 0.01 * steps.exposure.mean()
    count, exposure = steps.events[used], steps.exposure[used]
    residuals, size = (count - exposure) / np.sqrt(exposure), len(count)
    if size < MIN_STEPS or not residuals.any():
        return False
    power = np.mean(residuals**2)
    wandering = np.sum(np.cumsum(residuals - residuals.mean()) ** 2) / size**2 / power  # the statistic of KPSS
    following = residuals[1:] @ residuals[:-1] / power / np.sqrt(size)
    return bool(wandering > 0.74 or following > 3 or power > 1.5 * (1 + 2.5 * np.sqrt(2 / size)))


def _log_likelihoods(dynamics: dict[str, np.ndarray], steps: Steps, daily: bool) -> np.ndarray:
    """(steps, candidates)"""
    return np.array([seen.log_likelihood[0] for *_, seen in _run(LevelFilter(dynamics, daily), steps)])


def _search(steps: Steps, daily: bool, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Candidates from the posterior of the dynamics, so that they differ where the counts allow it.

    Each number is a standard normal z, squeezed into its range. Gauss-Newton steps, on the scores of single steps,
    find a normal approximation; draws from it are then thinned by their importance weights.
    """
    ranges = RANGES | DRIVEN if steps.driven.any() else RANGES
    low, high, price = np.array(list(ranges.values())).T

    def named(z: np.ndarray) -> dict[str, np.ndarray]:
        fixed = {name: np.full(len(z), value) for name, value in DAILY.items() if daily}
        return dict(zip(ranges, (low * (high / low) ** special.ndtr(z)).T, strict=True)) | fixed

    centre, unit = np.zeros(len(ranges)), np.eye(len(ranges))
    for turn in range(ROUNDS):
        rough = _latest(steps, SEARCHED_STEPS * (turn + 1) // ROUNDS + MIN_STEPS)  # early moves need few
        terms = _log_likelihoods(named(centre + PROBE * np.r_[unit, -unit]), rough, daily)
        scores = np.subtract(*np.split(terms, 2, axis=1)) / (2 * PROBE)
        precision = unit + (scores - scores.mean(axis=0)).T @ scores
        move = np.linalg.solve(precision, scores.sum(axis=0) - centre - price * np.exp(-(centre**2) / 2) / 2.5)
        centre += move * min(1 - turn / ROUNDS / 2, 1 / np.abs(move).max())
    noise = rng.standard_normal((DRAWN, len(centre)))
    z = centre + noise @ np.linalg.inv(np.linalg.cholesky(precision))
    weights = _log_likelihoods(named(z), steps, daily).sum(axis=0) - special.ndtr(z) @ price
    weights += (noise**2 - z**2).sum(axis=1) / 2 + rng.gumbel(size=DRAWN)
    return named(z[np.argsort(-weights)[:KEPT]])


def _with_plain(fitted: dict[str, np.ndarray], steps: Steps) -> dict[str, np.ndarray]:
    """Every other candidate made plain: days are independent around a slow level, which has a trend only on evidence.

    Dynamics that are fitted one day ahead make too much of the last few days, and one record hardly tells what lasts
    from what fades. So the plain ones take only the size of the noise from the fit.
    """
    own = {name: values[::2] for name, values in fitted.items()}
    fading = sum(own[name] ** 2 / (1 - own[f"{name}_kept"] ** 2) for name in ("shock", "medium"))
    slow = np.sqrt(fading + 1 / steps.events.mean()) / PLAIN_DAYS
    none = np.full(len(slow), 1e-5)
    own |= {"slow": slow, "shock": np.sqrt(fading), "shock_kept": none, "medium": none, "odd_learned": none}
    if _gain(own, {"trend": none}, steps, True) < EVIDENCE:
        own["trend"] = none
    return {name: np.append(values[1::2], own[name]) for name, values in fitted.items()}


def _gain(dynamics: Dynamics, without: Dynamics, steps: Steps, daily: bool) -> float:
    """The nats by which the best candidate does better than the best with these numbers in place of its own."""
    both = {name: np.append(values, without.get(name, values)) for name, values in dynamics.items()}
    with_them, without_them = _log_likelihoods(both, steps, daily).sum(axis=0).reshape(2, -1).max(axis=1)
    return float(with_them - without_them)


def swarm_share(level: Level, record: Record) -> float:
    """The share of the events that lie beyond three times the running median of the steps' rates."""
    steps = level.steps(record)[0]
    events, exposure = (part[steps.exposure > 0.1 * steps.exposure.mean()] for part in steps[:2])
    usual = ndimage.median_filter((events + 1) / exposure, 31, mode="nearest") * exposure
    return float(np.maximum(events - 3 * usual, 0).sum() / events.sum())


def lasts(level: Level, record: Record) -> bool:
    """Whether the counts show a movement that lasts, beyond what fades."""
    still = {name: np.full(KEPT, RANGES[name][0]) for name in ("slow", "trend", "weekday", "weekend")}
    return _gain(level.dynamics, still, _latest(level.steps(record)[0]), level.anchor is None) > EVIDENCE
