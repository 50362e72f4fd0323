"""The comparisons that the report shows, each as a figure and a table: which runs, along what, in which lines."""

from dataclasses import dataclass

import pandas as pd

from ablations.grid import AXES, DEFAULT, FIELDS, MODELS, Setting, axis_cells

BY_VALIDATION = "val_best"


@dataclass(frozen=True)
class View:
    name: str  # of its files
    axis: str
    title: str
    x_label: str
    source: str = ""  # what it repeats in the two papers
    metric: str = "std_mnll"
    models: tuple[str, ...] = MODELS
    remark: str = ""  # on the published values
    note: str = ""  # on ours


TRAIN_SIZE = "share of the events for training"
OPTIMISTIC = "Published values for {} are the least of four test scores, which flatters them by about 0.005."
VIEWS = (
    View(
        "models",
        "models",
        "The four hazards",
        "hazard",
        "Omi's Demo1",
    ),
    View("models_mae", "models", "The four hazards: error", "hazard", "Omi's Demo1", "mae"),
    View(
        "train_size",
        "train_size",
        "Training size",
        TRAIN_SIZE,
        "the study's Figure 3",
        remark="In the published runs a smaller training part seems also to have enlarged the test part.",
    ),
    View(
        "train_size_mae",
        "train_size",
        "Training size: error",
        TRAIN_SIZE,
        "the study's Figure 3 as printed",
        "mae",
        ("nn",),
        "The study's figure shows this error under the label MNLL.",
    ),
    View(
        "learning_rate",
        "learning_rate",
        "Learning rate, nn",
        "learning rate",
        "the study's Figure 4",
        models=("nn",),
        remark="The published scores at 0.05 and 0.1 look like the default's: those rates may never have taken effect.",
    ),
    View(
        "learning_rate_others",
        "learning_rate",
        "Learning rate, other hazards",
        "learning rate",
        "the study's Figure 5",
        models=MODELS[:3],
    ),
    View(
        "activation",
        "activation",
        "Activation",
        "activation",
        "the study's Figure 6",
        remark="The study ran these at learning rate 0.1 only.",
    ),
    View("optimizer", "optimizer", "Optimizer", "optimizer", "the study's Table 1"),
    View("layers", "layers", "Hidden layers", "hidden layers", "the study's Figure 7"),
    View(
        "units",
        "units",
        "Units per layer",
        "units per layer",
        "the study's Figure 8",
        remark=OPTIMISTIC.format("2 to 32 units") + " Those for 512 on the Hawkes processes may be copies of 256's.",
    ),
    View(
        "component",
        "component",
        "Parts of the network",
        "parts of the network",
        "the study's Table 2",
        remark=OPTIMISTIC.format("the three ablations")
        + " The study's one perceptron stands beside both of ours; it was more likely one_perceptron_tanh.",
    ),
    View(
        "time_step",
        "time_step",
        "History depth",
        "past events seen",
        "Omi's Demo2",
        note=f"{BY_VALIDATION} is the depth with the lowest validation loss, for each process and seed.",
    ),
    View("encoder", "encoder", "History encoder", "history encoder"),
    View(
        "stop_rule",
        "stop_rule",
        "Stop rule",
        "change from the default",
        note="The paper's rule ends training at the first jump of the validation loss; the patient rule sits it out.",
    ),
    View("custom", "custom", "Your own grid", "setting"),
)


def variant(setting: Setting) -> str:
    """What sets a cell of the stop_rule axis apart from the default, other than its rule: `relu`, or `rate 0.1`."""
    words = [f"rate {v}" if k == "learning_rate" else v for k, v in setting.changes.items() if k != "stop_rule"]
    return ", ".join(words) or "default"


def _line_and_place(view: View, cell: Setting) -> tuple[str, str]:
    if view.axis == "stop_rule":
        return cell.stop_rule, variant(cell)
    line = {"models": "", "activation": f"rate {cell.learning_rate}"}.get(view.axis, cell.model)
    return line, str(getattr(cell, AXES[view.axis].field))


def points(view: View, runs: pd.DataFrame) -> pd.DataFrame:
    """The view's runs in the order to show them, each with its `series` (a line) and `value` (a place along it).

    Empty where the runs hold nothing of the axis but the defaults, which every axis shares.
    """
    if view.axis == "custom":
        return _custom_points(runs)
    axis, by_setting = AXES[view.axis], dict(iter(runs.groupby("setting", sort=False)))
    places = {cell: _line_and_place(view, cell) for cell in axis.cells() if cell.model in view.models}
    order = list(dict.fromkeys(value for _, value in places.values()))
    present = sorted((cell for cell in places if cell in by_setting), key=lambda cell: order.index(places[cell][1]))
    if all(getattr(cell, axis.field) == getattr(DEFAULT, axis.field) for cell in present):
        return runs[:0]
    parts = [by_setting[cell].assign(series=places[cell][0], value=places[cell][1]) for cell in present]
    chosen = pd.concat(parts, ignore_index=True)
    if view.axis == "time_step":
        key = ["series", "process", "seed"]
        complete = chosen[chosen.groupby(key).value.transform("size") == len(axis.values)]
        picked = complete.sort_values("val_loss", kind="stable").drop_duplicates(key).sort_index()
        chosen = pd.concat([chosen, picked.assign(value=BY_VALIDATION)], ignore_index=True)
    return chosen


def series_of(points: pd.DataFrame) -> list[str]:
    """The lines of a view: models in their usual order, anything else in its own."""
    return sorted(points.series.unique(), key=lambda name: (MODELS.index(name) if name in MODELS else 0, name))


def _custom_points(runs: pd.DataFrame) -> pd.DataFrame:
    """The settings that lie on no axis, with all others that vary only the same fields."""
    varied = {name for setting in set(runs.setting) - set(axis_cells()) for name in setting.changes}
    chosen = runs[[bool(varied) and set(setting.changes) <= varied for setting in runs.setting]]
    names = [name for name in FIELDS if name in varied]
    chosen = chosen.sort_values(names, kind="stable")
    values = [" ".join(f"{name}={getattr(setting, name)}" for name in names) for setting in chosen.setting]
    return chosen.assign(series=chosen.model, value=values)
