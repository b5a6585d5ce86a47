"""Whitening of residuals by their covariance, for numpy arrays and torch tensors alike.

With the Cholesky factor of the covariance, C = L L^T, the pulls are L^-1 r and chi2 is the sum of
their squares. The other way, L z gives standard normal draws z that covariance.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnrw.base.arrays import Array


@dataclass(frozen=True, eq=False)
class PointMatrix:
    """A square matrix over the data points, or a stack of them with one for each network."""

    values: Any
    """(..., points, points) if the errors are correlated; else the diagonal, (..., 1, points)."""
    correlated: bool

    @classmethod
    def cholesky(cls, errors: Array, covariance: Array | None) -> "PointMatrix":
        """Return L, of the covariance or else of independent errors."""
        if covariance is None:
            return cls(errors, False)
        return cls(np.linalg.cholesky(covariance), True)

    @classmethod
    def stack(cls, matrices: Sequence["PointMatrix"]) -> "PointMatrix":
        return cls(np.array([np.atleast_2d(m.values) for m in matrices]), matrices[0].correlated)

    def __call__(self, vectors: Any) -> Any:
        """Multiply each of `vectors`, (..., points), by the matrix."""
        return vectors @ self.values.swapaxes(-1, -2) if self.correlated else vectors * self.values

    def inverse(self) -> "PointMatrix":
        return self.map(np.linalg.inv if self.correlated else np.reciprocal)

    def gram(self) -> "PointMatrix":
        """Return M^T M. Of a whitening, that is the inverse covariance."""
        return self.map(lambda m: m.swapaxes(-1, -2) @ m if self.correlated else m**2)

    def scaled(self, factor: float) -> "PointMatrix":
        return self.map(lambda values: factor * values)

    def map(self, function: Callable[[Any], Any]) -> "PointMatrix":
        """Apply a function to the values, such as one that moves them to a torch device."""
        return PointMatrix(function(self.values), self.correlated)
