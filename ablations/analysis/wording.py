"""The pieces in which the report states a result."""

from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Point:
    text: str
    section: str = ""  # whose figure shows it


@dataclass
class Finding:
    """The list of findings shows `headline` and `text`; the finding's `section` begins with `headline` and `points`.

    One that has no section shows its points in the list.
    """

    headline: str
    text: str = ""
    points: list[Point] = field(default_factory=list)
    section: str = ""


def listed(words: Iterable[object]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *first, last = map(str, words)
    return f"{', '.join(first)} and {last}" if first else last
