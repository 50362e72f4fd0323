"""Which failures under the paper's stop rule remain under the patient one."""

from dataclasses import dataclass, replace

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.statistics import SUPPORTED, judge
from ablations.analysis.tables import number
from ablations.analysis.views import variant
from ablations.analysis.wording import Finding, Point, listed
from ablations.grid import AXES, DEFAULT, Setting
from tf_tpp.confidence import MARGIN

REMAINS, ENDS, UNSETTLED, NO_FAILURE = "remains", "ends", "unsettled", "no failure"
SENTENCES = {
    REMAINS: "Under the patient stop rule, nn still fails with {}.",
    ENDS: "The patient stop rule ends the failure with {}.",
    UNSETTLED: "The seeds do not settle whether the patient stop rule ends the failure with {}.",
}
GAINS = {
    REMAINS: "With {} the failure is smaller than under the paper's rule.",
    NO_FAILURE: "Patience also improves {}.",
}
CHANGES = {
    "gain": "Patience helps.",
    "loss": "Patience hurts.",
    "same": f"The rules differ by less than {MARGIN}.",
    "open": "The seeds do not tell the rules apart.",
}


@dataclass(frozen=True)
class Rematch:
    """One setting under both rules. It fails under a rule if the default is clearly better under that rule."""

    setting: Setting  # under the paper's rule
    failure: str
    change: str  # a key of CHANGES


def patient(setting: Setting) -> Setting:
    return replace(setting, stop_rule="patient")


def rematches(contrasts: Contrasts) -> list[Rematch]:
    def holds(kind: str, a: Setting, b: Setting) -> bool:
        return judge(kind, contrasts.interval(a, b)) == SUPPORTED

    found = []
    for cell in AXES["stop_rule"].cells():
        if cell.stop_rule == "paper" and {cell, patient(cell), DEFAULT, patient(DEFAULT)} <= contrasts.grids.keys():
            if holds("clearly", patient(DEFAULT), patient(cell)):
                failure = REMAINS
            elif not holds("clearly", DEFAULT, cell):
                failure = NO_FAILURE
            else:
                failure = ENDS if holds("no_worse", patient(cell), patient(DEFAULT)) else UNSETTLED
            tests = {
                "same": holds("same", patient(cell), cell),
                "gain": holds("better", patient(cell), cell),
                "loss": holds("better", cell, patient(cell)),
            }
            found.append(Rematch(cell, failure, next((name for name, held in tests.items() if held), "open")))
    return found


def _point(contrasts: Contrasts, rematch: Rematch) -> Point:
    runs, pair = contrasts.runs, (rematch.setting, patient(rematch.setting))
    before, after = (runs[runs.setting == cell] for cell in pair)
    means = [number(part.groupby("process").std_mnll.mean().mean()) for part in (before, after)]
    text = f"{variant(rematch.setting)}: {means[0]} under the paper's rule, {means[1]} under the patient one."
    failed = [f"{(part.status != 'ok').sum()} of {len(part)}" for part in (before, after)]
    if (before.status != "ok").any() or (after.status != "ok").any():
        text += f" Runs that collapse or diverge: {failed[0]}, then {failed[1]}."
    return Point(f"{text} {CHANGES[rematch.change]}")


def on_stop_rule(contrasts: Contrasts) -> list[Finding]:
    if not (found := rematches(contrasts)):
        return []
    names = {failure: [variant(each.setting) for each in found if each.failure == failure] for failure in SENTENCES}
    headline, *rest = [SENTENCES[failure].format(listed(words)) for failure, words in names.items() if words] or [
        "No setting that was run under both stop rules is shown to fail under either."
    ]
    for failure, sentence in GAINS.items():
        if helped := [variant(each.setting) for each in found if (each.failure, each.change) == (failure, "gain")]:
            rest.append(sentence.format(listed(helped)))
    rest.append(f"To fail is to score more than {MARGIN} worse than the default under the same rule.")
    return [Finding(headline, " ".join(rest), [_point(contrasts, each) for each in found], "stop_rule")]
