"""alphaS(mZ) and the scale factor, as the formulas of this package take them.

An argument is a float, or a column (n, 1) that broadcasts against the scales. A column may be
complex: the formulas branch on real parts only, so the complex step gives their exact derivatives.
"""

import math
from typing import Any

import numpy as np

Argument = Any

# On one float, numpy's functions take ten times as long as Python's.


def log(x: Argument) -> Argument:
    """Natural logarithm."""
    return math.log(x) if type(x) is float else np.log(x)


def larger(x: Argument, y: Argument) -> Argument:
    """Elementwise maximum."""
    return max(x, y) if type(x) is type(y) is float else np.maximum(x, y)
