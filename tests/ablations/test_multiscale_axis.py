import numpy as np
import pandas as pd
import pytest

from ablations import multiscale, selection
from ablations.analysis import parts
from ablations.grid import OURS, Run, Setting
from tf_tpp import InputError, PointProcess


def test_the_axis_runs_only_when_named():
    assert all(cell.model != OURS for cell in selection.choose_cells(None, None, ()))
    named = selection.choose_cells("multiscale", None, ())
    assert {cell.model for cell in named} == {OURS}
    assert {"nothing", "level", "age"} <= {cell.without for cell in named}
    assert selection.choose_cells(None, None, ["without=level"]) == [Setting(OURS, without="level")]
    with pytest.raises(InputError, match="takes one of rhythm"):
        PointProcess(without="network")


def test_a_file_keeps_its_dates_and_loses_the_part(tmp_path):
    """Events come in the first six hours of each day. Without the rhythm, a smooth cycle must stand in for it."""
    rng = np.random.default_rng(0)
    seconds = np.sort(86_400 * rng.integers(400, size=500) + rng.uniform(0, 21_600, 500))
    pd.DataFrame({"time": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")}).to_csv(tmp_path / "shop.csv")
    source = selection.read_source(tmp_path / "shop.csv", {"time": "time"}, None)[0]
    runs = [Run(Setting(OURS, without=part), "shop", 1) for part in ("nothing", "rhythm")]
    whole, without = (multiscale.fit(run, source.dataset(run))["mnll"] for run in runs)
    rate = 500 / 400 / 21_600
    assert whole == pytest.approx(-np.log(rate) + rate * (seconds[-1] - seconds[-101]) / 400, abs=0.15)
    assert without > whole + 0.05


def test_costs_are_paired_by_seed():
    losses = {"nothing": [1.0, 2.0, 3.0], "level": [1.1, 2.11, 3.12], "age": [1.01, 1.99, 3.003], "cycles": [1, 2, 3]}
    runs = pd.DataFrame(
        {"model": OURS, "without": part, "process": "shop", "seed": seed, "mnll": loss}
        for part, own in losses.items()
        for seed, loss in enumerate(own)
    )
    assert parts.table(runs).set_index("without").shop[["level", "cycles"]].tolist() == ["+0.1100 ± 0.0248", "not used"]
    assert "somewhere: level. Parts that do not: age, cycles." in parts.answer(runs)
