"""The residuals' covariance, as diagonal plus low rank, so that its cost is linear in the bins.

Errors that were independent before a histogram was normalised have the covariance

    diag(variance) - share overlap^T - overlap share^T + total share share^T

within it. For an area w . value, share = value / area, overlap = w variance is each bin's
covariance with the area, and total is the area's variance. Each fully correlated source adds a
term shift shift^T. The Woodbury identity gives the inverse, and the matrix determinant lemma the
determinant.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError


class Block(NamedTuple):
    """One source's terms in the formula above. `total` has one entry per histogram."""

    variance: Array
    overlap: Array
    total: Array

    @classmethod
    def independent(cls, variance: Array) -> "Block":
        return cls(variance, np.zeros_like(variance), np.zeros(1))

    @classmethod
    def added(cls, sources: Iterable["Block"]) -> "Block":
        return cls(*(np.sum(parts, axis=0) for parts in zip(*sources, strict=True)))

    @classmethod
    def joined(cls, histograms: Iterable["Block"]) -> "Block":
        return cls(*map(np.concatenate, zip(*histograms, strict=True)))

    def along(self, gain: Array, share: Array) -> Array:
        """Return the variance of one histogram's residuals times each column of `gain`."""
        common = share @ gain
        variance = self.variance @ gain**2 + common * (
            self.total * common - 2 * self.overlap @ gain
        )
        return variance.clip(0)


class Covariance:
    """Of several histograms, whose rows follow one another. `shifts` is (rows, sources)."""

    def __init__(self, blocks: Sequence[Block], shares: Sequence[Array], shifts: Array) -> None:
        block = Block.joined(blocks)
        self._sizes = np.array([len(share) for share in shares])
        self._starts = np.cumsum(self._sizes) - self._sizes
        singular = NnrwError(
            "the covariance is singular: some bins have no error that is theirs alone"
        )
        if not np.all(block.variance > 0):
            raise singular
        self._precision = 1 / block.variance[:, None]
        vectors = np.stack([np.concatenate(shares), block.overlap], axis=1)
        self._vectors = vectors * self._precision
        capacitance = np.add.reduceat(vectors[:, :, None] * self._vectors[:, None], self._starts)
        capacitance -= [[0, 1], [1, 0]]
        capacitance[:, 1, 1] -= block.total
        determinants = -np.linalg.det(capacitance)
        if not np.all(determinants > 0):
            raise singular
        self._inverse_capacitance = np.linalg.inv(capacitance)
        self.log_determinant = float(np.log(block.variance).sum() + np.log(determinants).sum())
        self._shifts = self._solve_blocks(shifts)
        if shifts.size:
            self._cholesky = cho_factor(np.eye(shifts.shape[1]) + shifts.T @ self._shifts)
            self.log_determinant += 2 * float(np.log(self._cholesky[0].diagonal()).sum())

    def _solve_blocks(self, columns: Array) -> Array:
        sums = np.add.reduceat(self._vectors[:, :, None] * columns[:, None], self._starts)
        factors = (self._inverse_capacitance @ sums).repeat(self._sizes, axis=0)
        return columns * self._precision - np.einsum("ri,ric->rc", self._vectors, factors)

    def solve(self, rows: Array) -> Array:
        """Return the inverse covariance times `rows`, which is (rows, ...)."""
        columns = rows.reshape(len(rows), -1)
        solved = self._solve_blocks(columns)
        if self._shifts.size:
            pulls = cho_solve(self._cholesky, self._shifts.T @ columns, check_finite=False)
            solved -= self._shifts @ pulls
        return solved.reshape(rows.shape)

    def chi2(self, residuals: Array) -> Array:
        """Take (rows, ...), and return (...)."""
        return np.sum(residuals * self.solve(residuals), axis=0)
