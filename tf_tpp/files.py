"""Writing files so that a reader sees the old content or the new, never a part."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timezone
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


def write_csv(path: Path, frame: "pd.DataFrame") -> None:
    """Write a table at full precision, with an apostrophe before any text that a spreadsheet would run."""
    safe = frame.rename(columns=escape_formula)
    for position, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, position]
        if dtype.kind == "O":
            if escaped := {text: escape_formula(text) for text in column.unique() if escape_formula(text) is not text}:
                safe.isetitem(position, column.astype(object).replace(escaped))
        elif dtype.kind == "f":  # Arrow spells numbers several times as fast as pandas
            safe.isetitem(position, column.astype("float64[pyarrow]").astype("utf8[pyarrow]"))
        elif getattr(dtype, "tz", None):
            safe.isetitem(position, _zoned_dates(column))
    with atomic_path(path) as temporary:
        safe.to_csv(temporary, index=False, lineterminator="\n")


def _zoned_dates(column: "pd.Series") -> "pd.Series":
    """The wall clock and its offset from UTC, which pandas would spell date by date."""
    wall = column.dt.tz_localize(None)
    offsets = wall - column.dt.tz_convert(None)
    names = {offset: str(timezone(offset)).removeprefix("UTC") or "+00:00" for offset in offsets.dropna().unique()}
    return wall.astype(str).str.replace(r"^(.{10})$", r"\1 00:00:00", regex=True) + offsets.map(names).astype(str)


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
