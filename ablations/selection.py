"""From the command line's words to the runs and the events that they mean."""

import difflib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import tf_tpp
from ablations.grid import AXES, DEFAULT, EVERY_AXIS, FIELDS, MODELS, OURS, Run, Setting, axis_cells, product_cells
from ablations.sources import Recorded, Source
from tf_tpp.errors import InputError

MAX_EVENTS = 2_000_000  # a run holds every window in memory, about 1 GB at this size
MAX_RUNS = 100_000
RANGES = {
    "train_size": (0.001, 0.8),
    "learning_rate": (1e-9, 1000),
    "layers": (1, 32),
    "units": (1, 4096),
    "time_step": (1, 200),
}


def known(word: str, choices: Collection[str], option: str) -> str:
    """`word` in the spelling of `choices`, or an error that suggests the nearest."""
    name = word.strip().lower().replace("-", "_")
    if name not in choices:
        guess = "".join(f" Did you mean {match}?" for match in difflib.get_close_matches(name, choices, 1))
        raise InputError(f"{option}: there is no {word!r}.{guess} The choices are {', '.join(choices)}.")
    return name


def names(text: str | None, choices: Collection[str], option: str) -> list[str]:
    """The comma-separated names in `text`, or all the choices if there is no text."""
    return list(choices if text is None else dict.fromkeys(known(word, choices, option) for word in text.split(",")))


def _field_value(field: str, word: str) -> Any:
    if field not in RANGES:
        return known(word, next(axis.values for axis in EVERY_AXIS.values() if axis.field == field), f"--set {field}")
    kind, (low, high) = type(getattr(DEFAULT, field)), RANGES[field]
    try:
        if low <= (value := kind(word)) <= high:
            return value
    except ValueError:
        pass
    wanted = "a whole number" if kind is int else "a number"
    raise InputError(f"--set {field}: {word!r} is not {wanted} from {low:g} to {high:g}.")


def choose_cells(axes: str | None, models: str | None, assignments: Sequence[str]) -> list[Setting]:
    chosen_models = names(models, MODELS, "--models")
    if not assignments:
        chosen_axes = list(AXES) if axes is None else names(axes, EVERY_AXIS, "--axes")
        if cells := axis_cells(chosen_axes, [*chosen_models, OURS]):
            return cells
        raise InputError(f"--axes {axes} varies the nn model only, which --models {models} leaves out.")
    values: dict[str, list[Any]] = {"model": chosen_models} if models else {}
    for assignment in assignments:
        name, _, words = assignment.partition("=")
        field = known(name, FIELDS, "--set")
        if field in values:
            raise InputError(f"--set: {field} is given twice. List its values once, as in --set units=16,32.")
        values[field] = [_field_value(field, word) for word in words.split(",")]
    if "without" in values:
        if len(values) > 1:
            raise InputError(f"--set without belongs to the {OURS} model, which takes no other field or --models.")
        values["model"] = [OURS]
    if np.prod([len(options) for options in values.values()], dtype=float) > MAX_RUNS:
        raise InputError(f"--set asks for more than {MAX_RUNS:,} settings, which is the limit.")
    return product_cells(values)


def read_source(path: Path, reading: dict[str, Any], last: int | None) -> tuple[Recorded, list[str]]:
    """The `last` events of a user's file, or all, and the reader's notices."""
    events = tf_tpp.read_events(path, **reading)
    keep = np.sort(np.argsort(events.times, kind="stable")[-(last or len(events)) :])
    if len(keep) > MAX_EVENTS:
        raise InputError(f"{path} has {len(keep):,} events; a study takes up to {MAX_EVENTS:,}. Give --events N.")
    starts = np.flatnonzero(np.diff(events.owners[keep], prepend=-1))
    gaps = np.diff(events.times[keep], prepend=np.nan)
    gaps[starts] = np.nan
    offsets, begins = np.append(starts, len(keep)), float(events.times[keep[0]])
    return Recorded(path.stem, events.unit, gaps, offsets, events.scale, begins), events.notices


def check_size(runs: Sequence[Run], source: Source) -> None:
    """Refuse, before any worker starts, a study that is too large or has too little to train on."""
    if len(runs) > MAX_RUNS:
        raise InputError(f"These options ask for {len(runs):,} runs; the limit is {MAX_RUNS:,}.")
    for train_size, time_step in sorted({(run.setting.train_size, run.setting.time_step) for run in runs}):
        if isinstance(source, Recorded):
            gaps = source.gaps[source.parts(train_size)[0]]
            if len(gaps) > time_step and np.ptp(gaps) <= 1e-6 * gaps.mean():
                raise InputError(f"The training gaps of {source.name} are all equal, so there is nothing to model.")
            training_gaps = len(gaps)
        else:
            training_gaps = int(train_size * source.events) - 1
        if training_gaps < time_step + 3:
            raise InputError(
                f"{source.events:,} events are too few: at train_size {train_size} they give {max(training_gaps, 0)} "
                f"gaps to train on, and time_step {time_step} needs {time_step + 3}. Use more events or fewer --axes."
            )
