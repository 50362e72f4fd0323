"""A page that sets the notebook's functions, classes and demos beside the port's, each with all the code behind it."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from original_port import NOTEBOOK_NAMES
from original_port.differences import DIFFERENCES
from original_port.notebook import Cell, code_cells
from original_port.source_code import Lookup, Statement, behind, statements

PACKAGE = Path(__file__).parent
DEMOS = {"demo1": "NPP", "demo2": "training"}  # the port's function, and the class that the demo's cells call


@dataclass(frozen=True)
class Pane:
    shown: list[Statement]
    helpers: list[Statement]  # base classes, functions and constants
    folded: list[Statement]  # what has a section of its own, and the code behind that


@dataclass(frozen=True)
class Section:
    title: str
    cells: list[int]
    theirs: Pane
    ours: Pane

    @property
    def differences(self) -> list[tuple[int, str]]:
        return [(i, text) for i, (names, text) in enumerate(DIFFERENCES, start=1) if self.title in names]


class _Port:
    """The port's source files, read as text so that TensorFlow is not loaded."""

    def __init__(self) -> None:
        codes = {f"original_port/{path.name}": path.read_text(encoding="utf-8") for path in PACKAGE.glob("*.py")}
        self.statements = {place: statements(code, place) for place, code in codes.items()}
        self.imports = {
            (place, alias.asname or alias.name): (f"{node.module.replace('.', '/')}.py", alias.name)
            for place, code in codes.items()
            for node in ast.parse(code).body
            if isinstance(node, ast.ImportFrom) and node.module
            for alias in node.names
        }

    def lookup(self, place: str, name: str) -> list[Statement]:
        if (place, name) in self.imports:
            return self.lookup(*self.imports[place, name])
        return [statement for statement in self.statements.get(place, ()) if name in statement.defines]

    def counterpart(self, name: str) -> Statement:
        return self.lookup(f"original_port/{NOTEBOOK_NAMES.get(name, 'demos')}.py", name)[0]


def _pane(shown: list[Statement], lookup: Lookup, with_sections: list[Statement]) -> Pane:
    near = behind(shown, lookup, stop_at=with_sections)
    return Pane(shown, near[len(shown) :], [statement for statement in behind(shown, lookup) if statement not in near])


def _script(cell: Cell) -> Statement:
    """The whole cell as one statement, which reads only the names that it does not set."""
    own = {name for statement in cell.statements for name in statement.defines}
    uses = dict.fromkeys(name for statement in cell.statements for name in statement.uses if name not in own)
    return Statement(cell.place, 1, cell.source.rstrip(), (), tuple(uses))


def _sections(cells: list[Cell], port: _Port) -> list[Section]:
    def lookup(_: str, name: str) -> list[Statement]:
        return [statement for cell in cells for statement in cell.statements if name in statement.defines]

    paired = {s: cell for cell in cells for s in cell.statements if s.is_definition and s.name in NOTEBOOK_NAMES}
    counterparts = [port.counterpart(statement.name) for statement in paired]

    def section(name: str, where: list[Cell], theirs: list[Statement]) -> Section:
        ours = _pane([port.counterpart(name)], port.lookup, counterparts)
        return Section(name, [cell.number for cell in where], _pane(theirs, lookup, list(paired)), ours)

    sections = [section(statement.name, [cell], [statement]) for statement, cell in paired.items()]
    for demo, called in DEMOS.items():
        if where := [cell for cell in cells if cell not in paired.values() and called in _script(cell).uses]:
            sections.append(section(demo, where, [_script(cell) for cell in where]))
    return sections


def _cell_numbers(numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"Cell {numbers[0]}"
    in_a_row = numbers[-1] - numbers[0] == len(numbers) - 1
    return "Cells " + (f"{numbers[0]}–{numbers[-1]}" if in_a_row else ", ".join(map(str, numbers)))


def _highlighted(source: str) -> list[tuple[int, Markup]]:
    """Each line's indent, by which its wrapped part hangs, and its HTML."""
    source = source.expandtabs(4)
    html = highlight(source, PythonLexer(stripnl=False), HtmlFormatter(nowrap=True))
    html = html.replace(",</span>", ",</span><wbr>")  # arguments written without spaces wrap at their commas
    lines = zip(source.split("\n"), html.split("\n"), strict=False)
    return [(len(plain) - len(plain.lstrip()), Markup(marked)) for plain, marked in lines]


def diff_page(notebook: Path) -> str:
    cells, port = code_cells(notebook), _Port()
    sections = _sections(cells, port)
    titles = {section.title for section in sections}
    on_page = {s for section in sections for s in section.theirs.shown + section.theirs.helpers}
    rest = [s for cell in cells if _script(cell) not in on_page for s in cell.statements if s not in on_page]
    lacking = {name: [port.counterpart(name)] for name in [*NOTEBOOK_NAMES, *DEMOS] if name not in titles}
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(PACKAGE), autoescape=True, trim_blocks=True)
    templates.filters["highlighted"], templates.filters["cell_numbers"] = _highlighted, _cell_numbers
    templates.filters["code"] = lambda text: Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))
    return templates.get_template("diff.html").render(
        notebook=notebook.name,
        sections=sections,
        only_theirs=rest,
        lacking={name: behind(roots, port.lookup) for name, roots in lacking.items()},
        invalid=[cell.fault for cell in cells if cell.fault],
        style=Markup(HtmlFormatter().get_style_defs(".highlight")),
    )
