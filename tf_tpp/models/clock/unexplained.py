"""What the covariates leave unexplained in the log rate of a row of bins, as a normal process.

It has a part that passes quickly, one that holds for a block of bins such as a day, and one that is slow, each a Markov
chain, and noise from bin to bin. Its precision is banded, so weighing a regression by it takes linear time. A covariate
that merely drifts along with the rate, or that meets one odd day, therefore earns little evidence.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg, optimize

PARTS = 3
FITTED_BINS = 10_000
ROUGH = 0.2  # the error of a block's effects, as a share of them; at 0, forecasts of flights lose 6%
TAIL = 4.0  # degrees of freedom of the blocks' sizes


@dataclass(frozen=True)
class Unexplained:
    """Attributes:
    means: (bins,) the expected counts; 0 where nothing was watched.
    firsts, blocks: (bins,) whether each begins a series, and whether it begins a block.
    scales: (bins,) of the moves of the two parts that pass, which are larger in odd blocks.
    logs: of the parts' standard deviations, then of their lifetimes, the dispersion, and the variance of a bin's speed.
    """

    means: np.ndarray
    firsts: np.ndarray
    blocks: np.ndarray
    scales: np.ndarray
    logs: np.ndarray

    @classmethod
    def of(cls, firsts: np.ndarray, blocks: np.ndarray) -> Unexplained:
        ones = np.ones(len(firsts))
        return cls(
            ones, firsts, blocks | firsts, ones, np.log([0.15, 0.15, 0.4, 3, 1, len(ones) / firsts.sum(), 1.1, 0.01])
        )

    @cached_property
    def weights(self) -> np.ndarray:
        dispersion, flutter = np.exp(self.logs[-2:])
        return self.means / (dispersion + flutter * self.means)

    @cached_property
    def _factor(self) -> tuple[np.ndarray, float]:
        """Cholesky's of the parts' precision given the bins, and its log determinant less the prior's."""
        variances, lifetimes = np.exp(2 * self.logs[:PARTS]), np.exp(self.logs[PARTS : 2 * PARTS])
        kept = np.tile(np.exp(-1 / lifetimes), (len(self.means), 1))
        kept[~self.blocks, 1], kept[self.firsts] = 1 - 1e-5, 0
        precision = 1 / (variances * (1 - kept**2))
        precision[:, :2] /= np.maximum(self.scales, np.roll(self.scales, 1) * ~self.firsts)[:, None] ** 2  # in and out
        band = np.zeros((len(kept), PARTS, PARTS + 1))
        band[..., 0] = precision
        band[:-1, :, 0] += (kept**2 * precision)[1:]
        band[:-1, :, PARTS] = -(kept * precision)[1:]
        for apart in range(PARTS):
            band[:, : PARTS - apart, apart] += self.weights[:, None]
        factor = linalg.cholesky_banded(band.reshape(-1, PARTS + 1).T, lower=True, check_finite=False)
        return factor, float(2 * np.log(factor[0]).sum() - np.log(precision).sum())

    def parts(self, columns: np.ndarray) -> np.ndarray:
        """(columns, bins, PARTS) their means, given each of these residuals (columns, bins)."""
        pulls = np.repeat((columns * self.weights)[..., None], PARTS, axis=2)
        solved = linalg.cho_solve_banded((self._factor[0], True), pulls.reshape(len(pulls), -1).T, check_finite=False)
        return solved.T.reshape(pulls.shape)

    def smoothed(self, columns: np.ndarray) -> np.ndarray:
        return self.parts(columns) @ np.ones(PARTS)

    def gram(self, columns: np.ndarray) -> np.ndarray:
        """X V⁻¹ Xᵀ, for X (columns, bins) and the covariance V of the bins."""
        chunks = np.array_split(columns, -(-columns.size // 1_000_000))
        return np.concatenate([(own - self.smoothed(own)) * self.weights @ columns.T for own in chunks if len(own)])

    def fitted(self, residuals: np.ndarray) -> Unexplained:
        """With the most likely `logs`."""
        latest = slice(-FITTED_BINS, None)
        means, firsts, blocks, scales = (part[latest] for part in (self.means, self.firsts, self.blocks, self.scales))
        firsts, residuals = np.append(True, firsts[1:]), residuals[None, latest]

        def loss(logs: np.ndarray) -> float:
            own = Unexplained(means, firsts, blocks, scales, logs)
            return float(own.gram(residuals)[0, 0] + own._factor[1] - np.log(own.weights[means > 0]).sum()) / 2

        length = np.log(len(self.firsts) / self.firsts.sum())
        bounds = [(-5, 1.5)] * PARTS + [(-0.5, 4), (-2, 2.5), (length - 2, length + 3), (0, 10), (-10, 1)]
        options = {"maxiter": 15, "ftol": 0.1 / len(means), "eps": 1e-4}
        return replace(
            self, logs=optimize.minimize(loss, self.logs, method="L-BFGS-B", bounds=bounds, options=options).x
        )

    def wary(self, residuals: np.ndarray, effects: np.ndarray) -> Unexplained:
        """With larger scales in the blocks that stand out, as Student's t gives, and in those with large `effects`."""
        passing = self.parts(residuals[None])[0, :, :2].sum(axis=1)
        block, weights = np.cumsum(self.blocks) - 1, self.weights + 1e-12
        squares = np.bincount(block, weights * passing**2) / np.bincount(block, weights)
        usual = np.exp(2 * self.logs[:2]).sum()
        moved = (ROUGH * np.bincount(block, weights * effects) / np.bincount(block, weights)) ** 2
        return replace(
            self, scales=np.sqrt((TAIL * (1 + moved / usual) + np.maximum(squares / usual, 1)) / (TAIL + 1))[block]
        )
