"""Make `.venv` if it is missing or stale. Needs only Python; `run_all.sh` and `tests/run.sh` both start here.

Usage: python3 scripts/environment.py [EXTRA ...]. The extra `gpu` is installed only where an NVIDIA driver answers.
Any Python from 3.7 on can run this file; `.venv` gets the one in `.python-version`.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STAMP = VENV / "tf-tpp.json"
PINS = ROOT / "constraints.txt"
WANTED = (ROOT / ".python-version").read_text().strip()
PROBE = "import sysconfig as s; print(s.get_python_version(), bool(s.get_config_var('Py_GIL_DISABLED')))"


def has_nvidia_driver() -> bool:
    status, listing = subprocess.getstatusoutput("nvidia-smi -L")
    return status == 0 and "GPU" in listing


def usable_extras(requested: "list[str]") -> "set[str]":
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return {extra for extra in requested if extra != "gpu" or (not hidden and has_nvidia_driver())}


def find_python() -> str:
    """This Python, if it is the one in `.python-version`, or else that one from the PATH."""
    for name in filter(shutil.which, (sys.executable, f"python{WANTED}")):
        asked = subprocess.run([name, "-c", PROBE], cwd=ROOT, capture_output=True)
        if asked.stdout.decode().split() == [WANTED, "False"]:
            return name
    sys.exit(
        f"tf-tpp needs Python {WANTED}, the latest that TensorFlow has a build for, and not a free-threaded one. "
        f"This is {sys.version.split()[0]}, and there is no such python{WANTED} on the PATH. Install it, "
        f"or name it as in: PYTHON=/path/to/python{WANTED} ./run_all.sh"
    )


def ensure(extras: "set[str]") -> None:
    python = VENV / "bin" / "python"
    inputs = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()).hexdigest()
    stamp = json.loads(STAMP.read_text()) if STAMP.exists() else {}
    adds_cuda = "gpu" in extras and "gpu" not in stamp.get("extras", ())
    # A virtual environment holds absolute paths, so one that was moved is made anew, as is one without our Python.
    if stamp.get("root") != str(ROOT) or stamp.get("python") != WANTED or not python.exists():
        if subprocess.run([find_python(), "-m", "venv", "--clear", str(VENV)], cwd=ROOT).returncode:
            sys.exit("Making .venv failed; Python's message is above.")
    elif stamp["inputs"] == inputs and extras <= set(stamp["extras"]):
        return
    else:
        extras = extras | set(stamp["extras"])
    print("Installing tf-tpp and its pinned dependencies into .venv (once; a minute or two) ...", file=sys.stderr)
    if adds_cuda:
        print("With CUDA libraries, which are gigabytes. CUDA_VISIBLE_DEVICES= does without them.", file=sys.stderr)
    project = f"{ROOT}[{','.join(sorted(extras))}]" if extras else str(ROOT)
    # --compile: bytecode halves TensorFlow's import time.
    install = [str(python), "-m", "pip", "install", "--quiet", "--compile", "-c", str(PINS), "-e", project]
    if subprocess.run(install, stdout=sys.stderr).returncode:
        sys.exit("Installing into .venv failed; pip's message is above.")
    STAMP.write_text(json.dumps({"root": str(ROOT), "python": WANTED, "inputs": inputs, "extras": sorted(extras)}))


if __name__ == "__main__":
    ensure(usable_extras(sys.argv[1:]))
