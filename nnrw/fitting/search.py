"""Searching the whole box for minima of the chi2.

The chi2 is scanned along lines of the first free parameter, whose lowest points trace the floor of
the valley. Minuit starts from each dip in that floor.
"""

import math
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.fitting.box import Box
from nnrw.fitting.chi2 import UNPHYSICAL, Chi2, Problem
from nnrw.fitting.minimum import Minimum, settle

LINE_STEPS = 25
LINES = 17, 64, 128, 256
"""For one further parameter, for two, for three, and for more."""
NEIGHBOURHOOD = 1.5
"""In mean spacings of the lines: how far around it a dip is the lowest."""
MAX_MINIMA = 3
RULED_OUT = 16.0
"""The rise in chi2 that makes four standard deviations."""


class Search(NamedTuple):
    best: Minimum
    rivals: list[Minimum]
    """Other minima that the data does not rule out."""
    least_errors: Array
    """Each parameter's error, widened to cover other minima: max of |shift| / sqrt(delta chi2)."""


def search(problem: Problem, box: Box) -> Search:
    lines = _lines(len(box.free) - 1)
    steps = np.linspace(0, 1, LINE_STEPS)
    grid = np.column_stack([np.tile(steps, len(lines)), lines.repeat(LINE_STEPS, axis=0)])
    on_grid = problem.central(box.from_cube(grid))
    point = np.array([parameter.nominal for parameter in box.parameters])
    for _ in range(2):
        chi2 = Chi2(problem, point)
        lowest = _lowest(chi2.of(on_grid).reshape(len(lines), LINE_STEPS), steps)
        floor = box.from_cube(np.column_stack([lowest, lines]))
        starts = floor[_dips(chi2(floor), lines)[:MAX_MINIMA]]
        point = starts[0]
    found = [settle(problem, start, box) for start in starts]
    best, *others = sorted(found, key=lambda minimum: float(found[0].chi2(minimum.point)))

    def rise(own: Chi2) -> float:
        """Judge a point by its own covariance, with the likelihood's price for a wider one."""
        price = max(own.covariance.log_determinant - best.chi2.covariance.log_determinant, 0)
        gap, noise = max(own.at_point + price - best.height, 0), own.noise_between(best.chi2)
        # The model's noise differs between the points, so part of the gap is chance. This is the
        # least significance, squared, over all true distances between the two predictions.
        return gap - noise if gap >= 2 * noise else gap**2 / (4 * noise)

    rivals = [one for one in others if rise(one.chi2) < RULED_OUT]
    candidates = [(one.point, rise(one.chi2)) for one in rivals]
    if len(lines) > 1:
        near = floor[best.chi2(floor) < best.height + 4 * RULED_OUT]
        candidates += [(point, rise(Chi2(problem, point))) for point in near]
    errors = [
        np.abs(point - best.point) / math.sqrt(max(height, 1))
        for point, height in candidates
        if height < RULED_OUT
    ]
    return Search(best, rivals, np.max([0 * best.point, *errors], axis=0))


def _lines(dimensions: int) -> Array:
    """Return where the lines cross the unit cube of the further parameters."""
    if dimensions < 2:
        return np.linspace(0, 1, LINES[0])[:, None] if dimensions else np.empty((1, 0))
    from scipy.stats import qmc  # slow to import

    return qmc.Sobol(dimensions, scramble=False).random(LINES[min(dimensions, len(LINES)) - 1])


def _lowest(chi2: Array, steps: Array) -> Array:
    """Return each line's best step, from a parabola: the valley is narrower than the steps."""
    rows, middle = np.arange(len(chi2)), chi2.argmin(axis=1).clip(1, len(steps) - 2)
    left, centre, right = (chi2[rows, middle + step] for step in (-1, 0, 1))
    slope, bend = (right - left) / 2, left + right - 2 * centre
    usable = (bend > 0) & (np.maximum(left, right) < UNPHYSICAL)
    step = np.divide(-slope, bend, out=np.zeros(len(rows)), where=usable).clip(-0.99, 0.99)
    return steps[middle] + step * (steps[1] - steps[0])


def _dips(heights: Array, lines: Array) -> Indices:
    """Return the lines that have no lower neighbour, the lowest first."""
    order = np.argsort(heights, kind="stable")
    radius = NEIGHBOURHOOD * len(lines) ** (-1 / max(lines.shape[1], 1))
    near = np.linalg.norm(lines[order, None] - lines[order], axis=-1) < radius
    return order[~np.tril(near, -1).any(axis=1)]
