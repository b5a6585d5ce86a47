"""An estimate that the model's noise does not bias.

A minimum of the chi2 solves slope . covariance^-1 . residual = 0. In a noisy model, the slope, the
variance and the residual of a bin all come from the same few weights, and their correlation draws
the minimum toward the nominal by several errors. Here the slope is replaced by an instrumental
variable, its average over neighbouring bins, and the variance is pooled over the histogram. The
replicas measure the correlation that is left, which is then subtracted.
"""

from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.box import Box
from nnrw.fitting.chi2 import Chi2, gain_of
from nnrw.fitting.comparison import Comparison, Terms
from nnrw.fitting.minimum import ROUNDS, SETTLED, Minimum, migrad
from nnrw.model.bands import Bands

STEPS = 3e-3, 5e-2
"""The least and the most, as shares of a parameter's range, to each side of a difference."""
DETERMINED = 0.1
"""A direction with a larger error, as a share of the ranges, is too curved for a linear step."""
SHARED_NOISE = 0.05
"""Data whose chi2 is below this share of what the model's noise alone gives has that noise too."""
MAX_STEP = 0.1
"""Of a parameter's range. A prediction is far from linear over more."""


class Solution(NamedTuple):
    minimum: Minimum
    """Its chi2 is centred on the estimate."""
    slopes: Array
    """(compared bins, free parameters)."""
    gain: Array
    """(rows, free parameters): how the estimate moves with each residual."""


def unbiased(start: Minimum) -> Solution:
    """Go from a minimum of the chi2 to where the estimating equation holds."""
    box, steps = start.box, _error_steps(start.chi2, start.box)
    estimator = Estimator(start.chi2, box, steps)
    directions, relaxation, previous = estimator.directions(), 1.0, 0 * steps
    for _ in range(ROUNDS):
        chi2, slopes = estimator.chi2, estimator.slopes
        step, gain = estimator.solve(directions)
        step, metric, reach = directions @ step, chi2.curvature(slopes), MAX_STEP * box.ranges
        step = step.clip(-reach, reach)
        if previous @ metric @ step < 0:  # it overshot, so go back as Aitken's method does
            change = previous - step
            relaxation *= float(previous @ metric @ change / (change @ metric @ change))
        point, previous = chi2.point.copy(), step
        point[box.free] += relaxation * step
        inside = point.clip(box.low, box.high)
        moved = (inside - chi2.point)[box.free]
        if settled := bool(moved @ metric @ moved < SETTLED):
            break
        estimator = Estimator(Chi2(chi2.problem, inside), box, steps)
    # The other directions keep what the chi2 made of them.
    plain = chi2.gain(slopes)
    gain = plain + (gain - plain @ (chi2.response(slopes).T @ gain)) @ directions.T
    if np.array_equal(inside, point):
        chi2 = chi2.centred(slopes @ directions)
    return Solution(Minimum(chi2, box, migrad(chi2, box), settled and start.settled), slopes, gain)


class _Differences:
    """Central differences along each free parameter, one-sided at a limit."""

    def __init__(self, point: Array, box: Box, steps: Array) -> None:
        moves = steps[:, None] * np.eye(len(point))[box.free]
        self.points = (point + np.vstack([moves, -moves])).clip(box.low, box.high)
        self._spans = np.subtract(*np.split(self.points, 2)).sum(axis=1)

    def __call__(self, at_points: Array) -> Array:
        """Return the slopes, with the free parameters along the last axis."""
        return np.moveaxis(np.subtract(*np.split(at_points, 2)), 0, -1) / self._spans


def _error_steps(chi2: Chi2, box: Box) -> Array:
    """Return steps of about one error, over which a kink in the prediction averages out."""
    differences = _Differences(chi2.point, box, STEPS[0] * box.ranges)
    slopes = differences(chi2.problem.central(differences.points))
    precision = chi2.curvature(slopes * box.ranges).diagonal()
    return box.ranges * precision.clip(STEPS[1] ** -2, STEPS[0] ** -2) ** -0.5


class Estimator:
    """The estimating equation at the point of `chi2`."""

    def __init__(self, chi2: Chi2, box: Box, steps: Array) -> None:
        """Slopes are taken over `steps` to each side, one for each free parameter."""
        self.chi2, self._ranges = chi2, box.ranges
        problem, differences = chi2.problem, _Differences(chi2.point, box, steps)
        moved = problem.predict(differences.points)

        def with_draws(bands: Bands) -> Array:
            """Return (..., compared bins, 1 + replicas): the central ratio, then with each draw."""
            ratio = bands.ratio[..., None]
            drawn = np.concatenate([ratio, ratio + problem.sampling.nnrw_draws(bands)], axis=-1)
            return drawn[..., problem.index, :]

        self.slopes = differences(moved.value[:, problem.index])
        """(compared bins, free parameters)."""
        if len(box.free) == 1 and (trend := problem.predictor.trend(box.free[0])):
            self._ratios, self._ratio_slopes = with_draws(trend[0]), with_draws(trend[1])[..., None]
        else:
            self._ratios, self._ratio_slopes = (
                with_draws(chi2.bands),
                differences(with_draws(moved)),
            )

    def directions(self) -> Array:
        """Return (free parameters, directions): the best known one, and others that are known."""
        precisions, axes = np.linalg.eigh(self.chi2.curvature(self.slopes * self._ranges))
        known = precisions >= min(DETERMINED**-2, precisions[-1])
        return axes[:, known] * self._ranges[:, None]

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
            stats_draws = chi2.prediction.stats_draws * problem.sampling.separate_runs
            noise = chi2.response(chi2.prediction.nnrw_draws + stats_draws)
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
