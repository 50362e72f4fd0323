"""Which conclusions carry over to real files, on made-up results with known effects."""

import pandas as pd

from ablations.analysis.results import run_table
from ablations.grid import CLAIM_CELLS
from benchmarks.real_axes import GENERAL, answer, claim_table


def test_verdicts_carry_over_turn_round_or_stay_open(made_up):
    def effect(cell, file, seed):
        unsteady = {"relu": 0.05 * (seed - 2)}.get(cell.activation, 0)
        return 0.05 * (cell.model == "const") + 0.05 * (cell.optimizer == "nadam" and file == "b") + unsteady

    runs = run_table(made_up(effect, seeds=3, noise=1e-5, cells=CLAIM_CELLS, processes=["a", "b"]))
    before = pd.Series("supported", list(GENERAL)).mask(lambda verdicts: verdicts.index == "C7", "unresolved")
    table = claim_table(runs, before).set_axis(list(GENERAL)).loc[["C5", "C13", "C11", "C7"]]
    assert table["single files"].tolist() == ["2 / 0 / 0", "1 / 1 / 0", "0 / 0 / 2", "2 / 0 / 0"]
    headline, *lines = answer(table)
    assert "Of the 3 verdicts" in headline
    assert [line.strip("- *").split()[0] for line in lines] == [
        *("Same", "C5.", "Opposite", "C13.", "Left", "C11.", "Settled", "C7."),
    ]
