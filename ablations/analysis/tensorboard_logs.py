"""TensorBoard logs, derived from the results and written without TensorFlow.

A TensorBoard run is a setting and a seed, `axis/model-value/seedN`, and a chart is an axis on a process. That keeps the
full study below the 500 runs that TensorBoard preselects and the 1,024 files that a shell usually lets it open.
"""

import math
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
from ablations.analysis.tables import to_markdown
from ablations.grid import AXES, Setting

CURVES = {"val_loss": "{axis}/{process}", "loss": "training_loss.{axis}/{process}"}
REPORT_RUN = "report"  # written first, so that it heads the list of runs
SCORE_TAG = "std_mnll/{process}"


def places(setting: Setting) -> dict[str, str]:
    """The setting's value on each axis that it belongs to."""
    values = {name: cells[setting] for name, axis in AXES.items() if setting in (cells := axis.cells())}
    return values or {"custom": "-".join(setting.label.split()[1:])}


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
        kinds = {str: api_pb2.DATA_TYPE_STRING, int: api_pb2.DATA_TYPE_FLOAT64, float: api_pb2.DATA_TYPE_FLOAT64}
        # Few columns, so that the scores fit on the screen: only a user's own grid gets one for each field it varies.
        columns: dict[str, Any] = dict.fromkeys(["axis", "model", "value"], "")
        columns |= {k: v for setting in settings if "custom" in places(setting) for k, v in setting.changes.items()}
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
        """Log some of a setting's fits, which are rows of the table of runs."""
        for i, (axis, place) in enumerate(places(setting).items()):
            curves = {
                tag.format(axis=axis, process=fit["process"]): fit["curve"][kind]
                for fit in fits
                for kind, tag in CURVES.items()
            }
            summaries = [
                (epoch + 1, _scalars({tag: curve[epoch] for tag, curve in curves.items() if epoch < len(curve)}))
                for epoch in range(max(map(len, curves.values())))
            ]
            if i == 0:  # HParams averages the runs of a group, so each seed of a setting joins it once
                start = plugin_data_pb2.SessionStartInfo(group_name=setting.label)
                for field, value in (asdict(setting) | {"axis": axis, "value": place}).items():
                    setattr(start.hparams[field], "string_value" if isinstance(value, str) else "number_value", value)
                summaries.append((0, _hparams(metadata.SESSION_START_INFO_TAG, session_start_info=start)))
                summaries.append((0, _scalars({SCORE_TAG.format(**fit): fit["std_mnll"] for fit in fits})))
            name = place if axis == "models" else f"{setting.model}-{place}"
            self._append(f"{axis}/{name}/seed{seed}", summaries)

    def add_report(self, report: Report) -> None:
        texts = {"findings": report.render("findings.md")}
        summaries = []
        for section in report.sections:
            if section.name in ("verdicts", "validity") and section.table is not None:
                texts[section.name] = to_markdown(section.table)
            if section.images:
                image = Summary.Image(encoded_image_string=section.images["png"])
                summaries.append(Summary(value=[Summary.Value(tag=f"figures/{section.name}", image=image)]))
        summaries += [text_pb(f"report/{name}", text) for name, text in texts.items()]
        self._append(REPORT_RUN, [(0, summary) for summary in summaries])


def rebuild_logs(report: Report) -> None:
    folder = report.study.folder / "tensorboard"
    shutil.rmtree(folder, ignore_errors=True)
    logs = Logs(folder, set(report.runs.setting), processes_of(report.runs))
    for (setting, seed), fits in report.runs.groupby(["setting", "seed"], sort=False):
        logs.add(setting, seed, fits.to_dict("records"))
    logs.add_report(report)
