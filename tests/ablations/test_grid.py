"""The grid, and the options that choose from it."""

import subprocess
import sys
from collections import Counter

import pytest
from click.testing import CliRunner

from ablations.analysis.claims import CLAIMS
from ablations.cli import main
from ablations.grid import CLAIM_CELLS, axis_cells, plan


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(main, line.split())


def test_the_plan_has_five_seeds_for_exactly_the_cells_that_claims_and_stop_rules_read():
    tests = [t for claim in CLAIMS.values() for group in (claim.tests, *claim.also.values()) for t in group]
    assert {cell for test in tests for cell in test.a + test.b} | set(axis_cells(["stop_rule"])) == set(CLAIM_CELLS)
    assert len(axis_cells()) == 79
    assert Counter(Counter(run.setting for run in plan()).values()) == {5 * 7: 34, 3 * 7: 45}


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ("", 553),
        ("--plan", 2135),
        ("--quick", 77),
        ("--axes models", 28),
        ("--axes Learning-Rate,models --models nn,pc --processes hawkes1 --seeds 3", 30),
        ("--quick --set units=16,32 --set layers=1,2", 4),
        ("--quick --set units=16,32 --models const,nn", 3),  # const has no units
    ],
)
def test_dry_run_lists_the_runs_longest_first_and_writes_nothing(run, tmp_path, options, runs):
    *lines, total = run(f"--dry-run {options}").stdout.splitlines()
    seconds = [float(line.split()[0]) for line in lines]
    assert len(set(lines)) == runs
    assert seconds == sorted(seconds, reverse=True)
    assert total.startswith(f"{runs} runs")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--axes unit", "Did you mean units?"),
        ("--processes hawks2", "Did you mean hawkes2?"),
        ("--models NN,cnst", "Did you mean const?"),
        ("--seedz 2", "--seeds"),
        ("--set unitz=3", "Did you mean units?"),
        ("--set units=1.5", "not a whole number"),
        ("--set learning_rate=nan", "not a number"),
        ("--set train_size=0.9", "to 0.8"),
        ("--set activation=gelu", "tanh, relu"),
        ("--set units=2 --set units=4", "given twice"),
        ("--axes units --models const", "nn model only"),
        ("--plan --seeds 2", "cannot be combined"),
        ("--time when", "needs --data"),
        ("--events 50", "too few"),
        ("--data nowhere.csv", "nowhere.csv"),
        ("--report", "study.json is missing"),
    ],
)
def test_bad_options_get_a_clear_error(run, tmp_path, options, message):
    result = run(options)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_listing_and_reporting_do_not_import_tensorflow(tmp_path):
    script = """
import sys
from ablations.cli import main
main(["--dry-run"], standalone_mode=False)
from ablations.analysis.tensorboard_logs import text_pb
text_pb("a", "b")
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True)
