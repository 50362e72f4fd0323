"""How commands get their events and their model."""

import contextlib
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tf_tpp
from tf_tpp.cli.options import Command, file_argument
from tf_tpp.cli.output import print_notices
from tf_tpp.models import MODEL_NAMES

if TYPE_CHECKING:
    from tf_tpp.events import Events
    from tf_tpp.point_process import PointProcess

model_option = click.option(
    "--model", default="multiscale", metavar="NAME", help=f"One of {', '.join(MODEL_NAMES)}; the first by default."
)
now_option = click.option("--now", metavar="TIME", help="Look ahead from here.  [default: --end, or the last event]")
after_option = click.option("--after", metavar="TIME", help="Judge only later events; earlier ones are their history.")
horizon_option = click.option("--horizon", required=True, metavar="H", help="Such as 7D or 12h, or a plain number.")
paths_option = click.option(
    "--paths", type=click.IntRange(1), metavar="N", help="Futures to simulate.  [default: 1000]"
)
OUTPUT = click.Path(path_type=Path)


def model_and_file(command: Command) -> Command:
    """The arguments MODEL and FILE, for `load_and_read`."""
    forget = click.option("--forget", is_flag=True, help="Do not use the reading options that the model remembers.")
    return click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))(
        file_argument(forget(command))
    )


@contextlib.contextmanager
def _stderr_closed() -> Iterator[None]:
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


def start_tensorflow() -> None:
    """Import the models without TensorFlow's start-up messages, which come from C++ and heed no setting."""
    # The networks are too small to gain from threads.
    defaults = {"TF_CPP_MIN_LOG_LEVEL": "3", "TF_NUM_INTRAOP_THREADS": "1", "TF_NUM_INTEROP_THREADS": "1"}
    os.environ.update(defaults | dict(os.environ) | {"KERAS_BACKEND": "tensorflow"})
    with _stderr_closed():
        import_module("tf_tpp.point_process")
        import_module("tensorflow").config.list_physical_devices()


def read(file: Path, seed: int, reading: dict[str, Any]) -> "Events":
    events = tf_tpp.read_events(file, seed=seed, **reading)
    print_notices(events.notices)
    return events


def load(model_file: Path) -> "PointProcess":
    start_tensorflow()
    return tf_tpp.load(model_file)


def load_and_read(
    model_file: Path, file: Path, forget: bool, seed: int, reading: dict[str, Any], after: str | None = None
) -> tuple["PointProcess", "Events"]:
    """The model, and the file read as the model's own was, except where the options say otherwise."""
    model = load(model_file)
    remembered = {} if forget else {name: value for name, value in model.reading.items() if name not in reading}
    recalled = " ".join(f"--{name.replace('_', '-')} {value!r}" for name, value in remembered.items())
    try:
        events = read(file, seed, remembered | reading)
    except tf_tpp.InputError as error:
        hint = f" (The model remembers {recalled}; --forget drops that.)" if remembered and file.exists() else ""
        raise tf_tpp.InputError(f"{error}{hint}") from error
    return model, events if after is None else events.after(events.to_time(after))


@contextlib.contextmanager
def about(*files: Path | None) -> Iterator[None]:
    """Put the files' names in front of a message about their events."""
    try:
        yield
    except tf_tpp.InputError as error:
        names = ", ".join("standard input" if str(file) == "-" else str(file) for file in files if file)
        raise tf_tpp.InputError(f"{names}: {error}") from error
