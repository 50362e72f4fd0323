"""Finding cycles: lines in the spectrum of the counts that stand far above the frequencies around them.

Bursts and a wandering level raise the whole spectrum, most of all at its slow end, so they make no line.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, special

from tf_tpp.data.timescale import DAY, YEAR
from tf_tpp.models.clock.cycles import Cycle
from tf_tpp.models.clock.record import Record

MIN_EVENTS, MAX_BINS = 200, 2**17
MIN_TURNS, HARMONICS = 2.9, 6
CHANCE = 0.002  # of finding a cycle in noise, over all the periods tried
MIN_SWING = 0.04  # a weaker cycle changes no forecast
OVERSAMPLING = 4


class Bins(NamedTuple):
    """Times are shares of the record's span, so a frequency is a number of turns in it."""

    time: np.ndarray
    events: np.ndarray
    expected: np.ndarray


def find_cycle(record: Record, yearly: bool) -> Cycle | None:
    """The year's cycle, or else the clearest of any period, that a record of one sequence shows on its timeline."""
    begin, span, events = record.begins[0], record.ends[0] - record.begins[0], int(record.events[-1])
    if events < MIN_EVENTS or (yearly and span < 1.97 * YEAR):
        return None
    size = min(fft.next_fast_len(8 * events), MAX_BINS)
    count, watched = record.between(begin + span * np.arange(size + 1) / size)
    bins = Bins((np.arange(size) + 0.5) / size, count, watched * count.sum() / watched.sum())
    taken = 0.0  # the frequency whose multiples belong to the rhythm
    if rhythm := record.timeline.rhythm:
        taken = span / (7 * DAY if rhythm.weekly else DAY)
    for turns in [span / YEAR] if yearly else _lines(bins, taken):
        if found := _harmonics(bins, turns, fixed=yearly, chance=CHANCE if yearly else CHANCE / size):
            turns, (cosines, sines) = found
            cells = int(np.clip(500_000 / turns, 16, 256))
            return Cycle(
                float(span / turns), float(begin + record.timeline.epoch), cosines.tolist(), sines.tolist(), cells
            )
    return None


def _lines(bins: Bins, taken: float) -> list[float]:
    """The frequencies of up to two peaks of the periodogram, the highest above its running median first."""
    size = len(bins.time)
    residuals = bins.events - bins.expected
    residuals -= bins.expected * (bins.time - 0.5) * 12 * (residuals @ (bins.time - 0.5)) / bins.events.sum()
    power = np.abs(fft.rfft(residuals, OVERSAMPLING * size)[: OVERSAMPLING * size // 6]) ** 2
    turns, edges = np.arange(len(power)) / OVERSAMPLING, [1]
    while edges[-1] < turns[-1]:
        edges.append(edges[-1] + min(max(edges[-1] // 2, 16), 512))
    medians = [np.median(block) for block in np.split(power[::OVERSAMPLING], edges[:-1])[1:] if len(block)]
    ratio = (
        power / (np.interp(turns, np.convolve(edges, [0.5, 0.5], "valid")[: len(medians)], medians) + 1e-9) * np.log(2)
    )
    ratio[turns < MIN_TURNS] = 0
    if taken:
        ratio[np.abs(turns - taken * np.maximum(np.rint(turns / taken), 1)) < max(1.2, 0.1 * taken)] = 0
    found: list[float] = []
    # Of the lines that stand out the strongest goes first, so that a cycle is met before its harmonics.
    power = np.where(ratio > np.log(size) + 3, power, 0)
    while len(found) < 2 and power.any():
        found.append(float(turns[power.argmax()]))
        power[np.abs(turns - found[-1]) < 3] = 0
    return found


def _harmonics(bins: Bins, turns: float, fixed: bool, chance: float) -> tuple[float, np.ndarray] | None:
    """The refined frequency and the coefficients (2, harmonics) of a significant cycle that holds in both halves."""
    edges = np.arange(0, len(bins.time), max(int(len(bins.time) / max(256 * turns, 2048)), 1))
    count, expected, sizes = (np.add.reduceat(part, edges) for part in (*bins[1:], np.ones(len(bins.time))))
    time = np.add.reduceat(bins.time, edges) / sizes
    orders = np.arange(1, 1 + int(np.clip(len(time) / turns / 4, 1, HARMONICS)))
    coefficients, speed = np.zeros((2, len(orders))), np.ones(len(time))
    for turn in range(6):  # Gauss–Newton steps on the Poisson likelihood
        base = expected * _baseline(time, count, expected * speed, turns)
        powers = np.cumprod(np.broadcast_to(np.exp(2j * np.pi * turns * time), (len(orders), len(time))), axis=0)
        waves = np.array([powers.real, powers.imag])
        slope = 2 * np.pi * time * ((orders * coefficients[1]) @ waves[0] - (orders * coefficients[0]) @ waves[1])
        design = np.vstack([np.ones(len(time)), slope * (not fixed), *waves])
        weights = 1 / np.maximum(speed, 0.02)
        solved = np.linalg.lstsq(design * (base * weights) @ design.T, design @ (count * weights), rcond=1e-12)[0]
        coefficients = solved[2:].reshape(2, -1) / solved[0]
        speed = np.maximum(1 + np.tensordot(coefficients, waves), 0.005)
        if turn == 5 or (turn and abs(solved[1]) < 0.002):
            break
        turns += float(np.clip(solved[1], -0.3, 0.3))
    noise = np.abs(fft.rfft(count - base * speed)) ** 2
    ratios, chances = np.zeros((2, len(orders)))
    for k, order in enumerate(orders):
        own = order * turns
        near = np.arange(max(int(own - min(own / 2, 100)), 1), min(int(own + np.clip(own, 7, 100)), len(noise)))
        near = near[np.abs(near - turns * np.clip(np.rint(near / turns), 1, len(orders))) > 0.5]  # those not fitted
        # Noise may fall as steeply as a random walk's.
        background = max(noise[near].mean(), np.mean(noise[near] * (near / own) ** 2)) + 1e-9
        ratios[k] = np.sum(coefficients[:, k] ** 2) * base.sum() ** 2 / 4 / background
        chances[k] = special.fdtrc(2, 2 * len(near), ratios[k])
    if (chances[:3].min() * 3 if fixed else chances[0]) > chance:
        return None
    coefficients = coefficients * (1 - 1 / np.maximum(ratios, 1)) * (chances < 0.02)
    wave = np.tensordot(coefficients, waves)
    halves = [(wave * (count - base))[own].sum() / (wave**2 * base)[own].sum() for own in (time < 0.5, time >= 0.5)]
    return (turns, coefficients) if min(halves) > 0.4 and np.ptp(wave) > 2 * MIN_SWING else None


def _baseline(time: np.ndarray, count: np.ndarray, expected: np.ndarray, turns: float) -> np.ndarray:
    """The rate without the cycle: a broken line, on a log scale, through blocks of whole turns."""
    blocks = int(np.clip(min(turns, count.sum() / 500), 2, 1000))
    block = (time * blocks).astype(np.intp)
    logs = np.log((np.bincount(block, count) + 1) / (np.bincount(block, expected) + 1))
    logs = np.pad(logs, 1, "reflect", reflect_type="odd")
    return np.exp(np.interp(time, (np.arange(blocks + 2) - 0.5) / blocks, logs))
