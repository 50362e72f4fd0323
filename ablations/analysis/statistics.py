"""The tests that turn paired differences into verdicts. Lower scores are better."""

import numpy as np

from tf_tpp.confidence import MARGIN, Interval

CLIP = 0.1  # so that one collapsed run cannot blur a unanimous result

SUPPORTED, CONTRADICTED, UNRESOLVED, NOT_TESTED = "supported", "contradicted", "unresolved", "not_tested"


def paired_differences(a: np.ndarray, b: np.ndarray, clip: float = CLIP) -> np.ndarray:
    """a − b, clipped. A score that is not finite loses by `clip` to one that is, and two of them differ by 0."""
    a, b = np.where(np.isfinite(a), a, np.inf), np.where(np.isfinite(b), b, np.inf)
    return np.clip(np.subtract(a, b, out=np.zeros(a.shape), where=a != b), -clip, clip)


def strict_level(tests: int) -> float:
    """The level at which any one of that many tests is enough to contradict."""
    return 1 - 0.05 / tests


def judge(kind: str, interval: Interval) -> str:
    """What an interval of score(A) − score(B) says of "A is `kind` B"."""
    low, high = interval.low, interval.high
    supported, contradicted = {
        "better": (high < 0, low > 0),
        "clearly": (high < -MARGIN, low > -MARGIN),
        "same": (low > -MARGIN and high < MARGIN, low > MARGIN or high < -MARGIN),
        "no_worse": (high < MARGIN, low > MARGIN),
        "varies_more": (low > 0, high < 0),  # an interval of log(SD(A) / SD(B))
    }[kind]
    return SUPPORTED if supported else CONTRADICTED if contradicted else UNRESOLVED
