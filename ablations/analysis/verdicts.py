"""Applying the claims' tests to a table of runs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ablations.analysis.claims import CLAIMS, Claim, Comparison
from ablations.analysis.statistics import (
    CONTRADICTED,
    NOT_TESTED,
    SUPPORTED,
    UNRESOLVED,
    judge,
    paired_differences,
    strict_level,
)
from ablations.grid import CLAIM_SEEDS, FULL_SIZE, Setting
from tf_tpp.confidence import MARGIN, Interval, t_interval

Grids = Mapping[Setting, pd.DataFrame]


@dataclass(frozen=True)
class Evidence:
    """One test's sample: a clipped difference per seed or, for `varies_more`, a log ratio per process."""

    test: Comparison
    sample: np.ndarray
    median: float  # unclipped
    seeds: int

    @property
    def interval(self) -> Interval:
        return t_interval(self.sample)

    @property
    def negligible(self) -> bool:
        return self.test.kind != "varies_more" and judge("same", self.interval) == SUPPORTED

    def outcome(self, level: float = 0.95) -> str:
        return judge(self.test.kind, t_interval(self.sample, level))

    def in_words(self) -> str:
        (a, b), processes = self.test.arms, self.test.processes
        if self.test.kind == "varies_more":
            return f"The scores of {a} vary a median of {math.exp(self.median):.2f} times as much as those of {b}."
        where = f"On {processes[0]}" if len(processes) == 1 else "Over the processes"
        side = "worse" if self.median > 0 else "better"
        return f"{where}, {a} scores a median of {abs(self.median):.3f} {side} than {b}."


def _by_seed(grid: pd.DataFrame | None, processes: Sequence[str]) -> dict[int, np.ndarray]:
    """The scores on `processes` of each seed that has them all."""
    if grid is None or not set(processes) <= set(columns := grid.columns.tolist()):
        return {}
    scores = grid.to_numpy(float)[:, [columns.index(name) for name in processes]]
    return {seed: row for seed, row in zip(grid.index, scores, strict=True) if not np.isnan(row).any()}


def gather(test: Comparison, grids: Grids) -> Evidence:
    """The test's sample, from the seeds for which both arms have run on all its processes."""
    tables = [_by_seed(grids.get(cell), test.processes) for cell in test.a + test.b]
    seeds = sorted(set.intersection(*map(set, tables)))
    if not seeds:
        return Evidence(test, np.empty(0), math.nan, 0)
    scores = np.array([[table[seed] for seed in seeds] for table in tables])  # (settings, seeds, processes)
    a, b = scores[: len(test.a)].mean(axis=0), scores[len(test.a) :].mean(axis=0)
    with np.errstate(all="ignore"):
        if test.kind == "varies_more":
            ratios = np.log(a.std(axis=0) / b.std(axis=0))
            return Evidence(test, ratios, float(np.median(ratios)), len(seeds))
        median = np.median(paired_differences(a, b, np.inf).mean(axis=1))
    return Evidence(test, paired_differences(a, b).mean(axis=1), float(median), len(seeds))


def decide(claim: Claim, grids: Grids, seeds: int = CLAIM_SEEDS) -> tuple[str, Evidence]:
    """The verdict, and the test that weighs most in it. Effects clipped to the same size rank by their medians."""
    tests = [gather(test, grids) for test in claim.tests]
    needed = [gather(test, grids) for test in claim.pooled_support] or tests
    fewest = min(tests + needed, key=lambda evidence: evidence.seeds)
    if fewest.seeds < seeds:
        return NOT_TESTED, fewest
    if against := [evidence for evidence in tests if evidence.outcome(strict_level(len(tests))) == CONTRADICTED]:
        return CONTRADICTED, max(against, key=lambda e: (round(abs(e.interval.mean), 9), abs(e.median)))
    if undecided := [evidence for evidence in needed if evidence.outcome() != SUPPORTED]:
        return UNRESOLVED, max(undecided, key=lambda evidence: evidence.interval.half_width)
    sign = -1 if needed[0].test.kind == "varies_more" else 1

    def narrowness(evidence: Evidence) -> tuple[float, float]:
        edge = abs(evidence.interval.mean) if evidence.test.kind == "same" else sign * evidence.interval.high
        return round(edge, 9), sign * evidence.median

    return SUPPORTED, max(needed, key=narrowness)


