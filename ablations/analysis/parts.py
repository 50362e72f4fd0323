"""What each part of our own default model earns. The report shows `answer` and then `table`, if that has rows."""

import numpy as np
import pandas as pd

from ablations.grid import DEFAULT, OURS
from tf_tpp.confidence import Interval, t_interval

WORTH = 0.0005  # nats per event: half of what the whole model lies above the true processes
CAPTION = "Test loss without a part, minus that with it, in nats per event; mean ± half the 95% interval over seeds."


def costs(runs: pd.DataFrame) -> dict[str, dict[str, Interval]]:
    """By part and process, from the columns `model`, `without`, `process`, `seed` and `mnll`. Seeds are paired."""
    ours, found = runs[runs.model == OURS], {}
    losses = {part: own.set_index(["process", "seed"]).mnll for part, own in ours.groupby("without", sort=False)}
    if (whole := losses.pop(DEFAULT.without, None)) is not None:
        for part, own in losses.items():
            paired = (own - whole.reindex(own.index)).dropna().groupby("process", sort=False)
            found[str(part)] = {str(process): t_interval(values) for process, values in paired}
    return found


def _cell(cost: Interval) -> str:
    if cost.mean == 0:
        return "not used"
    return f"{cost.mean:+z.4f}" + ("" if np.isnan(cost.half_width) else f" ± {cost.half_width:.4f}")


def table(runs: pd.DataFrame) -> pd.DataFrame:
    rows = [{"without": part} | {name: _cell(cost) for name, cost in own.items()} for part, own in costs(runs).items()]
    return pd.DataFrame(rows).fillna("not used")


def answer(runs: pd.DataFrame) -> str:
    found = costs(runs)
    if not (known := [cost for own in found.values() for cost in own.values()]) or any(own.n < 2 for own in known):
        return "Telling what a part earns from chance takes two seeds or more, of the whole model too."
    earning = [part for part, own in found.items() if any(c.low > 0 and c.mean > WORTH for c in own.values())]
    idle = [part for part in found if part not in earning]
    return (
        f"Parts that clearly earn over {WORTH} nats per event somewhere: {', '.join(earning) or 'none'}. "
        f"Parts that do not: {', '.join(idle) or 'none'}."
    )
