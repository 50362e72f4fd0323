"""Imports follow the arrows of docs/architecture.md, and only the modules that need TensorFlow load it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["original_port", "tf_tpp", "ablations", "benchmarks"]
STAGES = [  # of tf_tpp; a module may load those of its own stage and of earlier ones
    ["errors", "limits", "files", "progress", "intervals"],
    ["timescale", "ticks", "durations", "columns", "events"],
    ["reading"],
    ["results", "window_encoders", "models", "rows"],
    ["forecast", "point_process"],
    ["evaluation"],
    ["plots", "cli", "__main__"],
]


def modules(place):
    """The source file of each module in a package, or of the one module, by dotted name."""
    base = ROOT / place.replace(".", "/")
    paths = sorted(base.rglob("*.py")) or [base.with_suffix(".py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}


def imported(nodes):
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_between(sources, targets, statements):
    return [
        f"{module} imports {name}"
        for source in sources
        for module, path in modules(source).items()
        for name in imported(statements(ast.parse(path.read_text(encoding="utf-8"))))
        if any(f"{name}.".startswith(f"{target}.") for target in targets)
    ]


@pytest.mark.parametrize("package", PACKAGES[:-1])
def test_no_package_imports_one_that_builds_on_it(package):
    assert imports_between([package], PACKAGES[PACKAGES.index(package) + 1 :], ast.walk) == []


@pytest.mark.parametrize("stage", range(len(STAGES) - 1), ids=lambda stage: STAGES[stage][-1])
def test_data_flows_one_way_through_tf_tpp(stage):
    """Only imports at the top of a module count: methods such as `plot` call on a later stage when they are used."""
    own = [f"tf_tpp.{name}" for name in STAGES[stage]]
    later = [f"tf_tpp.{name}" for names in STAGES[stage + 1 :] for name in names]
    assert imports_between(own, later, lambda tree: tree.body) == []


def test_analysis_does_not_reach_for_the_code_that_trains():
    training = [f"ablations.{name}" for name in ("fit", "heads", "probes", "worker", "runner", "pools", "sources")]
    assert imports_between(["ablations.analysis"], training, ast.walk) == []


def test_reading_reporting_and_the_command_lines_load_without_tensorflow():
    places = ["tf_tpp.reading", "tf_tpp.cli", "tf_tpp.plots", "tf_tpp.forecast", "tf_tpp.evaluation.check"]
    places += ["ablations.analysis", "ablations.cli", "ablations.commands", "original_port.__main__"]
    script = f"""
import importlib, sys
for name in {[name for place in places for name in modules(place)]}:
    importlib.import_module(name)
    assert not {{"tensorflow", "keras"}} & sys.modules.keys(), f"{{name}} loads TensorFlow"
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
