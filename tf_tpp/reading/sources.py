"""From what the user gives (paths, folders, archives, streams) to plain files on disk."""

import glob
import gzip
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from tf_tpp.data.limits import check_unpacked
from tf_tpp.errors import InputError
from tf_tpp.files import input_name
from tf_tpp.reading.binary_formats import damage
from tf_tpp.reading.xes import refuse_entities

File = tuple[str, Path]  # its name for the user, and where its bytes are
_NOT_DATA = re.compile(r"(?i)(^|/)([._][^/=]*(/|$)|(readme|licen[sc]e)[^/]*$)|/$")


def plain_files(source: Any, scratch: str) -> Iterator[File]:
    """The files in a source. What is packed, or can be read only once, is copied into the folder `scratch`."""
    name = input_name(source)
    if hasattr(source, "read") or str(source) == "-":
        path = _copy(sys.stdin.buffer if str(source) == "-" else source, scratch)
    elif (path := Path(source).expanduser()).is_fifo():
        with path.open("rb") as stream:
            path = _copy(stream, scratch)
    elif path.is_dir() or (not path.exists() and glob.glob(str(path))):
        inside = [f for f in path.rglob("*") if f.is_file() and not _NOT_DATA.search(f.relative_to(path).as_posix())]
        for file in sorted(inside if path.is_dir() else map(Path, glob.glob(str(path)))):
            yield from plain_files(file, scratch)
        return
    yield from _unpacked(name, path, scratch, [path.stat().st_size])


def _unpacked(name: str, path: Path, scratch: str, sizes: list[int], depth: int = 0) -> Iterator[File]:
    """`sizes` are that of the outermost file, and those of all that has been unpacked from it."""
    if depth > 3:
        raise InputError("it is packed more than 3 times over, which is the limit. Unpack it yourself.")
    with path.open("rb") as raw:
        if raw.peek(2).startswith(b"\x1f\x8b"):
            with damage("gzip"), gzip.open(raw) as stream:
                packed = (lambda: sizes[0]) if depth else raw.tell
                path = _copy(stream, scratch, lambda size: check_unpacked(sum(sizes[1:]) + size, packed()))
            sizes.append(path.stat().st_size)
            yield from _unpacked(name, path, scratch, sizes, depth + 1)
        elif raw.peek(4).startswith(b"PK\x03\x04"):
            with damage("zip"), zipfile.ZipFile(raw) as archive:
                sizes.append(sum(member.file_size for member in archive.infolist()))
                check_unpacked(sum(sizes), sizes[0])
                if "[Content_Types].xml" in (members := sorted(archive.namelist())):  # a workbook
                    yield name, path
                for member in members:
                    if "[Content_Types].xml" in members:
                        refuse_entities(archive.open(member))
                    elif not _NOT_DATA.search(member):
                        copy = _copy(archive.open(member), scratch)
                        yield from _unpacked(f"{name}/{member}", copy, scratch, sizes, depth + 1)
        else:
            yield name, path


def _copy(stream: IO[Any] | gzip.GzipFile, scratch: str, check: Callable[[int], None] = lambda size: None) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as target:
        while chunk := stream.read(1 << 20):
            target.write(chunk.encode(errors="replace") if isinstance(chunk, str) else chunk)
            check(target.tell())
    return Path(target.name)
