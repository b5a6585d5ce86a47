"""The paper's polynomial and cubic spline, fitted by generalised least squares."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.strings import Strings, as_strings
from nnrw.kfactor.scaling import InputScaling, scale_like_inputs
from nnrw.kfactor.table import KFactorTable

SPLINE_KNOTS = 3
MAX_SPLINE_INPUTS = 3  # its coefficients multiply with each input
MAX_POLYNOMIAL_INPUTS = 54  # all that the default network takes; 1,540 coefficients


@dataclass(frozen=True, eq=False)
class LinearFit:
    """A sum of fixed functions of the inputs."""

    basis: Callable[[ArrayLike], Array]
    offset: float
    coefficients: Array
    error_modes: Array
    """The coefficients' covariance is this times its transpose."""

    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """Return k and its error."""
        design = self.basis(points)
        errors = np.linalg.norm(design @ self.error_modes, axis=1)
        return self.offset + design @ self.coefficients, errors


def fit_polynomial(table: KFactorTable, degree: int = 2, log: Strings = ()) -> LinearFit:
    """Fit a polynomial of this total degree, in the logarithm of the inputs named in `log`."""
    scaling = InputScaling.of(table, log)
    terms = list(combinations_with_replacement(range(len(table.inputs) + 1), degree))

    def basis(points: ArrayLike) -> Array:
        factors = np.insert(scaling(points), 0, 1.0, axis=1)
        return factors[:, terms].prod(axis=2)

    return _least_squares(table, basis)


def fit_spline(table: KFactorTable, knots: int = SPLINE_KNOTS, log: Strings = ()) -> LinearFit:
    """Fit a tensor-product cubic spline, with `knots` interior knots on the finest input.

    An input with fewer than four distinct values gets a lower degree.
    """
    from scipy.interpolate import BSpline

    scaling = InputScaling.of(table, log)
    columns = scaling(table.points).T
    distinct = [len(np.unique(column)) for column in columns]
    splines = []
    for axis, column in enumerate(columns):
        degree = min(3, distinct[axis] - 1)
        count = min(knots, distinct[axis] - degree - 1) if axis == np.argmax(distinct) else 0
        interior = np.quantile(column, np.linspace(0, 1, count + 2)[1:-1])
        interior = np.unique(interior[np.abs(interior) < 1 - 1e-9])
        vector = np.concatenate([[-1] * (degree + 1), interior, [1] * (degree + 1)])
        splines.append(BSpline(vector, np.eye(len(vector) - degree - 1), degree))

    def basis(points: ArrayLike) -> Array:
        scaled = scaling(points)
        design = np.ones((len(scaled), 1))
        for spline, column in zip(splines, scaled.T, strict=True):
            design = (design[:, :, None] * spline(column)[:, None]).reshape(len(scaled), -1)
        return design

    return _least_squares(table, basis)


def _least_squares(table: KFactorTable, basis: Callable[[ArrayLike], Array]) -> LinearFit:
    # Corners that kinematics leave empty fix no coefficient, and there the fit tends to the offset.
    offset = float(np.median(table.k))
    left, singular, right = np.linalg.svd(table.pulls(basis(table.points).T).T, full_matrices=False)
    fixed = singular > 1e-10 * singular[0]
    modes = right[fixed].T / singular[fixed]
    coefficients = modes @ (table.pulls(table.k - offset) @ left[:, fixed])
    return LinearFit(basis, offset, coefficients, modes)


def fit_baselines(table: KFactorTable, log: Strings | None = None) -> dict[str, LinearFit]:
    """Return the paper's two baselines by name, and the polynomial in logarithmic inputs."""
    if len(table.inputs) > MAX_POLYNOMIAL_INPUTS:
        return {}
    fits = {"polynomial": fit_polynomial(table)}
    if log := scale_like_inputs(table) if log is None else as_strings(log or ()):
        fits[f"polynomial in log {', log '.join(log)}"] = fit_polynomial(table, log=log)
    if len(table.inputs) <= MAX_SPLINE_INPUTS:
        fits["spline"] = fit_spline(table)
    return fits
