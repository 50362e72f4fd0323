"""The statistics and verdicts, on made-up results with known effects."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

from ablations import archive
from ablations.analysis.claims import CLAIMS
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.results import run_table
from ablations.analysis.statistics import judge, paired_differences
from ablations.analysis.tables import summary_cell, to_latex, to_markdown, validity_table
from ablations.analysis.tradeoff import tradeoff
from ablations.analysis.verdicts import verdict_table
from ablations.analysis.view_figure import view_figure
from ablations.analysis.views import VIEWS, points
from ablations.grid import CLAIM_CELLS, FULL_SIZE, Setting, axis_cells, plan, product_cells
from ablations.store import Study, run_of
from tf_tpp.confidence import Interval, t_interval

VIEW = {view.name: view for view in VIEWS}


def costs_of(runs):
    return tradeoff(Contrasts(runs))


def verdicts_of(runs, events):
    return verdict_table(runs, Contrasts(runs).grids, events)


@pytest.fixture
def verdicts(made_up):
    def decide(effect, events=FULL_SIZE, **options):
        return verdicts_of(run_table(made_up(effect, cells=CLAIM_CELLS, **options)), events).set_index("claim")

    return decide


def test_intervals_match_scipy_and_cover_95_percent():
    samples = np.random.default_rng(0).normal(0.02, 0.005, (4000, 5))
    expected = scipy.stats.ttest_1samp(samples[0], 0).confidence_interval(0.99)
    assert (t_interval(samples[0], 0.99).low, t_interval(samples[0], 0.99).high) == pytest.approx(tuple(expected))
    intervals = [t_interval(paired_differences(sample, np.zeros(5))) for sample in samples]
    assert np.mean([interval.low < 0.02 < interval.high for interval in intervals]) == pytest.approx(0.95, abs=0.012)


def test_differences_are_clipped_and_a_missing_score_loses():
    a, b = np.array([0.03, 23, np.nan, 0, np.inf]), np.array([0.01, 0, 5, np.nan, np.nan])
    np.testing.assert_allclose(paired_differences(a, b), [0.02, 0.1, 0.1, -0.1, 0])


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [  # better, clearly, same, no_worse
        (-0.05, -0.02, "sscs"),
        (-0.02, -0.005, "suus"),
        (-0.008, -0.002, "scss"),
        (-0.005, 0.005, "ucss"),
        (0.005, 0.02, "ccuu"),
        (0.02, 0.05, "cccc"),
        (-0.05, 0.05, "uuuu"),
    ],
)
def test_the_four_tests(low, high, expected):
    interval = Interval((low + high) / 2, (high - low) / 2, 5)
    assert "".join(judge(kind, interval)[0] for kind in ("better", "clearly", "same", "no_worse")) == expected


def as_the_study_says(cell, process, seed):
    if cell.model == "const":
        return 0 if "poisson" in process else 0.09
    if cell.model != "nn":
        return 0 if process in ("self_correcting", "s_poisson", "n_poisson") else 0.04
    if cell.train_size != 0.8:
        return {(0.4, "hawkes1"): -0.004, (0.6, "hawkes2"): 0.004}.get((cell.train_size, process), 0)
    effects = {
        "learning_rate": {0.01: 0.004},
        "activation": {"relu": 0.08, "sigmoid": 0.02, "softplus": 0.02},
        "optimizer": {"rmsprop": 0.004},
        "layers": {5: 0.02, 6: 0.02},
        "units": {16: -0.003, 32: -0.003},
        "component": {"no_positivity": -0.02, "no_hidden_layer": -0.003, "one_perceptron_tanh": 0.06},
        "stop_rule": {},
    }
    return sum(effects[name].get(value, 0) for name, value in cell.changes.items())


def test_true_claims_are_supported_though_the_events_vary_far_more_than_the_effects(verdicts):
    table = verdicts(as_the_study_says)
    assert set(table.verdict.drop("C6")) == {"supported"}
    assert table.low["C15"] < -0.02 < table.high["C15"]
    assert set(table.seeds) == {5}
    assert ["Negligible" in table.note[claim] for claim in ("C16", "C17")] == [True, False]
    assert table.caveat["C19"].endswith("chosen after the runs. Read as one_perceptron: contradicted.")


def test_reversed_effects_are_contradicted(verdicts):
    table = verdicts(lambda *run: -5 * as_the_study_says(*run))
    assert set(table.verdict.drop(["C4", "C6"])) == {"contradicted"}


def test_noise_leaves_claims_unresolved_and_says_what_could_have_been_seen(verdicts):
    table = verdicts(lambda *_: 0, noise=0.02).loc[["C7", "C13", "C15", "C18"]]
    assert set(table.verdict) == {"unresolved"}
    assert f"could have shown is {(table.high['C18'] - table.effect['C18']):.4f}" in table.note["C18"]


def test_an_unresolved_effect_is_negligible_only_inside_the_margin(verdicts):
    def effect(cell, _, seed):
        spread = {"no_positivity": 0.001, "no_hidden_layer": 0.02}.get(cell.component, 0)
        return (seed - 3) * (spread + {16: 0.001, 32: 0.02}.get(cell.units, 0))

    table = verdicts(effect, noise=0).loc[["C16", "C17", "C18"]]
    assert set(table.verdict) == {"unresolved"}
    assert table.caveat.tolist() == ["", "Whatever its sign, the effect is negligible.", ""]


def test_a_claim_moves_to_other_events_with_its_pooled_and_single_tests():
    moved = CLAIMS["C13"].on(["a", "b"])
    assert [test.processes for test in moved.tests] == [("a",), ("b",)] * 2
    assert [test.processes for test in moved.pooled_support] == [("a", "b")] * 2


def test_one_process_can_contradict_hardly_matters(verdicts):
    table = verdicts(lambda cell, process, _: 0.03 * (cell.optimizer == "nadam" and process == "hawkes1"))
    assert (table.verdict["C13"], table.test["C13"]) == ("contradicted", "same(nn optimizer=nadam, nn), hawkes1")


def test_contradicting_one_of_k_tests_needs_the_stricter_level(verdicts):
    spread = 0.002 * np.array([-2, -1, 0, 1, 2])  # standard error 0.00141, so the p values below are 0.033 and 0.015
    for mean, expected in ((0.0045, "unresolved"), (0.0058, "contradicted")):
        table = verdicts(lambda cell, _, seed, mean=mean: (cell.units == 16) * (mean + spread[seed - 1]), noise=0)
        assert table.verdict["C16"] == expected
        assert ("at 95%, but not at the 97.5% needed" in table.note["C16"]) == (expected == "unresolved")


@pytest.mark.parametrize(("noisy", "expected"), [("nn", "supported"), ("exp", "contradicted")])
def test_variation_between_runs(verdicts, noisy, expected):
    assert verdicts(lambda cell, _, seed: (cell.model == noisy) * 0.2 * seed).verdict["C6"] == expected


def test_failed_runs_do_not_blur_a_unanimous_result(verdicts):
    table = verdicts(lambda cell, _, seed: (cell.activation == "relu") and [23, np.nan, 0.09, 0.09, 0.5][seed - 1])
    assert table.verdict["C11"] == "supported"
    assert table["median"]["C11"] == pytest.approx(-0.5, abs=0.002)


@pytest.mark.parametrize("options", [{"seeds": 4}, {"events": 10_000}, {"processes": ["s_poisson"]}])
def test_no_verdict_on_too_little(verdicts, options):
    table = verdicts(as_the_study_says, **options)
    assert set(table.verdict) == {"not_tested"}
    assert table.note.str.contains("A verdict needs").all()


def test_the_depth_is_picked_by_validation_not_by_test_score(made_up):
    runs = run_table(made_up(lambda cell, *_: 1 / cell.time_step, seeds=1, cells=axis_cells(["time_step"])))
    shown = points(VIEW["time_step"], runs)
    assert shown[shown.value == "val_best"].time_step.tolist() == [10] * 28


def test_an_unfinished_axis_keeps_its_order(made_up):
    cells = [Setting(model="const"), *axis_cells(["train_size"], ["nn"])]
    shown = points(VIEW["train_size"], run_table(made_up(lambda *_: 0, seeds=1, cells=cells)))
    assert list(shown.value.unique()) == ["0.2", "0.4", "0.6", "0.8"]


def test_an_own_grid_is_shown_whole(made_up):
    runs = run_table(made_up(lambda *_: 0, seeds=1, cells=product_cells({"units": [16, 32], "layers": [1, 2]})))
    shown = points(VIEW["custom"], runs).value.unique()
    assert list(shown) == ["layers=1 units=16", "layers=1 units=32", "layers=2 units=16", "layers=2 units=32"]
    assert points(VIEW["optimizer"], runs).empty


def test_the_cheapest_setting_as_good_as_the_best(made_up):
    scores = {2: 0.05, 4: np.nan, 8: 0.004}
    table = costs_of(run_table(made_up(lambda cell, *_: scores.get(cell.units, 0), cells=axis_cells(["units"]))))
    assert table[table.as_good].setting.iloc[0] == Setting(units=8)


def test_seeds_added_on_a_slower_machine_do_not_reorder_the_settings(made_up):
    runs = run_table(made_up(lambda *_: 0, cells=axis_cells(["units"])))
    runs.loc[(runs.seed > 1) & (runs.units == 8), ["seconds", "device"]] = 100, "CPU: slower"
    assert [setting.units for setting in costs_of(runs).setting] == sorted(set(runs.units))


def test_a_collapsed_run_is_marked_and_does_not_flatten_its_plot(made_up):
    runs = run_table(made_up(lambda c, _, s: 23 * (c.units == 8 and s == 1), cells=axis_cells(["units"])))
    nothing = pd.DataFrame(columns=["process", "series", "value", "score"])
    ax = view_figure(VIEW["units"], points(VIEW["units"], runs), nothing, "").axes[0]
    assert ax.get_ylim()[1] < 0.2
    assert [text.get_text() for text in ax.texts] == ["×1"]
    cell = summary_cell(runs[(runs.units == 8) & (runs.process == "hawkes1")], "std_mnll")
    assert (float(cell.split()[0]), cell.split()[-1]) == (pytest.approx(23 / 5, abs=0.05), "†1")


def test_a_setting_that_always_diverged_has_no_share_of_negative_hazards(made_up):
    table = validity_table(run_table(made_up(lambda *_: np.nan, cells=[Setting(activation="relu")])))
    assert table.loc[0, ["median std_mnll", "histories with a negative hazard"]].tolist() == ["not finite", "–"]


def test_table_text_is_escaped():
    table = pd.DataFrame({"a_b": ["50% & <i>|$"]})
    assert r"50\% \& <i>|\$" in to_latex(table)
    assert "| 50% &amp; &lt;i>&#124;$ |" in to_markdown(table)


def test_an_archive_gives_its_results_back(made_up, tmp_path):
    study = Study(tmp_path / "study", {"source": "synthetic", "events": 500})
    with study.claim():
        for result in made_up(lambda cell, *_: np.nan if cell.model == "pc" else 0.1, 1, cells=axis_cells(["models"])):
            study.save(
                run_of(result), result | {"nn": {"onednn": True}, "exp": {"onednn": False}}.get(result["model"], {})
            )
    results = list(study.load().values())
    archive.pack(study, results, run_table(results), tmp_path)
    again, unpacked = archive.unpack(tmp_path, study.folder)
    assert again == study
    pd.testing.assert_frame_equal(run_table(unpacked), run_table(results), check_exact=True)
    written = pd.read_csv(tmp_path / "results.csv", dtype=str, keep_default_na=False)
    assert written.groupby("model").onednn.first().to_dict() == {"const": "", "exp": "False", "nn": "True", "pc": ""}

    written[written.onednn == ""].drop(columns=["stop_rule", "without", "onednn"]).to_csv(
        tmp_path / "results.csv", index=False
    )
    older = run_table(archive.unpack(tmp_path, study.folder)[1])
    assert (set(older.stop_rule), set(older.model), older.onednn.isna().all()) == ({"paper"}, {"const", "pc"}, True)


def test_our_committed_verdicts_follow_from_our_committed_runs(tmp_path):
    study, results = archive.unpack(archive.PUBLISHED, tmp_path)
    assert {run_of(result) for result in results} == set(plan())
    committed = pd.read_csv(archive.PUBLISHED / "verdicts.csv")
    computed = verdicts_of(run_table(results), study.data["events"])
    assert committed.verdict.tolist() == computed.verdict.tolist()
    np.testing.assert_allclose(committed.effect, computed.effect)
