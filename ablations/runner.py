"""Doing the runs that a study still lacks."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

from tqdm import tqdm

from ablations.cost import expected_seconds
from ablations.grid import Run
from ablations.pools import Pool
from ablations.sources import Source
from ablations.store import Result, Study
from ablations.worker import execute

MAX_CRASHES_IN_A_ROW = 5  # more than this is a broken installation, not bad luck
BAR = "{desc} {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


def long_first(runs: Iterable[Run], events: int) -> list[Run]:
    """The order that leaves no worker alone with a long run at the end."""
    return sorted(runs, key=lambda run: -expected_seconds(run.setting, events))


def run_all(runs: list[Run], source: Source, study: Study, pool: Pool, on_result: Callable[[Run, Result], None]) -> int:
    """Execute `runs` in order and save each result as it arrives. Returns how many are left without one."""
    waiting = deque(runs)
    in_flight: dict[Future, Run] = {}
    done = crashes_in_a_row = 0
    cost = {run: expected_seconds(run.setting, source.events) for run in runs}
    with tqdm(total=sum(cost.values()), desc=f"0/{len(runs)} runs", bar_format=BAR, smoothing=0) as bar:
        while (waiting or in_flight) and crashes_in_a_row <= MAX_CRASHES_IN_A_ROW:
            for _ in range(min(len(waiting), pool.capacity() - len(in_flight))):
                run = waiting.popleft()
                in_flight[pool.submit(execute, run, source)] = run
            for future in wait(in_flight, timeout=10, return_when=FIRST_COMPLETED).done:
                run = in_flight.pop(future)
                if error := future.exception():
                    crashes_in_a_row += 1
                    bar.write(f"{run.label} crashed: {type(error).__name__}: {error}", file=bar.fp)
                else:
                    on_result(run, study.save(run, future.result()))
                    done, crashes_in_a_row = done + 1, 0
                bar.set_description_str(f"{done}/{len(runs)} runs", refresh=False)
                bar.update(min(cost[run], bar.total - bar.n))
    return len(runs) - done
