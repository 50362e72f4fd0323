"""The one exception that means "the input is wrong", and how messages name the option that mends it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_IN_COMMAND = ContextVar("in_command", default=False)


class InputError(ValueError):
    """Bad input. The message names the cause and the fix; commands print it alone and exit with status 2."""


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
