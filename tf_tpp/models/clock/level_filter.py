"""The filter behind the level: a small state-space model of the log rate, observed through one count a step.

    log rate = slow + medium + shock + weekday

`slow` wanders, and follows a damped `trend`. `medium` and `shock` fade. A step's new shock is of one of four kinds:
usual, low (a holiday, rain), high (a storm, a campaign) or closed. An odd day is thus put down to its shock, and does
not move what lasts. The `unrest` scales the noise of the usual steps by how much they have lately surprised. Several
candidates for the `Dynamics` are filtered side by side.

Shapes: R runs of steps, M candidates, D states, K kinds of shock.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

SLOW, TREND, MEDIUM, SHOCK, WEEKDAY = range(5)
# Odd steps in a row, or odd weeks on one weekday, that show a lasting change. Holidays seldom last so long.
LASTING_STEPS, LASTING_WEEKS = 7, 3
ODD = 2.5  # usual standard deviations
DRIVEN = 1.5  # a larger effect on a step's log rate is no less sure
UNREST_KEPT, MAX_UNREST = 0.99, 3.0
Dynamics = Mapping[str, Sequence[float] | np.ndarray]  # (M,) each; `level_fit` says what they are


class Steps(NamedTuple):
    """(steps,) each, run after run. Counts and exposures are divided by their dispersion."""

    events: np.ndarray
    exposure: np.ndarray  # the count expected at a log rate of 0
    size: np.ndarray  # the whole step's exposure, relative to the mean step's
    driven: np.ndarray  # (steps, 2) the log of what covariates and holidays multiply that by, and `Factor.doubts`
    weekday: np.ndarray
    offsets: np.ndarray  # (R + 1,)


class Belief(NamedTuple):
    """What is known of a step before its count is seen."""

    mean: np.ndarray  # (R, M, D) of the state
    covariance: np.ndarray
    chances: np.ndarray  # (R, M, K) of each kind of shock
    usual: np.ndarray  # the same in this season
    unrest: np.ndarray  # (R, M) the log of a factor on the variances of all but the weekdays and the odd shocks


class Posterior(NamedTuple):
    """What one count says of the log rate, if the shock was of each kind. (R, M, K), but for the first."""

    covariance: np.ndarray  # (R, M, D) of the state with the log rate, before the shock
    shock_variance: np.ndarray
    prior_variance: np.ndarray
    shift: np.ndarray  # of the mean
    variance: np.ndarray
    chance: np.ndarray
    log_likelihood: np.ndarray  # (R, M) up to a constant


class LevelFilter:
    def __init__(self, dynamics: Dynamics, weekdays: bool) -> None:
        unset = dict.fromkeys(("unrest_learned", "weekday_doubt", "lasting_evidence"), np.zeros(len(dynamics["slow"])))
        self.own = own = unset | {name: np.asarray(values, float) for name, values in dynamics.items()}
        self.weekdays, count, size = weekdays, len(own["slow"]), WEEKDAY + 7 * weekdays
        self.loadings = np.c_[np.tile([1.0, 0, 1, 1], (7, 1)), np.eye(7)][:, :size]  # by weekday
        self.transition, self.noise = np.tile(np.eye(size), (count, 1, 1)), np.zeros((count, size, size))
        self.transition[:, SLOW, TREND] = 1
        for state, name in ((TREND, "trend"), (MEDIUM, "medium"), (SHOCK, "shock")):
            self.transition[:, state, state] = own[f"{name}_kept"]
        for state, name in ((SLOW, "slow"), (TREND, "trend"), (MEDIUM, "medium")):
            self.noise[:, state, state] = own[name] ** 2
        if weekdays:
            weekend = (np.arange(7) >= 5) - 2 / 7
            for name, pattern in (("weekday", np.eye(7) - 1 / 7), ("weekend", np.outer(weekend, weekend))):
                self.noise[:, WEEKDAY:, WEEKDAY:] += own[name][:, None, None] ** 2 * pattern
        odd = np.stack([own["low_chance"], own["high_chance"], own["closed_chance"]], axis=1)
        self.chances = np.c_[1 - odd.sum(axis=1), odd]
        self.means = np.stack([np.zeros(count), -own["low"], own["high"], np.full(count, -5.0)], axis=1)
        self.spreads = np.c_[np.zeros(count), self.means[:, 1:3] ** 2 / 2, np.full(count, 3.0)]
        self._odd_rates = np.stack([own["odd_learned"], own["odd_faded"], own["odd_season"]])
        self._medium_variance = own["medium"] ** 2 / (1 - own["medium_kept"] ** 2)

    def start(self, means: np.ndarray, variances: np.ndarray) -> Belief:
        """From means (R, D) and the variance (R,) of `slow`."""
        diagonal = np.full((len(means), *self.noise.shape[:2]), 1e-10)
        diagonal[..., SLOW], diagonal[..., MEDIUM] = variances[:, None], self._medium_variance
        diagonal[..., TREND] = self.own["trend"] ** 2 / (1 - self.own["trend_kept"] ** 2)
        diagonal[..., WEEKDAY:] = 50 * (self.own["weekday"] ** 2 + self.own["weekend"] ** 2 / 4)[:, None]
        covariance = diagonal[..., None] * np.eye(means.shape[1])
        if self.weekdays:
            doubt = self.own["weekday_doubt"] ** 2 * (self.own["shock"] ** 2 + self.own["medium"] ** 2)
            covariance[..., WEEKDAY:, WEEKDAY:] += doubt[:, None, None] * (np.eye(7) - 1 / 7)
        mean, chances = np.repeat(means[:, None], len(self.noise), axis=1), np.tile(self.chances, (len(means), 1, 1))
        return Belief(mean, covariance, chances, chances.copy(), np.zeros(mean.shape[:2]))

    def shock_variances(self, size: np.ndarray, driven: np.ndarray, unrest: np.ndarray | float = 0.0) -> np.ndarray:
        """(..., M, K) for steps of these sizes. Quiet days, such as weekends, may be the less regular, and so may
        those that the covariates move."""
        usual = self.own["shock"] ** 2 * np.clip(size, 0.1, 3)[..., None] ** -self.own["quiet_days"] * np.exp(unrest)
        if "raised" in self.own:
            effect, doubt = np.split(driven, 2, axis=-1)
            error = np.where(effect > 0, self.own["raised"], self.own["lowered"])
            usual += np.minimum(effect**2, DRIVEN**2) * (error**2 + doubt**2)
        return usual[..., None] + self.spreads

    def observe(self, belief: Belief, steps: Steps, rows: np.ndarray) -> Posterior:
        """Laplace's approximation to a Poisson count with a normal log rate, whose mode Wright's ω gives."""
        mean, covariance, chances, _, unrest = belief
        loading, count = self.loadings[steps.weekday[rows], None, :, None], steps.events[rows, None, None]
        across = (covariance @ loading)[..., 0]
        shock = self.shock_variances(steps.size[rows], steps.driven[rows], unrest)
        prior = (across[..., None, :] @ loading)[..., 0] + shock
        log_mean = (
            (mean[..., None, :] @ loading)[..., 0] + self.means + np.log(steps.exposure[rows, None, None] + 1e-200)
        )
        omega = special.wrightomega(np.log(prior) + log_mean + prior * count)
        shift, variance = prior * count - omega, prior / (1 + omega)
        log_chance = count * (log_mean + shift) - (omega + shift**2 / 2) / prior
        top = log_chance.max(axis=-1, keepdims=True)
        chance = chances * np.exp(log_chance - top) / np.sqrt(1 + omega)
        total = chance.sum(axis=-1, keepdims=True)
        shift -= omega / prior * variance**2 / 2  # from the mode to the mean
        return Posterior(across, shock, prior, shift, variance, chance / total, (top + np.log(total))[..., 0])

    def _update(self, mean: np.ndarray, covariance: np.ndarray, seen: Posterior) -> None:
        """In place, to the mean and covariance of the mixture over the kinds of shock."""
        across, shock, prior = seen.covariance, seen.shock_variance, seen.prior_variance
        gain, learned = seen.shift / prior, (prior - seen.variance) / prior**2
        jump = self.means + gain * shock
        terms = [gain, jump, gain**2 - learned, gain * jump - learned * shock, jump**2 + shock - learned * shock**2]
        gain, jump, both, mixed, own = (np.array(terms) * seen.chance) @ np.ones((shock.shape[-1], 1))
        mean += gain * across
        mean[..., SHOCK] += jump[..., 0]
        covariance += ((both - gain**2) * across)[..., None] * across[..., None, :]
        covariance[..., SHOCK, :] += (mixed := (mixed - gain * jump) * across)
        covariance[..., :, SHOCK] += mixed
        covariance[..., SHOCK, SHOCK] += (own - jump**2)[..., 0]

    def _next_chances(
        self, chances: list[np.ndarray], came: np.ndarray, own: np.ndarray | slice = slice(None)
    ) -> list[np.ndarray]:
        """`chances` and `usual`. Odd days come in spells, and spells in seasons. `own` are their candidates."""
        (now, usual), (learned, faded, season) = chances, self._odd_rates[:, own, None]
        return [
            now + learned * (came - now) + faded * (usual - now),
            usual + season * (0.9 * came + 0.1 * self.chances[own] - usual),
        ]

    def _next_unrest(self, unrest: np.ndarray, seen: Posterior) -> np.ndarray:
        """A step along the slope of the count's likelihood in its log variance, as far as the shock was usual."""
        slope = (seen.chance * ((seen.shift**2 + seen.variance) / seen.prior_variance - 1))[..., 0]
        moved = UNREST_KEPT * unrest + self.own["unrest_learned"] * np.minimum(slope, 4)
        return np.clip(moved, -MAX_UNREST, MAX_UNREST)

    def _noise_at(self, unrest: np.ndarray) -> np.ndarray:
        noise = np.repeat(self.noise[None], len(unrest), axis=0)
        noise[..., :SHOCK, :SHOCK] *= np.exp(unrest)[..., None, None]
        return noise

    def run(self, steps: Steps, belief: Belief) -> Iterator[tuple[np.ndarray, np.ndarray, Belief, Posterior]]:
        """Step by step, of the runs that last so long: which they are, the steps' rows, the belief (which is then
        changed in place), and what the count said."""
        runs, lengths = np.arange(len(belief.mean)), np.diff(steps.offsets)
        # Signed, by weekday and then over all days; last, the length that the latter must reach.
        streaks = np.zeros((len(runs), 9, len(self.noise)))
        transposed = self.transition.swapaxes(1, 2).copy()
        for step in range(lengths.max()):
            if not (going := lengths[runs] > step).all():
                runs, streaks, belief = runs[going], streaks[going], Belief(*(part[going] for part in belief))
            rows = steps.offsets[runs] + step
            seen = self.observe(belief, steps, rows)
            yield runs, rows, belief, seen
            mean, covariance, *chances, unrest = belief
            unrest, (now, usual) = self._next_unrest(unrest, seen), self._next_chances(chances, seen.chance)
            self._update(mean, covariance, seen)
            self._follow_changes(belief, seen, steps, rows, streaks)
            belief = Belief(
                (self.transition @ mean[..., None])[..., 0],
                self.transition @ covariance @ transposed + self._noise_at(unrest),
                now,
                usual,
                unrest,
            )

    def _follow_changes(
        self, belief: Belief, seen: Posterior, steps: Steps, rows: np.ndarray, streaks: np.ndarray
    ) -> None:
        """Once a departure has lasted, it moves from the fading states to `slow` or to its weekday."""
        mean, covariance = belief.mean, belief.covariance
        departure = mean[..., MEDIUM] + mean[..., SHOCK]
        sign = np.sign(departure) * (departure**2 > ODD**2 * (seen.shock_variance[..., 0] + self._medium_variance))
        each, weekday = np.arange(len(rows)), steps.weekday[rows]
        silent = (steps.size[rows] < 0.05)[:, None] & (sign == 0)  # a day that is always closed breaks no streak
        streaks[:, 7] = streaks[:, 7] * (silent | (streaks[:, 7] * sign > 0)) + sign
        streaks[each, weekday] = own = streaks[each, weekday] * (streaks[each, weekday] * sign > 0) + sign
        # In a season of many odd steps some come in a row by chance, so a streak must be up to twice as long.
        patience = np.clip(self.own["lasting_evidence"] / -np.log(1 - belief.usual[..., 0]) / LASTING_WEEKS, 1, 2)
        streaks[:, 8] = np.where(np.abs(streaks[:, 7]) > 1, streaks[:, 8], LASTING_STEPS * patience)  # as it began
        whole, weekly = np.abs(streaks[:, 7]) >= streaks[:, 8], np.abs(own) >= LASTING_WEEKS * patience
        if (changed := whole | weekly & self.weekdays).any():
            run, candidate = changed.nonzero()
            state, moved = np.where(whole[changed], SLOW, WEEKDAY + weekday[run]), departure[changed]
            mean[run, candidate, state] += moved
            mean[run, candidate, MEDIUM] = mean[run, candidate, SHOCK] = 0
            covariance[run, candidate, state, state] += np.minimum(moved**2 / 4, 1)
            streaks[run, weekday[run], candidate] = 0
            streaks.swapaxes(1, 2)[whole] = 0

    def draw(
        self,
        belief: Belief,
        seen: Posterior,
        weekday: np.ndarray,
        sizes: tuple[np.ndarray, np.ndarray],
        paths: int,
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """The states (R, paths, D) of the step that was `seen`, and of later ones. `sizes` are the `size` and the
        `driven` (R, steps, ...) of them all."""
        mean, covariance, *chances, unrest = belief
        (size, driven), run, own = sizes, np.arange(len(mean))[:, None], np.arange(paths) % mean.shape[1]

        def normal(factor: np.ndarray) -> np.ndarray:
            noise = rng.standard_normal((len(mean), paths, factor.shape[-1]))
            for candidate in range(min(mean.shape[1], paths)):
                mine = slice(candidate, None, mean.shape[1])
                noise[:, mine] = noise[:, mine] @ factor[..., candidate, :, :].swapaxes(-1, -2)
            return noise

        def kinds(chances: np.ndarray) -> np.ndarray:
            return (chances.cumsum(axis=-1)[..., :-1] < rng.random((len(mean), paths, 1))).sum(axis=-1)

        # A draw from before the count, moved so that its log rate becomes a draw from after it.
        at = run, own, kinds(seen.chance[:, own])
        noise, gain = normal(_root(covariance)), seen.covariance[:, own]
        noise[..., SHOCK] += rng.normal(0, np.sqrt(seen.shock_variance[at]))
        gain[..., SHOCK] += seen.shock_variance[at]
        wanted = rng.normal(seen.shift[at], np.sqrt(seen.variance[at]))
        moved = (wanted - (noise * self.loadings[weekday, None]).sum(axis=-1)) / seen.prior_variance[at]
        state = mean[:, own] + noise + gain * moved[..., None]
        state[..., SHOCK] += self.means[at[1:]]
        yield state
        kept, root = np.diagonal(self.transition, axis1=1, axis2=2)[own], _root(self._noise_at(unrest))
        chances, kind = [part[:, own] for part in chances], at[2]
        for step in range(1, size.shape[1]):
            chances = self._next_chances(chances, np.eye(self.chances.shape[1])[kind], own)
            trend, state, kind = state[..., TREND], state * kept + normal(root), kinds(chances[0])
            state[..., SLOW] += trend
            spread = np.sqrt(self.shock_variances(size[:, step], driven[:, step], unrest)[run, own, kind])
            state[..., SHOCK] += rng.normal(self.means[own, kind], spread)
            yield state


def _root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0))[..., None, :]
