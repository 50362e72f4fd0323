"""A study in two small files, `results.csv` and `curves.json.xz`, from which its folder can be made again."""

import json
import lzma
from pathlib import Path

import pandas as pd

from ablations.analysis.results import COLUMNS
from ablations.store import Result, Study, run_of
from tf_tpp.files import atomic_path, write_csv

# The wheel carries docs/study inside the package; a checkout has the one copy in docs/.
PUBLISHED = Path(__file__).parent / "published"
if not PUBLISHED.exists():
    PUBLISHED = Path(__file__).parent.parent / "docs" / "study"

DETAILS = ("curve", "trace", "versions")


def write_results(folder: Path, runs: pd.DataFrame) -> None:
    write_csv(folder / "results.csv", runs[list(COLUMNS)])


def pack(study: Study, results: list[Result], runs: pd.DataFrame, folder: Path) -> None:
    details = {run_of(result).label: {key: result[key] for key in DETAILS if key in result} for result in results}
    write_results(folder, runs)
    with atomic_path(folder / "curves.json.xz") as temporary:
        temporary.write_bytes(lzma.compress(json.dumps(study.manifest | {"runs": details}, sort_keys=True).encode()))


def unpack(folder: Path, out: Path) -> tuple[Study, list[Result]]:
    """The archive in `folder`, as a study that would live in `out`, and its results."""
    archive = json.loads(lzma.decompress((folder / "curves.json.xz").read_bytes()))
    rows = pd.read_csv(folder / "results.csv").drop(columns="std_mnll")
    results = [row | archive["runs"][run_of(row).label] for row in rows.to_dict("records")]
    return Study(out, archive["data"], archive["protocol"]), results
