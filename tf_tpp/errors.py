"""The one exception that means "the input is wrong", and how messages name the option that mends it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IN_COMMAND = ContextVar("in_command", default=False)


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; commands print it alone and exit with status 2."""


class RowError(InputError):
    """A fault in one row of a table."""

    def __init__(self, row: int, fault: str) -> None:
        super().__init__(f"row {row}: {fault}")
        self.row, self.fault = row, fault


class EmptyError(InputError):
    """A file with no rows, which does no harm among others that have some."""

    def __init__(self, message: str = "there are no rows, so no events. Check that it was exported whole.") -> None:
        super().__init__(message)


def option(name: str, python: str | None = None) -> str:
    """An option as its user would type it: `--name` in a command, else the keyword `name=` or `python=`."""
    return f"--{name.replace('_', '-')}" if _IN_COMMAND.get() else f"{python or name}="


@contextmanager
def in_command() -> Iterator[None]:
    """Messages made inside name options by their flags."""
    token = _IN_COMMAND.set(True)
    try:
        yield
    finally:
        _IN_COMMAND.reset(token)


@contextmanager
def naming_keywords(**renamed: str) -> Iterator[None]:
    """Outside a command, end a message that names flags with their keywords, some of which may be `renamed`."""
    try:
        yield
    except InputError as error:
        flags = dict.fromkeys(re.findall(r"(?<= --)[a-z-]+", str(error)))
        if _IN_COMMAND.get() or not flags:
            raise
        keywords = ", ".join(option(renamed.get(flag, flag).replace("-", "_")) for flag in flags)
        raise InputError(f"{error} (In Python: {keywords})") from None
