"""How the sequences differ from one another, for an explanation."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tf_tpp.data.durations import spell_duration
from tf_tpp.data.events import Events
from tf_tpp.models.clock.rhythm import Rhythm
from tf_tpp.models.clock.shares import HOURS, PlaceClocks
from tf_tpp.models.vocabulary import Vocabulary

if TYPE_CHECKING:
    from tf_tpp.inference.distribution import Distribution

KINDS = "working day", "weekend"


def sequence_table(distribution: Distribution, vocabulary: Vocabulary, events: Events) -> pd.DataFrame:
    """A row for each sequence as it stands at the record's end, busiest first."""
    from tf_tpp.inference.origin import ForecastOrigin  # it loads TensorFlow

    origin = ForecastOrigin.of(distribution.model, vocabulary, events, None)
    table = pd.DataFrame({"sequence": pd.Index(events.sequence_names, dtype=str), "events": np.diff(events.offsets)})
    table["chance_of_more"] = distribution.chance_of_more(origin.histories, origin.spent)
    table["median_wait"] = origin.quantiles(distribution, [0.5])[:, 0]
    if isinstance(origin.clocks, PlaceClocks):
        own = _own_rhythms(origin.clocks, distribution.model.clock.rhythm)
        table["busiest_hour"] = own[0].argmax(axis=1)
        for kind, rows in zip(KINDS, own, strict=True):
            table[kind] = rows.tolist()
    return table.sort_values("events", ascending=False, kind="stable", ignore_index=True)


def _own_rhythms(clocks: PlaceClocks, rhythm: Rhythm) -> np.ndarray:
    """(KINDS, sequences, HOURS) each sequence's rate over its own mean."""
    common = np.reshape(rhythm.speeds, (7, HOURS, -1)).mean(axis=2) if rhythm else np.ones((7, HOURS))
    own = np.array([days.mean(axis=1) for days in np.split(clocks.week() * common, [5], axis=1)])
    return own / np.average(own.mean(axis=2), axis=0, weights=[5, 2])[:, None]


def on_sequences(table: pd.DataFrame, unit: str) -> str:
    count, top = len(table), -(-len(table) // 10)
    said = [
        f"Of the {count:,} sequences, the busiest {f'{top:,} have' if top > 1 else 'has'} "
        f"{table.events[:top].sum() / table.events.sum():.0%} of the events."
    ]
    if "busiest_hour" in table:
        hours = table.busiest_hour.value_counts().head(3)
        peaks = ", ".join(f"{hour:02}:00 for {sequences:,}" for hour, sequences in hours.items())
        return f"{said[0]} Each has its own rate and rhythm. On working days the busiest hour begins at {peaks}."
    if (ended := count - table.chance_of_more.sum()) >= 0.5:
        said.append(f"About {ended:,.0f} have ended, and will have no more events.")
    if len(waits := table.median_wait[(table.chance_of_more > 0.5) & np.isfinite(table.median_wait)]):
        short, long = (spell_duration(wait, unit) for wait in waits.quantile([0.1, 0.9]))
        said.append(f"For most of those likely to go on, the median wait for the next is from {short} to {long}.")
    return " ".join(said)
