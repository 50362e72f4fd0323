"""The options that choose a model and its training, so that `backtest` can test whatever `fit` can save."""

import click

from tf_tpp.cli.options import Command, model_option
from tf_tpp.models import ENCODERS

_OPTIONS = (
    model_option,
    click.option("--calendar/--no-calendar", default=True, help="May multiscale use the time of day and of the week?"),
    click.option("--encoder", default="rnn", metavar="NAME", help=f"Of the paper's models: {', '.join(ENCODERS)}."),
    click.option("--time-step", default=20, metavar="N", help="How many past gaps the paper's models read."),
    click.option("--steps", type=int, metavar="N", help="Of training.  [default: chosen from the data]"),
    click.option("--learning-rate", type=float, metavar="X", help="[default: chosen from the data]"),
)


def model_settings(command: Command) -> Command:
    """The command gets them under the names of `PointProcess`'s arguments."""
    for add in reversed(_OPTIONS):
        command = add(command)
    return command
