"""Finding the grid that recorded times lie on, and spreading them over its step (the tick).

A continuous-time model can win without bound by putting spikes on a clock's grid, and a tied time has no density at
all. Adding a uniform draw over the tick to each time removes both.
"""

from fractions import Fraction

import numpy as np
import pandas as pd

from tf_tpp.data.timescale import WEEK

MANY = 100  # gaps, enough to show a grid to a model or to `_approximate_step`
COARSE = 100  # a grid can be exploited when the median gap is under this many ticks
SAMPLE = 4000


def within_gaps(times: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """The differences between neighbouring times of the same sequence."""
    return np.diff(times)[owners[1:] == owners[:-1]]


def find_tick(times: np.ndarray, owners: np.ndarray) -> float:
    """The coarsest step that the times lie on, whatever their unit and origin; 0 if there is none."""
    gaps = within_gaps(times, owners)
    if np.count_nonzero(gaps) < MANY:
        gaps = np.diff(np.unique(times))
    noise = 4 * float(np.spacing(np.abs(times).max(initial=0.0)))
    gaps = gaps[gaps > noise]
    if not len(gaps):
        return 0.0
    exact = _decimal_step(gaps, noise) or _rational_step(gaps, noise)
    approximate = _approximate_step(gaps, max(1.5 * exact, 100 * noise)) if len(gaps) >= MANY else 0.0
    step = approximate or exact
    tidy = float(f"{step:.3g}")
    return tidy if abs(tidy - step) < 1e-6 * step else step


def is_coarse(gaps: np.ndarray, tick: float) -> bool:
    """Whether a model could exploit the grid."""
    return len(gaps) + 1 >= MANY and np.median(gaps) < (COARSE - 0.25) * tick and np.ptp(gaps) > tick / 2


def is_schedule(wall: np.ndarray, owners: np.ndarray) -> bool:
    """Whether untied wall-clock times come back week after week. They are then exact, not cut to a grid."""
    keys = owners + 1j * wall
    later = keys[wall >= wall.min() + WEEK]
    return len(later) > 0 and bool(np.isin(later - 1j * WEEK, keys).mean() >= 0.8)


def _decimal_step(gaps: np.ndarray, noise: float) -> float:
    """The greatest common divisor of gaps that have a limited number of decimals."""
    for digits in range(max(0, -int(np.floor(np.log10(gaps.min()))) - 1), 300):
        scale = 10.0**digits
        if noise * scale > 0.05:
            break
        if all(np.abs(part * scale - np.rint(part * scale)).max() <= noise * scale for part in (gaps[:MANY], gaps)):
            return float(np.gcd.reduce(np.rint(gaps * scale).astype(np.int64)) / scale)
    return 0.0


def _rational_step(gaps: np.ndarray, noise: float) -> float:
    """The common divisor of gaps in another unit than their clock's, such as whole seconds given in hours."""
    smallest = float(gaps.min())
    ratios = gaps / smallest
    errors = (1 + ratios) * noise / smallest
    parts = 1
    while len(off := np.flatnonzero(np.abs(ratios * parts - np.rint(ratios * parts)) > errors * parts)):
        worst = off[np.argmin(ratios[off])]
        ratio, error = ratios[worst] * parts, errors[worst] * parts
        # Any number is within 1/q² of a fraction p/q, so only a much closer fit shows a grid.
        fraction = Fraction(ratio).limit_denominator(max(1, int((1000 * error) ** -0.5)))
        if fraction.denominator == 1 or abs(fraction - ratio) > error:
            return 0.0
        parts *= fraction.denominator
    return smallest / parts if errors.min() * parts < 1e-3 else 0.0


def _approximate_step(gaps: np.ndarray, finest: float) -> float:
    """The coarsest step that 99% of the gaps lie within 1% of: a grid blurred by rounding or by a few finer stamps."""
    sample = np.sort(gaps[:: -(-len(gaps) // SAMPLE)])
    differences = np.diff(sample, prepend=0.0)
    differences = np.sort(differences[differences > finest])
    values = np.sort(np.concatenate([differences, sample]))
    _, firsts, counts = np.unique(np.rint(np.log(differences) * 10), return_index=True, return_counts=True)
    for guess in differences[firsts + counts // 2][::-1]:
        if step := _refine(float(guess), values):
            multiples = np.rint(sample / step)
            on_grid = (np.abs(sample / step - multiples) < 0.01) & (multiples > 0)
            # Nearly periodic events also have gaps near a step's multiples, but only near a few of them.
            if on_grid.mean() >= 0.99 and len(np.unique(multiples[on_grid])) >= 5:
                return step
    return 0.0


def _refine(step: float, values: np.ndarray) -> float:
    """Sharpen a guessed step on ever larger multiples of it among the sorted values; 0 once they stop fitting."""
    low, high = 0.5, 4.5
    while low * step < values[-1]:
        band = values[slice(*np.searchsorted(values, [low * step, high * step]))]
        if len(band):
            multiples = np.maximum(np.rint(band / step), 1)
            if len(band) >= 10 and np.mean(np.abs(band / step - multiples) < 0.2) < 0.7:
                return 0.0
            step = float(np.median(band / multiples))
        low, high = high, 4 * high
    return step


def uniform_draws(names: tuple[str, ...], offsets: np.ndarray, seed: int) -> np.ndarray:
    """One draw in (0, 1) per event that depends only on the seed, the sequence's name and the event's place in it.

    Each sequence is a SplitMix64 stream (Steele, Lea and Flood 2014), which can be computed for all sequences at once.
    """
    lengths = np.diff(offsets)
    keys = pd.util.hash_array(np.array(names, object), categorize=False)
    keys ^= np.random.SeedSequence(seed).generate_state(1, np.uint64)
    state = (np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)).astype(np.uint64)
    state *= np.uint64(0x9E3779B97F4A7C15)
    state += np.repeat(keys, lengths)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    return ((state >> np.uint64(12)) + 0.5) / 2.0**52


def spread(recorded: np.ndarray, owners: np.ndarray, widths: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Move each time forward by a share of its width, keeping the events' order and making them strictly increasing."""
    # Complex numbers sort by real part, then imaginary part; on nearly sorted input this is far faster than lexsort.
    pairs = np.empty(len(recorded), np.complex128)
    pairs.real, pairs.imag = owners, recorded + widths * draws
    pairs.sort(kind="stable")
    return strictly_increasing(pairs.imag.copy(), owners)


def strictly_increasing(times: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Part, in place, the sorted times of a sequence that have been rounded to one float."""
    same = owners[1:] == owners[:-1]
    stuck = np.flatnonzero(same & (times[1:] <= times[:-1])) + 1
    while len(stuck):
        times[stuck] = np.nextafter(times[stuck - 1], np.inf)
        stuck = np.unique(np.concatenate([stuck, stuck[stuck < len(times) - 1] + 1]))
        stuck = stuck[same[stuck - 1] & (times[stuck] <= times[stuck - 1])]
    return times
