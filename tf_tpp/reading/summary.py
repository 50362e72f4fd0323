"""The account of a file that `tf-tpp info` gives."""

from typing import Any

import numpy as np

from tf_tpp.data.events import Events
from tf_tpp.reading.table import listing, show

MAX_HOLES = 5
NEIGHBOURS = 5


def describe(events: Events) -> dict[str, Any]:
    """Facts about events that were read from a file."""
    times = np.sort(events.recorded)
    holes = [
        {"from": events.from_time(times[i]), "to": events.from_time(times[i + 1]), "length": times[i + 1] - times[i]}
        for i in find_holes(times)
    ]
    notices = [
        f"Nothing was recorded from {hole['from']} to {hole['to']}. If the recording was off, a model will mistake "
        "that for a quiet spell: keep one side of it, with --start or --end."
        for hole in holes
    ]
    return {
        "events": len(events),
        "sequences": len(events.sequence_names),
        "marks": len(events.mark_names),
        "first": events.from_time(times[0]),
        "last": events.from_time(times[-1]),
        "span": times[-1] - times[0],
        "unit": events.unit,
        "timezone": events.timezone,
        "ties": events.ties,
        "tick": events.tick,
        "spread": events.spread,
        "mark_names": list(events.mark_names),
        "holes": holes,
        "source": events.source,
        "notices": events.notices + notices,
    }


def find_holes(times: np.ndarray) -> np.ndarray:
    """The places in sorted times of the longest gaps that are over 1% of the span and dwarf the other long gaps."""
    gaps = np.diff(times)
    positive = gaps[gaps > 0]
    if len(positive) < 30:
        return np.empty(0, int)
    usual = np.quantile(positive, min(0.99, 1 - MAX_HOLES / len(positive)))
    holes = np.flatnonzero((gaps > 10 * usual) & (gaps > 0.01 * (times[-1] - times[0])))
    before, after = np.maximum(holes - NEIGHBOURS, 0), np.minimum(holes + 1 + NEIGHBOURS, len(gaps))
    nearby = (times[after] - times[before] - gaps[holes]) / (after - before - 1)
    holes = holes[gaps[holes] > 50 * nearby]  # not merely the thin tail of a fading record
    return np.sort(holes[np.argsort(-gaps[holes])[:MAX_HOLES]])


def as_text(facts: dict[str, Any]) -> str:
    source, unit = facts["source"], facts["unit"]
    left_out = {
        "--where": source["filtered"],
        "--start and --end": source["outside_window"],
        "--top": source["outside_top"],
    }
    days = f" ({facts['span'] / 86400:,.1f} days)" if unit == "seconds" and facts["span"] > 86400 else ""
    lines = {
        "File": f"{source['file']} ({source['format']})",
        "Rows": f"{source['rows']:,}" + "".join(f"; {n:,} left out by {by}" for by, n in left_out.items() if n),
        "Skipped": ", ".join(f"{count:,} {reason}" for reason, count in source["skipped"].items()) or "no lines",
        "Events": f"{facts['events']:,}, from column {show(source['time'])}",
        "Sequences": f"{facts['sequences']:,}"
        + (f", from column {show(source['sequence'])}" if source["sequence"] else ""),
        "Marks": f"{facts['marks']:,}, from column {show(source['mark'])}: {listing(facts['mark_names'])}"
        if facts["marks"]
        else "none",
        "First": facts["first"],
        "Last": facts["last"],
        "Span": f"{facts['span']:,.10g} {unit}{days}",
        "Tick": (f"{facts['tick']:g} {unit}" if facts["tick"] else "none")
        + ("; times are spread over it" if facts["spread"] else ""),
        "Ties": f"{facts['ties']:,}",
    }
    return "\n".join(f"{label:<10} {value}" for label, value in lines.items())
