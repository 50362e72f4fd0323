"""Simulated paths that advance together, by inverting Φ at unit exponential draws."""

from collections.abc import Callable

import numpy as np

from tf_tpp.data.columns import Columns
from tf_tpp.inference.distribution import Distribution
from tf_tpp.inference.origin import ForecastOrigin
from tf_tpp.models.history import EventBatch

FEW_PATHS, ROWS = 32, 2048  # this few paths draw ahead, by at most this many waits in all
DRAWS = "further", "target", "uniform", "normal"  # what a draft has besides the fields of its events
BISECTIONS = 5
TOLERANCE = 1e-4  # relative, about that of the inversion itself


def first_draws(
    distribution: Distribution, origin: ForecastOrigin, until: np.ndarray, rng: np.random.Generator, even: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each path's first random number, and whether it may give an event by `until`, both (sequences, paths).

    A sequence's paths all start alike. So `even` numbers make its chance of any event nearly exact, and a short
    bisection spares most of the paths in which nothing happens. An endless wait gives no event by an endless `until`.
    """
    longest, enough = until.max(axis=1), np.ones(len(until))
    for step in 0.5 ** np.arange(1, BISECTIONS + 1):
        enough -= step * (distribution.draw_waits(origin.histories, origin.spent, -np.log1p(step - enough)) >= longest)
    levels, paths = rng.random(until.shape), until.shape[1]
    if even:
        levels = (levels + rng.permuted(np.broadcast_to(np.arange(paths), until.shape), axis=1)) / paths
    return -np.log1p(-levels), levels <= enough[:, None]


class Sampler:
    """The `paths` that continue the given `sequences`. All its times are busy times since now.

    Each event depends on the one before, so a few long paths would need a call into TensorFlow per event. Instead, the
    random numbers of many events are fixed in advance, and each round redraws all of them from the histories that the
    previous round's draft gives. As far as the draft has stopped changing, it is what drawing one by one would give.

    `drafts` has the next few events of each path, (paths, width) a column: their random numbers `target` and `uniform`,
    and the latest guess at their fields. `wall_clock` gives the wall clock of some paths at some busy times.
    """

    def __init__(
        self,
        distribution: Distribution,
        origin: ForecastOrigin,
        paths: np.ndarray,
        sequences: np.ndarray,
        wall_clock: Callable[[np.ndarray, np.ndarray], np.ndarray],
        rng: np.random.Generator,
    ) -> None:
        self.distribution, self.model, self.wall_clock, self.rng = distribution, distribution.model, wall_clock, rng
        self.paths, self.sequences, self.histories = paths, sequences, origin.histories.take(sequences)
        self.state = self.model.history.before_simulation(origin.state[:, sequences])
        self.times, self.spent = np.zeros(len(paths)), origin.spent[sequences]  # where it stands; of its open wait
        self.drafts = self._fresh(1)
        self.stride = 1.0  # events made final per round, lately

    def _fresh(self, width: int) -> Columns:
        target = self.rng.standard_exponential((len(self.paths), width))
        guess = {"further": target * self.histories["unit"][:, None], "mark": np.zeros(target.shape, np.int32)}
        if self.model.values:
            guess["normal"] = self.rng.standard_normal((*target.shape, self.model.values.count))
            guess["value"] = np.full(guess["normal"].shape, np.nan)
        return Columns(guess, target=target, uniform=self.rng.random((*target.shape, 2)))

    def _advance(self, drafts: Columns, counts: np.ndarray) -> tuple[EventBatch, Columns, np.ndarray]:
        """Through the first `counts` of these events in each path."""
        further = np.clip(drafts["further"], 1e-300, 1e15 * self.model.unit)
        used = np.arange(further.shape[1]) < counts[:, None]
        fields = drafts.without(*DRAWS).take(used)
        batch = EventBatch(fields, np.append(0, np.cumsum(counts)))
        fields.update(gap=further[used], sequence=np.repeat(self.sequences, counts))
        fields["gap"][batch.firsts] += self.spent
        if self.model.history.reads_clock:
            times = self.times[:, None] + np.cumsum(further, axis=1)
            fields["clock"] = np.nan_to_num(self.wall_clock(np.repeat(self.paths, counts), times[used]))
        return batch, *self.model.history.advance(batch, self.state)

    def draw(self) -> tuple[Columns, np.ndarray]:
        """Each path's next events, as `time` and other fields (paths, width), and how many are final: at least 1."""
        drafts, (count, width) = self.drafts, self.drafts["target"].shape
        histories, spent = self.histories, self.spent
        if width > 1:
            later = self._advance(drafts, np.full(count, width))[1]
            rows = np.arange(count * width) + count - 1
            rows[::width] = np.arange(count)
            histories, spent = Columns.join([histories, later]).take(rows), np.append(spent, np.zeros(later.size))[rows]
        further = self.distribution.draw_waits(histories, spent, drafts["target"].ravel())
        marks = self.distribution.draw_marks(histories, spent + further, drafts["uniform"].reshape(-1, 2))
        self.drafts = new = drafts.plus(further=further.reshape(count, width), mark=marks.reshape(count, width))
        if law := self.model.values:
            normal = drafts["normal"].reshape(count * width, -1)
            new["value"] = law.draw(normal, marks, histories).reshape(drafts["normal"].shape)
        final = np.ones(count, np.int64)
        if width > 1:
            settled = np.isclose(new["further"], drafts["further"], TOLERANCE, 0) & (new["mark"] == drafts["mark"])
            if law:
                settled &= np.isclose(new["value"], drafts["value"], TOLERANCE, 0).all(axis=2)
            final += np.cumprod(settled[:, :-1], axis=1).sum(axis=1)
        times = self.times[:, None] + np.cumsum(new["further"], axis=1)
        return new.without(*DRAWS).plus(time=times), final

    def go_on(self, kept: np.ndarray, counts: np.ndarray, times: np.ndarray) -> None:
        """Keep only the paths at these places, each moved past `counts` of the events just drawn, to the given time."""
        drafts, self.state = self.drafts.take(kept), self.state[:, kept]
        self.paths, self.sequences = self.paths[kept], self.sequences[kept]
        self.times, self.spent = self.times[kept], self.spent[kept]
        batch, histories, self.state = self._advance(drafts, counts)
        self.histories, self.times, self.spent = histories.take(batch.lasts), times, np.zeros(len(kept))

        self.stride += (counts.mean() - self.stride) / 8
        width = min(ROWS // len(kept), int(48 * self.stride)) if len(kept) <= FEW_PATHS else 1
        places = np.arange(len(kept))[:, None], counts[:, None] + np.arange(width)
        self.drafts = Columns.join([drafts, self._fresh(width)], axis=1).take(places)
