"""Who sets off whom: the further events of each mark that one event of each mark brings directly."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tf_tpp.data.events import Events
from tf_tpp.diagnostics.response import aftermath, evenly
from tf_tpp.diagnostics.sentences import SLIGHT
from tf_tpp.errors import InputError, option
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary

if TYPE_CHECKING:
    from tf_tpp.inference.distribution import Distribution

MOST_MEASURED, MOST_EXACT = 128, 2000  # marks in a table
SAMPLE, LEAST, MOST = 800, 10, 300  # events that are taken out in all, and of one mark
SPANS = 2 ** np.arange(8)  # of waits after each, by which its effect is added up
FADED = 0.25  # of the largest span's effect; what follows a span with less is mostly the noise of slow features
EDGES = np.array([0, 0.03, 0.13, 0.4, 1])  # of the parts of a wait in which the marks' chances are taken as fixed
FEWEST = 5  # events of a mark; the effect of one or two is mostly that of their surroundings


def influence(distribution: Distribution, vocabulary: Vocabulary, events: Events) -> pd.DataFrame:
    """See `PointProcess.influence`."""
    model, waits = distribution.model, InterEventTimes.of(events, vocabulary)
    if not model.mark_count:
        raise InputError(
            f"Influence is between marks, and this model has none. Fit it on events with {option('mark', 'marks')}; "
            "`explain` shows what an event sets off without them."
        )
    exact, counts, notes = getattr(model, "influence", None), np.array(model.settings.data["mark_counts"]), []
    marks = np.sort(np.argsort(-counts, kind="stable")[: MOST_EXACT if exact else MOST_MEASURED])
    if len(marks) < len(counts):
        notes.append(f"Only the {len(marks):,} commonest of the {len(counts):,} marks are shown.")
    table = exact(marks) if exact else _by_removal(distribution, model.timed(waits)[0], marks)
    if missing := int(np.isnan(table[:, 0]).sum()):
        notes.append(f"{missing:,} of the marks have under {FEWEST} scored events, so their rows are empty.")
    names = pd.Index(vocabulary.mark_names, dtype=str)[marks]
    frame = pd.DataFrame(table, names.rename("from"), names.rename("to"))
    frame.attrs["notes"] = getattr(model, "notes", []) + notes
    return frame


def _by_removal(distribution: Distribution, waits: InterEventTimes, marks: np.ndarray) -> np.ndarray:
    """The counts that the model expects after an event, less those that it would expect without it."""
    effects, each = np.full((len(marks), len(SPANS), len(marks)), np.nan), np.clip(SAMPLE // len(marks), LEAST, MOST)
    usable = waits.observed & ~waits["hole"] & ~np.roll(waits["hole"], -1)
    for place, mark in enumerate(marks):
        if len(rows := evenly(np.flatnonzero(usable & (waits["mark"] == mark)), each)) >= FEWEST:
            with_it, without = (_expected(distribution, waits, rows, marks, removed) for removed in (False, True))
            effects[place] = (with_it - without) / len(rows)
    sizes = np.sqrt(np.nansum(effects**2, axis=(0, 2)))
    faded = np.append(sizes < FADED * np.maximum.accumulate(sizes), True) & (np.append(SPANS, np.inf) >= 8)
    return effects[:, : faded.argmax() + 1].sum(axis=1)


def _expected(
    distribution: Distribution, waits: InterEventTimes, rows: np.ndarray, marks: np.ndarray, removed: bool
) -> np.ndarray:
    """(spans, marks) each mark's intensity, integrated over the waits after the rows' events."""
    histories, lengths, nexts, stops, earlier = aftermath(distribution.model, waits, rows, removed, SPANS[-1])
    begins = np.zeros(len(lengths))
    begins[nexts] = earlier
    edges = begins + EDGES[:, None] * (lengths - begins)
    span = np.searchsorted(SPANS, np.arange(len(lengths)) - np.repeat(nexts, stops - nexts), "right")
    in_span = span == np.arange(len(SPANS))[:, None]
    counts = np.diff([distribution.cumulative(histories, edge) for edge in edges], axis=0)
    parts = zip(counts, (edges[1:] + edges[:-1]) / 2, strict=True)
    return np.sum([(in_span * count) @ distribution.mark_chances(histories, at, marks) for count, at in parts], axis=0)


def on_influence(table: pd.DataFrame) -> str:
    """The strongest links in plain words."""
    links = table.stack().dropna()
    links = links[links.abs() >= SLIGHT].sort_values(key=np.abs, ascending=False)
    said = [
        f"one {source!r} {'sets off' if size > 0 else 'holds back'} {abs(size):.2f} "
        + ("more of its own kind" if source == target else f"of {target!r}")
        for (source, target), size in links.head(3).items()
    ]
    rest = f" {len(links) - 3:,} more of the {table.size:,} pairs reach {SLIGHT}." if len(links) > 3 else ""
    found = f"Directly and on average, {'; '.join(said)}.{rest}" if said else "No mark does much to any one mark."
    return " ".join([found, *table.attrs.get("notes", [])])
