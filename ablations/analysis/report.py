"""Putting a study's findings, figures and tables together, as one page and as separate files."""

import base64
import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import jinja2
import matplotlib as mpl
import pandas as pd

from ablations.analysis import parts, sections, tables
from ablations.analysis.contrasts import Contrasts
from ablations.analysis.findings import claims_by_verdict, findings
from ablations.analysis.plot_style import STYLE
from ablations.analysis.results import processes_of
from ablations.analysis.sections import Section
from ablations.analysis.tradeoff import tradeoff
from ablations.analysis.verdicts import Grids, evidence_table, verdict_table
from ablations.analysis.wording import Finding, Point
from ablations.archive import PUBLISHED
from ablations.grid import CLAIM_SEEDS, MODELS, PLAN_SEEDS, Run, plan
from ablations.store import Study, describe_data
from tf_tpp.confidence import MARGIN
from tf_tpp.files import atomic_path, write_csv, write_text

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ablations.analysis"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {"margin": MARGIN, "marks": tables.MARKS, "plan_seeds": PLAN_SEEDS, "claim_seeds": CLAIM_SEEDS}
TEMPLATES.filters |= {
    "markdown": tables.to_markdown,
    "base64": lambda data: base64.b64encode(data).decode(),
    "anchor": lambda title: re.sub(r"[^\w -]", "", title).lower().replace(" ", "-"),  # of a heading, as GitHub makes it
    "unbroken": lambda cell: re.sub(r" (?=±)|(?<=±) |(?<=\d,) (?=[+-])", "\N{NO-BREAK SPACE}", cell),  # intervals
}
REAL_AXES = PUBLISHED / "real_axes.md"  # in a checkout only


@dataclass
class Report:
    study: Study
    runs: pd.DataFrame
    grids: Grids
    findings: list[Finding]
    verdicts: pd.DataFrame | None
    sections: list[Section]
    labels: dict[str, str]  # what each metric means in this study

    @property
    def claims(self) -> dict[str, list[Point]]:
        """Empty if no claim could be tested."""
        tested = self.verdicts is not None and self.verdicts.effect.notna().any()
        return claims_by_verdict(self.verdicts) if tested else {}

    def render(self, template: str, links: bool = True) -> str:
        runs, body = self.runs, [section for section in self.sections if section.answer]
        pointers = {s.name: {"title": s.title, "word": "Figure" if s.images else "Details"} for s in body if links}
        linked = self.study.synthetic and REAL_AXES.exists()
        return TEMPLATES.get_template(template).render(
            report=self,
            body=body,
            appendix=[section for section in self.sections if section.in_appendix],
            pointers=pointers,
            real_axes=quote(os.path.relpath(REAL_AXES.resolve(), self.study.folder.resolve())) if linked else "",
            data=describe_data(self.study.data, processes_of(runs)),
            planned=len(plan()),
            missing=len(set(plan()) - set(map(Run, runs.setting, runs.process, runs.seed, strict=True))),
        )


def _on_the_papers_models(report: Report, runs: pd.DataFrame, unit: str) -> None:
    """Add the findings, verdicts and sections that come from `runs` of the paper's four hazards."""
    study, contrasts = report.study, Contrasts(runs)
    report.grids, costs = contrasts.grids, tradeoff(contrasts)
    report.verdicts = verdict_table(runs, report.grids, study.data["events"]) if study.synthetic else None
    report.findings += findings(contrasts, costs, report.verdicts)
    answers = {finding.section: finding for finding in report.findings}
    if "verdicts" in answers:
        report.sections.append(sections.verdict_section(report.verdicts, answers["verdicts"]))
    report.sections += sections.view_sections(study, contrasts, report.labels, answers)
    if len(traced := runs[runs.trace.notna()]):
        report.sections.append(sections.intensity_section(traced, unit))
    if "tradeoff" in answers:
        label, several = report.labels["std_mnll"], len(contrasts.processes) > 1
        report.sections.append(sections.tradeoff_section(costs, answers["tradeoff"], label, several))
    if "validity" in answers:
        report.sections.append(sections.validity_section(runs, answers["validity"]))


def build_report(study: Study, runs: pd.DataFrame) -> Report:
    reference = "the true process's" if study.synthetic else "the default nn's"
    unit = "" if study.synthetic else f", in {study.data['unit']}"
    labels = {
        "std_mnll": f"test loss minus {reference}, in nats per event",
        "mae": f"mean absolute error of the median wait{unit}",
    }
    report = Report(study, runs, {}, [], None, [], labels)
    if runs.seed.nunique() == 1:
        text = "Add --seeds 5 for intervals."
        report.findings.append(Finding("There is one seed, so small differences may be noise.", text))
    if len(papers := runs[runs.model.isin(MODELS)]):
        with mpl.rc_context(STYLE):
            _on_the_papers_models(report, papers, unit)
    if len(table := parts.table(runs)):
        report.findings.append(answer := Finding(parts.answer(runs), section="parts"))
        report.sections.append(sections.parts_section(table, answer))
    report.sections.append(sections.main_section(runs, labels["std_mnll"]))
    return report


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
