"""Make `.venv` if it is missing or stale. Needs only Python; `run_all.sh` and `tests/run.sh` both start here.

Usage: python3 scripts/environment.py [EXTRA ...]. The extra `gpu` is installed only where an NVIDIA driver answers.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STAMP = VENV / "tf-tpp.json"
PINS = ROOT / "constraints.txt"


def has_nvidia_driver() -> bool:
    if not shutil.which("nvidia-smi"):
        return False
    listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True)
    return listing.returncode == 0 and "GPU" in listing.stdout


def usable_extras(requested: list[str]) -> set[str]:
    return {extra for extra in requested if extra != "gpu" or has_nvidia_driver()}


def ensure(extras: set[str]) -> None:
    python = VENV / "bin" / "python"
    inputs = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()).hexdigest()
    stamp = json.loads(STAMP.read_text()) if STAMP.exists() else {}
    # A virtual environment holds absolute paths, so one that was moved or has lost its Python is made anew.
    if stamp.get("root") != str(ROOT) or not python.exists():
        venv.create(VENV, clear=True, with_pip=True, symlinks=True)
    elif stamp["inputs"] == inputs and extras <= set(stamp["extras"]):
        return
    else:
        extras = extras | set(stamp["extras"])
    print("Installing tf-tpp and its pinned dependencies into .venv (once; a minute or two) ...", file=sys.stderr)
    project = f"{ROOT}[{','.join(sorted(extras))}]" if extras else str(ROOT)
    # --compile: bytecode halves TensorFlow's import time.
    install = [str(python), "-m", "pip", "install", "--quiet", "--compile", "-c", str(PINS), "-e", project]
    if subprocess.run(install, stdout=sys.stderr).returncode:
        sys.exit("Installing into .venv failed; pip's message is above.")
    STAMP.write_text(json.dumps({"root": str(ROOT), "inputs": inputs, "extras": sorted(extras)}))


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("tf-tpp needs Python 3.11 or later. Name one with PYTHON=python3.11.")
    ensure(usable_extras(sys.argv[1:]))
