"""Arguments and options that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tf_tpp.cli.command_lines import REPEATED, flag
from tf_tpp.files import check_output
from tf_tpp.models import MODEL_NAMES, VALUE_MODELS

Command = Callable[..., Any]

file_argument = click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path, allow_dash=True)
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, metavar="N", help="Of every random draw.  [default: 0]"
)
model_option = click.option(
    "--model",
    default="multiscale",
    metavar="NAME",
    help=f"One of {', '.join(MODEL_NAMES + VALUE_MODELS)}; the first by default.",
)
now_option = click.option("--now", metavar="TIME", help="Look ahead from here.  [default: the record's end]")
after_option = click.option("--after", metavar="TIME", help="Judge only later events; earlier ones are their history.")
horizon_option = click.option("--horizon", required=True, metavar="H", help="Such as 7D or 12h, or a plain number.")
paths_option = click.option(
    "--paths", type=click.IntRange(1), metavar="N", help="Futures to simulate.  [default: 1000]"
)
OUTPUT = click.Path(path_type=Path)
table_option = click.option("-o", "--output", type=OUTPUT, metavar="OUT.csv", help="Write the table there.")

_READING: dict[str, dict[str, Any]] = {
    "time": {"metavar": "COL[,COL]", "help": "The column of times, by name or by position from 1; or DATE,TIME."},
    "mark": {"metavar": "COL", "help": "The column with each event's kind."},
    "sequence": {"metavar": "COL", "help": "The column that tells sequences apart, such as a user or an address."},
    "count": {"metavar": "COL", "help": "Each row stands for that many events in its period; 'none' for one each."},
    "values": {"metavar": "COL", "multiple": True, "help": "A number on each event, such as its size. Repeatable."},
    "covariates": {"metavar": "FILE", "multiple": True, "help": "A table of what may drive the rate. Repeatable."},
    "holidays": {"metavar": "CODE", "help": "Public holidays may drive the rate: a country (US) or a region (DE-BY)."},
    "where": {"metavar": "TEST", "multiple": True, "help": "Keep rows that pass, such as 'mag>=2.5'. Repeatable."},
    "top": {"metavar": "N", "type": click.IntRange(1), "help": "Keep the N sequences with the most events."},
    "start": {"metavar": "TIME", "help": "Observation began here; earlier events are left out."},
    "end": {"metavar": "TIME", "help": "Observation ended here; events from then on are left out."},
    "unit": {"type": click.Choice(["s", "ms", "us", "ns"]), "help": "The numbers are Unix times in this unit."},
    "timezone": {"metavar": "NAME", "help": "The zone of the dates, such as America/New_York."},
    "gaps": {"is_flag": True, "help": "The column holds the waits between events."},
    "tick": {"metavar": "X", "type": float, "help": "Spread times over this step of the clock; 0 for never."},
    "date_format": {"metavar": "FMT", "help": "The dates' strptime format, such as '%d.%m.%Y %Hh%M'."},
    "year": {"metavar": "N", "type": int, "help": "The year in which a log without years begins."},
    "date_order": {"type": click.Choice(["dmy", "mdy", "ymd"]), "help": "How to read a date like 01/02/03."},
    "decimal": {"metavar": "CHAR", "help": "The decimal sign: '.' or ','."},
    "separator": {"metavar": "CHAR", "help": "What separates the columns: one character, 'tab' or 'space'."},
    "encoding": {"metavar": "NAME", "help": "Of a text file that is not UTF-8, such as cp1252 or utf-16."},
    "sheet": {"metavar": "NAME", "help": "The sheet of a workbook, or the key of the list in a JSON object."},
    "skip": {"metavar": "N", "type": click.IntRange(0), "help": "Ignore the first N lines."},
}


def model_and_file(command: Command) -> Command:
    """The arguments MODEL and FILE, for `load_and_read`."""
    forget = click.option("--forget", is_flag=True, help="Do not use the reading options that the model remembers.")
    return click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))(
        file_argument(forget(command))
    )


def reading_options(command: Command) -> Command:
    """Add the reading options. The command gets those that were given as `reading`, for `read_events(**reading)`."""

    @functools.wraps(command)
    def gather(*args: Any, **options: Any) -> Any:
        values = {name: options.pop(name) for name in _READING}
        values |= {name: list(values[name]) or None for name in REPEATED}
        reading = {name: value for name, value in values.items() if value is not None and value is not False}
        for output in (options.get("output"), options.get("plot")) if "covariates" in reading else ():
            check_output(output, *reading["covariates"])
        return command(*args, reading=reading, **options)

    for name, settings in reversed(_READING.items()):
        click.option(flag(name), name, **settings)(gather)
    return gather
