"""Bringing the record of an older model file to today's format. The numbers here are what that format left unsaid."""

import math
from typing import Any

from tf_tpp.models.parts import Spec


def migrate(record: dict[str, Any], version: int) -> dict[str, Any]:
    return record | {"settings": _from_format_1(record["model"], **record["settings"])} if version == 1 else record


def _from_format_1(model: str, speeds: list[float], **settings: Any) -> dict[str, Any]:
    factors = [{"name": "rhythm", "speeds": speeds, "follows_clock_changes": False}] if speeds else []
    own: dict[str, Any]
    if model == "poisson":
        own = {"memory": 1}
    elif model == "hawkes":
        own = {"blocks": [{"name": "excitation", "decay": settings.pop("decay")}]}
    elif model == "multiscale":
        sizes = {"units": 32, "rank": 8, "mark_units": 16, "terms": 4, "named_marks": 256, "embedded_from": 13}
        blocks = _multiscale_blocks(settings["mark_counts"], **settings.pop("summary"))
        own = {"blocks": blocks, "memory": 8192, "sizes": sizes | {"damping": 0.3}}
    else:
        depth = settings.pop("time_step")
        window = {"name": "gap_window", "depth": depth, "typical": math.exp(settings["mu"])}
        own = {"blocks": [window], "memory": depth + 1, "sizes": {"units": 64, "bins": 128}}
    return settings | own | {"factors": factors}


def _multiscale_blocks(
    mark_counts: list[int],
    typical: float,
    pace_range: list[float],
    rates: list[float],
    knots: list[float],
    periods: list[int],
) -> list[Spec]:
    blocks: list[Spec] = [
        {"name": "drift", "typical": typical, "pace_range": pace_range, "span": 32},
        {"name": "last_gaps", "typical": typical, "depth": 4},
        {"name": "mean_gaps", "spans": [2, 4, 8, 16, 32, 64, 128, 256, 512]},
        {"name": "mean_log_gaps", "typical": typical, "spans": [4, 16, 64, 256]},
        {"name": "fading_counts", "rates": rates, "longest": 512},
        {"name": "age", "knots": knots, "spans": [1, 3, 10, 30]},
    ]
    if mark_counts:
        tracked = sorted(range(len(mark_counts)), key=lambda code: -mark_counts[code])[:12]
        blocks.append({"name": "marks", "tracked": tracked, "rates": [0.03, 0.3, 2.0], "depth": 8, "longest": 512})
    if periods:
        blocks.append({"name": "phases", "periods": periods})
    return blocks
