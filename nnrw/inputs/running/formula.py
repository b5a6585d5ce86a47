"""What every shower's coupling offers, and the arguments that it takes.

An argument is a float, or a column (n, 1) that broadcasts against the scales. A column may be
complex: the formulas branch on real parts only, so complex-step differentiation is exact.
"""

import math
from typing import Any, Protocol

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.running.tables import AlphaS

Argument = Any


class Formula(Protocol):
    """A shower's coupling at fixed values of mu²."""

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        """Return it with the shower's own running."""

    def of(self, alphas: AlphaS, scale: float) -> Array:
        """Return it with another alphaS in place of the shower's."""


def physical(values: Array, alphas_mz: Argument, scale: Argument) -> Array:
    """Return the curves of these points, unless one is not positive throughout."""
    if not values.real.min() > 0:
        row = np.argmin(np.atleast_2d(values.real > 0).all(axis=1))
        a, s = (np.ravel(x)[row % np.size(x)].real for x in (alphas_mz, scale))
        raise NnrwError(
            f"the shower has no positive coupling at alphaS(mZ) = {a:g} with scale factor {s:g}"
        )
    return values


# On one float, numpy's functions take ten times as long as Python's.


def log(x: Argument) -> Argument:
    """Natural logarithm."""
    return math.log(x) if type(x) is float else np.log(x)


def larger(x: Argument, y: Argument) -> Argument:
    """Elementwise maximum."""
    return max(x, y) if type(x) is type(y) is float else np.maximum(x, y)


def rounded_maximum(x: Argument, y: Argument, width: Argument) -> Array:
    """Return max(x, y), averaged over a `width` in x. Its slope is continuous."""
    reach = np.maximum(x + (width / 2 - y), 0.0)
    inside = np.minimum(reach, width)
    return y + inside * (reach - 0.5 * inside) / width
