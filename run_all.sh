#!/usr/bin/env bash
# Run the ablation study. `./run_all.sh --help` lists the options.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
extra=gpu  # gigabytes of CUDA libraries, so only for a command that trains on this machine
for option in "$@"; do
  case $option in
    --scheduler | --scheduler=*) extra=cluster; break ;;
    -h | --help | --published | --report | --dry-run) extra= ;;
  esac
done
"${PYTHON:-python3}" "$root/scripts/environment.py" ${extra:+"$extra"}
exec "$root/.venv/bin/python" -m ablations "$@"
