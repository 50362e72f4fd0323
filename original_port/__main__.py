"""`python -m original_port`: the notebook's two demos, and a page that sets the notebook beside the port."""

from pathlib import Path

import click
import numpy as np

from original_port.diff import diff_page
from original_port.generators import N_EVENTS, PROCESSES
from original_port.notebook import NotebookError
from original_port.startup import start_tensorflow


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """The model of Omi, Ueda & Aihara (2019), as their notebook has it."""


def add_demo(name: str, summary: str) -> None:
    @main.command(name, help=summary)
    @click.option("--process", type=click.Choice(list(PROCESSES), case_sensitive=False), help="[default: all seven]")
    @click.option("--events", type=click.IntRange(100, 2_000_000), default=N_EVENTS, show_default=True)
    @click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, show_default=True)
    def run(process: str | None, events: int, seed: int) -> None:
        start_tensorflow()
        from original_port import demos

        for chosen in [process] if process else PROCESSES:
            np.random.seed(seed)
            T, score = PROCESSES[chosen](n=events)
            click.echo(f"{chosen}: the true model's MNLL is {score:.3f}")
            getattr(demos, name)(T, score, seed)


add_demo("demo1", "Fit the four hazards with a history of 20 gaps.")
add_demo("demo2", "Fit the four hazards, letting validation loss pick the history's depth.")


@main.command()
@click.argument("notebook", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), default="diff.html", show_default=True)
def diff(notebook: Path, output: Path) -> None:
    """Set your copy of the authors' NOTEBOOK beside the port. The notebook is parsed, never run."""
    if output.exists() and output.samefile(notebook):
        raise click.UsageError("The output would overwrite the notebook. Choose another file with -o.")
    partial = output.with_name(f".{output.name}.partial")
    try:
        partial.write_text(diff_page(notebook), encoding="utf-8", errors="replace")
        partial.replace(output)
    except (NotebookError, OSError) as error:
        partial.unlink(missing_ok=True)
        raise click.UsageError(str(error).replace(partial.name, output.name)) from error
    click.echo(f"Wrote {output}")


if __name__ == "__main__":
    main(prog_name="python -m original_port")
