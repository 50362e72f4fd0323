"""Tables, times and pictures for people."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tf_tpp.errors import InputError
from tf_tpp.files import atomic_path, check_output, write_csv

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 30
COUNTS = {"mean_count": "{:,.1f}", "low_count": "{:,}", "median_count": "{:,}", "high_count": "{:,}"}
PICTURES = (".png", ".pdf", ".svg")
OTHER_TABLES = (".json", ".jsonl", ".npy", ".parquet", ".xls", ".xlsx")


def spell_time(time: Any) -> str:
    """A date to the second, or a number."""
    if not hasattr(time, "strftime"):
        return f"{time:.10g}"
    return time.strftime("%Y-%m-%d %H:%M:%S %Z").strip() if time == time else "never"  # NaT differs from itself


def print_table(table: pd.DataFrame, formats: dict[str, Any]) -> None:
    """The first rows of the columns in `formats`, each spelt by its function or format string."""
    shown = table[[name for name in formats if name in table]].head(MAX_ROWS).astype(object)
    for name in shown:
        spell = formats[name] if callable(formats[name]) else formats[name].format
        cells = ["–" if value != value else spell(value) for value in shown[name]]
        shown[name] = ["".join(c if c.isprintable() else " " for c in cell) for cell in cells]  # no terminal codes
    click.echo(shown.rename(columns=lambda name: name.removesuffix("_count")).to_string(index=False))
    if len(table) > MAX_ROWS:
        click.echo(f"... and {len(table) - MAX_ROWS:,} more rows; -o and --json give them all.")


def check_outputs(table: Path | None, picture: Path | None, *inputs: Path | None) -> None:
    check_output(table, *inputs)
    check_output(picture, *inputs)
    if table and (str(table) == "-" or table.suffix.lower() in OTHER_TABLES):
        raise InputError(f"Cannot write {table}: tables are written as CSV files. Give a name that ends in .csv.")
    if picture and picture.suffix.lower() not in PICTURES:
        raise InputError(f"Cannot draw {picture}: its name must end in {', '.join(PICTURES)}.")
    if table and picture and table.resolve() == picture.resolve():
        raise InputError(f"The table and the picture would both be written to {table}. Give each its own name.")


def write_outputs(result: Any, table: Path | None, picture: Path | None = None) -> None:
    """Save the result's `to_frame()` and `plot()`, each if it has a path."""
    if table:
        write_csv(table, result.to_frame())
    if picture:
        with atomic_path(picture) as temporary:
            result.plot().figure.savefig(temporary, dpi=110)
    for path in filter(None, (table, picture)):
        click.echo(f"Wrote {path}", err=True)
