"""The profiled chi2 around a fit's estimate, for plots."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.result import Fit

WINDOW = 3.5
"""In errors to either side of the estimate."""
GRID = 81
GAUSS_NEWTON_STEPS = 6
BLOCK_VALUES = 5_000_000
"""Points times bins that are predicted at a time, which bounds the memory."""


def surface(fit: Fit, first: int, second: int | None) -> tuple[Array, Array, Array]:
    """Return two free parameters' values on a grid, and the rise of the chi2 there.

    Each row has one value of the second, and the chi2 is at its least over any others. Both count
    among the free parameters, and without a second there is one row.
    """
    box = fit.box
    free, best = box.free_parameters, fit.function.point[box.free]
    centre = box.to_cube(fit.function.point)
    errors = np.array([fit.parameters[one.name].error for one in free]) * box.cube_slopes(best)
    cube = np.tile(centre, (1 if second is None else GRID, GRID, 1))
    offsets = errors[first] * np.linspace(-WINDOW, WINDOW, GRID)
    if second is not None:
        low, high = (centre[second] + WINDOW * errors[second] * np.array([-1, 1])).clip(0, 1)
        rows = np.linspace(low, high, GRID)[:, None]
        cube[..., second] = rows
        # The valley is narrow, so the grid follows it.
        correlation = fit.correlations[free[first].name][free[second].name]
        cube[..., first] += correlation * errors[first] / errors[second] * (rows - centre[second])
        offsets *= min(1, 0.1 + 2 * np.sqrt(1 - correlation**2))
    cube[..., first] += offsets
    points = box.from_cube(cube.clip(0, 1))
    others = [number for number in range(len(free)) if number not in (first, second)]
    flat = points.reshape(-1, points.shape[-1])
    blocks = np.array_split(flat, 1 + len(flat) * len(fit.function.bands.bins) // BLOCK_VALUES)
    chi2 = np.concatenate([_profiled(fit, block, others) for block in blocks])
    rise = chi2.reshape(points.shape[:-1]) - fit.chi2
    x, y = (points[..., box.free[first if k is None else k]] for k in (first, second))
    return x, y, rise - rise.min(initial=0)  # a cusp may lie just below the estimate


def _profiled(fit: Fit, points: Array, others: list[int]) -> Array:
    """Minimise over the others: damped Gauss-Newton steps, with the slopes of the estimate."""
    chi2, box = fit.function, fit.box
    central = chi2.problem.central(points)
    least = chi2.of(central)
    if not others:
        return least
    cube, damping = box.to_cube(points), np.ones((len(points), 1))
    gain = chi2.gain((fit.slopes / box.cube_slopes(chi2.point[box.free]))[:, others])
    for _ in range(GAUSS_NEWTON_STEPS):
        trial = cube.copy()
        trial[:, others] += damping * np.nan_to_num(chi2.residuals(central)) @ gain
        there = chi2.problem.central(box.from_cube(trial := trial.clip(0, 1)))
        lower = (height := chi2.of(there)) < least
        cube[lower], central[lower], least[lower] = trial[lower], there[lower], height[lower]
        damping[~lower] /= 2
    return least
