"""An estimate that the model's noise does not bias.

A minimum of the chi2 solves slope . covariance^-1 . residual = 0. In a noisy model, the slope, the
variance and the residual of a bin all come from the same few weights, and their correlation draws
the minimum toward the nominal by several errors. Here the slope is replaced by an instrumental
variable, its average over neighbouring bins, and the variance is pooled over the histogram. The
replicas measure the correlation that is left, which is then subtracted.
"""

from collections.abc import Sequence

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.chi2 import Chi2, gain_of
from nnrw.fitting.comparison import Comparison, Terms
from nnrw.fitting.separate_runs import Unsmoothed
from nnrw.model.bands import Bands

Limits = tuple[float, float]

STEPS = 3e-3, 5e-2
"""The least and the most, as shares of a parameter's range, to each side of a difference."""
DETERMINED = 0.1
"""A direction with a larger error, as a share of the ranges, is too curved for a linear step."""
SHARED_NOISE = 0.05
"""Data whose chi2 is below this share of what the model's noise alone gives has that noise too."""


class Estimator:
    """The estimating equation at the point of `chi2`. A parameter with equal limits is fixed."""

    def __init__(self, chi2: Chi2, limits: Sequence[Limits], steps: Array | None = None) -> None:
        """Slopes are taken over `steps` to each side, one for each free parameter."""
        self.chi2, problem = chi2, chi2.problem
        low, high = np.transpose(limits)
        self.free = np.flatnonzero(low < high)
        self.ranges = (high - low)[self.free]
        steps = STEPS[0] * self.ranges if steps is None else steps
        moves = steps[:, None] * np.eye(len(low))[self.free]
        points = (chi2.point + np.vstack([moves, -moves])).clip(low, high)
        moved = problem.predictor.predict(points[:, 0], points[:, 1], extrapolate=True)
        problem.evaluations += len(points)
        spans = np.subtract(*np.split(points, 2)).sum(axis=1)

        def derivative(there: Array) -> Array:
            """Return (compared bins, ..., free parameters)."""
            return np.moveaxis(np.subtract(*np.split(there, 2))[:, problem.index], 0, -1) / spans

        def with_draws(bands: Bands) -> Array:
            """Return (..., bins, 1 + replicas): the central ratio, then with each draw."""
            ratio = bands.ratio[..., None]
            return np.concatenate([ratio, ratio + problem.sampling.ratio_draws(bands)], axis=-1)

        self.slopes = derivative(moved.value)
        """(compared bins, free parameters)."""
        if isinstance(problem.predictor, Unsmoothed) and len(self.free) == 1:
            # Near the edge, a cubic's slope is too noisy to be an instrument.
            mean, slope = map(with_draws, problem.predictor.trend(self.free[0]))
            self._ratios, self._ratio_slopes = mean[problem.index], slope[problem.index, :, None]
        else:
            self._ratios = with_draws(chi2.bands)[problem.index]
            self._ratio_slopes = derivative(with_draws(moved))

    def error_steps(self) -> Array:
        """Return steps of about one error, over which a kink in the coupling averages out."""
        precision = self.chi2.curvature(self.slopes * self.ranges).diagonal()
        return self.ranges * precision.clip(STEPS[1] ** -2, STEPS[0] ** -2) ** -0.5

    def directions(self) -> Array:
        """Return (free parameters, directions): the best known one, and others that are known."""
        precisions, axes = np.linalg.eigh(self.chi2.curvature(self.slopes * self.ranges))
        known = precisions >= min(DETERMINED**-2, precisions[-1])
        return axes[:, known] * self.ranges[:, None]

    def solve(self, directions: Array) -> tuple[Array, Array]:
        """Return Newton's step along these directions, and how it moves with each residual."""
        chi2, problem = self.chi2, self.chi2.problem
        covariance = chi2.covariance_with(lambda terms: terms.pooled)
        instruments = chi2.response(self._instruments() @ directions)
        weights = covariance.solve(instruments[:, 0])
        design = chi2.response(self.slopes @ directions)
        gain = gain_of(weights, design)
        step = gain.T @ chi2.residual
        if problem.sampling.linear:
            nominal_draws = chi2.prediction.nominal_draws * problem.sampling.separate_runs
            noise = chi2.response(chi2.prediction.ratio_draws + nominal_draws)
            solved = covariance.solve(noise)
            correlation = np.einsum("brd,br->d", instruments[:, 1:] - instruments[:, :1], solved)
            # A prediction that is fitted as data must give back its own parameters.
            misfit, chance = covariance.chi2(chi2.residual), SHARED_NOISE * np.sum(noise * solved)
            independent = min(1, misfit / chance) if chance > 0 else 0
            step += independent * np.linalg.solve(weights.T @ design, correlation)
        return step, gain

    def _instruments(self) -> Array:
        """Return (bins, 1 + replicas, free parameters): the central one, then with each draw."""
        problem = self.chi2.problem
        parts = zip(problem.comparisons, self.chi2.terms, problem.bins, strict=True)
        return np.concatenate(
            [
                _instrument(one, terms, self._ratios[bins, :, None], self._ratio_slopes[bins])
                for one, terms, bins in parts
            ]
        )


def _instrument(comparison: Comparison, terms: Terms, ratios: Array, slopes: Array) -> Array:
    if terms.windows is None:
        return comparison.nominal[:, None, None] * slopes
    if comparison.counted:  # a count that has fluctuated down has too small a slope as well
        return terms.expected[:, None, None] * terms.windows.ratio(slopes, ratios)
    return comparison.nominal[:, None, None] * terms.windows.ratio(slopes, np.ones_like(ratios))
