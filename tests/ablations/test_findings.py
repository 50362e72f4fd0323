"""The report's words and its advice on cost, on made-up results with known effects."""

import numpy as np

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.findings import claims_by_verdict, findings, on_cost, on_validity
from ablations.analysis.intensity_figure import intensity_figure
from ablations.analysis.results import run_table
from ablations.analysis.tables import cost_cells
from ablations.analysis.tradeoff import tradeoff
from ablations.analysis.tradeoff_figure import tradeoff_figure
from ablations.analysis.verdicts import verdict_table
from ablations.analysis.wording import Point
from ablations.grid import CLAIM_CELLS, DEFAULT, FULL_SIZE, Setting, axis_cells, product_cells


def costs_of(runs):
    return tradeoff(Contrasts(runs))


def verdicts_of(runs, events):
    return verdict_table(runs, Contrasts(runs).grids, events)


def exact(made_up, effect, **options):
    """Runs whose scores are the effects themselves."""
    runs = run_table(made_up(effect, **options))
    return runs.assign(std_mnll=[effect(*run) for run in zip(runs.setting, runs.process, runs.seed, strict=True)])


def test_hazards_and_axes_are_ranked_by_their_effects(made_up):
    def effect(cell, *_):
        hazard = {"const": 0.3, "exp": 0.2, "pc": 0.025, "nn": 0.02}[cell.model]
        optimizer = {"adam": 0, "rmsprop": 0.002, "nadam": 0.004}[cell.optimizer]
        return hazard + optimizer + 0.5 * (cell.units == 2) + 0.05 * (cell.layers == 6)

    runs = exact(made_up, effect, cells=axis_cells(["models", "optimizer", "layers", "units"]))
    hazards, large, small, _ = findings(Contrasts(runs), costs_of(runs), None)
    assert hazards.headline == "The nn hazard scores best, but pc is not clearly worse."
    assert "nn 0.020, pc 0.025, exp 0.200, const 0.300" in hazards.text
    assert [point.text.split(":")[0] for point in large.points] == ["Units per layer", "Hidden layers"]
    assert large.points[0].text.endswith("to 0.520 with 2.")
    assert small.points == [Point("Optimizer: from 0.020 with adam to 0.024 with nadam.", "optimizer")]


def test_a_large_difference_from_one_unlucky_run_is_not_called_an_effect(made_up):
    runs = exact(made_up, lambda c, _, seed: 0.09 * (c.units == 2 and seed == 1), seeds=3, cells=axis_cells(["units"]))
    finding = findings(Contrasts(runs), costs_of(runs), None)[0]
    assert "do not settle" in finding.headline
    assert finding.points[0].text.endswith("to 0.030 with 2.")


def test_an_own_grid_is_judged_on_all_its_values(made_up):
    cells = product_cells({"learning_rate": [0.0001, 0.001, 0.01], "layers": [1]})
    runs = exact(made_up, lambda cell, *_: {0.0001: 0.05, 0.001: 0, 0.01: 0.001}[cell.learning_rate], cells=cells)
    runs.loc[runs.learning_rate == 0.001, "epochs"] = 20
    finding = findings(Contrasts(runs), costs_of(runs), None)[0]
    assert "more than 0.01" in finding.headline
    assert finding.text == "Each is varied around nn layers=1."
    assert finding.points == [Point("Learning rate: from 0.000 with 0.001 to 0.050 with 0.0001.", "custom")]
    runs.loc[runs.learning_rate == 0.0001, "stop_reason"] = "worsened"
    assert (
        findings(Contrasts(runs), costs_of(runs), None)[0]
        .points[0]
        .text.endswith("after a median of 2 epochs, not 20.")
    )


def test_a_recommended_setting_comes_with_its_weak_points(made_up):
    cells = [Setting(units=8), DEFAULT]
    runs = exact(made_up, lambda cell, process, _: 0.035 * (cell.units == 8 and process == "hawkes1"), cells=cells)
    runs["mass"] = np.where(runs.units == 8, 0.5, 1)
    (finding,) = on_cost(runs, costs_of(runs))
    assert finding.headline.endswith("is nn units=8.")
    assert "on hawkes1 it is 0.035 behind. Not all its scores are likelihoods" in finding.text


