"""Tables of text cells, and their spelling in Markdown and LaTeX."""

import math

import numpy as np
import pandas as pd

from ablations.analysis.results import LEAST_MASS, invalid, processes_of
from ablations.analysis.statistics import CONTRADICTED, SUPPORTED, UNRESOLVED
from ablations.analysis.views import series_of
from ablations.grid import DEFAULT
from tf_tpp.confidence import Interval, t_interval

MARKS = "† counts collapsed runs, which stay in the mean; ‡ counts runs with no finite score."


def number(value: float, sign: str = "") -> str:
    if math.isnan(value):
        return "–"
    return f"{value:{sign}z.3f}" if abs(value) < 1e6 else f"{value:{sign}.1e}"


def _spread(interval: Interval) -> list[str]:
    return [number(interval.mean), *([f"± {number(interval.half_width)}"] if interval.n > 1 else [])]


def summary_cell(runs: pd.DataFrame, metric: str) -> str:
    """The mean over seeds, ± half its 95% interval if there are several, and the count of failed runs."""
    words = _spread(t_interval(runs[metric].dropna()))
    for mark, status in (("†", "collapsed"), ("‡", "diverged")):
        if count := int((runs.status == status).sum()):
            words.append(f"{mark}{count}")
    return " ".join(words)


def by_process(runs: pd.DataFrame, labels: pd.Series, metric: str) -> pd.DataFrame:
    """A row for each label, with its number of seeds and its summary on each process."""
    processes, rows = processes_of(runs), []
    for label, part in runs.groupby(labels, sort=False):
        cells = {name: summary_cell(cell, metric) for name, cell in part.groupby("process")}
        counts = part.process.value_counts()
        seeds = "–".join(str(count) for count in sorted({counts.min(), counts.max()}))
        rows.append([label, seeds, *(cells.get(name, "") for name in processes)])
    return pd.DataFrame(rows, columns=["setting", "seeds", *processes])


def main_table(runs: pd.DataFrame) -> pd.DataFrame:
    """`std_mnll` of every setting on every process; with a single process, its other measures too."""
    labels = runs.setting.map(lambda setting: setting.label)
    table = by_process(runs, labels, "std_mnll")
    if runs.process.nunique() == 1:
        table.columns = ["setting", "seeds", "std_mnll"]
        means = runs.groupby(labels, sort=False)[["mnll", "mae", "epochs", "seconds"]].mean().astype(float)
        for name, spell in (("mnll", number), ("mae", "{:.5g}".format), ("epochs", "{:.0f}".format)):
            table[name] = [spell(value).replace("nan", "–") for value in means[name]]
        table["seconds"] = [f"{value:.1f}" for value in means.seconds]
    return table


def view_table(points: pd.DataFrame, metric: str, published: pd.DataFrame, paired: bool = False) -> pd.DataFrame:
    """A view's summaries, line by line or, if `paired`, value by value. A row's published values follow it."""

    def labels(rows: pd.DataFrame) -> pd.Series:
        if paired:
            return rows.value + ", " + rows.series
        return rows.series + " " + rows.value if points.series.nunique() > 1 else rows.value

    ordered = points if paired else pd.concat(points[points.series == name] for name in series_of(points))
    ours, rows = by_process(ordered, labels(ordered), metric), []
    theirs = dict(iter(published.groupby(labels(published))))
    for row in ours.to_numpy().tolist():
        rows.append(row)
        if row[0] in theirs:
            values = theirs[row[0]].set_index("process").score
            rows.append([f"{row[0]} (published)", "1", *(number(values.get(p, np.nan)) for p in ours.columns[2:])])
    return pd.DataFrame(rows, columns=ours.columns)


