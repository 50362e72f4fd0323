"""The EarthquakeNPP benchmark (Stockman, Lawson and Werner), and forecasts of the weeks after large shocks.

Run: TF_TPP_DATA=FOLDER python -m benchmarks.earthquakes. FOLDER/quakes holds a NAME.csv.gz for each catalogue, with the
columns time and magnitude.
"""

import os
import time
from pathlib import Path

import click
import numpy as np
import pandas as pd

import tf_tpp
from benchmarks.markdown import header, row
from original_port.startup import start_tensorflow
from tf_tpp.data.timescale import DAY
from tf_tpp.evaluation.baseline import QUANTILES, pinball_loss

# The first test year, and the log-likelihood that the benchmark publishes for its ETAS, fitted in space and time.
CATALOGUES = {"san_jacinto": (2016, 1.133), "salton_sea": (2016, 2.332), "white": (2017, 2.021), "scedc": (2014, 2.541)}
MODELS = "etas", "multiscale"
LARGE, DELAYS, PATHS = 6.5, {"an hour": DAY / 24, "a day": DAY, "a week": 7 * DAY}, 200


def read(name: str) -> tf_tpp.Events:
    return tf_tpp.read_events(Path(os.environ["TF_TPP_DATA"], "quakes", f"{name}.csv.gz"), values="magnitude")


def likelihoods() -> None:
    print("Log-likelihood of the test events' times, in days; higher is better.")
    header("catalogue", "published ETAS", *(f"`{model}`{part}" for model in MODELS for part in ("", ", fit")))
    table = []
    for name, (year, published) in CATALOGUES.items():
        events, cells = read(name), []
        cut = events.to_time(f"{year}-01-01")
        table.append([published])
        for model in MODELS:
            began = time.process_time()
            fitted = tf_tpp.PointProcess(model).fit(events.before(cut), progress=False)
            seconds = time.process_time() - began
            table[-1].append(np.log(DAY) - fitted.score(events.after(cut)).time_nll.mean())
            cells += [f"{table[-1][-1]:.3f}", f"{seconds:.1f} s"]
        row(name, f"{published:.3f}", *cells)
    leads = np.mean(table, axis=0)[1:] - np.mean(table, axis=0)[0]
    row("**mean lead**", "", *(cell for lead in leads for cell in (f"**{lead:.3f}**", "")))


def aftershocks() -> None:
    """Each model is fitted on the events before the shock."""
    print("Events in the week that begins so long after a large shock of scedc: the median and 90% interval.")
    header("shock", "from", "came", *(f"`{model}`" for model in MODELS))
    events, losses = read("scedc"), []
    for shock in events.times[events.fields["value"][:, 0] >= LARGE]:
        fitted = [tf_tpp.PointProcess(model).fit(events.before(shock - 1), progress=False) for model in MODELS]
        for after, delay in DELAYS.items():
            past, came = (
                events.before(shock + delay),
                np.diff(events.times.searchsorted(shock + delay + np.r_[0, 7 * DAY])),
            )
            found = np.concatenate([model.forecast(past, "7D", paths=PATHS).counts()[QUANTILES] for model in fitted])
            losses.append(pinball_loss(np.log1p(came), np.log1p(found)))
            cells = (f"{median:,} ({low:,} to {high:,})" for low, median, high in found)
            row(f"{pd.Timestamp(events.from_time(shock)):%Y-%m-%d}", after, f"{came[0]:,}", *cells)
    row("**pinball loss of log counts**", "", "", *(f"**{loss:.3f}**" for loss in np.mean(losses, axis=0)))


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(["likelihoods", "aftershocks"]))
def main(parts: tuple[str, ...]) -> None:
    if "TF_TPP_DATA" not in os.environ:
        return click.echo("Skipped: TF_TPP_DATA is unset, so there are no catalogues.")
    start_tensorflow()
    for part in (likelihoods, aftershocks):
        if not parts or part.__name__ in parts:
            part()


if __name__ == "__main__":
    main()
