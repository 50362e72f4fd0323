"""Excel workbooks, Parquet and NumPy arrays."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tf_tpp.data.limits import check_columns
from tf_tpp.data.spelling import Spelling
from tf_tpp.data.table import Row, Table, listing, show, typed_table
from tf_tpp.errors import InputError
from tf_tpp.reading.header import grid_table


@contextmanager
def damage(kind: str, advice: str = "Get the whole file, or save it as CSV.") -> Iterator[None]:
    """These libraries raise errors of every type on a damaged file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"the {kind} data are damaged or cut short ({show(error)}). {advice}") from error


def excel_table(path: Path, spelling: Spelling) -> Table:
    import openpyxl  # slow to import, and most files are not workbooks

    def rows(page: Any) -> Iterator[Row]:
        with damage("xlsx"):
            page.reset_dimensions()  # some programs store a wrong size
            for number, values in enumerate(page.iter_rows(values_only=True), 1):
                yield number, [_cell_text(value) for value in values] or [""]

    with damage("xlsx"):
        pages = openpyxl.load_workbook(BytesIO(path.read_bytes()), read_only=True, data_only=True).worksheets
    tables, wanted = {}, (spelling.sheet or "").strip().lower()
    errors = [InputError(f"there is no sheet {show(wanted)}. The sheets are {listing([p.title for p in pages])}.")]
    for page in (p for p in pages if (p.title.strip().lower() == wanted if wanted else p.sheet_state == "visible")):
        try:
            tables[page.title] = grid_table(f"xlsx, sheet {show(page.title)}", partial(rows, page), spelling)
        except InputError as error:
            errors.insert(-1, error)
    filled = [name for name, table in tables.items() if len(table.sample) > 2] or list(tables)  # not a page of notes
    if len(filled) != 1:
        raise InputError(f"the sheets {listing(filled)} all hold tables. Choose with --sheet.") if filled else errors[0]
    return tables[filled[0]]


def _cell_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**63:
        value = int(value)
    return "" if value is None else str(value.total_seconds() if isinstance(value, timedelta) else value).strip()


def parquet_table(path: Path) -> Table:
    from pyarrow.parquet import ParquetFile

    def parts(columns: list[int], size: int) -> Iterator[list[pa.Array]]:
        wanted = [names[column] for column in columns]
        with damage("Parquet"), ParquetFile(path, coerce_int96_timestamp_unit="us") as file:
            instants = {column.name for column in file.schema if column.physical_type == "INT96"}  # as Spark writes
            for batch in file.iter_batches(size, columns=wanted, use_threads=False):
                yield [batch[n].cast(pa.timestamp("us", "UTC")) if n in instants else batch[n] for n in wanted]

    with damage("Parquet"), ParquetFile(path) as file:
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        return typed_table("Parquet", names, parts, file.metadata.num_rows)


def npy_table(path: Path) -> Table:
    with damage("NumPy", "Or they are Python objects, whose pickles are never loaded: save numbers or datetime64."):
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    array = array[0] if array.ndim == 2 and len(array) == 1 else array
    if array.ndim not in ((1,) if array.dtype.names else (1, 2)) or not array.size:
        raise InputError(f"the array has shape {array.shape}. Save one time per event, or one row per event.")
    check_columns(array[0].size)
    data = [array[name] for name in array.dtype.names or ()] or list(array.reshape(len(array), -1).T)

    def parts(columns: list[int], size: int) -> Iterator[list[np.ndarray]]:
        for first in range(0, len(array), size):
            yield [data[c][first : first + size].astype(data[c].dtype.newbyteorder("=")) for c in columns]

    with damage("NumPy"):
        return typed_table("NumPy array", [*(array.dtype.names or [""] * len(data))], parts, len(array))
