"""The sections' answers, and the report and logs of studies other than the whole grid."""

from dataclasses import replace

import pytest
from click.testing import CliRunner

from ablations.analysis.answers import intensity_answer, view_answer
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.results import run_table
from ablations.analysis.tensorboard_logs import places
from ablations.analysis.views import VIEWS, points
from ablations.cli import main
from ablations.grid import DEFAULT, OURS, Run, Setting, axis_cells, product_cells
from ablations.store import Study

VIEW = {view.name: view for view in VIEWS}


def test_an_axis_is_answered_value_by_value(made_up):
    def effect(cell, _, seed):
        return {3: -0.05, 4: 0.05, 5: 0.02 * (seed - 3)}.get(cell.layers, 0)

    runs = run_table(made_up(effect, cells=axis_cells(["layers"])))
    assert view_answer(VIEW["layers"], points(VIEW["layers"], runs), Contrasts(runs)).headline == (
        "Against the default, 2, nn scores clearly better with 3, clearly worse with 4, and about the same with 6. "
        "The seeds leave 5 open."
    )


def test_intensities_are_ranked_by_their_factor_from_the_truth_over_time(made_up):
    results = made_up(lambda *_: 0, 1, cells=[Setting(model="const"), DEFAULT], processes=["hawkes2"])
    truth = {"gaps": [1, 3], "fractions": [1], "true": [[1], [1]]}
    levels = ([[0.5], [2]], [[1 / 1.5**4], [1]])
    traced = [result | {"trace": truth | {"model": model}} for result, model in zip(results, levels, strict=True)]
    answer = intensity_answer(run_table(traced))
    assert "nn follows" in answer.headline
    assert answer.points[0].text.endswith("1.50 for nn and 2.00 for const.")


def test_the_default_stands_under_every_axis_that_a_study_varies():
    assert places(axis_cells(["optimizer", "units"]))[DEFAULT] == {"optimizer": "adam", "units": "64"}
    own = places(product_cells({"units": [16, 64], "layers": [1, 2]}))
    assert {axes["custom"] for axes in own.values()} == {"default", "units=16", "layers=1", "layers=1-units=16"}


@pytest.mark.parametrize("reference", [1.0, None], ids=["processes", "a file"])
def test_a_study_of_our_own_model_alone_gets_a_report(tmp_path, reference):
    file = {"source": "file", "name": "hawkes2", "unit": "s", "sha256": "0"}
    study, whole = Study(tmp_path, ({"source": "synthetic"} if reference else file) | {"events": 500}), Setting(OURS)
    with study.claim():
        for seed in (1, 2):
            for setting, mnll in ((whole, 1.0), (replace(whole, without="age"), 1.25)):
                outcome = {"status": "ok", "mnll": mnll, "true_mnll": reference, "seconds": 1.0, "device": "CPU"}
                study.save(Run(setting, "hawkes2", seed), outcome)
    result = CliRunner().invoke(main, ["--report", "--out", str(tmp_path)], catch_exceptions=False)
    assert "multiscale without=age" in result.stdout
    assert "| age | +0.2500 ± 0.0000 |" in (tmp_path / "tables" / "parts.md").read_text()
    assert '<section id="parts">' in (tmp_path / "report.html").read_text()
    assert (tmp_path / "tensorboard" / "multiscale" / "age" / "seed2").is_dir()
