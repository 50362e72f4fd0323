"""Opening a file, whatever its format. The format is told from the content, so that standard input works too."""

import codecs
import gzip
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, TextIO

from tf_tpp.data.table import Table, show
from tf_tpp.errors import InputError
from tf_tpp.reading import binary_formats
from tf_tpp.reading.delimited import delimited_table
from tf_tpp.reading.json_formats import is_json, json_table
from tf_tpp.reading.memetracker import is_memetracker, memetracker_table

_BINARY = (b"PK\x03\x04", b"PAR1", b"\x93NUMPY")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a]")
_PICKLE = (
    "this is a pickle, and loading one can run any code, so tf-tpp never does. If you trust it, convert it: "
    "pandas.DataFrame(pandas.read_pickle(FILE)).to_csv('events.csv') for a table, or json.dump for EasyTPP's lists."
)


@contextmanager
def open_table(
    path: Path, *, separator: str | None, decimal: str | None, encoding: str | None, sheet: str | None, skip: int | None
) -> Iterator[Table]:
    with ExitStack() as stack:

        def spooled(stream: IO[bytes] | gzip.GzipFile) -> Path:
            """A copy on disk, for what can be read only once or only in order."""
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "events"
            with copy.open("wb") as target:
                shutil.copyfileobj(stream, target)
            return copy

        if path.suffix.lower() in (".pkl", ".pickle") and path.exists():
            raise InputError(_PICKLE)
        if str(path) == "-":
            path = spooled(sys.stdin.buffer)
        elif path.is_fifo():
            path = spooled(stack.enter_context(path.open("rb")))
        with path.open("rb") as stream:
            opener: Any = gzip.open if stream.read(2) == b"\x1f\x8b" else open
        with opener(path, "rb") as stream:
            magic = stream.read(8)
            if opener is gzip.open and magic.startswith(_BINARY):
                stream.seek(0)
                path = spooled(stream)

        def open_text() -> TextIO:
            # A byte that does not decode matters only in a column that is used, and is refused there.
            codec = codecs.lookup(encoding or "utf-8").name
            return opener(path, "rt", encoding="utf-8-sig" if codec == "utf-8" else codec, errors="replace")

        if magic.startswith(b"PK\x03\x04"):
            yield binary_formats.excel_table(path, sheet, skip)
        elif magic.startswith(b"PAR1"):
            yield binary_formats.parquet_table(path)
        elif magic.startswith(b"\x93NUMPY"):
            yield binary_formats.npy_table(path)
        elif re.match(rb"\x80[\x02-\x05]", magic):
            raise InputError(_PICKLE)
        else:
            try:
                with open_text() as text:
                    head = text.read(1 << 16)
            except (LookupError, UnicodeError):
                raise InputError(f"{show(encoding)} is not its encoding. Try --encoding cp1252 or utf-16.") from None
            _refuse_other_content(head, separator)
            if is_json(head):
                yield json_table(open_text, sheet, skip)
            elif is_memetracker(head):
                yield memetracker_table(open_text)
            else:
                yield delimited_table(open_text, separator, skip, decimal)


def _refuse_other_content(head: str, separator: str | None) -> None:
    if sum(character != separator for character in _CONTROL.findall(head)) > len(head) / 20:
        raise InputError(
            "this is neither UTF-8 text nor xlsx, Parquet, .npy or gzip. "
            "Save it as CSV or, if it is text in UTF-16, give --encoding utf-16."
        )
    if re.match(r"(?i)\s*<(!doctype|html|\?xml)", head):
        raise InputError("this is a web page or XML, not a table. Download the raw file, or export it as CSV.")
