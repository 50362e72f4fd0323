"""Command lines to show to a user, quoted so that a shell passes each value on as it is."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

REPEATED = ("where", "values", "covariates")  # any other list is one value, with commas


def flag(name: str) -> str:
    """The option that stands for a keyword argument."""
    return "--value" if name == "values" else f"--{name.replace('_', '-')}"


def flags(options: Mapping[str, Any]) -> list[str]:
    """The words that give these keyword arguments to a command. None stands for an option that is not given."""
    words = []
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag(name) if value else flag(f"no_{name}"))
        elif value is not None:
            texts = list(map(str, value if isinstance(value, list | tuple) else [value]))
            for text in texts if name in REPEATED else [",".join(texts)]:
                words += [flag(name), text]
    return words


def command_line(name: str, *files: Path, **options: Any) -> str:
    paths = [f"./{path}" if path.startswith("-") and path != "-" else path for path in map(str, files)]
    return shlex.join(["tf-tpp", name, *paths, *flags(options)])
