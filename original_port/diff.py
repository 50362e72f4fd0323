"""A page that pairs the notebook's functions and classes with the port's. Both sides are parsed; nothing is run."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from original_port import NOTEBOOK_NAMES
from original_port.differences import DIFFERENCES

PACKAGE = Path(__file__).parent
MODEL_FILES = (
    "generators",
    "constraints",
    "standardise",
    "hazards",
    "rnn",
    "optimizers",
    "loop",
    "npp",
    "depth_search",
)
MAGIC = re.compile(r"^[ \t]*(%%?[A-Za-z]|!(?!=)).*$", re.MULTILINE)  # IPython's own lines, such as %matplotlib


class NotebookError(ValueError):
    """The file is not a Jupyter notebook."""


@dataclass(frozen=True)
class Definition:
    name: str
    place: str
    source: str


def definitions(code: str, place: str) -> list[Definition]:
    """The top-level functions and classes of `code`, decorators included."""
    with warnings.catch_warnings(action="ignore"):  # about old spellings, such as "\d"
        tree = ast.parse(code)
    lines, found = code.split("\n"), []
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            found.append(Definition(node.name, f"{place}, line {first}", "\n".join(lines[first - 1 : node.end_lineno])))
    return found


def read_notebook(path: Path) -> tuple[list[Definition], list[str]]:
    """The notebook's definitions, and a line about each cell that is not valid Python."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        codes = {i: "".join(cell["source"]) for i, cell in enumerate(cells, start=1) if cell["cell_type"] == "code"}
    except (ValueError, KeyError, TypeError) as error:
        raise NotebookError(f"{path} is not a Jupyter notebook. From GitHub, download the raw .ipynb file.") from error
    found, invalid = [], {}
    for number, code in codes.items():
        for attempt in (code, MAGIC.sub("", code)):
            try:
                found += definitions(attempt, f"cell {number}")
            except (SyntaxError, ValueError, RecursionError) as error:
                invalid[number] = f"Cell {number}, which starts `{code.strip().splitlines()[0][:60]}`: {error}."
            else:
                if number in invalid:
                    invalid[number] += " It was read without its IPython commands."
                break
    return found, list(invalid.values())


def diff_page(notebook: Path) -> str:
    theirs, invalid = read_notebook(notebook)
    ours = {
        definition.name: definition
        for file in MODEL_FILES
        for definition in definitions((PACKAGE / f"{file}.py").read_text(encoding="utf-8"), f"original_port/{file}.py")
    }
    paired = [definition for definition in theirs if definition.name in ours]
    unpaired = [ours[name] for name in ours if name not in {definition.name for definition in paired}]
    numbered = list(enumerate(DIFFERENCES, start=1))
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(PACKAGE), autoescape=True, trim_blocks=True)
    templates.filters["python"] = lambda source: Markup(highlight(source, PythonLexer(), HtmlFormatter()))
    templates.filters["code"] = lambda text: Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))
    return templates.get_template("diff.html").render(
        notebook=notebook.name,
        pairs=[(d, ours[d.name], [(i, text) for i, (names, text) in numbered if d.name in names]) for d in paired],
        only_theirs=[definition for definition in theirs if definition.name not in ours],
        not_found=[definition for definition in unpaired if definition.name in NOTEBOOK_NAMES],
        helpers=[definition for definition in unpaired if definition.name not in NOTEBOOK_NAMES],
        invalid=invalid,
        style=Markup(HtmlFormatter().get_style_defs(".highlight")),
    )
