"""Finding the minimum with Minuit, and how far the chi2 lets the parameters move."""

import math
from dataclasses import dataclass

import numpy as np
from iminuit import Minuit

from nnrw.arrays import Array
from nnrw.fitting.chi2 import Chi2, Problem

Limits = tuple[float, float]

ALPHAS_STEPS, SCALE_STEPS = 25, 17
ROUNDS = 12
SETTLED = 1e-3
"""A round that lowers the chi2 by less than this has moved the point by 3% of its error."""


@dataclass(frozen=True, eq=False)
class Minimum:
    chi2: Chi2
    """With the covariance at this point."""
    minuit: Minuit
    """In alphas and log scale, in which the valley between the two is nearly straight."""
    point: tuple[float, float]
    settled: bool

    def intervals(self) -> list[tuple[float, float]]:
        """Return each free parameter's distances down and up to a profiled chi2 higher by 1.

        Unlike a second derivative, they are not misled by the coupling's kinks. A side is NaN
        where the chi2 does not rise that much within the limits.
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


def minimise(problem: Problem, alphas: Limits, scale: Limits) -> Minimum:
    """Fit, take the covariance at the result, and repeat. Equal limits fix the scale."""
    scales = np.geomspace(*scale, SCALE_STEPS if scale[0] < scale[1] else 1)
    grid = np.meshgrid(np.linspace(*alphas, ALPHAS_STEPS), scales)
    on_grid = problem.central(grid[0].ravel(), grid[1].ravel())
    chi2 = Chi2(problem, problem.model.couplings.alphas_mz, problem.model.couplings.scale)
    for _ in range(2):
        point = _lowest(chi2.of(on_grid).reshape(grid[0].shape), *grid)
        chi2 = Chi2(problem, *point)
    for _ in range(ROUNDS):
        before = float(chi2(*point))
        minuit = _migrad(chi2, point, alphas, scale)
        point = minuit.values[0], math.exp(minuit.values[1]) if minuit.nfit > 1 else scale[0]
        chi2 = Chi2(problem, *point)
        if settled := before - minuit.fval < SETTLED:
            break
    return Minimum(chi2, minuit, point, settled)


def _lowest(chi2: Array, alphas: Array, scale: Array) -> tuple[float, float]:
    """Return the grid's best point. The valley is narrow, so each row's comes from a parabola."""
    rows, middle = np.arange(len(chi2)), chi2.argmin(axis=1).clip(1, chi2.shape[1] - 2)
    left, centre, right = (chi2[rows, middle + step] for step in (-1, 0, 1))
    slope, bend = (right - left) / 2, left + right - 2 * centre
    usable = (bend > 0) & (np.maximum(left, right) < 1e20)
    step = np.divide(-slope, bend, out=np.zeros(len(rows)), where=usable).clip(-0.99, 0.99)
    row = np.argmin(centre + step * slope + step**2 * bend / 2)
    start = alphas[row, middle[row]] + step[row] * (alphas[0, 1] - alphas[0, 0])
    return float(start), float(scale[row, 0])


def _migrad(chi2: Chi2, start: tuple[float, float], alphas: Limits, scale: Limits) -> Minuit:
    def cost(alphas: float, log_scale: float) -> float:
        return float(chi2(alphas, math.exp(log_scale)))

    minuit = Minuit(cost, start[0], math.log(start[1]), name=("alphas", "log_scale"))
    minuit.errors = 3e-4, 0.02
    minuit.limits = alphas, (math.log(scale[0]), math.log(scale[1]))
    minuit.strategy = 0  # the others check second derivatives, which a kink spoils
    return minuit.migrad()
