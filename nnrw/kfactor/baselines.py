"""The paper's polynomial and cubic spline, fitted by generalised least squares."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.strings import Strings, as_strings
from nnrw.kfactor.scaling import InputScaling, scale_like_inputs
from nnrw.kfactor.table import KFactorTable

DEGREE = 2  # with which the polynomial's chi2 on the ATLAS table is near the paper's
SPLINE_KNOTS = 3  # likewise for the spline
MAX_SPLINE_INPUTS = 3  # its coefficients multiply with each input
MAX_POLYNOMIAL_INPUTS = 54  # all that the default network takes; 1,540 coefficients

Basis = Callable[[ArrayLike], Array]
"""Takes points to the design matrix, (points, functions)."""


@dataclass(frozen=True, eq=False)
class LinearFit:
    """A linear combination of basis functions."""

    basis: Basis
    offset: float
    coefficients: Array
    error_modes: Array
    """The coefficients' covariance is this times its transpose."""

    def predict(self, points: ArrayLike) -> tuple[Array, Array]:
        """Return k and its error."""
        design = self.basis(points)
        errors = np.linalg.norm(design @ self.error_modes, axis=1)
        return self.offset + design @ self.coefficients, errors


def polynomial_basis(table: KFactorTable, degree: int, log: Strings) -> Basis:
    """Return the monomials up to this total degree. The inputs named in `log` are logarithmic."""
    scaling = InputScaling.of(table, log)
    terms = list(combinations_with_replacement(range(len(table.inputs) + 1), degree))

    def basis(points: ArrayLike) -> Array:
        factors = np.insert(scaling(points), 0, 1.0, axis=1)
        return factors[:, terms].prod(axis=2)

    return basis


def spline_basis(table: KFactorTable, knots: int, log: Strings) -> Basis:
    """Return tensor-product cubic B-splines, with `knots` interior knots on the finest input.

    An input with fewer than four distinct values gets a lower degree.
    """
    from scipy.interpolate import BSpline
    from scipy.linalg import khatri_rao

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
        factors = (spline(x).T for spline, x in zip(splines, scaling(points).T, strict=True))
        return reduce(khatri_rao, factors).T

    return basis


def least_squares(table: KFactorTable, basis: Basis) -> LinearFit:
    """Minimise chi2 by a truncated singular value decomposition of the whitened design matrix."""
    # Corners that kinematics leave empty fix no coefficient, and there the fit tends to the offset.
    offset = float(np.median(table.k))
    design = table.whitening(basis(table.points).T).T
    left, singular, right = np.linalg.svd(design, full_matrices=False)
    fixed = singular > 1e-10 * singular[0]
    modes = right[fixed].T / singular[fixed]
    coefficients = modes @ (table.whitening(table.k - offset) @ left[:, fixed])
    return LinearFit(basis, offset, coefficients, modes)


def fit_baselines(table: KFactorTable, log: Strings | None = None) -> dict[str, LinearFit]:
    """Return the paper's two baselines by name, and the polynomial in logarithmic inputs."""
    if len(table.inputs) > MAX_POLYNOMIAL_INPUTS:
        return {}
    fits = {"polynomial": least_squares(table, polynomial_basis(table, DEGREE, ()))}
    if log := scale_like_inputs(table) if log is None else as_strings(log or ()):
        name = f"polynomial in log {', log '.join(log)}"
        fits[name] = least_squares(table, polynomial_basis(table, DEGREE, log))
    if len(table.inputs) <= MAX_SPLINE_INPUTS:
        fits["spline"] = least_squares(table, spline_basis(table, SPLINE_KNOTS, ()))
    return fits
