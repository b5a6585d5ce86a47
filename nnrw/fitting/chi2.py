"""The chi2 of all histograms, with the covariance that holds at one point."""

import copy
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.fitting.comparison import Comparison, Prediction, Terms
from nnrw.fitting.covariance import Block, Covariance
from nnrw.fitting.model_noise import Sampling
from nnrw.fitting.predictor import Predictor
from nnrw.fitting.separate_runs import Unsmoothed
from nnrw.model.bands import Bands
from nnrw.model.model import Model

UNPHYSICAL = 1e30
"""The chi2 at a point where the shower has no coupling."""


class Problem:
    """A model and the histograms that it is compared with.

    The compared bins, and the rows that are their degrees of freedom, run through all histograms.
    """

    def __init__(
        self,
        model: Model,
        sampling: Sampling,
        comparisons: Sequence[Comparison],
        correlated: Sequence[str],
    ) -> None:
        self.model, self.sampling, self.comparisons = model, sampling, comparisons
        self.predictor = (
            Predictor(model) if model.run_ratios is None else Unsmoothed(model, model.run_ratios)
        )
        self.correlated = {name: column for column, name in enumerate(correlated)}
        self.index = np.concatenate([one.index for one in comparisons])
        self.bins = _slices([len(one.index) for one in comparisons])
        self.rows = _slices([len(one.rows) for one in comparisons])
        self.evaluations = 0
        parts = list(zip(comparisons, self.bins, strict=True))
        self._row_bins = np.concatenate([bins.start + one.rows for one, bins in parts])
        self._row_histograms = np.concatenate(
            [np.full(len(one.rows), number) for number, one in enumerate(comparisons)]
        )
        self._starts = [bins.start for bins in self.bins]
        self._area_weights = np.concatenate(
            [one.shape_only.weights if one.shape_only else 0 * one.volumes for one in comparisons]
        )

    def central(self, points: Array) -> Array:
        """Return the compared bins at one point or a list of them, and NaN at unphysical ones."""
        try:
            values = self.predictor.central(points)[..., self.index]
        except NnrwError:
            if points.ndim == 1:
                return np.full(len(self.index), np.nan)
            return np.array([self.central(point) for point in points])
        self.evaluations += values.size // len(self.index)
        return values

    def predict(self, points: Array) -> Bands:
        """Return the bands of all bins."""
        self.evaluations += points.size // points.shape[-1]
        return self.predictor.predict(points)

    def to_rows(self, shifts: Array, share: Array) -> Array:
        """Return how the residuals fall when the prediction moves by `shifts`, (bins, ...)."""
        areas = np.add.reduceat(shifts.T * self._area_weights, self._starts, axis=-1)
        return shifts[self._row_bins] - (areas[..., self._row_histograms] * share).T


class Chi2:
    """The covariance stays as it is at `point`, wherever the chi2 is then taken."""

    def __init__(self, problem: Problem, point: Array) -> None:
        self.problem, self.point = problem, point
        self.bands = bands = problem.predict(point)
        nnrw_draws = problem.sampling.nnrw_draws(bands) * bands.bins.nominal[:, None]
        stats_draws = problem.sampling.stats_draws(bands)
        chance = problem.predictor.chance(point)
        whole = bands.value, bands.stats, nnrw_draws, stats_draws, chance
        self.prediction = Prediction(*(array[problem.index] for array in whole))
        self.predictions = [
            Prediction(*(array[bins] for array in self.prediction)) for bins in problem.bins
        ]
        self.terms = list(map(Comparison.terms, problem.comparisons, self.predictions))
        self.residual = np.concatenate([terms.residual for terms in self.terms])
        self._share = np.concatenate([terms.share for terms in self.terms])
        shifts = np.zeros((len(problem.index), len(problem.correlated)))
        for terms, bins in zip(self.terms, problem.bins, strict=True):
            for name, shift in terms.shifts.items():
                shifts[bins, problem.correlated[name]] = shift
        self.shifts = self.response(shifts)
        self.covariance = self.covariance_with(lambda terms: terms.local)

    def covariance_with(self, model_noise: Callable[[Terms], Block]) -> Covariance:
        """Return the covariance of the data, and of the model by one of its estimates."""
        blocks = [Block.added([*one.data.values(), model_noise(one)]) for one in self.terms]
        return Covariance(blocks, [terms.share for terms in self.terms], self.shifts)

    def response(self, shifts: Array) -> Array:
        """Return how the residuals fall when the prediction moves by `shifts`, (bins, ...)."""
        return self.problem.to_rows(shifts, self._share)

    def __call__(self, points: Array) -> Array:
        return self.of(self.problem.central(points))

    @cached_property
    def at_point(self) -> float:
        return float(self(self.point))

    def of(self, central: Array) -> Array:
        """Return the chi2 of predictions (compared bins,) or (points, compared bins)."""
        return np.fmin(self.covariance.chi2(self.residuals(central).T), UNPHYSICAL)

    def residuals(self, central: Array) -> Array:
        return self.residual - self.response((central - self.prediction.value).T).T

    def centred(self, slopes: Array) -> "Chi2":
        """Return it with its minimum along these slopes, (bins, directions), moved to `point`."""
        design, centred = self.response(slopes), copy.copy(self)
        centred.residual = self.residual - design @ (self.gain(slopes).T @ self.residual)
        centred.at_point = float(centred(self.point))
        return centred

    def gain(self, slopes: Array) -> Array:
        """Return how the minimum moves with each residual, (rows, directions)."""
        design = self.response(slopes)
        return gain_of(self.covariance.solve(design), design)

    def curvature(self, slopes: Array) -> Array:
        """Return half the second derivatives along these slopes."""
        design = self.response(slopes)
        return design.T @ self.covariance.solve(design)

    def noise_between(self, other: "Chi2") -> float:
        """Return the chi2 that the model's noise alone puts between the two points."""
        draws = self.prediction.nnrw_draws - other.prediction.nnrw_draws
        return float(self.covariance.chi2(self.response(draws)).sum())

    def by_histogram(self) -> list[float]:
        """Return each histogram's chi2 on its own, at the point of the covariance."""
        parts = []
        for terms, rows in zip(self.terms, self.problem.rows, strict=True):
            block, shifts = Block.added([*terms.data.values(), terms.local]), self.shifts[rows]
            alone = Covariance([block], [terms.share], shifts[:, shifts.any(axis=0)])
            parts.append(float(alone.chi2(self.residual[rows])))
        return parts

    def pulls(self) -> dict[str, float]:
        """Return by how many of its standard deviations each correlated source moved the data."""
        pulls = self.covariance.solve(self.residual) @ self.shifts
        return dict(zip(self.problem.correlated, pulls.tolist(), strict=True))


def gain_of(weights: Array, design: Array) -> Array:
    """Return how the solution of `weights.T @ residuals = 0` moves with each residual."""
    try:
        return np.linalg.solve(weights.T @ design, weights.T).T
    except np.linalg.LinAlgError:
        raise NnrwError("the chosen bins don't respond to the fitted parameters") from None


def _slices(sizes: list[int]) -> list[slice]:
    stops = np.cumsum(sizes).tolist()
    return [slice(stop - size, stop) for size, stop in zip(sizes, stops, strict=True)]
