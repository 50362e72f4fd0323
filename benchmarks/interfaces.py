"""Each `tf-tpp` command and its Python call, for one model on one generated file."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tf_tpp
from benchmarks.measure import Cost, in_fresh_process, of_call, of_process
from benchmarks.workloads import SHAPES, SHORT

HORIZON, WALKERS = "1h", 100_000  # paths times sequences, in a forecast
LONGEST_PATH = 20_000
Outcome = Cost | str  # a text says why the request was refused


@dataclass(frozen=True)
class Job:
    model: str
    shape: str
    count: int
    file: Path

    @property
    def sequences(self) -> int:
        return 1 if self.shape == "one" else self.count // SHORT

    @property
    def paths(self) -> int:
        return min(1000, WALKERS // self.sequences)

    @property
    def simulated(self) -> int:
        return min(self.count, LONGEST_PATH * self.sequences)

    def run(self, folder: Path) -> dict[str, tuple[Outcome, Outcome]]:
        """By command, its cost and that of its Python call."""
        calls = in_fresh_process(self._calls)
        return {name: (_command(name, *words), calls[name]) for name, words in self._commands(folder).items()}

    def _commands(self, folder: Path) -> dict[str, list[Any]]:
        saved, table = folder / "model.keras", folder / "out.csv"
        read = [self.file, *(f"--{name}={value}" for name, value in SHAPES[self.shape][1].items())]
        ahead = ["--horizon", HORIZON, "--paths", self.paths]
        return {
            "info": read,
            "fit": [*read, "--model", self.model, "-o", saved],
            "score": [saved, self.file, "--per-event", table],
            "check": [saved, self.file, "-o", folder / "check.html"],
            "predict": [saved, self.file, "--json"],
            "forecast": [saved, self.file, *ahead, "-o", table, "--plot", folder / "fan.png"],
            "simulate": [saved, "-n", self.simulated, "--sequences", self.sequences, "-o", table],
            "compare": [*read, "--models", self.model],
            "backtest": [*read, "--model", self.model, *ahead, "--folds", 1],
        }

    def _calls(self) -> dict[str, Outcome]:
        """In one process, with TensorFlow's settings as a user finds them. Each call is the first of its kind."""
        reading, events = of_call(tf_tpp.read_events, self.file, **SHAPES[self.shape][1])
        model, compare, backtest = tf_tpp.PointProcess(self.model), tf_tpp.compare, tf_tpp.backtest
        return {
            "info": reading,
            "fit": _call(model.fit, events),
            "score": _call(model.score, events),
            "check": _call(model.check, events),
            "predict": _call(model.predict, events),
            "forecast": _call(lambda: model.forecast(events, HORIZON, paths=self.paths).to_frame()),
            "simulate": _call(model.simulate, self.simulated, sequences=self.sequences),
            "compare": _call(compare, events, [self.model]),
            "backtest": _call(backtest, events, HORIZON, model=self.model, folds=1, paths=self.paths),
        }


def _command(*words: Any) -> Outcome:
    try:
        return of_process([sys.executable, "-m", "tf_tpp", *words])[0]
    except subprocess.CalledProcessError as error:
        if error.returncode != 2:
            raise
        return error.stderr.strip().splitlines()[-1]


def _call(function: Callable[..., Any], *arguments: Any, **options: Any) -> Outcome:
    try:
        return of_call(function, *arguments, **options)[0]
    except tf_tpp.InputError as error:
        return str(error)
