"""What the study runs, as data: settings, the axes that vary them, and the plan behind the published results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from typing import Any

PROCESSES = ("s_poisson", "n_poisson", "s_renewal", "n_renewal", "self_correcting", "hawkes1", "hawkes2")
MODELS = ("const", "exp", "pc", "nn")
OURS = "multiscale"  # the default model of tf_tpp
FULL_SIZE = 100_000
ACTIVATIONS = ("tanh", "relu", "sigmoid", "softplus")
PERCEPTRONS = ("one_perceptron", "one_perceptron_tanh")


@dataclass(frozen=True)
class Setting:
    """One cell of the grid. The defaults are the paper's."""

    model: str = "nn"
    train_size: float = 0.8
    learning_rate: float = 0.001
    activation: str = "tanh"
    optimizer: str = "adam"
    layers: int = 2
    units: int = 64
    component: str = "full"
    time_step: int = 20
    encoder: str = "rnn"
    stop_rule: str = "paper"
    without: str = "nothing"  # a part of the multiscale model

    def effective(self) -> Setting:
        """The same cell with the fields that its model ignores at their defaults, so that it runs only once."""
        ignored: tuple[str, ...] = ()
        if self.model == OURS:
            return Setting(OURS, without=self.without)
        if self.model != "nn":
            ignored = ("activation", "layers", "units", "component")
        elif self.component in PERCEPTRONS:
            ignored = ("activation", "layers", "units")
        elif self.component == "no_hidden_layer":
            ignored = ("layers",)
        return replace(self, **{name: getattr(DEFAULT, name) for name in ignored})

    @property
    def changes(self) -> dict[str, Any]:
        """The fields, other than the model, that differ from the default."""
        return {k: v for k, v in asdict(self).items() if k != "model" and v != getattr(DEFAULT, k)}

    @property
    def label(self) -> str:
        return " ".join([self.model, *(f"{name}={value}" for name, value in self.changes.items())])


DEFAULT = Setting()
FIELDS = tuple(field.name for field in fields(Setting))


@dataclass(frozen=True)
class Run:
    """One fit. The seed fixes the process's events and the fit's own randomness."""

    setting: Setting
    process: str
    seed: int

    @property
    def label(self) -> str:
        return f"{self.setting.label} on {self.process}, seed {self.seed}"


@dataclass(frozen=True)
class Axis:
    """One field varied around the default, for some models, and again `around` other values of other fields."""

    field: str
    values: tuple[Any, ...]
    question: str
    models: tuple[str, ...] = ("nn",)
    around: tuple[tuple[str, Any], ...] = ()

    def cells(self) -> dict[Setting, str]:
        """Each setting of the axis, with its value as text: `relu`, or `relu@lr=0.1` around another setting."""
        cells = {}
        for model, other, value in product(self.models, [{}, *(dict([pair]) for pair in self.around)], self.values):
            where = "".join(f"@{name.replace('learning_rate', 'lr')}={its}" for name, its in other.items())
            cells[Setting(**{"model": model, **other, self.field: value})] = f"{value}{where}"
        return cells


AXES = {
    "models": Axis("model", MODELS, "Which hazard fits best?"),
    "train_size": Axis("train_size", (0.2, 0.4, 0.6, 0.8), "How much training data is needed?", MODELS),
    "learning_rate": Axis("learning_rate", (0.001, 0.005, 0.01, 0.05, 0.1), "Does the learning rate matter?", MODELS),
    "activation": Axis("activation", ACTIVATIONS, "Which activation is best?", around=(("learning_rate", 0.1),)),
    "optimizer": Axis("optimizer", ("adam", "rmsprop", "nadam"), "Does the optimizer matter?"),
    "layers": Axis("layers", (2, 3, 4, 5, 6), "How deep should the hazard network be?"),
    "units": Axis("units", tuple(2**k for k in range(1, 11)), "How wide should the hazard network be?"),
    "component": Axis(
        "component", ("full", "no_hidden_layer", *PERCEPTRONS, "no_positivity"), "Which parts of the network matter?"
    ),
    "time_step": Axis("time_step", (5, 10, 20, 40), "How many past events does the encoder need?", MODELS),
    "encoder": Axis("encoder", ("rnn", "gru", "lstm", "mlp", "linear"), "Does the history need an RNN?"),
    "stop_rule": Axis(
        "stop_rule",
        ("paper", "patient"),
        "Which failures are only the stop rule's?",
        around=(*(("activation", name) for name in ACTIVATIONS[1:]), ("learning_rate", 0.05), ("learning_rate", 0.1)),
    ),
}
# Our own model, part by part. It runs only when named. A study has no use for the parts that serve marks or customers.
DATED_PARTS = ("rhythm", "outages")
HISTORY_PARTS = ("drift", "last_gaps", "mean_gaps", "fading_counts", "age")
PARTS_AXIS = Axis(
    "without",
    ("nothing", *DATED_PARTS, "cycles", "level", *HISTORY_PARTS, "wary", "hedge"),
    "What does each part of our default model earn?",
    (OURS,),
)
EVERY_AXIS = AXES | {OURS: PARTS_AXIS}
QUICK_MAX_UNITS = 256

# The plan, fixed before any result was seen: 3 seeds for every cell, and 5 for the cells that the claims' tests read.
PLAN_SEEDS, CLAIM_SEEDS = 3, 5
CLAIM_CELLS = (
    *(Setting(model=model) for model in MODELS),
    *(Setting(train_size=size) for size in (0.2, 0.4, 0.6)),
    *(Setting(learning_rate=rate) for rate in (0.005, 0.01, 0.05, 0.1)),
    *(Setting(activation=name, learning_rate=r) for name in ("relu", "sigmoid", "softplus") for r in (0.001, 0.1)),
    *(Setting(optimizer=name) for name in ("rmsprop", "nadam")),
    *(Setting(layers=layers) for layers in (3, 5, 6)),
    *(Setting(units=units) for units in (16, 32)),
    *(Setting(component=name) for name in ("no_hidden_layer", *PERCEPTRONS, "no_positivity")),
    *(cell for cell in AXES["stop_rule"].cells() if cell.stop_rule == "patient"),
)


def axis_cells(axes: Iterable[str] = AXES, models: Sequence[str] = (*MODELS, OURS)) -> list[Setting]:
    """The settings of those axes and models. One that several axes share appears once."""
    return list(dict.fromkeys(cell for name in axes for cell in EVERY_AXIS[name].cells() if cell.model in models))


def product_cells(values: Mapping[str, Sequence[Any]]) -> list[Setting]:
    """Every combination of the given values of some fields, the other fields at their defaults."""
    combinations = (dict(zip(values, chosen, strict=True)) for chosen in product(*values.values()))
    return list(dict.fromkeys(Setting(**combination).effective() for combination in combinations))


def runs_of(cells: Iterable[Setting], processes: Sequence[str], seeds: int) -> list[Run]:
    return [Run(cell, process, seed) for cell, seed, process in product(cells, range(1, seeds + 1), processes)]


def plan() -> list[Run]:
    both = runs_of(CLAIM_CELLS, PROCESSES, CLAIM_SEEDS) + runs_of(axis_cells(), PROCESSES, PLAN_SEEDS)
    return list(dict.fromkeys(both))
