"""The `tf-tpp` command. Each subcommand is a module here, which imports what it needs only when it runs."""

from typing import Any

import click

from original_port.host import BackendError
from tf_tpp.cli.backtest import backtest
from tf_tpp.cli.check import check
from tf_tpp.cli.compare import compare
from tf_tpp.cli.explain import explain
from tf_tpp.cli.fit import fit
from tf_tpp.cli.forecast import forecast
from tf_tpp.cli.info import info
from tf_tpp.cli.predict import predict
from tf_tpp.cli.score import score
from tf_tpp.cli.simulate import simulate
from tf_tpp.errors import InputError, in_command


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Turns bad input, and files that cannot be read or written, into one message and exit status 2."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with in_command():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of its output has gone
        except (InputError, OSError, BackendError) as error:
            raise _Refusal(str(error)) from error
        except MemoryError as error:
            raise _Refusal("Out of memory. Use fewer events (--where, --top, --start, --end) or --paths.") from error

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="tf-tpp", prog_name="tf-tpp")
def main() -> None:
    """Model the times of events: from a file of timestamps to a checked forecast."""


for command in (info, compare, fit, explain, check, backtest, forecast, predict, score, simulate):
    main.add_command(command)
