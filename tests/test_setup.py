"""What `run_all.sh` installs, and on which Pythons."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts import environment

ROOT = Path(__file__).parents[1]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("line", "extras"),
    [
        ("", "gpu"),
        ("--quick --out my--report", "gpu"),
        ("--help", ""),
        ("--published", ""),
        ("--report --out logs/quick", ""),
        ("--plan --dry-run", ""),
        ("--quick --scheduler=tcp://127.0.0.1:8786", "cluster"),
    ],
)
def test_only_commands_that_train_here_ask_for_the_gpu_extra(tmp_path, line, extras):
    python = script(tmp_path / "python", 'shift; echo "$# $*"; exit 1')
    asked = subprocess.run(
        [ROOT / "run_all.sh", *line.split()], env=os.environ | {"PYTHON": python}, capture_output=True
    )
    assert asked.stdout.decode() == f"{len(extras.split())} {extras}\n"


def test_the_gpu_extra_needs_a_driver_and_a_gpu_that_is_not_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert environment.usable_extras(["gpu", "dev"]) == {"dev"}
    script(tmp_path / "nvidia-smi", "echo 'NVIDIA-SMI has failed: no GPU driver'; exit 9")
    assert environment.usable_extras(["gpu", "dev"]) == {"dev"}
    script(tmp_path / "nvidia-smi", "echo 'GPU 0: Mock'")
    assert environment.usable_extras(["gpu", "dev"]) == {"gpu", "dev"}
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert environment.usable_extras(["gpu", "dev"]) == {"dev"}


@pytest.mark.parametrize("this", ["3.15 False", "3.13 False", "3.14 True"])
def test_another_python_hands_over_to_ours_or_is_told_the_cause(tmp_path, monkeypatch, this):
    ours = sys.executable
    assert environment.find_python() == ours
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", script(tmp_path / "python3", f"echo {this}"))
    script(tmp_path / "python3.14", "exit 127")  # as a version manager's stand-in for one that is not installed
    with pytest.raises(SystemExit, match=r"needs Python 3\.14, the latest that TensorFlow has a build for"):
        environment.find_python()
    script(tmp_path / "python3.14", f'exec {ours} "$@"')
    assert environment.find_python() == "python3.14"


def test_everything_that_any_extra_brings_is_pinned():
    lines = [line for line in environment.PINS.read_text().splitlines() if not line.startswith("#")]
    pins = [Requirement(line) for line in lines]
    assert [pin for pin in pins if [specifier.operator for specifier in pin.specifier] != ["=="]] == []
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    waiting, brought = [(Requirement(text), "") for group in groups for text in group], set()
    while waiting:
        needed, for_extra = waiting.pop()
        name = canonicalize_name(needed.name)
        if not needed.marker or needed.marker.evaluate({"extra": for_extra}):
            for extra in {"", *needed.extras} - {extra for other, extra in brought if other == name}:
                brought.add((name, extra))
                if not name.startswith("nvidia-"):  # which are not installed here
                    waiting += [(Requirement(text), extra) for text in requires(name) or ()]
    assert {name for name, _ in brought} - {canonicalize_name(pin.name) for pin in pins} == set()
