from functools import cache

import numpy as np
import pandas as pd
import pytest

from original_port.generators import HAWKES1, simulate_hawkes
from tf_tpp import Events, PointProcess
from tf_tpp.models import MODEL_NAMES, PAPER_MODELS


@pytest.fixture(scope="session")
def hawkes_times():
    """12,000 events of base 0.2, branching 0.8 and decay 1, with the true log-likelihood of each."""
    np.random.seed(20)
    return simulate_hawkes(12_000, *HAWKES1)


@pytest.fixture(scope="session")
def marked_events(hawkes_times):
    """Three sequences of 200 events, whose mark says whether the wait was short."""
    times = hawkes_times[0][:600]
    marks = np.where(np.diff(times, prepend=0) < 0.3, "soon", "late")
    return Events(times, marks=marks, sequences=np.arange(600) // 200)


@pytest.fixture(scope="session")
def fit_once(marked_events):
    @cache
    def fit(name):
        brief = {"steps": 100, "time_step": 5} if name in PAPER_MODELS else {}
        return PointProcess(name, **brief).fit(marked_events)

    return fit


@pytest.fixture(params=MODEL_NAMES)
def any_model(request, fit_once):
    return fit_once(request.param)


@pytest.fixture(scope="session")
def office_events():
    """Four weeks of Poisson events, ten times as frequent from 9:00 to 17:00 in New York, across a clock change."""
    rng = np.random.default_rng(0)
    seconds = np.sort(rng.uniform(0, 28 * 86400, 4000))
    dates = pd.Timestamp("2021-02-25", tz="America/New_York") + pd.to_timedelta(seconds, "s").as_unit("ns")
    return Events(dates[rng.random(len(dates)) < np.where((dates.hour >= 9) & (dates.hour < 17), 1, 0.1)])


@pytest.fixture(scope="session")
def office_model(office_events):
    return PointProcess().fit(office_events)
