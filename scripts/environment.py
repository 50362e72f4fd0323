"""Make `.venv` if it is missing or stale. Needs only Python; `run_all.sh` and `tests/run.sh` both start here.

Usage: python3 scripts/environment.py [EXTRA ...]. The extra `gpu` is installed only where an NVIDIA driver answers.
Any Python from 3.6 on can run this file, so that one that is too old is told so.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STAMP = VENV / "tf-tpp.json"
PINS = ROOT / "constraints.txt"
MINORS = range(11, 15)  # of Python 3: those on which the pins resolve


def has_nvidia_driver() -> bool:
    status, listing = subprocess.getstatusoutput("nvidia-smi -L")
    return status == 0 and "GPU" in listing


def usable_extras(requested: "list[str]") -> "set[str]":
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return {extra for extra in requested if extra != "gpu" or (not hidden and has_nvidia_driver())}


def require_python(minor: int, free_threaded: bool = False) -> None:
    if minor > MINORS[-1]:
        cause = "the pinned TensorFlow has no build for it"
    elif minor < MINORS[0]:
        cause = f"Keras, pandas, NumPy and SciPy need 3.{MINORS[0]} or later"
    elif free_threaded:
        cause = "it is free-threaded, and TensorFlow has no such build"
    else:
        return
    names = [f"python3.{other}" for other in reversed(MINORS)]
    example = next(filter(shutil.which, names), names[0])
    sys.exit(
        f"tf-tpp cannot be installed on this Python 3.{minor}: {cause}. "
        f"Name one from 3.{MINORS[0]} to 3.{MINORS[-1]}, as in: PYTHON={example} ./run_all.sh"
    )


def ensure(extras: "set[str]") -> None:
    python = VENV / "bin" / "python"
    inputs = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + PINS.read_bytes()).hexdigest()
    stamp = json.loads(STAMP.read_text()) if STAMP.exists() else {}
    adds_cuda = "gpu" in extras and "gpu" not in stamp.get("extras", ())
    # A virtual environment holds absolute paths, so one that was moved or has lost its Python is made anew.
    if stamp.get("root") != str(ROOT) or not python.exists():
        require_python(sys.version_info.minor, bool(sysconfig.get_config_var("Py_GIL_DISABLED")))
        venv.create(VENV, clear=True, with_pip=True, symlinks=True)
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
    STAMP.write_text(json.dumps({"root": str(ROOT), "inputs": inputs, "extras": sorted(extras)}))


if __name__ == "__main__":
    ensure(usable_extras(sys.argv[1:]))
