"""A study in two small files, `results.csv` and `curves.json.xz`, from which its folder can be made again."""

import json
import lzma
from pathlib import Path

import pandas as pd

from ablations.analysis.results import COLUMNS, DETAILS
from ablations.store import Result, Study, run_of
from tf_tpp.files import atomic_path, write_csv

# The wheel carries docs/study inside the package; a checkout has the one copy in docs/.
PUBLISHED = Path(__file__).parent / "published"
if not PUBLISHED.exists():
    PUBLISHED = Path(__file__).parent.parent / "docs" / "study"

PACKED = (*DETAILS, "versions")


def write_results(folder: Path, runs: pd.DataFrame) -> None:
    write_csv(folder / "results.csv", runs[list(COLUMNS)])


def read_results(path: Path) -> list[Result]:
    """The rows of a table of results, without their blank cells. A missing score is None, as in a result file."""
    rows = pd.read_csv(path, dtype={"epochs": "Int64"}).drop(columns="std_mnll")
    return [{"mnll": None} | {k: v for k, v in row.items() if pd.notna(v)} for row in rows.to_dict("records")]


def pack(study: Study, results: list[Result], runs: pd.DataFrame, folder: Path) -> None:
    details = {run_of(result).label: {key: result[key] for key in PACKED if key in result} for result in results}
    write_results(folder, runs)
    with atomic_path(folder / "curves.json.xz") as temporary:
        temporary.write_bytes(lzma.compress(json.dumps(study.manifest | {"runs": details}, sort_keys=True).encode()))


def unpack(folder: Path, out: Path) -> tuple[Study, list[Result]]:
    """The archive in `folder`, as a study that would live in `out`, and its results."""
    archive = json.loads(lzma.decompress((folder / "curves.json.xz").read_bytes()))
    results = [row | archive["runs"][run_of(row).label] for row in read_results(folder / "results.csv")]
    return Study(out, archive["data"], archive["protocol"]), results
