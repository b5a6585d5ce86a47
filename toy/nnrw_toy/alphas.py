"""The running coupling of the NNPDF3.1 NNLO sets, at any alphaS(mZ)."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from nnrw_toy.beta import DECOUPLING, beta0, beta1, beta2

Array: TypeAlias = NDArray[np.floating]
Coupling = Callable[[Array], Array]
"""alphaS at an array of mu² in GeV²."""

MZ = 91.2
QUARK_MASSES = (1.51, 4.92, 172.5)

_MB2 = QUARK_MASSES[1] ** 2
_L_BOTTOM = float(np.log(_MB2 / MZ**2))
# The sets' tables start at these two scales, and LHAPDF extends them by a power law.
_L_FIRST, _L_SECOND = (float(np.log(q**2 / _MB2)) for q in (1.65, 1.7874388))


def _beta(nf: int) -> tuple[float, float, float]:
    """Return b0, c1 = b1 / b0 and c2 = b2 / b0 - c1²."""
    b0, b1, b2 = beta0(nf), beta1(nf), beta2(nf)
    return b0, b1 / b0, b2 / b0 - (b1 / b0) ** 2


_FOUR, _FIVE = _beta(4), _beta(5)
_BETA = np.array([_FOUR, _FIVE]).T


def _evolve(start: Any, log_ratio: Any, b0: Any, c1: Any, c2: Any) -> Any:
    """Run a coupling over ln(mu² / mu0²) by the expanded three-loop solution."""
    growth = 1 + b0 * start * log_ratio
    one_loop = start / growth
    two_loop = one_loop * (1 - c1 * one_loop * np.log(growth))
    return one_loop * (
        1 + c2 * one_loop * (one_loop - start) + c1 * two_loop * np.log(two_loop / start)
    )


def nnpdf31(mu2: Any, alphas_mz: Any = 0.118) -> Array:
    """Return alphaS(mu²), as LHAPDF does for the NNPDF3.1 NNLO set with that alphaS(mZ).

    The arguments broadcast. They may be complex, which gives derivatives by the complex step.
    """
    five = _evolve(alphas_mz, _L_BOTTOM, *_FIVE)
    four = five * (1 - DECOUPLING * (five / np.pi) ** 2)
    first = _evolve(four, _L_FIRST, *_FOUR)
    power = np.log(_evolve(four, _L_SECOND, *_FOUR) / first) / (_L_SECOND - _L_FIRST)

    log_mu2 = np.log(mu2 / _MB2)
    above, tabulated = log_mu2.real >= 0, log_mu2.real >= _L_FIRST
    running = _evolve(
        np.where(above, alphas_mz, four),
        np.where(tabulated, log_mu2 + above * _L_BOTTOM, 0),
        *_BETA.take(above, axis=1),
    )
    return np.where(tabulated, running, first * np.exp(power * (log_mu2 - _L_FIRST)))
