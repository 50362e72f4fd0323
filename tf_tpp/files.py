"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from tf_tpp.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# Text that a spreadsheet would run as a formula. Leading apostrophes are included so that the escape can be undone.
_FORMULA = re.compile(r"(?!-[\d.]+\Z)['\s]*[=+\-@]")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, with the same suffix, that replaces `path` if the block succeeds."""
    temporary = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    except OSError as error:
        if str(error.filename) == str(temporary):
            error.filename = str(path)  # the name that the user knows
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Write a table at full precision, with an apostrophe before any text that a spreadsheet would run."""
    from tf_tpp.csv_text import csv_lines  # pandas and Arrow are slow to import, and --help does not need them

    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.writelines(csv_lines(frame, escape_formula))


def check_page_output(output: Path | None, *inputs: Path) -> None:
    check_output(output, *inputs)
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The output is a page, so its name must end in .html. Use -o {output.with_suffix('.html')}.")


def input_name(source: object) -> str:
    """What messages call a path, an open file, a table, or a list of them."""
    if isinstance(source, list | tuple):
        return "".join(map(input_name, source[:1])) + (f" and {len(source) - 1:,} more" if source[1:] else "")
    if isinstance(source, str | os.PathLike):
        return "standard input" if str(source) == "-" else str(source)
    return str(getattr(source, "name", "the open file")) if hasattr(source, "read") else "the table"


def escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def check_output(output: Path | None, *inputs: Path | str | None) -> None:
    """Refuse, before any work is done, an output that cannot be written or that would replace one of the inputs."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise InputError(f"Cannot write {output}: there is no folder {output.parent}. Create it, or write elsewhere.")
    if output.exists() and not output.is_file():
        raise InputError(f"Cannot write {output}: it is a folder or a device. Give the name of a file.")
    inside = output.resolve().parents  # a folder's files are inputs too
    for source in filter(None, inputs):
        source = "/dev/stdin" if str(source) == "-" else source
        if output.exists() and os.path.exists(source) and any(map(Path(source).samefile, [output, *inside])):
            raise InputError(f"{output} is also an input, and writing would destroy it. Choose another output name.")
