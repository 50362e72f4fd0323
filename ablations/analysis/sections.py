"""The report's sections: each an answer, then a figure, a table, and how to read them."""

import io
from dataclasses import dataclass, field

import pandas as pd
from matplotlib.figure import Figure

from ablations.analysis import parts, tables
from ablations.analysis.answers import KEY, intensity_answer, is_paired, view_answer
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.intensity_figure import intensity_figure
from ablations.analysis.tradeoff_figure import tradeoff_figure
from ablations.analysis.view_figure import view_figure
from ablations.analysis.views import VIEWS, View, points
from ablations.analysis.wording import Finding
from ablations.archive import PUBLISHED
from ablations.grid import AXES, FULL_SIZE, OURS
from ablations.store import Study
from tf_tpp.confidence import MARGIN

LONGEST_TABLE = 12  # rows: with its figure, a longer one would not fit on a laptop's screen


@dataclass
class Section:
    name: str  # of its files
    title: str
    answer: Finding | None  # None for a table that stands only in the appendix
    text: str
    table: pd.DataFrame | None = None
    images: dict[str, bytes] = field(default_factory=dict)  # by format
    caption: str = ""  # of the table

    @property
    def in_appendix(self) -> bool:
        """Whether its table is."""
        return self.table is not None and (self.answer is None or len(self.table) > LONGEST_TABLE)

    @property
    def marked(self) -> bool:
        """Whether its table counts failed runs."""
        return self.table is not None and any(mark in self.table.to_csv() for mark in "†‡")


def _images(figure: Figure) -> dict[str, bytes]:
    images = {}
    for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):  # equal results give equal files
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
        images[suffix] = buffer.getvalue()
    return images


def _cells(label: str) -> str:
    return f"Cells: {label}; the mean over seeds ± half its 95% interval."


def _view_text(view: View, study: Study, theirs: pd.DataFrame) -> str:
    text = [KEY if is_paired(view) else "", view.note]
    if view.axis in AXES:
        repeats = f", which repeats {view.source}" if view.source and study.synthetic else ""
        text.append(f"This is --axes {view.axis}{repeats}.")
    if len(theirs):
        text += [f"Published values: {'; '.join(theirs.source.unique())}.", view.remark]
        if view.metric == "std_mnll" and "s_poisson" in set(theirs.process):
            text.append("On s_poisson their reference is noisier than ours, so they can be negative.")
    return " ".join(filter(None, text))


def view_sections(
    study: Study, contrasts: Contrasts, labels: dict[str, str], answers: dict[str, Finding]
) -> list[Section]:
    """One for each view that has runs. Where `answers` has none for it, the view gives its own."""
    published = pd.read_csv(PUBLISHED / "published.csv", dtype={"series": str, "value": str}, keep_default_na=False)
    comparable = study.synthetic and study.data["events"] == FULL_SIZE
    sections = []
    for view in VIEWS:
        ours, label = points(view, contrasts.runs), labels[view.metric]
        if ours.empty:
            continue
        theirs = published[(published.view == view.name) & comparable]
        theirs = theirs.merge(ours[["series", "value", "process"]].drop_duplicates())
        answer = answers.get(view.name) or view_answer(view, ours, contrasts)
        table = tables.view_table(ours, view.metric, theirs, paired=view.axis == "stop_rule")
        images = _images(view_figure(view, ours, theirs, label))
        text = _view_text(view, study, theirs)
        sections.append(Section(view.name, view.title, answer, text, table, images, _cells(label)))
    return sections


def verdict_section(verdicts: pd.DataFrame, answer: Finding) -> Section:
    text = "A median is that of the paired differences over seeds, in nats per event."
    caption = (
        "Each claim's verdict, with the test that weighs most in it; the method defines the tests. The effect of "
        "test(A, B) is the mean of score(A) − score(B), clipped to ±0.1 so that one collapse cannot blur it."
    )
    return Section("verdicts", "Verdicts", answer, text, tables.verdict_cells(verdicts), caption=caption)


def intensity_section(traced: pd.DataFrame, unit: str) -> Section:
    text = "These are the default runs of the first seed, on the first test events."
    images = _images(intensity_figure(traced, unit))
    return Section("intensity", "Intensities", intensity_answer(traced), text, None, images)


def tradeoff_section(costs: pd.DataFrame, answer: Finding, label: str, several_processes: bool) -> Section:
    text = (
        "Each setting's mean over the processes, against its mean time. The line joins those that no faster setting "
        "beats. This describes test scores; no run was chosen by them. Times vary with the epoch at which a run stops "
        "and with the machine, so settings less than a third apart may change places."
    )
    caption = (
        "The settings that no faster one beats and those as good as the best, the fastest first. A setting is as good "
        f"if its paired difference from the best, with the 95% interval, lies below {MARGIN}."
    )
    table, images = tables.cost_cells(costs, several_processes), _images(tradeoff_figure(costs, label))
    return Section("tradeoff", "Accuracy against training time", answer, text, table, images, caption)


def validity_section(runs: pd.DataFrame, answer: Finding) -> Section:
    text = (
        "A score is a likelihood only if the hazard is never negative and the density's mass, e^−Φ(0+) − e^−Φ(∞), "
        "is 1. Each run is examined on up to 2,000 test histories, at 31 waits from 1e-6 to 1e4 mean gaps."
    )
    caption = "The default, the other activations and components, and any other setting that falls short."
    return Section("validity", "Are the scores likelihoods?", answer, text, tables.validity_table(runs), {}, caption)


def parts_section(table: pd.DataFrame, answer: Finding) -> Section:
    text = f"This is --axes {OURS}, which leaves one part at a time out of tf-tpp's default model."
    return Section("parts", f"Parts of {OURS}", answer, text, table, caption=parts.CAPTION)


def main_section(runs: pd.DataFrame, label: str) -> Section:
    return Section("main", "Every setting", None, "", tables.main_table(runs), caption=_cells(label))
