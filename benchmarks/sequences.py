"""Customers, cases and addresses on real logs, and the cost of ever more sequences. Linux only.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.sequences. The parts are `logs` and `scaling`; by default both.
"""

import os
from pathlib import Path

import click
import numpy as np
import pandas as pd

import tf_tpp
from benchmarks.markdown import header, row
from benchmarks.measure import Cost, in_fresh_process, keep_to_core, of_call
from original_port.startup import start_tensorflow
from tf_tpp.data.timescale import DAY


def _file(name: str) -> Path:
    return Path(os.environ["TF_TPP_DATA"], name)


def customers() -> None:
    """Days with a purchase, as the published figures for Pareto/NBD count them."""
    days = pd.read_csv(_file("cdnow_purchases.csv.gz"), dtype=str)[["customer_id", "date"]].drop_duplicates()
    past = tf_tpp.Events(days[days.date < "1997-10-01"], time="date", sequences="customer_id")
    cost, forecast = of_call(lambda: tf_tpp.PointProcess().fit(past).forecast(past, "273D"))
    table, total = forecast.counts("sequence"), forecast.counts().iloc[0]
    came = days[days.date >= "1997-10-01"].customer_id.value_counts().reindex(table.sequence, fill_value=0).to_numpy()
    row("CDNOW: RMSE by customer", f"{np.sqrt(np.mean((table.mean_count - came) ** 2)):.3f}", "")
    row("its total", f"{total.mean_count:,.0f} ({total.low_count:,.0f} to {total.high_count:,.0f})", f"{came.sum():,}")
    row("its fit and forecast", cost, "")


def cases() -> None:
    """After each of a later case's first eight events, beside the median by last activity."""
    names = {"case:concept:name": "sequence", "concept:name": "mark", "time:timestamp": "time"}
    log = pd.read_csv(_file("permit_receipts.csv.gz")).rename(columns=names)
    log = log.assign(time=pd.to_datetime(log.time, utc=True, format="ISO8601")).sort_values("time", kind="stable")
    times = log.groupby("sequence").time
    log = log.assign(left=(times.transform("max") - log.time).dt.total_seconds() / DAY, step=times.cumcount())
    early = times.transform("min") < times.min().quantile(0.7)
    model = tf_tpp.PointProcess().fit(tf_tpp.Events(log[early], time="time", marks="mark", sequences="sequence"))
    medians, later, errors = log[early].groupby("mark").left.median(), log[~early], []
    for step in range(8):
        last = later[later.step == step].set_index("sequence")
        begun = later[(later.step <= step) & later.sequence.isin(last.index)]
        events = tf_tpp.Events(begun, time="time", marks="mark", sequences="sequence")
        ours = model.predict(events.before(events.times[events.offsets[1:] - 1]), until="end").median_wait / DAY
        last = last.loc[list(events.sequence_names)]
        errors.append(np.abs([ours - last.left, last.mark.map(medians).fillna(0) - last.left]))
    row("permits: error of the time that remains, days", *(f"{e:.2f}" for e in np.hstack(errors).mean(axis=1)))


def addresses() -> None:
    train, test = tf_tpp.read_events(_file("sf_police_calls.csv"), sequence="Address").split(0.8)
    losses = (tf_tpp.PointProcess(name).fit(train).score(test).nll for name in ("multiscale", "hawkes"))
    row("police calls by address: loss, beside `hawkes`", *(f"{loss:.3f}" for loss in losses))


def _costs(count: int) -> tuple[Cost, Cost, int]:
    start_tensorflow()
    rng = np.random.default_rng(0)
    owners = np.repeat(np.arange(count), 1 + rng.poisson(rng.gamma(1, 2, count)))
    events = tf_tpp.Events(1.7e9 + rng.uniform(0, 300 * DAY, len(owners)), unit="s", sequences=owners)
    fit, model = of_call(lambda: tf_tpp.PointProcess().fit(events))
    cost, forecast = of_call(lambda: model.forecast(events, "30D"))
    return fit, cost, forecast.path_count


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["logs", "scaling"]))
def main(parts: tuple[str, ...]) -> None:
    keep_to_core(-1)
    if not parts or "scaling" in parts:
        header("sequences of three events", "fit", "forecast of a tenth of the record", "paths")
        for count in (10_000, 100_000, 1_000_000):
            row(f"{count:,}", *in_fresh_process(_costs, count))
    if (not parts or "logs" in parts) and "TF_TPP_DATA" in os.environ:
        start_tensorflow()
        header("", "default model", "beside it")
        for part in (customers, cases, addresses):
            part()


if __name__ == "__main__":
    main()
