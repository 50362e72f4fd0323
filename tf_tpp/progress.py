"""The progress bar that fitting, comparing and backtesting share."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress_bar(title: str, unit: str, shown: bool | None, items: Iterable[Any] | None = None) -> tqdm:
    """A bar on standard error that is cleared when it ends. With `shown` None, it appears only in a terminal."""
    return tqdm(items, title, unit=unit, leave=False, disable=None if shown is None else not shown)
