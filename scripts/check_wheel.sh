#!/usr/bin/env bash
# Build the wheel, install it alone in a clean environment outside the checkout, and run every command there.
# It needs .venv. With an argument, such as git+file:///path/to/tf-tpp, install that instead.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
"$root/.venv/bin/python" -m venv env  # for its version of Python
PATH=$work/env/bin:$PATH

if [[ $# == 0 ]]; then
  pip wheel --quiet --no-deps -w dist "$root"
  set -- dist/*.whl
fi
pip install --quiet -c "$root/constraints.txt" "$1"

python - 2>imports.log <<'PY' || { cat imports.log; exit 1; }
import importlib, pkgutil, sys
for name in ("original_port", "tf_tpp", "ablations"):
    package = importlib.import_module(name)
    assert package.__file__.startswith(sys.prefix), package.__file__
    for module in pkgutil.walk_packages(package.__path__, f"{name}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
PY
# As from a Jupyter cell, whose plotting backend this environment lacks.
export MPLBACKEND=module://matplotlib_inline.backend_inline
echo '{"cells": []}' >code.ipynb
while read -r -a line; do
  echo "+ ${line[*]}"
  "${line[@]}" </dev/null >output.log 2>&1 || { cat output.log; exit 1; }
done <<'COMMANDS'
tf-tpp --version
tf-tpp simulate hawkes1 -n 1000 -o events.csv
tf-tpp info events.csv
tf-tpp compare events.csv --models nn,hawkes
tf-tpp fit events.csv -o model.keras
tf-tpp check model.keras events.csv -o check.html
tf-tpp score model.keras events.csv --per-event scores.csv
tf-tpp predict model.keras events.csv
tf-tpp forecast model.keras events.csv --horizon 20 --plot fan.png
tf-tpp simulate model.keras -n 100 -o new.csv
tf-tpp backtest events.csv --horizon 20 --model hawkes --folds 2
python -m original_port demo1 --process hawkes1 --events 500
python -m original_port diff code.ipynb -o diff.html
python -m ablations --quick --axes models --models nn --events 1000
python -m ablations --published
COMMANDS
echo "The installed package works."
