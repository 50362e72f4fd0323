"""The patient stop rule, and what the report makes of runs under both rules."""

import math

import keras
import numpy as np
import pytest

from ablations.analysis.contrasts import Contrasts
from ablations.analysis.results import run_table
from ablations.analysis.stop_rule import on_stop_rule
from ablations.analysis.views import VIEWS, points
from ablations.fit import build
from ablations.grid import DEFAULT, Setting, axis_cells

STOP_RULE = next(view for view in VIEWS if view.name == "stop_rule")


def trained(rule, losses):
    """The epochs that run, the one whose weights are kept, and the reason for stopping."""
    model = keras.layers.Layer()
    epoch_of_weights = model.add_weight((), "zeros")
    stopping = build(Setting(stop_rule=rule), 1).CustomEarlyStopping()
    stopping.set_model(model)
    stopping.on_train_begin()
    for epoch, loss in enumerate(losses):
        epoch_of_weights.assign(epoch + 1)
        stopping.on_epoch_end(epoch, {"val_loss": loss})
        if model.stop_training:
            break
    stopping.on_train_end()
    return epoch + 1, int(epoch_of_weights.numpy()), stopping.stop_reason


@pytest.mark.parametrize(
    ("losses", "paper", "patient"),
    [
        ([1, 2, 0.5, *[0.6] * 40], (2, 1, "worsened"), (18, 3, "plateau")),
        ([1, math.nan, 0.5, *[math.inf] * 40], (2, 1, "non_finite"), (18, 3, "plateau")),
        (1 - 0.00005 * np.arange(40), (15, 15, "plateau"), (16, 16, "plateau")),
        (1 - 0.0001 * np.arange(40), (15, 15, "plateau"), (40, 40, "max_epochs")),
    ],
    ids=["a jump", "no number", "0.00075 in 15 epochs", "0.0015 in 15 epochs"],
)
def test_patience_sits_out_a_jump_and_keeps_the_best_weights(losses, paper, patient):
    assert (trained("paper", losses), trained("patient", losses)) == (paper, patient)


def test_the_finding_tells_failures_that_remain_from_those_that_end(made_up):
    def effect(cell, _, seed):
        noisy = 0.01 + 0.01 * (seed - 3)
        paper, patient = {
            ("relu", 0.001): (20, 20),
            ("sigmoid", 0.001): (0.05, 0),
            ("softplus", 0.001): (0.05, noisy),
            ("tanh", 0.1): (0.5, 0.2),
        }.get((cell.activation, cell.learning_rate), (0, 0))
        return patient if cell.stop_rule == "patient" else paper

    runs = run_table(made_up(effect, cells=axis_cells(["stop_rule"])))
    (finding,) = on_stop_rule(Contrasts(runs))
    assert finding.headline == "Under the patient stop rule, nn still fails with relu and rate 0.1."
    assert finding.text.startswith(
        "The patient stop rule ends the failure with sigmoid. "
        "The seeds do not settle whether the patient stop rule ends the failure with softplus. "
        "With rate 0.1 the failure is smaller"
    )
    assert "35 of 35, then 35 of 35. The rules differ by less than 0.01." in finding.points[1].text
    places = ["default", "relu", "sigmoid", "softplus", "rate 0.05", "rate 0.1"]
    assert points(STOP_RULE, runs).groupby("series").value.unique().map(list).to_dict() == {
        "paper": places,
        "patient": places,
    }


def test_the_papers_runs_alone_say_nothing_on_the_stop_rule(made_up):
    runs = run_table(made_up(lambda *_: 0, seeds=1, cells=[DEFAULT, Setting(activation="relu")]))
    assert points(STOP_RULE, runs).empty
    assert on_stop_rule(Contrasts(runs)) == []
