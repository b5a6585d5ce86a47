"""A table of k-factors with their errors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.strings import as_strings
from nnrw.kfactor.points import as_points
from nnrw.networks.whitening import PointMatrix

MIN_POINTS = 4
# With these, training stays within 4 GB of memory.
MAX_POINTS = 20_000
MAX_CORRELATED_POINTS = 2000


@dataclass(frozen=True, eq=False)
class KFactorTable:
    """k ± dk at points (rows, inputs). With a covariance, dk is the root of its diagonal."""

    inputs: tuple[str, ...]
    points: Array
    k: Array
    dk: Array
    covariance: Array | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "inputs", tuple(as_strings(self.inputs)))
        object.__setattr__(self, "points", as_points(self.points, self.inputs))
        for name in ("k", "dk", "covariance"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.asarray(given, float))
                if not np.isfinite(given).all():
                    raise NnrwError(f"{name} holds a value that is not finite")
        rows = len(self.points)
        if not self.k.shape == self.dk.shape == (rows,):
            raise NnrwError("needs one point, with every input, and one error for each k-factor")
        if np.any(self.dk <= 0):
            raise NnrwError("every error must be positive")
        if self.covariance is not None and not (
            self.covariance.shape == (rows, rows)
            and np.allclose(self.covariance.diagonal(), self.dk**2, atol=0)
        ):
            raise NnrwError("the covariance matrix must have dk² on its diagonal")

    def __len__(self) -> int:
        return len(self.k)

    def check_trainable(self) -> None:
        """Refuse a table that is too small or too large to train on."""
        limit = MAX_POINTS if self.covariance is None else MAX_CORRELATED_POINTS
        if not MIN_POINTS <= len(self) <= limit:
            raise NnrwError(f"has {len(self)} usable rows; training needs {MIN_POINTS} to {limit}")

    def select(self, rows: Indices | Mask) -> "KFactorTable":
        """Return some of the rows."""
        covariance = None if self.covariance is None else self.covariance[rows][:, rows]
        return KFactorTable(self.inputs, self.points[rows], self.k[rows], self.dk[rows], covariance)

    @cached_property
    def cholesky(self) -> PointMatrix:
        """The factor L of the covariance L L^T."""
        try:
            return PointMatrix.cholesky(self.dk, self.covariance)
        except np.linalg.LinAlgError:
            raise NnrwError("the covariance matrix is not positive definite") from None

    @cached_property
    def whitening(self) -> PointMatrix:
        """L^-1, which turns residuals (..., rows) into independent pulls of unit variance."""
        return self.cholesky.inverse()

    def chi2(self, predictions: Array) -> Array:
        """Return the paper's equation (1) for predictions (..., rows)."""
        return np.sum(self.whitening(predictions - self.k) ** 2, axis=-1)
