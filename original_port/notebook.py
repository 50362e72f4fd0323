"""Reading the code of a Jupyter notebook, without running it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from original_port.source_code import Statement, statements

MAGIC = re.compile(r"^[ \t]*(%%?[A-Za-z]|!(?!=)).*$", re.MULTILINE)  # IPython's own lines, such as %matplotlib


class NotebookError(ValueError):
    """The file is not a Jupyter notebook."""


@dataclass(frozen=True)
class Cell:
    number: int  # counting all cells, text too, from 1
    place: str
    source: str
    statements: list[Statement]
    fault: str  # why it is not valid Python


def _cell(number: int, run_as: int | None, code: str) -> Cell:
    place = f"cell {number}" + (f" (In [{run_as}])" if run_as else "")
    fault = ""
    for attempt in (code, MAGIC.sub("", code)):
        try:
            found = statements(attempt, place)
        except (SyntaxError, ValueError, RecursionError) as error:
            fault = f"Cell {number}, which starts `{code.strip().splitlines()[0][:60]}`: {error}."
        else:
            return Cell(number, place, code, found, fault and f"{fault} It was read without its IPython commands.")
    return Cell(number, place, code, [], fault)


def code_cells(path: Path) -> list[Cell]:
    try:
        cells = [
            (number, cell.get("execution_count"), "".join(cell["source"]))
            for number, cell in enumerate(json.loads(path.read_bytes())["cells"], start=1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise NotebookError(f"{path} is not a Jupyter notebook. From GitHub, download the raw .ipynb file.") from error
    return [_cell(number, run_as, re.sub("\r\n?", "\n", code)) for number, run_as, code in cells if code.strip()]
