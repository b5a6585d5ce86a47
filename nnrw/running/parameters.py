"""alphaS(mZ) and the scale factor, as the formulas of this package take them.

A parameter is a float, or a column (n, 1) that broadcasts against the scales. A column may be
complex: the formulas branch on real parts only, so the complex step gives their exact derivatives.
"""

import math
from typing import Any

import numpy as np

from nnrw.errors import NnrwError

Parameter = Any

ALPHAS_RANGE = (0.05, 0.2)
SCALE_RANGE = (1e-3, 1e3)


def checked(value: Any, name: str, limits: tuple[float, float]) -> Any:
    """Return a float or an array of floats, if every value is physical."""
    low, high = limits
    if isinstance(value, float) and low <= value <= high:
        return float(value)
    try:
        values = np.asarray(value, float)
    except (TypeError, ValueError):
        raise NnrwError(f"{name} must be a number, not {value!r}") from None
    for wrong in values[~((values >= low) & (values <= high))][:1]:
        raise NnrwError(f"{name} must be between {low:g} and {high:g}, not {wrong:g}")
    return values if values.ndim else float(values)


def checked_alphas(alphas_mz: Any) -> Any:
    """Refuse an unphysical alphaS(mZ)."""
    return checked(alphas_mz, "alphaS(mZ)", ALPHAS_RANGE)


def checked_scale(scale: Any) -> Any:
    """Refuse an unphysical factor on mu²."""
    return checked(scale, "the scale factor", SCALE_RANGE)


# On one float, numpy's functions take ten times as long as Python's.


def log(x: Parameter) -> Parameter:
    """Natural logarithm."""
    return math.log(x) if type(x) is float else np.log(x)


def larger(x: Parameter, y: Parameter) -> Parameter:
    """Elementwise maximum."""
    return max(x, y) if type(x) is type(y) is float else np.maximum(x, y)
