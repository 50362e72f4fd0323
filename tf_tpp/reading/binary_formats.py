"""Excel workbooks, Parquet and NumPy arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tf_tpp.data.limits import MAX_COLUMNS
from tf_tpp.data.table import SAMPLE_ROWS, Row, Table, listing, show
from tf_tpp.errors import InputError
from tf_tpp.reading.header import grid_table

BATCH_ROWS = 500_000


@contextmanager
def _damage(kind: str, advice: str = "Export it again, or save it as CSV.") -> Iterator[None]:
    """These libraries raise errors of every type on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"it cannot be read as {kind} ({show(error)}); it may be damaged or cut short. {advice}"
        ) from error


def excel_table(path: Path, sheet: str | None, skip: int | None) -> Table:
    import openpyxl  # slow to import, and most files are not workbooks

    @contextmanager
    def workbook() -> Iterator[Any]:
        with _damage("an xlsx workbook", "If it is a zip archive, unpack it."), path.open("rb") as stream:
            yield openpyxl.load_workbook(stream, read_only=True, data_only=True)

    def rows(name: str) -> Iterator[Row]:
        with workbook() as book:
            book[name].reset_dimensions()  # some programs store a wrong size
            for number, values in enumerate(book[name].iter_rows(values_only=True), 1):
                yield number, [_cell_text(value) for value in values] or [""]

    with workbook() as book:
        names = [page.title for page in book.worksheets]
        visible = [page.title for page in book.worksheets if page.sheet_state == "visible"]
    chosen = visible if sheet is None else [name for name in names if name.strip().lower() == sheet.strip().lower()]
    if not chosen:
        raise InputError(f"there is no sheet {show(sheet)}. The sheets are {listing(names)}.")
    tables, errors = {}, []
    for name in chosen:
        try:
            tables[name] = grid_table(f"xlsx, sheet {show(name)}", partial(rows, name), skip)
        except InputError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    filled = [name for name, table in tables.items() if len(table.sample) > 2] or list(tables)  # not a page of notes
    if len(filled) > 1:
        raise InputError(f"the sheets {listing(filled)} all hold tables. Choose one with --sheet.")
    return tables[filled[0]]


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        value = int(value)
    return "" if value is None else str(value.total_seconds() if isinstance(value, timedelta) else value).strip()


def parquet_table(path: Path) -> Table:
    import pyarrow.parquet

    def batches(columns: list[int], size: int = BATCH_ROWS) -> Iterator[pd.DataFrame]:
        with _damage("Parquet"), pyarrow.parquet.ParquetFile(path) as file:
            first = 1
            for batch in file.iter_batches(size, columns=[names[column] for column in columns], use_threads=False):
                frame = pd.DataFrame({column: _series(batch[names[column]]) for column in columns})
                yield frame.set_axis(pd.RangeIndex(first, first + len(batch)))
                first += len(batch)

    with _damage("Parquet"), pyarrow.parquet.ParquetFile(path) as file:
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        rows = file.metadata.num_rows
    if not rows or not names:
        raise InputError("the Parquet file holds no rows of plain values. Check that it is the right file.")
    sample = next(batches(list(range(len(names))), SAMPLE_ROWS))
    return Table("Parquet", [name.strip() for name in names], sample, batches, rows=rows)


def _series(values: pa.Array) -> pd.Series:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type) or pa.types.is_timestamp(values.type) or pa.types.is_duration(values.type):
        return values.to_pandas()
    if pa.types.is_integer(values.type) and not values.null_count:
        return values.to_pandas()
    if pa.types.is_binary(values.type) or pa.types.is_fixed_size_binary(values.type):  # such as UUIDs
        return pd.Series(
            [(value or b"").decode(errors="backslashreplace") for value in values.to_pylist()], dtype="str"
        )
    return pd.Series(values.cast(pa.large_string()).fill_null(""), dtype="str").str.strip()


def npy_table(path: Path) -> Table:
    advice = "Arrays of Python objects are pickles, which are never loaded; save numbers or datetime64 instead."
    with _damage("a NumPy array", advice):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.ndim == 2 and len(array) == 1:
        array = array[0]
    if (
        array.ndim not in (1, 2)
        or not array.size
        or array[0].size > MAX_COLUMNS
        or (array.dtype.names and array.ndim > 1)
    ):
        raise InputError(f"the array has shape {array.shape}. Save one time per event, or one row per event.")
    names = list(array.dtype.names or [""] * array[0].size)
    data = [array[name] for name in names] if array.dtype.names else list(array.reshape(len(array), -1).T)

    def batches(columns: list[int], size: int = BATCH_ROWS) -> Iterator[pd.DataFrame]:
        for first in range(0, len(array), size):
            with _damage("a table of numbers, dates or text"):
                parts = {column: data[column][first : first + size] for column in columns}
                native = {
                    c: p.astype(p.dtype.newbyteorder("=") if p.dtype.kind in "iufMm" else str) for c, p in parts.items()
                }
                frame = pd.DataFrame(native, pd.RangeIndex(first + 1, min(first + size, len(array)) + 1))
            yield frame

    return Table("NumPy array", names, next(batches(list(range(len(names))), SAMPLE_ROWS)), batches, rows=len(array))
