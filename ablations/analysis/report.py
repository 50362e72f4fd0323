"""Putting a study's findings, figures and tables together, as one page and as separate files."""

import base64
import io
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from ablations.analysis import tables
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.findings import Finding, findings
from ablations.analysis.intensity_figure import intensity_figure
from ablations.analysis.plot_style import STYLE
from ablations.analysis.results import processes_of
from ablations.analysis.tradeoff import tradeoff
from ablations.analysis.tradeoff_figure import tradeoff_figure
from ablations.analysis.verdicts import Grids, evidence_table, verdict_table
from ablations.analysis.view_figure import view_figure
from ablations.analysis.views import VIEWS, points
from ablations.archive import PUBLISHED
from ablations.grid import AXES, FULL_SIZE, plan
from ablations.store import Study, describe_data, run_of
from tf_tpp.confidence import MARGIN
from tf_tpp.files import atomic_path, write_csv, write_text

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ablations.analysis"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["margin"] = MARGIN
TEMPLATES.filters |= {"markdown": tables.to_markdown, "base64": lambda data: base64.b64encode(data).decode()}


@dataclass
class Section:
    name: str  # of its files
    title: str
    text: str
    table: pd.DataFrame | None = None
    images: dict[str, bytes] = field(default_factory=dict)  # by format


@dataclass
class Report:
    study: Study
    runs: pd.DataFrame
    grids: Grids
    findings: list[Finding]
    verdicts: pd.DataFrame | None
    sections: list[Section]
    labels: dict[str, str]  # what each metric means in this study

    def render(self, template: str) -> str:
        done = {run_of(row) for row in self.runs.to_dict("records")}
        return TEMPLATES.get_template(template).render(
            report=self,
            data=describe_data(self.study.data, processes_of(self.runs)),
            planned=len(plan()),
            missing=len(set(plan()) - done),
            marks=tables.MARKS,
        )


def _images(figure: Figure) -> dict[str, bytes]:
    images = {}
    for suffix, metadata in (("png", {}), ("pdf", {"CreationDate": None})):  # equal results give equal files
        figure.savefig(buffer := io.BytesIO(), format=suffix, metadata=metadata)
        images[suffix] = buffer.getvalue()
    return images


def _view_sections(study: Study, runs: pd.DataFrame, labels: dict[str, str]) -> list[Section]:
    published = pd.read_csv(PUBLISHED / "published.csv", dtype={"series": str, "value": str}, keep_default_na=False)
    comparable = study.synthetic and study.data["events"] == FULL_SIZE
    sections = []
    for view in VIEWS:
        ours = points(view, runs)
        if ours.empty:
            continue
        theirs = published[(published.view == view.name) & comparable]
        theirs = theirs.merge(ours[["series", "value", "process"]].drop_duplicates())
        text = [f"{AXES[view.axis].question} This is --axes {view.axis}."] if view.axis in AXES else []
        text.append(f"Cells: {labels[view.metric]}.")
        if len(theirs):
            text += [f"Published values: {'; '.join(theirs.source.unique())}.", view.remark]
            if view.metric == "std_mnll" and "s_poisson" in set(theirs.process):
                text.append("On s_poisson their reference is noisier than ours, so they can be negative.")
        sections.append(
            Section(
                view.name,
                f"{view.title} ({view.source})" if view.source and study.synthetic else view.title,
                " ".join(filter(None, text)),
                tables.view_table(ours, view.metric, theirs),
                _images(view_figure(view, ours, theirs, labels[view.metric])),
            )
        )
    return sections


def build_report(study: Study, runs: pd.DataFrame) -> Report:
    reference = "the true process's" if study.synthetic else "the default nn's"
    unit = "" if study.synthetic else f", in {study.data['unit']}"
    labels = {"std_mnll": f"test loss minus {reference}, in nats per event", "mae": f"mean absolute error{unit}"}
    contrasts = Contrasts(runs)
    verdicts = verdict_table(runs, contrasts.grids, study.data["events"]) if study.synthetic else None
    costs, sections = tradeoff(contrasts), []
    if verdicts is not None and verdicts.effect.notna().any():
        text = (
            "Each claim's verdict, with the test that weighs most in it; the method below defines the tests. "
            "The effect of test(A, B) is score(A) − score(B), clipped to ±0.1 so that one collapse cannot blur it."
        )
        sections.append(Section("verdicts", "Verdicts", text, tables.verdict_cells(verdicts)))
    with mpl.rc_context(STYLE):
        sections += _view_sections(study, runs, labels)
        if len(traced := runs[runs.trace.notna()]):
            text = "The default runs of the first seed, on the first test events."
            sections.append(Section("intensity", "Intensities", text, None, _images(intensity_figure(traced, unit))))
        if len(costs) > 1:
            text = (
                "Each setting's mean over the processes, against its mean time. The line joins those that no faster "
                "setting beats. A setting is as good as the best if their paired difference, with its 95% interval, "
                f"lies below {MARGIN}. The table has both kinds, the fastest first. This describes test scores; no "
                "run was chosen by them. Times vary with the epoch at which a run stops and with the machine, so "
                "settings less than a third apart may change places."
            )
            image = _images(tradeoff_figure(costs, labels["std_mnll"]))
            table = tables.cost_cells(costs, runs.process.nunique() > 1)
            sections.append(Section("tradeoff", "Accuracy against training time", text, table, image))
    if len(validity := tables.validity_table(runs)):
        text = (
            "A score is a likelihood only if the hazard is never negative and the density's mass, e^−Φ(0+) − e^−Φ(∞), "
            "is 1. Each run is examined on up to 2,000 test histories, at 31 waits from 1e-6 to 1e4 mean gaps."
        )
        sections.append(Section("validity", "Are the scores likelihoods?", text, validity))
    sections.append(Section("main", "Every setting", f"Cells: {labels['std_mnll']}.", tables.main_table(runs)))
    return Report(study, runs, contrasts.grids, findings(contrasts, costs, verdicts), verdicts, sections, labels)


def write_verdicts(report: Report, folder: Path) -> None:
    if report.verdicts is not None:
        write_csv(folder / "verdicts.csv", report.verdicts)
        if report.verdicts.effect.notna().any():
            write_csv(folder / "tests.csv", evidence_table(report.grids))


def write_figures(report: Report, folder: Path, suffixes: tuple[str, ...] = ("png", "pdf")) -> None:
    (folder / "figures").mkdir(exist_ok=True)
    for section in report.sections:
        for suffix in section.images.keys() & suffixes:
            with atomic_path(folder / "figures" / f"{section.name}.{suffix}") as temporary:
                temporary.write_bytes(section.images[suffix])


def write_report(report: Report) -> None:
    """Write `report.html`, the verdicts, `figures/` and `tables/` into the study's folder."""
    folder = report.study.folder
    write_verdicts(report, folder)
    write_figures(report, folder)
    (folder / "tables").mkdir(exist_ok=True)
    for section in report.sections:
        if section.table is not None:
            write_text(folder / "tables" / f"{section.name}.md", tables.to_markdown(section.table))
            write_text(folder / "tables" / f"{section.name}.tex", tables.to_latex(section.table))
    write_text(folder / "report.html", report.render("report.html"))
