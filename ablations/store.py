"""A study's folder: one result file per run under `runs/`, and a `study.json` that says whose results they are."""

import hashlib
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import filelock

from ablations.grid import FIELDS, PROCESSES, Run, Setting
from tf_tpp.errors import InputError
from tf_tpp.files import write_text

FORMAT = 1  # of study.json and the result files
PROTOCOL = 1  # raise it when a change alters any run's numbers
LEFTOVERS = f".{'[0-9a-f]' * 32}.partial*"  # what `atomic_path` leaves behind when its process is killed
OUTPUTS = ("results.csv", "verdicts.csv", "tests.csv", "report.html", "README.md", "figures", "tables", "tensorboard")

Result = dict[str, Any]


def run_of(result: Result) -> Run:
    """The run that gave `result`. A field that was added since it was stored has its default."""
    return Run(Setting(**{name: result[name] for name in FIELDS if name in result}), result["process"], result["seed"])


def to_json(value: Any) -> str:
    """Strict JSON: a NaN or an infinity becomes null."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None))


def describe_data(data: dict[str, Any], processes: Sequence[str] = PROCESSES) -> str:
    synthetic = "each synthetic process" if set(processes) == set(PROCESSES) else " and of ".join(processes)
    origin = f"{data['name']} (checksum {data['sha256'][:8]})" if data["source"] == "file" else synthetic
    return f"{data['events']:,} events of {origin}"


@dataclass(frozen=True)
class Study:
    """The results, in `folder`, of one protocol on one source and size of `data`."""

    folder: Path
    data: dict[str, Any]
    protocol: int = PROTOCOL

    @classmethod
    def open(cls, folder: Path) -> Study:
        path = folder / "study.json"
        try:
            manifest = json.loads(path.read_text(encoding="utf-8"))
            if manifest["format"] > FORMAT:
                raise InputError(
                    f"{folder} was written by a newer tf-tpp. Upgrade, or choose another folder with --out."
                )
            return cls(folder, manifest["data"], manifest["protocol"])
        except (OSError, json.JSONDecodeError, UnicodeError, KeyError, TypeError) as error:
            raise InputError(f"{path} is missing or is not a study's. Choose another folder with --out.") from error

    @property
    def manifest(self) -> dict[str, Any]:
        return {"format": FORMAT, "protocol": self.protocol, "data": self.data}

    @property
    def synthetic(self) -> bool:
        return bool(self.data["source"] == "synthetic")

    def check_folder(self) -> None:
        """Refuse a folder that holds other results, or files of the user's that a study would overwrite."""
        if not (self.folder / "study.json").exists():
            if taken := [name for name in OUTPUTS if (self.folder / name).exists()]:
                raise InputError(f"{self.folder} is not a study, yet has {taken[0]}. Choose another folder with --out.")
            return
        held = Study.open(self.folder)
        if held.data != self.data:
            raise InputError(
                f"{self.folder} holds results for {describe_data(held.data)}, not for {describe_data(self.data)}. "
                "Choose another folder with --out."
            )
        if held.protocol != self.protocol:
            raise InputError(
                f"{self.folder} holds results of protocol {held.protocol}, which cannot be mixed with protocol "
                f"{self.protocol}. Choose another folder with --out, or read the old ones with --report."
            )

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Hold the folder for writing. The system frees the lock however this process ends."""
        self.check_folder()
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.folder / ".lock", blocking=False).acquire()
        except filelock.Timeout:
            raise InputError(f"Another study is running in {self.folder}. Wait for it, or use --out.") from None
        with lock:
            self.check_folder()
            write_text(self.folder / "study.json", json.dumps(self.manifest, indent=2) + "\n")
            (self.folder / "runs").mkdir(exist_ok=True)
            for leftover in self.folder.rglob(LEFTOVERS):
                leftover.unlink()
            yield

    def _header(self, run: Run) -> dict[str, Any]:
        study = {"protocol": self.protocol, "data": self.data}
        return study | {"process": run.process, "seed": run.seed} | asdict(run.setting)

    def path(self, run: Run) -> Path:
        # Only fields that differ from the default count, so that adding a field to Setting renames nothing.
        key = [self.protocol, self.data, run.process, run.seed, run.setting.model, run.setting.changes]
        digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()[:12]
        words = [run.process if self.synthetic else "file", *run.setting.label.split(), f"seed{run.seed}", digest]
        return self.folder / "runs" / f"{'-'.join(words)}.json"

    def save(self, run: Run, outcome: dict[str, Any]) -> Result:
        text = to_json({"format": FORMAT} | self._header(run) | outcome)
        write_text(self.path(run), text + "\n")
        return dict(json.loads(text))

    def load(self) -> dict[Run, Result]:
        """Every result of this study. A file that is damaged or another study's is named and left out."""
        results = {}
        for path in sorted((self.folder / "runs").glob("[!.]*.json")):
            try:
                result = json.loads(path.read_text(encoding="utf-8"))
                run = run_of(result)
                result = asdict(run.setting) | result
                ours = path == self.path(run) and self._header(run).items() <= result.items() and "status" in result
            except ValueError, KeyError, TypeError:
                ours = False
            if ours:
                results[run] = result
            else:
                print(f"Leaving out {path}: it is damaged, or not a result of this study.", file=sys.stderr)
        return results