def test_a_setting_with_one_seed_among_many_is_not_shown_to_match_the_best(made_up):
    runs = exact(made_up, lambda cell, *_: 0.001 * (cell.units == 8), cells=[Setting(units=8), DEFAULT])
    assert costs_of(runs[(runs.units != 8) | (runs.seed == 1)]).as_good.tolist() == [False, True]
    assert costs_of(runs[runs.seed == 1]).as_good.tolist() == [True, True]


def test_a_contradicted_claim_comes_with_its_largest_effect_unclipped(made_up):
    def effect(cell, process, _):
        return {0.05: 0.3, 0.1: 0.4 + 0.5 * (process == "hawkes1")}.get(cell.learning_rate, 0)

    contradicted = claims_by_verdict(verdicts_of(exact(made_up, effect, cells=CLAIM_CELLS), FULL_SIZE))["contradicted"]
    caveat = "On hawkes1, nn learning_rate=0.1 scores a median of 0.900 worse than nn."
    assert Point(f"“Learning rate hardly matters” (C9). {caveat}", "learning_rate") in contradicted


def test_negative_hazards_and_missing_mass_are_counted(made_up):
    cells = [
        DEFAULT,
        Setting(component="no_positivity"),
        Setting(activation="relu"),
        Setting(units=2),
        Setting(units=4),
    ]
    runs = run_table(made_up(lambda *_: 0, cells=cells, processes=["hawkes1"]))
    runs["negative_share"] = 0.1 * ((runs.component == "no_positivity") & (runs.seed == 1))
    runs["mass"] = np.where((runs.activation == "relu") & (runs.seed < 3), 0.6, 0.9999)
    runs.loc[runs.units == 2, "mass"] = 0.9
    (finding,) = on_validity(runs)
    assert finding.headline == "Not every score is a likelihood."
    assert [point.text.split(": ")[1] for point in finding.points] == [
        "valid in 5 of 5 runs.",
        "the hazard goes negative in 1 of 5 runs.",
        "2 of 5 runs lack probability, 40% on average.",
        "5 of 5 runs lack probability, 10% on average.",
    ]
    assert on_validity(runs[runs.setting == DEFAULT])[0].headline == "nn's scores are valid likelihoods."


def test_the_cost_table_tells_a_worse_setting_from_a_noisy_one(made_up):
    def effect(cell, _, seed):
        return {2: 0.05, 4: 0.006 + 0.01 * (seed - 3), 8: 0.004, 16: 0}.get(cell.units, 0.03)

    table = cost_cells(costs_of(exact(made_up, effect, cells=axis_cells(["units"]))))
    assert table["as good as the best"].tolist() == ["no", "uncertain", "yes", "the best"]
    assert table["paired difference"][1] == "0.006 ± 0.020"  # 2.776 × 0.0158 / √5


def test_settings_that_touch_on_the_frontier_share_a_label(made_up):
    cells = [Setting(units=units) for units in (10, 100, 101)]
    runs = exact(made_up, lambda cell, *_: {10: 0.05, 100: 0.0101, 101: 0.01}[cell.units], cells=cells)
    assert [text.get_text() for text in tradeoff_figure(costs_of(runs), "").axes[0].texts] == ["1", "2, 3"]


def test_a_long_quiet_stretch_stays_in_the_intensity_picture(made_up):
    levels = [[100, 100]] * 39 + [[0.1, 0.1]]
    trace = {"gaps": [0.01] * 39 + [10], "fractions": [0.5, 1], "model": levels, "true": levels}
    results = made_up(lambda *_: 0, 1, cells=[DEFAULT], processes=["hawkes2"])
    low, high = intensity_figure(run_table([results[0] | {"trace": trace}])).axes[0].get_ylim()
    assert low < 0.1
    assert high > 100