def _numbers(evidence: Evidence) -> dict[str, object]:
    interval = evidence.interval
    figures = {"effect": interval.mean, "low": interval.low, "high": interval.high, "median": evidence.median}
    return {"test": evidence.test.label, **{k: round(v, 6) for k, v in figures.items()}, "seeds": evidence.seeds}


def _notes(claim: Claim, verdict: str, evidence: Evidence, grids: Grids) -> tuple[list[str], list[str]]:
    """The notes on a verdict, and the sentences that must go with it wherever it is quoted."""
    interval, kind = evidence.interval, evidence.test.kind
    tests = [gather(test, grids) for test in claim.tests]
    notes, caveats = [claim.note], [evidence.in_words()] if verdict == CONTRADICTED else []
    all_negligible = all(test.negligible for test in tests)
    if verdict == UNRESOLVED:
        smallest = interval.half_width + (0 if kind in ("better", "varies_more") else MARGIN)
        notes.append(f"The smallest effect that these runs could have shown is {smallest:.4f}.")
        if evidence.outcome() == CONTRADICTED:
            notes.append(f"One test speaks against it at 95%, but not at the {strict_level(len(tests)):.1%} needed.")
            caveats += [evidence.in_words(), notes[-1]]
        if evidence.negligible:
            whose = "the effect" if all_negligible else "that test's effect"
            notes.append(f"Whatever its sign, {whose} is negligible: within ±{MARGIN}.")
            if all_negligible or caveats:
                caveats.append(f"Whatever its sign, {whose} is negligible.")
    # A supported claim is negligible only if all its tests are; a contradicted one, if its largest is.
    elif kind == "better" and (all_negligible if verdict == SUPPORTED else evidence.negligible):
        notes.append(f"Negligible: within ±{MARGIN}.")
        caveats.append("The effect is negligible.")
    passed = sum(test.outcome() == SUPPORTED for test in tests)
    if verdict == CONTRADICTED and 2 * passed > len(tests):
        notes.append(f"{passed} of its {len(tests)} tests support it, but the claim needs all.")
        caveats.append(notes[-1])
    if claim.caveat:
        notes.append(claim.caveat)
        caveats.append(claim.caveat)
    for reading, comparisons in claim.also.items():
        other, _ = decide(Claim(claim.statement, comparisons), grids)
        notes.append(f"{reading}: {other.replace('_', ' ')}.")
        if other != verdict or claim.caveat:
            caveats.append(notes[-1])
    return notes, caveats


def verdict_table(runs: pd.DataFrame, grids: Grids, events: int) -> pd.DataFrame:
    """One row per claim, with the effect and 95% interval of the test that weighs most."""
    rows = []
    unconstrained = runs[runs.setting == Setting(component="no_positivity")]
    for name, claim in CLAIMS.items():
        verdict, evidence = decide(claim, grids) if events == FULL_SIZE else (NOT_TESTED, None)
        row: dict[str, object] = {"claim": name, "verdict": verdict, "statement": claim.statement, "caveat": ""}
        if evidence is None:
            row["note"] = f"A verdict needs {FULL_SIZE:,} events a process; this study has {events:,}."
        elif verdict == NOT_TESTED:
            row |= {
                "seeds": evidence.seeds,
                "note": f"A verdict needs {CLAIM_SEEDS} seeds; there are {evidence.seeds}.",
            }
        else:
            notes, caveats = _notes(claim, verdict, evidence, grids)
            if name == "C17":
                negative = (unconstrained.negative_share > 0).sum()
                notes.append(f"Without it the hazard goes negative in {negative} of {len(unconstrained)} runs.")
            row |= _numbers(evidence) | {"note": " ".join(filter(None, notes)), "caveat": " ".join(caveats)}
        rows.append(row)
    columns = ["claim", "verdict", "statement", "test", "effect", "low", "high", "median", "seeds", "note", "caveat"]
    return pd.DataFrame(rows, columns=columns).astype({"seeds": "Int64"})


def evidence_table(grids: Grids) -> pd.DataFrame:
    """Every test of every claim that has enough seeds, with its own outcome at 95%."""
    rows = [
        {"claim": name, "reading": reading, **_numbers(evidence), "outcome": evidence.outcome()}
        for name, claim in CLAIMS.items()
        for reading, tests in ({"": claim.tests + claim.pooled_support} | claim.also).items()
        for evidence in (gather(test, grids) for test in tests)
        if evidence.seeds >= CLAIM_SEEDS
    ]
    return pd.DataFrame(rows)
