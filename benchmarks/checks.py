"""How often `check` faults true models, and how often it finds out wrong ones: the table in docs/commands.md.

Run: python -m benchmarks.checks [--seeds N]
"""

from collections.abc import Callable, Iterator

import click
import numpy as np
import pandas as pd

import tf_tpp
from benchmarks.markdown import header, row
from original_port import generate_hawkes1
from original_port.startup import start_tensorflow

MONDAY, DAY = pd.Timestamp("2024-01-01"), 86_400
Draw = Callable[[int], tf_tpp.Events]


def dates(days: np.ndarray) -> pd.DatetimeIndex:
    return MONDAY + pd.to_timedelta(days, "D")


def stream(rate: float, days: int, kept: Callable | None = None, alarms: Callable | None = None) -> Draw:
    """Poisson events at a daily `rate`. `kept` and `alarms` give chances by the day: to come, and to have that mark."""

    def draw(seed: int) -> tf_tpp.Events:
        rng = np.random.default_rng(seed)
        times = rng.uniform(0, days, rng.poisson(rate * days))
        times = times[rng.random(len(times)) < kept(times)] if kept else times
        marks = np.where(rng.random(len(times)) < alarms(times), "alarm", "call") if alarms else None
        return tf_tpp.Events(dates(times), marks=marks)

    return draw


def clusters(seed: int) -> tf_tpp.Events:
    np.random.seed(seed)
    return tf_tpp.Events(dates(generate_hawkes1(n=1500)[0] / 24))


def users(seed: int) -> tf_tpp.Events:
    rng = np.random.default_rng(seed)
    return tf_tpp.Events(
        [dates(rng.uniform(0, 14, rng.poisson(3))) for _ in range(100)], start=MONDAY, end="2024-01-15"
    )


def cases() -> Iterator[tuple[str, tf_tpp.PointProcess, Draw]]:
    """A fitted model has seen another draw than those it is checked on."""
    process, other = tf_tpp.PointProcess, 2**31 - 1
    yield "true: Poisson, 30 events", process.poisson(1 / DAY), stream(1, 30)
    yield "true: Poisson, 48 a day for 10 weeks", process.poisson(48 / DAY), stream(48, 70)
    yield "true: Hawkes, 1,500 events", process.hawkes(0.2 / 3600, 0.8, 1 / 3600), clusters
    yield "true: 100 users with 3 events each", process.poisson(3 / 14 / DAY), users
    shop = stream(100, 42, lambda t: (t % 7 < 5) & (abs(t % 1 - 0.5) < 0.2), lambda t: 0.2 + 0.5 * (t % 1 > 0.5))
    fitted = process().fit(shop(other))
    yield (
        "true: `multiscale` of a shop with marks, on its own simulations",
        fitted,
        lambda s: fitted.simulate(600, seed=s),
    )

    closing = stream(48, 182, lambda t: (t < 126) | (t % 7 < 5))
    yield (
        "wrong: `hawkes`, 48 a day for 26 weeks, no weekends in the last 8",
        process("hawkes").fit(closing(other)),
        closing,
    )
    lunch = stream(48, 70, lambda t: 1 - 0.5 * (t % 1 * 24 // 1 == 12))
    yield "wrong: Poisson, 48 a day for 10 weeks, half as many in one hour", process.poisson(47 / DAY), lunch
    yield (
        "wrong: Poisson, 100 events in 200 days, none at night",
        process.poisson(0.5 / DAY),
        stream(0.75, 200, lambda t: t % 1 > 1 / 3),
    )
    nights = stream(20, 70, alarms=lambda t: 0.1 + 0.2 * (t % 1 < 0.25))
    yield (
        "wrong: `poisson`, 1,400 events, a mark three times as common at night",
        process("poisson").fit(nights(other)),
        nights,
    )


@click.command(help=__doc__)
@click.option("--seeds", default=400)
def main(seeds: int) -> None:
    start_tensorflow()
    header("model and events", "rejected", "by waits", "dependence", "rate", "marks")
    for name, model, draw in cases():
        failed = []
        for seed in range(seeds):
            check = model.check(draw(seed))
            tests = (check.ks_p, check.dependence_p, check.rate_p, check.marks_p)
            failed.append([check.rejected, *(np.nan if p is None else p < check.level for p in tests)])
        row(name, *("" if np.isnan(share) else f"{share:.1%}" for share in np.mean(failed, axis=0)))


if __name__ == "__main__":
    main()
