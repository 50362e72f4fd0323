"""Several files as one table, with their columns matched by name."""

import re
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import SAMPLE_ROWS, Skipped, Table, listing
from tf_tpp.errors import EmptyError, InputError
from tf_tpp.reading.formats import open_table


def union_table(files: list[tuple[str, Path]], spelling: Spelling, by_file: bool, place: list[str]) -> Table:
    """Parquet's `key=value` folders add columns, as `by_file` adds `file`. `place` is set to the file being read."""
    parts = []
    for name, path in files:
        place[:] = [name]
        with suppress(EmptyError) if files[1:] else nullcontext():
            table = open_table(path, spelling)
            if len(table.sample):
                parts.append((name, table, _columns(table, name, by_file)))
    place.clear()
    if not parts:
        raise EmptyError
    first, every = parts[0][1], list(dict.fromkeys(key for _, _, keys in parts for key in keys))
    if len(files) == 1 and len(every) == len(first.names):
        return first

    def batches(columns: list[int], skipped: Skipped, sampling: bool = False) -> Iterator[pd.DataFrame]:
        for name, table, keys in parts:
            place[:], skipped.file = [name], name
            if not sampling and (lacking := [every[c][0] for c in columns if every[c] not in keys and every[c][0]]):
                raise InputError(f"it lacks the column {listing(lacking)}, which other files have. Read it apart.")
            found = {column: keys.get(every[column], "") for column in columns}  # a position, or the one value
            own = [key for key in found.values() if isinstance(key, int)]
            for frame in [table.sample] if sampling else table.batches(own or [0], skipped):
                yield pd.DataFrame({c: frame[key] if key in own else key for c, key in found.items()}, frame.index)
        place.clear()

    union = Table(first.format, [name for name, _ in every], batches, first.defaults, sum(p[1].rows for p in parts))
    union.sample = pd.concat(batches(list(range(len(every))), Skipped(), sampling=True))[:SAMPLE_ROWS]
    return union


def _columns(table: Table, name: str, by_file: bool) -> dict[tuple[str, int], int | str]:
    """Each column's position or its one value, by its name and how many before it have that name."""
    folders = re.findall(r"([^/\\=]+)=([^/\\]*)[/\\]", name) if table.format == "Parquet" else []
    added = {(key, 0): unquote(value).removeprefix("__HIVE_DEFAULT_PARTITION__") for key, value in folders}
    own = {(title, table.names[:column].count(title)): column for column, title in enumerate(table.names)}
    return {**own, **added, **({("file", 0): name} if by_file else {}), **own}
