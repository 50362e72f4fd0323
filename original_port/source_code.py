"""Python source as top-level statements, and the statements that each one relies on. Nothing is run."""

import ast
import symtable
import warnings
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Statement:
    place: str  # a file or a cell
    line: int
    source: str
    defines: tuple[str, ...]  # but for imported names
    uses: tuple[str, ...]  # global names only
    is_definition: bool = False  # of a function or a class

    @property
    def name(self) -> str:
        return ", ".join(self.defines)


def _globals_read(scope: symtable.SymbolTable) -> list[str]:
    own = [symbol.get_name() for symbol in scope.get_symbols() if symbol.is_referenced() and symbol.is_global()]
    return own + [name for inner in scope.get_children() for name in _globals_read(inner)]


def statements(code: str, place: str) -> list[Statement]:
    """Each comes with its decorators and the comments right above it. Raises SyntaxError."""
    lines, found, end = code.split("\n"), [], 0
    with warnings.catch_warnings(action="ignore"):  # about old spellings, such as "\d"
        for node in ast.parse(code).body:
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            while first - 1 > end and lines[first - 2].startswith("#"):
                first -= 1
            end = node.end_lineno or first
            scope = symtable.symtable(ast.unparse(node), place, "exec")
            source = "\n".join(lines[first - 1 : end])
            is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            defines = tuple(symbol.get_name() for symbol in scope.get_symbols() if symbol.is_assigned())
            uses = tuple(sorted(dict.fromkeys(_globals_read(scope)), key=source.find))
            found.append(Statement(place, first, source, defines, uses, is_definition))
    return found


Lookup = Callable[[str, str], list[Statement]]  # from a place and a name read there to the statements that define it


def behind(roots: Iterable[Statement], lookup: Lookup, stop_at: Container[Statement] = ()) -> list[Statement]:
    """The `roots`, then all that they rely on, each right after its first user. Those to `stop_at` are left out."""
    found = dict.fromkeys(roots)

    def follow(user: Statement) -> None:
        for name in user.uses:
            for statement in lookup(user.place, name):
                if statement not in found and statement not in stop_at:
                    found[statement] = None
                    follow(statement)

    for root in list(found):
        follow(root)
    return list(found)
