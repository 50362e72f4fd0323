"""`tf-tpp check`: does a model fit?"""

import base64
import html
import io
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tf_tpp.cli.inputs import about, load_and_read
from tf_tpp.cli.options import OUTPUT, after_option, json_option, model_and_file, reading_options, seed_option
from tf_tpp.cli.output import print_json
from tf_tpp.files import check_output, write_text

if TYPE_CHECKING:
    from tf_tpp.diagnostics.check import Check

FACTS = ("ks_p", "ks_distance", "dependence_p", "autocorrelation", "coverage", "fitted_share", "rejected", "verdict")
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>{title}</title>
<body style="font: 16px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem">
<h1>{title}</h1>
<p><strong>{headline}</strong></p>
{details}
<img style="max-width: 100%" alt="QQ plot, KS plot, autocorrelation and intensity" src="data:image/png;base64,{png}">
<p>Each wait is rescaled by the model's cumulative hazard. If the model is true, the rescaled waits are independent
exponentials of mean 1. The grey bands show what chance alone allows, at 95%.</p>
<h2>The model</h2>
<pre>{summary}</pre>
</body>
</html>
"""


def page(result: "Check", title: str) -> str:
    result.plot().savefig(picture := io.BytesIO(), format="png", dpi=100)
    headline, *details = map(html.escape, result.sentences)
    return PAGE.format(
        title=html.escape(title),
        headline=headline,
        details="\n".join(f"<p>{sentence}</p>" for sentence in details),
        png=base64.b64encode(picture.getvalue()).decode(),
        summary=html.escape(str(result.model.summary())),
    )


@click.command()
@model_and_file
@after_option
@click.option("-o", "--output", type=OUTPUT, metavar="REPORT.html", help="Write the verdict and its pictures there.")
@json_option
@seed_option
@reading_options
def check(model_file: Path, file: Path, output: Path | None, as_json: bool, **how: Any) -> None:
    """Test whether the events of FILE could have come from MODEL."""
    check_output(output, model_file, file)
    if output and output.suffix.lower() not in (".html", ".htm"):
        raise click.BadParameter("the report is a page, so its name must end in .html.", param_hint="-o")
    model, events = load_and_read(model_file, file, **how)
    with about(file):
        result = model.check(events)
    if output:
        write_text(output, page(result, f"Does {model_file.name} fit {file.name}?"))
        click.echo(f"Wrote {output}", err=True)
    if as_json:
        return print_json({"events": result.score.events} | {name: getattr(result, name) for name in FACTS})
    click.echo("\n".join(textwrap.fill(sentence, 110) for sentence in result.sentences))
