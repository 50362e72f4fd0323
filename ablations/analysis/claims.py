"""The published study's nineteen claims, each as the tests that decide it.

The tests were fixed before any run. Only the choice between C19's two readings came after, and its caveat says so.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ablations.grid import DEFAULT, PROCESSES, Setting


@dataclass(frozen=True)
class Comparison:
    """`kind`(A, B) on one process, or pooled over several. An arm of several settings is their mean score."""

    kind: str
    a: tuple[Setting, ...]
    b: tuple[Setting, ...]
    processes: tuple[str, ...]

    @property
    def arms(self) -> list[str]:
        return [" & ".join(setting.label for setting in arm) for arm in (self.a, self.b)]

    @property
    def label(self) -> str:
        a, b = self.arms
        return f"{self.kind}({a}, {b}), {self.processes[0] if len(self.processes) == 1 else 'pooled'}"


@dataclass(frozen=True)
class Claim:
    statement: str
    tests: list[Comparison]
    # Where there are too many tests for all to pass: these must pass instead, and none of `tests` be contradicted.
    pooled_support: list[Comparison] = field(default_factory=list)
    also: dict[str, list[Comparison]] = field(default_factory=dict)  # other readings, reported beside the verdict
    note: str = ""
    caveat: str = ""  # goes with the verdict wherever it is quoted, as the other readings' verdicts then do

    @property
    def axis(self) -> str:
        """The axis that holds the claim's settings."""
        return next((name for test in self.tests for cell in test.a + test.b for name in cell.changes), "models")

    def on(self, names: Sequence[str]) -> Claim:
        """The same tests on other events: pooled over all `names`, or on each where a test has one process."""

        def places(test: Comparison) -> list[tuple[str, ...]]:
            return [tuple(names)] if len(test.processes) > 1 else [(name,) for name in names]

        def moved(tests: list[Comparison]) -> list[Comparison]:
            return list(dict.fromkeys(replace(test, processes=place) for test in tests for place in places(test)))

        also = {reading: moved(tests) for reading, tests in self.also.items()}
        return replace(self, tests=moved(self.tests), pooled_support=moved(self.pooled_support), also=also)


def pooled(kind: str, a: Iterable[Setting], b: Iterable[Setting]) -> list[Comparison]:
    """One test for each pair from `a` and `b`, on the mean of the seven processes' differences."""
    return [Comparison(kind, (x,), (y,), PROCESSES) for x in a for y in b]


def each(kind: str, a: Iterable[Setting], b: Iterable[Setting], *processes: str) -> list[Comparison]:
    """One test for each pair from `a` and `b` on each of the processes, by default all seven."""
    return [Comparison(kind, (x,), (y,), (name,)) for x in a for y in b for name in processes or PROCESSES]


def cells(name: str, *values: object, **fixed: object) -> list[Setting]:
    return [Setting(**{name: value}, **fixed) for value in values]  # type: ignore[arg-type]


def hardly_matters(statement: str, others: list[Setting]) -> Claim:
    return Claim(statement, each("same", others, NN), pooled("same", others, NN))


def best_sizes(first: str, second: str) -> list[Comparison]:
    forty, sixty = cells("train_size", 0.4), cells("train_size", 0.6)
    return each("better", forty, NN, first) + each("better", NN, sixty, second)


def activations(kind: str, a: list[str], b: list[str], rate: float) -> list[Comparison]:
    return pooled(kind, cells("activation", *a, learning_rate=rate), cells("activation", *b, learning_rate=rate))


def beats_perceptron(reading: str) -> list[Comparison]:
    return each("clearly", cells("component", "full", "no_hidden_layer"), cells("component", reading))


NN, CONST = [DEFAULT], cells("model", "const")
RIVALS, FLEXIBLE = cells("model", "const", "exp", "pc"), cells("model", "exp", "pc", "nn")
SMOOTH = ["tanh", "sigmoid", "softplus"]
AS_PUBLISHED = "At learning rate 0.1, as the study ran it"

CLAIMS = {
    "C1": Claim(
        "nn wins by a wide margin on both renewal processes and hawkes2",
        each("clearly", NN, RIVALS, "s_renewal", "n_renewal", "hawkes2"),
    ),
    "C2": Claim("nn wins by a wide margin on hawkes1", each("clearly", NN, RIVALS, "hawkes1")),
    "C3": Claim(
        "On self_correcting, exp and pc match nn, and all three beat const",
        each("same", NN, RIVALS[1:], "self_correcting") + each("clearly", FLEXIBLE, CONST, "self_correcting"),
    ),
    "C4": Claim("const is enough for Poisson data", each("no_worse", CONST, NN, "s_poisson", "n_poisson")),
    "C5": Claim("const is the weakest model overall", pooled("better", FLEXIBLE, CONST)),
    "C6": Claim(
        "nn varies more between runs",
        pooled("varies_more", NN, RIVALS),
        note="The effect is a log ratio of SDs over seeds, which vary the events too; its interval is over processes.",
    ),
    "C7": hardly_matters("Training size hardly matters", cells("train_size", 0.2, 0.4, 0.6)),
    "C8": Claim(
        "hawkes1 is best at 40% and worst at 80%; hawkes2 is best at 80% and worst at 60%",
        best_sizes("hawkes1", "hawkes2"),
        also={"With the two names swapped, as the study's own figure has them": best_sizes("hawkes2", "hawkes1")},
    ),
    "C9": hardly_matters("Learning rate hardly matters", cells("learning_rate", 0.005, 0.01, 0.05, 0.1)),
    "C10": Claim(
        "0.01 is the worst learning rate",
        pooled("better", cells("learning_rate", 0.001, 0.005, 0.05, 0.1), cells("learning_rate", 0.01)),
    ),
    "C11": Claim(
        "ReLU is far worse than the other activations",
        activations("clearly", SMOOTH, ["relu"], 0.001),
        also={AS_PUBLISHED: activations("clearly", SMOOTH, ["relu"], 0.1)},
    ),
    "C12": Claim(
        "tanh is the best activation in general",
        activations("better", ["tanh"], SMOOTH[1:], 0.001),
        also={AS_PUBLISHED: activations("better", ["tanh"], SMOOTH[1:], 0.1)},
    ),
    "C13": hardly_matters("The optimizer hardly matters", cells("optimizer", "rmsprop", "nadam")),
    "C14": Claim(
        "RMSprop is the worst of the three optimizers",
        pooled("better", cells("optimizer", "adam", "nadam"), cells("optimizer", "rmsprop")),
    ),
    "C15": Claim(
        "Few layers are best; more layers hurt",
        [Comparison("better", tuple(cells("layers", 2, 3)), tuple(cells("layers", 5, 6)), PROCESSES)],
    ),
    "C16": Claim("16 and 32 units beat 64", pooled("better", cells("units", 16, 32), NN)),
    "C17": Claim(
        "Dropping the positive-weight constraint helps", pooled("better", cells("component", "no_positivity"), NN)
    ),
    "C18": Claim(
        "Dropping the hidden layer helps slightly", pooled("better", cells("component", "no_hidden_layer"), NN)
    ),
    "C19": Claim(
        "A single perceptron is much worse, so one layer of many units is the part that matters",
        beats_perceptron("one_perceptron_tanh"),
        also={"Read as one_perceptron": beats_perceptron("one_perceptron")},
        caveat="Read as one_perceptron_tanh, which reproduces the published scores and was chosen after the runs.",
    ),
}
