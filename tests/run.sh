#!/usr/bin/env bash
# Run the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
"${PYTHON:-python3}" scripts/environment.py dev cluster
exec .venv/bin/python -m pytest -n 2 --dist loadfile "$@"
