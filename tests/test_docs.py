"""The examples in the docs run as written, on a generated month of dated events."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ablations.cli import main as run_all
from original_port import generate_hawkes1
from tf_tpp.cli import main as tf_tpp

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("tutorial", "port", "models", "research", "architecture", "studies")),
        "docs/sequences.md",
        "docs/values.md",
    ],
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.random.seed(0)
    times = generate_hawkes1(n=900)[0]
    dates = pd.Timestamp("2024-05-01", tz="UTC") + pd.to_timedelta(30 * times / times[-1], "D")
    pd.DataFrame({"time": dates.round("ms"), "mag": 1 + np.random.exponential(size=900)}).to_csv(
        "quakes.csv", index=False
    )

    ran, names = 0, {}
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL):
        if language == "python":
            exec(block, names)
            ran += 1
            continue
        for program, *words in filter(None, (shlex.split(line, comments=True) for line in block.splitlines())):
            if program == "tf-tpp":
                result = CliRunner().invoke(tf_tpp, words, catch_exceptions=False)
            elif program == "./run_all.sh" and words != ["--published"]:  # tests/ablations trains and publishes
                result = CliRunner().invoke(run_all, [*words, "--dry-run"], catch_exceptions=False)
            else:
                continue
            assert result.exit_code == 0, result.stderr
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
