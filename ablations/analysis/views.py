"""The comparisons that the report shows, each as a figure and a table: which runs, along what, in which lines."""

from dataclasses import dataclass

import pandas as pd

from ablations.grid import AXES, DEFAULT, FIELDS, MODELS, axis_cells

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


TRAIN_SIZE = "share of the events for training"
OPTIMISTIC = "Published values for {} are the least of four test scores, which flatters them by about 0.005."
VIEWS = (
    View(
        "models",
        "models",
        "The four hazards",
        "hazard",
        "Omi et al., Demo1",
    ),
    View("models_mae", "models", "The four hazards: error of the median", "hazard", "Omi et al., Demo1", "mae"),
    View(
        "train_size",
        "train_size",
        "Training size",
        TRAIN_SIZE,
        "Figure 3",
        remark="In the published runs a smaller training part seems also to have enlarged the test part.",
    ),
    View(
        "train_size_mae",
        "train_size",
        "Training size: error of the median",
        TRAIN_SIZE,
        "Figure 3 as printed",
        "mae",
        ("nn",),
        "The study's figure shows this error under the label MNLL.",
    ),
    View(
        "learning_rate",
        "learning_rate",
        "Learning rate, nn",
        "learning rate",
        "Figure 4",
        models=("nn",),
        remark="The published scores at 0.05 and 0.1 look like the default's: those rates may never have taken effect.",
    ),
    View(
        "learning_rate_others",
        "learning_rate",
        "Learning rate, other hazards",
        "learning rate",
        "Figure 5",
        models=MODELS[:3],
    ),
    View(
        "activation",
        "activation",
        "Activation",
        "activation",
        "Figure 6",
        remark="The study ran these at learning rate 0.1 only.",
    ),
    View("optimizer", "optimizer", "Optimizer", "optimizer", "Table 1"),
    View("layers", "layers", "Hidden layers", "hidden layers", "Figure 7"),
    View(
        "units",
        "units",
        "Units per layer",
        "units per layer",
        "Figure 8",
        remark=OPTIMISTIC.format("2 to 32 units") + " Those for 512 on the Hawkes processes may be copies of 256's.",
    ),
    View(
        "component",
        "component",
        "Parts of the network",
        "parts of the network",
        "Table 2",
        remark=OPTIMISTIC.format("the three ablations")
        + " The study's one perceptron stands beside both of ours; it was more likely one_perceptron_tanh.",
    ),
    View(
        "time_step",
        "time_step",
        "History depth",
        "past events seen",
        "Omi et al., Demo2",
        remark=f"{BY_VALIDATION} is the depth with the lowest validation loss, for each process and seed.",
    ),
    View("encoder", "encoder", "History encoder", "history encoder"),
    View("custom", "custom", "Your own grid", "setting"),
)


def points(view: View, runs: pd.DataFrame) -> pd.DataFrame:
    """The view's runs in the order to show them, each with its `series` (a line) and `value` (a place along it).

    Empty where the runs hold nothing of the axis but the defaults, which every axis shares.
    """
    if view.axis == "custom":
        return _custom_points(runs)
    axis, parts = AXES[view.axis], []
    by_setting = dict(iter(runs.groupby("setting", sort=False)))
    for cell in axis.cells():
        if cell in by_setting and cell.model in view.models:
            series = (
                f"rate {cell.learning_rate}" if axis.around else "" if view.axis == "models" else cell.model
            )
            parts.append(by_setting[cell].assign(series=series, value=str(getattr(cell, axis.field))))
    if not parts:
        return runs[:0]
    place = {str(value): i for i, value in enumerate(axis.values)}
    chosen = pd.concat(sorted(parts, key=lambda part: place[part.value.iloc[0]]), ignore_index=True)
    if set(chosen.value) == {str(getattr(DEFAULT, axis.field))}:
        return runs[:0]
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
