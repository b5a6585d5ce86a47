"""The chi2 of all histograms, with the covariance that holds at one coupling."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import LinAlgError, block_diag, cholesky, solve_triangular

from nnrw.arrays import Array
from nnrw.errors import NnrwError
from nnrw.fitting.comparison import DATA, MODEL, NOMINAL, Comparison, is_statistical
from nnrw.model import Model

UNPHYSICAL = 1e30
"""The chi2 at a point where the shower has no coupling."""


class Problem:
    """A model and the histograms that it is compared with."""

    def __init__(self, model: Model, comparisons: Sequence[Comparison]) -> None:
        self.model, self.comparisons = model, comparisons
        self.index = np.concatenate([one.index for one in comparisons])
        stops = np.cumsum([len(one.rows) for one in comparisons]).tolist()
        self.rows = [slice(*ends) for ends in zip([0, *stops], stops, strict=False)]
        self.size = stops[-1]
        self.evaluations = 0

    def central(self, alphas: ArrayLike, scale: ArrayLike) -> Array:
        """Return the compared bins at one point or a list of them, and NaN at unphysical ones."""
        try:
            values = self.model.central(alphas, scale, extrapolate=True)[..., self.index]
        except NnrwError:
            if np.ndim(alphas) == np.ndim(scale) == 0:
                return np.full(len(self.index), np.nan)
            return np.array([self.central(*point) for point in np.broadcast(alphas, scale)])
        self.evaluations += values.size // len(self.index)
        return values


class Chi2:
    """A covariance that moved with the parameters would pull them to where it is large."""

    def __init__(self, problem: Problem, alphas: float, scale: float) -> None:
        self.problem = problem
        self.bands = problem.model.predict(alphas, scale, extrapolate=True)
        problem.evaluations += 1
        value, stats, replicas = self.bands.value, self.bands.stats, self.bands.replicas
        deviations = (replicas - value).T / np.sqrt(len(replicas) - 1)
        self._deviations = deviations[problem.index]
        self._terms = [
            one.terms(value[one.index], stats[one.index], deviations[one.index])
            for one in problem.comparisons
        ]
        self._shifts: dict[str, Array] = {}
        for terms, rows in zip(self._terms, problem.rows, strict=True):
            for name, shift in terms.shifts.items():
                self._shifts.setdefault(name, np.zeros((problem.size, shift.shape[1])))[rows] = (
                    shift
                )
        # 20 replicas show chance correlations, which a chi2 in many bins would take for real.
        noise = _share_of_noise(self._deviations)
        columns = np.hstack(
            [s * np.sqrt(1 - noise) if name == MODEL else s for name, s in self._shifts.items()]
        )
        blocks = (sum(terms.blocks.values()) + noise * terms.spread for terms in self._terms)
        self.covariance = block_diag(*blocks) + columns @ columns.T
        try:
            self._root = cholesky(self.covariance, lower=True)
        except LinAlgError:
            raise NnrwError(
                "the covariance is singular: some bins have no error that is theirs alone"
            ) from None
        self.log_determinant = 2 * float(np.log(self._root.diagonal()).sum())
        self.residual = np.concatenate([terms.residual for terms in self._terms])
        self._response = self._whiten(block_diag(*(terms.response for terms in self._terms)))
        self._target = self._whiten(self.residual) + self._response @ value[problem.index]

    def _whiten(self, rows: Array) -> Array:
        return solve_triangular(self._root, rows, lower=True, check_finite=False)

    def __call__(self, alphas: ArrayLike, scale: ArrayLike) -> Array:
        return self.of(self.problem.central(alphas, scale))

    def of(self, central: Array) -> Array:
        """Return the chi2 of predictions (..., compared bins)."""
        pulls = self._target - central @ self._response.T
        return np.fmin((pulls * pulls).sum(axis=-1), UNPHYSICAL)

    def noise_between(self, other: "Chi2") -> float:
        """Return the chi2 that the model's noise alone puts between the two points."""
        return float(np.sum((self._response @ (self._deviations - other._deviations)) ** 2))

    def by_histogram(self) -> list[float]:
        """Return each histogram's chi2 on its own, at the point of the covariance."""
        parts = ((self.residual[rows], self.covariance[rows, rows]) for rows in self.problem.rows)
        return [float(residual @ np.linalg.solve(block, residual)) for residual, block in parts]

    def pull(self, source: str) -> float:
        """Return by how many of its standard deviations a correlated source has moved the data."""
        shift = self._shifts.get(source, np.zeros((self.problem.size, 1)))
        return float(self._whiten(shift[:, 0]) @ self._whiten(self.residual))

    def propagate(self, slopes: Array) -> tuple[Array, dict[str, Array]]:
        """Return the parameters' covariance from the curvature, and their variances by source.

        `slopes` is (bins of the model, parameters).
        """
        design = self._response @ slopes[self.problem.index]
        try:
            covariance = np.linalg.inv(design.T @ design)
        except np.linalg.LinAlgError:
            raise NnrwError("the chosen bins don't respond to the fitted parameters") from None
        gain = solve_triangular(self._root.T, design @ covariance).T
        parts: dict[str, Array] = {}
        for number, (terms, rows) in enumerate(zip(self._terms, self.problem.rows, strict=True)):
            for name, block in terms.blocks.items():
                part = parts.setdefault(name, np.zeros((len(gain), len(self._terms))))
                part[:, number] = np.sum(gain[:, rows] @ block * gain[:, rows], axis=1).clip(0)
        variances = {name: part.sum(axis=1) for name, part in parts.items()}
        correlation = self._histogram_correlation(gain)
        for name in filter(is_statistical, parts):
            errors = np.sqrt(parts[name])
            shared = np.einsum(
                "ph,phk,pk->p", errors, correlation * self._share_events(name), errors
            )
            variances[name] = np.maximum(variances[name], shared)
        variances |= {name: np.sum((gain @ s) ** 2, axis=1) for name, s in self._shifts.items()}
        return covariance, variances

    def _histogram_correlation(self, gain: Array) -> Array:
        """Return how alike two histograms of the same events pull each parameter.

        The jobs of the model's run measure it. With too few of them, it is taken as complete.
        """
        noise = self.bands.bins.noise * self.bands.ratio[:, None]
        parts = zip(self.problem.comparisons, self._terms, self.problem.rows, strict=True)
        pulls = np.stack(
            [gain[:, rows] @ terms.response @ noise[one.index] for one, terms, rows in parts],
            axis=1,
        )
        length = np.linalg.norm(pulls, axis=2, keepdims=True)
        norm = length * length.swapaxes(1, 2)
        return np.divide(pulls @ pulls.swapaxes(1, 2), norm, out=np.ones_like(norm), where=norm > 0)

    def _share_events(self, source: str) -> Array:
        """Return, for each two histograms, whether the same events filled them."""
        comparisons = self.problem.comparisons
        simulated = source in (NOMINAL, DATA + "stats")
        names = np.array(["" if simulated else one.path.split("/")[1] for one in comparisons])
        return 1.0 * (names[:, None] == names)


def _share_of_noise(deviations: Array) -> float:
    """Return the share of the correlations that is sampling noise (Schäfer and Strimmer, 2005)."""
    length = np.linalg.norm(deviations, axis=1)
    unit = deviations[length > 0] / length[length > 0, None]
    bins, replicas = unit.shape
    squares = np.sum((unit.T @ unit) ** 2) - bins
    if squares <= 1e-9:
        return 1.0
    fourth = np.sum(np.sum(unit**2, axis=0) ** 2) - np.sum(unit**4)
    return float(np.clip((fourth * replicas / squares - 1) / (replicas - 1), 0, 1))
