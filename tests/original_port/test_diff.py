import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from original_port import NOTEBOOK_NAMES
from original_port.__main__ import main
from original_port.differences import DIFFERENCES


@pytest.fixture
def notebook(tmp_path):
    cells = [
        ("markdown", "def in_prose(): pass"),
        ("code", "%matplotlib inline\ndef generate_hawkes1():\n    return ('after_magic%s'\n        % 1)"),
        ("code", f"open({str(tmp_path / 'ran')!r}, 'w')\nclass HAZARD_NN:\n    x = '<script>alert(1)</script>'"),
        ("code", "print 'python two'"),
        ("code", "def my_own_helper():\n    def nested_one(): pass"),
    ]
    path = tmp_path / "code.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": k, "source": s.splitlines(True)} for k, s in cells]}))
    return path


def diff(notebook, output):
    return CliRunner().invoke(main, ["diff", str(notebook), "-o", str(output)])


def test_page_pairs_by_name_and_lists_the_rest(notebook, tmp_path):
    assert diff(notebook, tmp_path / "diff.html").exit_code == 0
    page = (tmp_path / "diff.html").read_text()
    sections = {part.split(">")[1].split("<")[0]: part for part in page.split("<h2")[1:]}
    assert "after_magic" in sections["generate_hawkes1"]
    assert "original_port/hazards.py" in sections["HAZARD_NN"]
    assert '<li value="5">The hazard ∂Φ/∂τ is taken by <code>tf.GradientTape</code>' in sections["HAZARD_NN"]
    assert "<code>my_own_helper</code>" in sections["In this notebook only"]
    assert "<code>RNN_PP</code>" in sections["Names of the authors&#39; notebook that this copy lacks"]
    assert "Cell 2" in sections["Cells that are not valid Python"]
    assert "Cell 4" in sections["Cells that are not valid Python"]
    for absent in ("in_prose", "<code>nested_one", "<script>"):
        assert absent not in page
    assert not (tmp_path / "ran").exists()


def test_bad_input_is_refused_and_nothing_is_lost(notebook, tmp_path):
    before = notebook.read_text()
    assert "overwrite the notebook" in diff(notebook, notebook).stderr
    (tmp_path / "page.ipynb").write_text("<html>")
    result = diff(tmp_path / "page.ipynb", notebook)
    assert (result.exit_code, "not a Jupyter notebook" in result.stderr) == (2, True)
    assert notebook.read_text() == before


def test_the_docs_number_the_differences_as_the_page_does():
    docs = (Path(__file__).parents[2] / "docs" / "port.md").read_text()
    for number, (names, text) in enumerate(DIFFERENCES, start=1):
        assert f"\n{number}. {text}\n" in docs
        assert set(names) <= set(NOTEBOOK_NAMES)
