"""Finding the minimum with Minuit, and how far the chi2 lets the parameters move."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from iminuit import Minuit

from nnrw.base.arrays import Array
from nnrw.fitting.chi2 import UNPHYSICAL, Chi2, Problem
from nnrw.fitting.estimator import Estimator, Limits

ALPHAS_STEPS, SCALE_STEPS = 25, 17
MAX_MINIMA = 3
RULED_OUT = 16.0
"""The rise in chi2 that makes four standard deviations."""
ROUNDS = 12
SETTLED = 1e-3
"""A round that lowers the chi2 by less than this has moved the point by 3% of its error."""
MAX_STEP = 0.1
"""Of a parameter's range. A prediction is far from linear over more."""


@dataclass(frozen=True, eq=False)
class Minimum:
    chi2: Chi2
    """With the covariance at this point."""
    minuit: Minuit
    """In alphas and log scale, in which the valley between the two is nearly straight."""
    point: tuple[float, float]
    height: float
    settled: bool

    def intervals(self) -> list[tuple[float, float]]:
        """Return each free parameter's distances down and up to a profiled chi2 higher by 1.

        A side is NaN where the chi2 does not rise that much within the limits.
        """
        minuit, sides = self.minuit, []
        for name in minuit.parameters[: minuit.nfit]:
            ends = np.full(2, np.nan)
            if minuit.valid:
                found = minuit.minos(name).merrors[name]
                valid = [
                    found.lower_valid and not found.at_lower_limit,
                    found.upper_valid and not found.at_upper_limit,
                ]
                ends = np.where(valid, [found.lower, found.upper], np.nan)
            down, up = np.abs(ends if name == "alphas" else self.point[1] * np.expm1(ends))
            sides.append((float(down), float(up)))
        return sides


class Search(NamedTuple):
    best: Minimum
    rivals: list[Minimum]
    """Other minima that the data does not rule out."""
    reach: Array
    """For each parameter, the error that leaves no point more errors away than its chi2 says."""


def minimise(problem: Problem, alphas: Limits, scale: Limits) -> Search:
    """Search the whole range, where the scale may have several minima. Equal limits fix it."""
    scales = np.geomspace(*scale, SCALE_STEPS if scale[0] < scale[1] else 1)
    grid = np.meshgrid(np.linspace(*alphas, ALPHAS_STEPS), scales)
    on_grid = problem.central(grid[0].ravel(), grid[1].ravel())
    point = problem.model.couplings.alphas_mz, problem.model.couplings.scale
    for _ in range(2):
        chi2 = Chi2(problem, *point)
        floor = _valley_floor(chi2.of(on_grid).reshape(grid[0].shape), grid[0][0])
        heights = np.pad(chi2(floor, scales), 1, constant_values=np.inf)
        dips = np.flatnonzero((heights[1:-1] < heights[:-2]) & (heights[1:-1] <= heights[2:]))
        dips = dips[np.argsort(heights[dips + 1])][:MAX_MINIMA]
        starts = [(float(floor[row]), float(scales[row])) for row in dips]
        point = starts[0]
    found = [_settle(problem, start, alphas, scale) for start in starts]
    best, *others = sorted(found, key=lambda minimum: float(found[0].chi2(*minimum.point)))

    def rise(own: Chi2, point: tuple[float, float]) -> float:
        """Judge a point by its own covariance, with the likelihood's price for a wider one."""
        price = max(own.covariance.log_determinant - best.chi2.covariance.log_determinant, 0)
        gap, noise = max(float(own(*point)) + price - best.height, 0), own.noise_between(best.chi2)
        # The model's noise differs between the points, so part of the gap is chance. This is the
        # least significance, squared, over all true distances between the two predictions.
        return gap - noise if gap >= 2 * noise else gap**2 / (4 * noise)

    rivals = [one for one in others if rise(one.chi2, one.point) < RULED_OUT]
    candidates = [(one.point, rise(one.chi2, one.point)) for one in rivals]
    if len(scales) > 1:
        near = best.chi2(floor, scales) < best.height + 4 * RULED_OUT
        for point in zip(floor[near].tolist(), scales[near].tolist(), strict=True):
            candidates.append((point, rise(Chi2(problem, *point), point)))
    reach = [
        np.abs(np.subtract(point, best.point)) / math.sqrt(max(height, 1))
        for point, height in candidates
        if height < RULED_OUT
    ]
    return Search(best, rivals, np.max([np.zeros(2), *reach], axis=0))