def validity_table(runs: pd.DataFrame) -> pd.DataFrame:
    """Whether scores are likelihoods at all: the activation and component ablations, and any other that fails."""
    rows = []
    for setting, part in runs[runs.model == "nn"].groupby("setting", sort=False):
        fields = set(setting.changes)
        if setting == DEFAULT or fields & {"activation", "component"} or invalid(part).any():
            rows.append(
                {
                    "setting": setting.label,
                    "runs": str(len(part)),
                    "median std_mnll": number(part.std_mnll.fillna(np.inf).median()).replace("inf", "not finite"),
                    "failed runs": str((part.status != "ok").sum()),
                    "runs with a negative hazard": str((part.negative_share > 0).sum()),
                    "histories with a negative hazard": f"{part.negative_share.mean():.1%}".replace("nan%", "–"),
                    f"runs with a mass under {LEAST_MASS}": str((part.mass < LEAST_MASS).sum()),
                    "mean mass": number(part.mass.mean()),
                    "least mass": number(part.mass.min()),
                }
            )
    return pd.DataFrame(rows)


def cost_cells(costs: pd.DataFrame, several_processes: bool = True) -> pd.DataFrame:
    """The settings worth choosing from: those as good as the best, and those that no faster one beats."""
    answers, rows = {SUPPORTED: "yes", UNRESOLVED: "uncertain", CONTRADICTED: "no"}, []
    for i, row in costs[costs.as_good | costs.frontier].iterrows():
        cells = [row.setting.label, f"{row.seconds:.1f}", str(row.seeds), number(row.score)]
        if i == costs.score.idxmin():
            rows.append([*cells, "the best", "", ""])
        else:
            process, shortfall = row.furthest
            behind = "" if row.matches == CONTRADICTED else " ".join(_spread(row.behind))  # which may be clipped
            rows.append([*cells, answers[row.matches], behind, f"{number(shortfall)} on {process}"])
    columns = ["setting", "seconds", "seeds", "score", "as good as the best", "paired difference", "furthest behind"]
    table = pd.DataFrame(rows, columns=columns)
    return table if several_processes else table.drop(columns="furthest behind")


def verdict_cells(verdicts: pd.DataFrame) -> pd.DataFrame:
    def effect(row: pd.Series) -> str:
        return "" if math.isnan(row.effect) else f"{row.effect:+.4f} [{row.low:+.4f}, {row.high:+.4f}]"

    return pd.DataFrame(
        {
            "claim": verdicts.claim + ". " + verdicts.statement,
            "verdict": verdicts.verdict.str.replace("_", " "),
            "deciding test": verdicts.test.fillna(""),
            "effect [95%]": verdicts.apply(effect, axis=1),
            "unclipped median": ["" if math.isnan(value) else f"{value:+.4f}" for value in verdicts["median"]],
            "seeds": verdicts.seeds.astype("string").fillna(""),
            "note": verdicts.note,
        }
    )


MARKDOWN_ESCAPES = str.maketrans({"<": "&lt;", "&": "&amp;", "|": "&#124;"} | {c: f"\\{c}" for c in "\\`*["})
LATEX_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "–": "--", "[": "{[}"}
    | {"±": r"$\pm$", "†": r"\dag{}", "‡": r"\ddag{}"}
)


def _lines(table: pd.DataFrame, escapes: dict[int, str], separator: str) -> list[str]:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    return [separator.join(cell.translate(escapes) for cell in row) for row in rows]


def to_markdown(table: pd.DataFrame) -> str:
    header, *rows = (f"| {line} |" for line in _lines(table, MARKDOWN_ESCAPES, " | "))
    return "\n".join([header, "|" + "---|" * table.shape[1], *rows]) + "\n"


def to_latex(table: pd.DataFrame) -> str:
    """A `tabular` that needs the booktabs package."""
    header, *rows = (rf"{line} \\" for line in _lines(table, LATEX_ESCAPES, " & "))
    prose = [table[name].str.len().max() > 45 for name in table.columns]
    kinds = ["p{4cm}" if wrap else "r" if i else "l" for i, wrap in enumerate(prose)]
    begin = rf"\begin{{tabular}}{{{''.join(kinds)}}}"
    return "\n".join([begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]) + "\n"
