"""Bins whose weights cancel to less than their error."""

import numpy as np

from nnrw.base.arrays import Array


def significance(nominal: Array, stats: Array) -> Array:
    """Return (nominal / its error)², up to 1."""
    with np.errstate(all="ignore"):
        return np.fmin((nominal / stats) ** 2, 1)


def carried_ratio(ratio: Array, significance: Array) -> Array:
    """Return the factor with which a variation takes on the nominal's noise.

    That is its ratio, but in such a bin the ratio can be any size, and so is shrunk toward 1.
    """
    return ratio * significance + (1 - significance)