class Solution(NamedTuple):
    minimum: Minimum
    """Its chi2 is centred on the estimate."""
    slopes: Array
    """(compared bins, free parameters)."""
    gain: Array
    """(rows, free parameters): how the estimate moves with each residual."""


def unbiased(start: Minimum, *limits: Limits) -> Solution:
    """Go from a minimum of the chi2 to where the estimating equation holds."""
    steps = Estimator(start.chi2, limits).error_steps()
    estimator = Estimator(start.chi2, limits, steps)
    directions, (low, high) = estimator.directions(), np.transpose(limits)
    relaxation, previous = 1.0, 0 * steps
    for _ in range(ROUNDS):
        chi2, slopes = estimator.chi2, estimator.slopes
        step, gain = estimator.solve(directions)
        step, metric, reach = directions @ step, chi2.curvature(slopes), MAX_STEP * estimator.ranges
        step = step.clip(-reach, reach)
        if previous @ metric @ step < 0:  # it overshot, so go back as Aitken's method does
            change = previous - step
            relaxation *= float(previous @ metric @ change / (change @ metric @ change))
        point, previous = np.array(chi2.point), step
        point[estimator.free] += relaxation * step
        inside = point.clip(low, high)
        moved = (inside - chi2.point)[estimator.free]
        if settled := bool(moved @ metric @ moved < SETTLED):
            break
        estimator = Estimator(Chi2(chi2.problem, *inside.tolist()), limits, steps)
    # The other directions keep what the chi2 made of them.
    plain = chi2.gain(slopes)
    gain = plain + (gain - plain @ (chi2.response(slopes).T @ gain)) @ directions.T
    if np.array_equal(inside, point):
        chi2 = chi2.centred(slopes @ directions)
    estimate = chi2.point[0], chi2.point[1]
    minuit = _migrad(chi2, estimate, *limits)
    minimum = Minimum(chi2, minuit, estimate, float(chi2(*estimate)), settled and start.settled)
    return Solution(minimum, slopes, gain)


def _valley_floor(chi2: Array, alphas: Array) -> Array:
    """Return each row's best alphas, from a parabola: the valley is narrower than the grid."""
    rows, middle = np.arange(len(chi2)), chi2.argmin(axis=1).clip(1, len(alphas) - 2)
    left, centre, right = (chi2[rows, middle + step] for step in (-1, 0, 1))
    slope, bend = (right - left) / 2, left + right - 2 * centre
    usable = (bend > 0) & (np.maximum(left, right) < UNPHYSICAL)
    step = np.divide(-slope, bend, out=np.zeros(len(rows)), where=usable).clip(-0.99, 0.99)
    return alphas[middle] + step * (alphas[1] - alphas[0])


def _settle(problem: Problem, point: tuple[float, float], alphas: Limits, scale: Limits) -> Minimum:
    """Fit, take the covariance at the result, and repeat."""
    chi2 = Chi2(problem, *point)
    for _ in range(ROUNDS):
        before = float(chi2(*point))
        minuit = _migrad(chi2, point, alphas, scale)
        point = minuit.values[0], math.exp(minuit.values[1]) if minuit.nfit > 1 else scale[0]
        chi2 = Chi2(problem, *point)
        if settled := before - minuit.fval < SETTLED:
            break
    return Minimum(chi2, minuit, point, float(chi2(*point)), settled)


def _migrad(chi2: Chi2, start: tuple[float, float], alphas: Limits, scale: Limits) -> Minuit:
    def cost(alphas: float, log_scale: float) -> float:
        return float(chi2(alphas, math.exp(log_scale)))

    minuit = Minuit(cost, start[0], math.log(start[1]), name=("alphas", "log_scale"))
    minuit.errors = 3e-4, 0.02
    minuit.limits = alphas, (math.log(scale[0]), math.log(scale[1]))
    minuit.strategy = 0  # the others check second derivatives, which a kink spoils
    return minuit.migrad()
