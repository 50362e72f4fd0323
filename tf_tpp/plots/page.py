"""A report as one HTML file that needs no other. All text is escaped, so a user's names stay text."""

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import jinja2
import matplotlib.pyplot as plt
from matplotlib.figure import Figure

TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
body { overflow-wrap: anywhere }
figure { margin: 1rem 0 }
figcaption, th { color: #666 }
img { max-width: 100% }
pre { background: #f4f4f4; padding: 0.8rem; overflow-x: auto }
th { font-weight: normal; text-align: left; vertical-align: top; padding-right: 1.5rem; white-space: nowrap }
</style>
<h1>{{ title }}</h1>
{% if lead %}<p><strong>{{ lead }}</strong></p>{% endif %}
{% for section in sections %}
{% if section.heading %}<h2>{{ section.heading }}</h2>{% endif %}
{% for sentence in section.paragraphs %}<p>{{ sentence }}</p>
{% endfor %}
{% if section.facts %}<table>
{% for name, value in section.facts.items() %}<tr><th>{{ name }}</th><td>{{ value }}</td></tr>
{% endfor %}</table>{% endif %}
{% if section.figure %}<figure>
<img alt="{{ section.heading }}" src="data:image/png;base64,{{ png(section.figure) }}">
{% if section.caption %}<figcaption>{{ section.caption }}</figcaption>{% endif %}
</figure>{% endif %}
{% if section.code %}<pre>{{ section.code }}</pre>{% endif %}
{% endfor %}
</html>
"""


@dataclass(frozen=True)
class Section:
    """A heading; then, each if it is given, paragraphs, a table of facts, a figure, and fixed-width text."""

    heading: str
    text: str | Sequence[str] = ()
    figure: Figure | None = None
    caption: str = ""
    facts: Mapping[str, str] = field(default_factory=dict)
    code: str = ""

    @property
    def paragraphs(self) -> Sequence[str]:
        return [self.text] if isinstance(self.text, str) else self.text


def _png(figure: Figure) -> str:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=100)
    plt.close(figure)
    return base64.b64encode(picture.getvalue()).decode()


def page(title: str, sections: Sequence[Section], lead: str = "") -> str:
    """The page's HTML, with the `lead` in bold under its title. The figures are closed."""
    template = jinja2.Template(TEMPLATE, autoescape=True, trim_blocks=True)
    return template.render(title=title, lead=lead, sections=sections, png=_png)
