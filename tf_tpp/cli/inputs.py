"""How commands get their events and their model."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tf_tpp
from original_port.startup import start_tensorflow
from tf_tpp.cli.command_lines import flag
from tf_tpp.cli.output import print_notices
from tf_tpp.files import input_name

if TYPE_CHECKING:
    from tf_tpp.data.events import Events
    from tf_tpp.point_process import PointProcess


def read(files: tuple[Path, ...], seed: int, reading: dict[str, Any]) -> Events:
    events = tf_tpp.read_events(files, seed=seed, **reading)
    print_notices(events.notices)
    return events


def load(model_file: Path) -> PointProcess:
    start_tensorflow()
    return tf_tpp.load(model_file)


def load_and_read(
    model_file: Path,
    files: tuple[Path, ...],
    forget: bool,
    seed: int,
    reading: dict[str, Any],
    after: str | None = None,
) -> tuple[PointProcess, Events]:
    """The model, and the file read as the model's own was, except where the options say otherwise."""
    model = load(model_file)
    remembered = {} if forget else {name: value for name, value in model.reading.items() if name not in reading}
    recalled = " ".join(f"{flag(name)} {value!r}" for name, value in remembered.items())
    try:
        events = read(files, seed, remembered | reading)
    except tf_tpp.InputError as error:
        hint = f" (The model remembers {recalled}; --forget drops that.)" if remembered and files[0].exists() else ""
        raise tf_tpp.InputError(f"{error}{hint}") from error
    return model, events if after is None else events.after(events.to_time(after))


@contextlib.contextmanager
def about(*files: Path | None) -> Iterator[None]:
    """Put the files' names in front of a message about their events."""
    try:
        yield
    except tf_tpp.InputError as error:
        names = ", ".join(input_name(file) for file in files[:3] if file) + (" and more" if any(files[3:]) else "")
        raise tf_tpp.InputError(f"{names}: {error}") from error
