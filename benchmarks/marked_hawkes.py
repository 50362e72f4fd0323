"""Multivariate Hawkes events with a known matrix of influence, drawn by generations and not by the library."""

import numpy as np

FOUR_MARKS = np.array([[0.3, 0.4, 0.0, 0.0], [0.0, 0.2, 0.5, 0.0], [0.0, 0.0, 0.0, 0.3], [0.25, 0.0, 0.0, 0.4]])


def sparse_influence(marks: int, rng: np.random.Generator) -> np.ndarray:
    """Each mark sets off itself and two others, 0.6 events in all on average."""
    matrix = np.diag(rng.uniform(0.1, 0.3, marks))
    for row in range(marks):
        matrix[row, (row + 1 + rng.choice(marks - 1, 2, replace=False)) % marks] = rng.uniform(0.1, 0.3, 2)
    return matrix


def simulate(
    base: np.ndarray, influence: np.ndarray, decay: float | np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The times and marks of about `count` events. `decay` is one rate, or one for each pair of marks."""
    end = count / np.linalg.solve(np.eye(len(base)) - influence.T, base).sum()
    marks = np.repeat(np.arange(len(base)), rng.poisson(base * end))
    generations = [(rng.uniform(0, end, len(marks)), marks)]
    while len(generations[-1][0]):
        times, marks = generations[-1]
        children = rng.poisson(influence[marks])
        parent, mark = (np.repeat(index, children[children > 0]) for index in children.nonzero())
        born = times[parent] + rng.exponential(1 / np.broadcast_to(decay, influence.shape)[marks[parent], mark])
        generations.append((born[born < end], mark[born < end]))
    times, marks = map(np.concatenate, zip(*generations, strict=True))
    return np.sort(times), marks[np.argsort(times)]
