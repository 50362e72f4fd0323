"""What commands print: results on standard output, notices on standard error."""

import json
import math
from collections.abc import Iterable
from typing import Any

import click


def print_json(result: dict[str, Any]) -> None:
    """Print one object. NumPy values become plain ones, dates ISO text, and NaN or infinity null."""
    click.echo(json.dumps(_plain(result), allow_nan=False))


def print_notices(notices: Iterable[str]) -> None:
    for notice in notices:
        click.echo(f"Note: {notice}", err=True)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "isoformat"):
        return value.isoformat() if value == value else None  # NaT differs from itself
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
