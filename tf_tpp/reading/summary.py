"""The account of a file that `tf-tpp info` gives."""

from typing import Any

import numpy as np

from tf_tpp.data.covariates import Covariate
from tf_tpp.data.durations import spell_duration
from tf_tpp.data.events import Events
from tf_tpp.data.holes import hole_notes, list_holes
from tf_tpp.data.table import listing, show


def describe(events: Events) -> dict[str, Any]:
    """Facts about events that were read from a file."""
    times = np.sort(events.recorded)
    holes = list_holes(events)
    notices = [events.placeholders] if events.placeholders else hole_notes(holes)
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
        "values": {name: _spread(events.fields["value"][:, i]) for i, name in enumerate(events.value_names)},
        "covariates": {name: _covariate(own, events) for name, own in events.covariates.columns.items()},
        "holidays": events.covariates.holidays,
        "holes": holes,
        "source": events.source,
        "notices": events.notices + notices,
    }


def _spread(column: np.ndarray) -> dict[str, float]:
    least, median, most = np.nanquantile(column, [0, 0.5, 1])
    return {"least": least, "median": median, "most": most, "blank": int(np.isnan(column).sum())}


def _covariate(column: Covariate, events: Events) -> str:
    values, times = column.values[~np.isnan(column.values)], column.times[1:] - events.scale.epoch
    if not len(values):
        return "blank"
    said = f"{len(column.categories):,} categories" if column.categories else f"{values.min():,g} to {values.max():,g}"
    said += f", for {len(column.sequences):,} sequences" * bool(column.sequences)
    if not column.spacing:
        return f"{said}, fixed"
    every = f"every {spell_duration(column.spacing, events.unit)}" if column.regular else "at uneven times"
    return f"{said}, {every}, from {events.from_time(times.min())} until {events.from_time(times.max())}"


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
    more = [
        ("Value", f"{show(name)}, from {own['least']:,g} to {own['most']:,g}, median {own['median']:,g}")
        for name, own in facts["values"].items()
    ]
    more += [("Covariate", f"{show(name)}: {said}") for name, said in facts["covariates"].items()]
    more += [("Holidays", facts["holidays"])] * bool(facts["holidays"])
    return "\n".join(f"{label:<10} {value}" for label, value in [*lines.items(), *more])
