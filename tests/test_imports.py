"""Imports follow the arrows of docs/architecture.md, and only the modules that need TensorFlow load it."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["original_port", "tf_tpp", "ablations", "benchmarks"]
STAGES = [  # of tf_tpp; a module may load those of its own stage and of earlier ones
    ["errors", "csv_text", "files", "progress", "confidence"],
    ["data"],
    ["reading"],
    ["models"],
    ["results"],
    ["plots"],
    ["inference"],
    ["diagnostics"],
    ["point_process"],
    ["evaluation"],
    ["cli", "__main__"],
]


def modules(place):
    """The source file of each module in a package, or of the one module, by dotted name."""
    base = ROOT / place.replace(".", "/")
    paths = sorted(base.rglob("*.py")) or [base.with_suffix(".py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_between(sources, targets):
    return [
        f"{module} imports {name}"
        for source in sources
        for module, path in modules(source).items()
        for name in imported(path)
        if any(f"{name}.".startswith(f"{target}.") for target in targets)
    ]


@pytest.mark.parametrize("package", PACKAGES[:-1])
def test_no_package_imports_one_that_builds_on_it(package):
    assert imports_between([package], PACKAGES[PACKAGES.index(package) + 1 :]) == []


@pytest.mark.parametrize("stage", range(len(STAGES) - 1), ids=lambda stage: STAGES[stage][-1])
def test_data_flows_one_way_through_tf_tpp(stage):
    """Imports inside functions and under TYPE_CHECKING count too."""
    own = [f"tf_tpp.{name}" for name in STAGES[stage]]
    later = [f"tf_tpp.{name}" for names in STAGES[stage + 1 :] for name in names]
    assert imports_between(own, later) == []


def test_every_part_of_tf_tpp_has_a_stage():
    assert {name.split(".")[1] for name in modules("tf_tpp") if "." in name} == {n for names in STAGES for n in names}


@pytest.mark.parametrize("package", PACKAGES)
def test_no_modules_import_each_other_in_a_circle(package):
    paths = modules(package)
    needs = {
        module: {name if name in paths else name.rpartition(".")[0] for name in imported(path)} & paths.keys()
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(needs).static_order()) == set(paths)  # a circle raises CycleError, which names it


def test_analysis_does_not_reach_for_the_code_that_trains():
    training = [f"ablations.{name}" for name in ("fit", "heads", "probes", "worker", "runner", "pools", "sources")]
    assert imports_between(["ablations.analysis"], training) == []


def test_reading_reporting_and_the_command_lines_load_without_tensorflow():
    places = ["tf_tpp.reading", "tf_tpp.cli", "tf_tpp.plots", "tf_tpp.results", "tf_tpp.diagnostics"]
    places += ["ablations.analysis", "ablations.cli", "ablations.commands", "original_port.__main__"]
    script = f"""
import importlib, sys
for name in {[name for place in places for name in modules(place)]}:
    importlib.import_module(name)
    assert not {{"tensorflow", "keras"}} & sys.modules.keys(), f"{{name}} loads TensorFlow"
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
