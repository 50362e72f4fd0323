"""TensorBoard logs, derived from the results and written without TensorFlow.

A TensorBoard run is a setting and a seed, `axis/model-value/seedN`, and a chart is an axis on a process. That keeps the
full study below the 500 runs that TensorBoard preselects and the 1,024 files that a shell usually lets it open.
Where the true process is known, a curve is the loss above its loss on the same rows, so that seeds share a level.
"""

import base64
import json
import math
import re
import shutil
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from ablations.analysis.report import Report
from ablations.analysis.results import processes_of
from ablations.grid import DEFAULT, EVERY_AXIS, OURS, Setting

CURVES = {"val_loss": "{chart}/{process}", "loss": "training_loss/{chart}/{process}"}
CEILING = 1.0  # nats above the true process: a validation curve is cut there, or a collapse would flatten its chart
REPORT_RUN = "report"  # written first, so that it heads the list of runs
SCORE_TAG = "std_mnll/{process}"
# The seeds of a setting share a colour, no smoothing hides the jump that ends a run, and the report's run is ticked.
TICKED = base64.b64encode(json.dumps({REPORT_RUN: True}, separators=(",", ":")).encode()).decode()
LINK = f"http://localhost:6006/?runColorGroup=regex:(.*)/seed&smoothing=0#timeseries&runSelectionState={TICKED}"


def places(settings: Iterable[Setting]) -> dict[Setting, dict[str, str]]:
    """Each setting's value on every axis that holds it and that the study varies, so the default is on all of them.

    A user's own grid is the axis `custom`, with every setting that changes no other fields than it does.
    """
    found: dict[Setting, dict[str, str]] = {setting: {} for setting in settings}
    for name, axis in EVERY_AXIS.items():
        cells = {cell: value for cell, value in axis.cells().items() if cell in found}
        if any(getattr(cell, axis.field) != getattr(DEFAULT, axis.field) for cell in cells) or name == OURS:
            for cell, value in cells.items():
                found[cell][name] = value
    varied = {field for setting, axes in found.items() if not axes for field in setting.changes}
    for setting, axes in found.items():
        if not axes or (varied and set(setting.changes) <= varied):
            axes["custom"] = "-".join(setting.label.split()[1:]) or "default"
    return found


def _chart(axis: str, setting: Setting, place: str) -> str:
    """Other hazards, and the axis around other settings, have charts of their own: TensorBoard has seven colours."""
    model = [] if axis == "models" or setting.model == "nn" else [setting.model]
    return ".".join([axis, *model, *place.split("@")[1:]])


def _run_name(axis: str, setting: Setting, place: str) -> str:
    """With hyphens, at which the list of runs can wrap it. A wider name would push the colours out of view."""
    words = [place] if axis in ("models", OURS) else [setting.model, place]
    words += ["default"] if setting == DEFAULT and place != "default" else []
    return f"{axis}/{re.sub('[_@=]', '-', '-'.join(words))}"


def _curves(chart: str, fits: Sequence[dict[str, Any]]) -> list[tuple[int, Summary]]:
    epochs: dict[int, dict[str, float | None]] = {}
    for fit in fits:
        curve, true_curve = (value if isinstance(value := fit[key], dict) else {} for key in ("curve", "true_curve"))
        for kind in curve.keys() & CURVES:
            tag = CURVES[kind].format(chart=chart, process=fit["process"])
            ceiling = CEILING if true_curve and kind == "val_loss" else math.inf
            for epoch, loss in enumerate(curve[kind], 1):
                if loss is not None:
                    epochs.setdefault(epoch, {})[tag] = min(loss - true_curve.get(kind, 0), ceiling)
    return [(epoch, _scalars(values)) for epoch, values in sorted(epochs.items())]


def _scalars(values: dict[str, float | None]) -> Summary:
    """One NaN would spoil the mean that HParams shows, so only finite values are logged."""
    finite = {tag: value for tag, value in values.items() if value is not None and math.isfinite(value)}
    return Summary(value=[Summary.Value(tag=tag, simple_value=value) for tag, value in finite.items()])


def _hparams(tag: str, **content: Any) -> Summary:
    about = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(**content))
    return Summary(value=[Summary.Value(tag=tag, metadata=about, tensor=metadata.NULL_TENSOR)])


