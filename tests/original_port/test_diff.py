import html
import json
import re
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
        ("code", "FLOOR, unused = 1, 2\n# why\ndef start(T): return T + FLOOR\nclass Base:\n    f = start"),
        ("code", "class RNN_PP(Base):\n    pass\nclass NPP:\n    def f(self): return RNN_PP()"),
        ("code", "T = 'first_demo'\nNPP(T)"),
        ("code", "T = 'second_demo'\nNPP(T)"),
    ]
    path = tmp_path / "code.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": k, "source": s.splitlines(True)} for k, s in cells]}))
    return path


def diff(notebook, output):
    return CliRunner().invoke(main, ["diff", str(notebook), "-o", str(output)])


@pytest.fixture
def sections(notebook, tmp_path):
    assert diff(notebook, tmp_path / "diff.html").exit_code == 0
    parts = (tmp_path / "diff.html").read_text().split("<h2")[1:]
    return {text(part[part.index(">") + 1 : part.index("</h2>")]): part for part in parts}


def text(markup):
    return html.unescape(re.sub("<.*?>", "", markup))


def panes(section):
    return section.split('<div class="pane"')[1:]


def listed(markup):
    return set(re.findall(r'class="place"><b>(.+?)</b>', markup))


def test_page_pairs_by_name_and_lists_the_rest(sections, tmp_path):
    assert "after_magic" in sections["generate_hawkes1 · cell 2"]
    assert '<li value="5">The hazard ∂Φ/∂τ is taken by <code>tf.GradientTape</code>' in sections["HAZARD_NN · cell 3"]
    assert listed(sections["In this notebook only"]) == {"my_own_helper"}
    assert {"HAZARD_pc", "Hazard"} <= listed(sections["Parts of the authors' notebook that this copy lacks"])
    assert "Cell 2" in sections["Cells that are not valid Python"]
    assert "Cell 4" in sections["Cells that are not valid Python"]
    for absent in ("in_prose", "<script>"):
        assert absent not in "".join(sections.values())
    assert not (tmp_path / "ran").exists()


def test_the_ports_pane_holds_all_the_code_that_does_the_work(sections):
    ours = panes(sections["HAZARD_NN · cell 3"])[1]
    classes = {"HAZARD_NN", "TapedHazard", "Hazard", "StandardisingLayer", "AbsGlorotUniform", "NonNegative"}
    assert listed(ours) == classes | {"monotone_dense", "HAZARD_FLOOR", "Shapes"}
    assert "<details" not in ours
    for line in ("HAZARD_FLOOR = 1e-10", "tape.gradient(Int_l, tau)", "original_port/constraints.py, line "):
        assert line in text(ours)


def test_the_notebooks_pane_follows_global_names_across_cells(sections):
    theirs = panes(sections["RNN_PP · cell 7"])[0]
    assert listed(theirs) == {"RNN_PP", "Base", "start", "FLOOR, unused"}  # and no T, which is start's own
    assert "start cell 6, line 2\n\n# why\ndef start(T)" in text(theirs)


def test_code_with_a_section_of_its_own_is_folded(sections):
    for pane in panes(sections["NPP · cell 7"]):
        opened, folded = pane.split("<details>")
        assert ("RNN_PP" in listed(opened), "RNN_PP" in listed(folded)) == (False, True)
    assert {"epoch_function", "Nadam", "EPSILON"} <= listed(opened)


def test_the_demos_cells_stand_beside_the_ports_demo(sections):
    theirs, ours = panes(sections["demo1 · cells 8–9"])
    assert re.findall(r"\w+_demo", theirs) == ["first_demo", "second_demo"]
    assert {"demo1", "show"} <= listed(ours)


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
