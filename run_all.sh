#!/usr/bin/env bash
# Run the ablation study. `./run_all.sh --help` lists the options.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
extras=(gpu)
[[ " $* " == *" --scheduler"* ]] && extras+=(cluster)
"${PYTHON:-python3}" "$root/scripts/environment.py" "${extras[@]}"
exec "$root/.venv/bin/python" -m ablations "$@"
