"""The Hawkes likelihood's derivatives, and the number of terms that the fit settles on."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from original_port.generators import HAWKES2, simulate_hawkes
from tf_tpp import Events, PointProcess
from tf_tpp.models.hawkes_fit import Likelihood
from tf_tpp.models.inter_event_times import InterEventTimes
from tf_tpp.models.vocabulary import Vocabulary

BASE, BRANCHING, DECAY = 0.3, np.array([0.5, 0.2]), np.array([0.7, 6.0])


@pytest.fixture(params=["bare", "windows", "history"])
def events(request, hawkes_times):
    parts = [part - part[0] + 1 for part in np.split(hawkes_times[0][:300], [1, 120])]
    if request.param == "windows":
        return Events(parts, start=0, end=[part[-1] + 2 for part in parts])
    return Events(parts) if request.param == "bare" else Events(parts[2]).split(0.5)[1]


def point(events, logs):
    values = np.exp(logs)
    return Likelihood(InterEventTimes.of(events, Vocabulary.of(events)), 1.0).at(values[0], values[1:3], values[3:])


def test_the_loss_is_the_one_that_scoring_reports(events):
    score = PointProcess.hawkes(BASE, BRANCHING, DECAY).score(events)
    assert point(events, np.log([BASE, *BRANCHING, *DECAY])).loss == pytest.approx(score.nll * score.events, abs=1e-3)


def test_the_derivatives_match_finite_differences(events):
    logs = np.log([BASE, *BRANCHING, *DECAY])
    exact = point(events, logs)
    assert exact.gradient == pytest.approx(approx_fprime(logs, lambda x: point(events, x).loss), abs=1e-3)
    assert exact.hessian == pytest.approx(approx_fprime(logs, lambda x: point(events, x).gradient), abs=1e-3)


def test_it_finds_as_many_terms_as_there_are(hawkes_times):
    np.random.seed(21)
    one = PointProcess("hawkes").fit(hawkes_times[0]).summary()["parameters"]
    two = PointProcess("hawkes").fit(simulate_hawkes(12_000, *HAWKES2)[0]).summary()["parameters"]
    assert one["decay"] == pytest.approx([1], rel=0.1)
    assert two["decay"] == pytest.approx([1, 20], rel=0.15)
    assert two["branching"] == pytest.approx([0.4, 0.4], abs=0.04)
