"""Whether finalised values are a multiple of raw ones."""

import numpy as np

from nnrw.base.arrays import Array

VALUE_TOLERANCE = 2e-4
"""Relative. A value is divided by its bin's width, which is a difference of 7-digit edges."""


def common_factor(values: Array, shape: Array) -> Array:
    """Return the least-squares factor c in `values` = c `shape`, along the last axis."""
    with np.errstate(all="ignore"):
        products = values * shape
        known = np.isfinite(products)
        return np.sum(products, axis=-1, where=known) / np.sum(
            shape**2 * known, axis=-1, where=known
        )


def agree(expected: Array, finalised: Array) -> bool:
    """Whether the same bins are finite in both, and equal within the tolerance."""
    known = np.isfinite(expected)
    if not np.array_equal(known, np.isfinite(finalised)):
        return False
    miss = np.abs(expected[known] - finalised[known])
    return bool(np.all(miss <= VALUE_TOLERANCE * np.abs(expected[known])))