class Logs:
    """Appends to the event files under `folder`, which TensorBoard may be reading meanwhile."""

    def __init__(self, folder: Path, settings: Iterable[Setting], processes: Sequence[str]) -> None:
        self.folder, self.file_name = folder, f"events.out.tfevents.{time.time_ns()}.tf-tpp"
        self.places = places(settings)
        kinds = {str: api_pb2.DATA_TYPE_STRING, int: api_pb2.DATA_TYPE_FLOAT64, float: api_pb2.DATA_TYPE_FLOAT64}
        # Few columns, so that the scores fit on the screen: only a user's own grid gets one for each field it varies.
        columns: dict[str, Any] = dict.fromkeys(["axis", "model", "value"], "")
        columns |= {k: v for cell, axes in self.places.items() if "custom" in axes for k, v in cell.changes.items()}
        experiment = api_pb2.Experiment(
            hparam_infos=[api_pb2.HParamInfo(name=k, type=kinds[type(v)]) for k, v in columns.items()],
            metric_infos=[
                api_pb2.MetricInfo(name=api_pb2.MetricName(tag=SCORE_TAG.format(process=name)), display_name=name)
                for name in processes
            ],
        )
        self._append(REPORT_RUN, [(0, _hparams(metadata.EXPERIMENT_TAG, experiment=experiment))])

    def _append(self, run: str, summaries: Iterable[tuple[int, Summary]]) -> None:
        path = self.folder / run / self.file_name
        path.parent.mkdir(parents=True, exist_ok=True)
        events = [] if path.exists() else [Event(wall_time=time.time(), file_version="brain.Event:2")]
        events += [Event(wall_time=time.time(), step=step, summary=summary) for step, summary in summaries]
        with path.open("ab") as file:
            writer = RecordWriter(file)
            for event in events:
                writer.write(event.SerializeToString())

    def add(self, setting: Setting, seed: int, fits: Sequence[dict[str, Any]]) -> None:
        """Log some of a setting's fits, which are rows of the table of runs, under each of its axes."""
        for axis in self.places[setting]:
            self.add_under(axis, setting, seed, fits)

    def add_under(self, axis: str, setting: Setting, seed: int, fits: Sequence[dict[str, Any]]) -> None:
        place = self.places[setting][axis]
        name = _run_name(axis, setting, place)
        start = plugin_data_pb2.SessionStartInfo(group_name=name)  # HParams averages a group's runs
        for field, value in (asdict(setting) | {"axis": axis, "value": place}).items():
            setattr(start.hparams[field], "string_value" if isinstance(value, str) else "number_value", value)
        scores = _scalars({SCORE_TAG.format(**fit): fit["std_mnll"] for fit in fits})
        summaries = [(0, _hparams(metadata.SESSION_START_INFO_TAG, session_start_info=start)), (0, scores)]
        self._append(f"{name}/seed{seed}", summaries + _curves(_chart(axis, setting, place), fits))

    def add_report(self, report: Report) -> None:
        summaries = []
        for section in report.sections:
            if section.images:
                image = Summary.Image(encoded_image_string=section.images["png"])
                summaries.append(Summary(value=[Summary.Value(tag=f"figures/{section.name}", image=image)]))
        for name in ("findings", "verdicts"):
            if text := report.render(f"{name}.md", links=False).strip():
                summaries.append(text_pb(f"report/{name}", text))
        self._append(REPORT_RUN, [(0, summary) for summary in summaries])


def rebuild_logs(report: Report) -> None:
    folder = report.study.folder / "tensorboard"
    shutil.rmtree(folder, ignore_errors=True)
    logs = Logs(folder, set(report.runs.setting), processes_of(report.runs))
    fits: dict[Setting, dict[int, list]] = {}
    for fit in report.runs.to_dict("records"):
        fits.setdefault(fit["setting"], {}).setdefault(fit["seed"], []).append(fit)
    lines = [(_chart(axis, cell, place), axis, cell) for cell in fits for axis, place in logs.places[cell].items()]
    # TensorBoard deals out its colours in the order of writing, so the lines of a chart are written in a row.
    for _, axis, setting in sorted(lines, key=lambda line: line[0]):
        for seed, own in fits[setting].items():
            logs.add_under(axis, setting, seed, own)
    logs.add_report(report)
