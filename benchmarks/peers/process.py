"""Running a peer's script in the peers' own environment."""

import json
import subprocess
from pathlib import Path
from typing import Any


def theirs(python: Path, script: str, job: dict[str, Any]) -> dict[str, Any]:
    command = [str(python), "-P", str(Path(__file__).with_name(script))]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])
