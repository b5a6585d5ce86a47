"""The QCD beta function for nf flavours, in the MS-bar scheme:

d alphaS / d ln mu² = -alphaS² (beta0 + beta1 alphaS + beta2 alphaS² + ...)
"""

from math import pi
from typing import Any

DECOUPLING = 7 / 24
"""At a quark's pole mass, alphaS(nf - 1) = alphaS(nf) (1 - DECOUPLING (alphaS / pi)²)."""


def beta0(nf: Any) -> Any:
    """Return the one-loop coefficient, for one nf or an array of them."""
    return (11 - 2 / 3 * nf) / (4 * pi)


def beta1(nf: int) -> float:
    """Return the two-loop coefficient."""
    return (102 - 38 / 3 * nf) / (4 * pi) ** 2


def beta2(nf: int) -> float:
    """Return the three-loop coefficient."""
    return (2857 / 2 - 5033 / 18 * nf + 325 / 54 * nf**2) / (4 * pi) ** 3
