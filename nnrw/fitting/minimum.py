"""One minimum of the chi2, found with Minuit, and its profile intervals."""

from dataclasses import dataclass

import numpy as np
from iminuit import Minuit

from nnrw.base.arrays import Array
from nnrw.fitting.box import Box
from nnrw.fitting.chi2 import Chi2, Problem

ROUNDS = 12
SETTLED = 1e-3
"""A round that lowers the chi2 by less than this has moved the point by 3% of its error."""
FIRST_STEP = 0.01
"""Minuit's, as a share of each parameter's range."""


@dataclass(frozen=True, eq=False)
class Minimum:
    chi2: Chi2
    """With the covariance at this point."""
    box: Box
    minuit: Minuit
    """In the box's unit cube, whose transforms make the valleys between parameters straighter."""
    settled: bool

    @property
    def point(self) -> Array:
        return self.chi2.point

    @property
    def height(self) -> float:
        return self.chi2.at_point

    def intervals(self) -> Array:
        """Return each free parameter's distances down and up to a profiled chi2 higher by 1.

        A side is NaN where the chi2 does not rise that much within the limits.
        """
        minuit, box = self.minuit, self.box
        ends = np.full((2, len(box.free)), np.nan)
        for column, name in enumerate(minuit.parameters):
            if minuit.valid:  # Minos may find a lower point, and leave it unsettled
                found = minuit.minos(name).merrors[name]
                valid = [
                    found.lower_valid and not found.at_lower_limit,
                    found.upper_valid and not found.at_upper_limit,
                ]
                ends[:, column] = np.where(valid, [found.lower, found.upper], np.nan)
        return np.abs(box.from_cube(box.to_cube(self.point) + ends) - self.point)[:, box.free].T


def settle(problem: Problem, point: Array, box: Box) -> Minimum:
    """Fit, take the covariance at the result, and repeat."""
    chi2 = Chi2(problem, point)
    for _ in range(ROUNDS):
        before, minuit = chi2.at_point, migrad(chi2, box)
        chi2 = Chi2(problem, box.from_cube(np.array(minuit.values)))
        if settled := before - minuit.fval < SETTLED:
            break
    return Minimum(chi2, box, minuit, settled)


def migrad(chi2: Chi2, box: Box) -> Minuit:
    """Minimise from the point of the covariance."""

    def cost(cube: Array) -> float:
        return float(chi2(box.from_cube(cube)))

    minuit = Minuit(cost, box.to_cube(chi2.point).clip(0, 1))
    minuit.errors, minuit.limits = FIRST_STEP, (0, 1)
    minuit.strategy = 0  # the others check second derivatives, which a kink spoils
    return minuit.migrad()
