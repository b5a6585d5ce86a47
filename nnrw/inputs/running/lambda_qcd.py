"""alphaS as the expansion in 1 / ln(mu² / Lambda²), which is how Sherpa and Pythia run it."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from nnrw_toy.beta import DECOUPLING, beta0, beta1, beta2

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.running.formula import Argument, larger, log

MAX_LOOPS = 3
FROZEN = 1.0
"""Sherpa freezes alphaS at this value, above the Landau pole."""


def _coefficients(nf: int) -> tuple[float, float, float]:
    b0, b1, b2 = beta0(nf), beta1(nf), beta2(nf)
    return 1 / b0, b1 / b0**2, b2 / b0**3


_FLAVOURS = [_coefficients(nf) for nf in (3, 4, 5, 6)]
_BY_REGION = np.array(_FLAVOURS).T.copy()


def _expansion(loops: int, big_l: Any, c: Any) -> Any:
    """Return alphaS = (1 - beta1 ln L / (beta0² L) + ...) / (beta0 L) at L = ln(mu² / Lambda²)."""
    if loops == 1:
        return c[0] / big_l
    log_l = log(big_l)
    terms = c[1] * log_l
    if loops == 3:
        terms = terms - (c[1] ** 2 * (log_l * (log_l - 1) - 1) + c[2]) / big_l
    return c[0] * (big_l - terms) / (big_l * big_l)


def _inverse(loops: int, alphas: Argument, c: tuple[float, float, float]) -> Argument:
    """Return the L at which the expansion gives `alphas`, by Newton's method on 1 / alphaS."""
    c0, c1, c2 = c
    target = c0 / alphas
    if loops == 1:
        return target
    big_l = target - c1 * log(target) * target / (target + 1)
    for _ in range(50):
        log_l = log(big_l)
        series, slope = 1 - c1 * log_l / big_l, 1 - c1 * (2 * log_l - 1) / big_l
        if loops == 3:
            third = (c1 * c1 * (log_l * (log_l - 1) - 1) + c2) / big_l**2
            series, slope = series + third, slope + 3 * third - (c1 / big_l) ** 2 * (2 * log_l - 1)
        step = (target * series - big_l) * series / slope
        big_l = big_l + step
        size = abs(step) if type(step) is float else np.abs(step).max()
        if size < 1e-5:  # convergence is quadratic, so the next would be its square
            break
    return big_l


@cache
def _frozen_l(loops: int) -> list[float]:
    return [_inverse(loops, FROZEN, c) for c in _FLAVOURS]


class Lambdas(NamedTuple):
    """A running coupling. Scales are ln(mu² / GeV²)."""

    log_lambda2: Array
    """(4,) or (n, 4), for three to six flavours."""
    freeze: Argument
    """Where alphaS reaches FROZEN."""


class Running:
    """The running at a number of loops, across the charm, bottom and top masses.

    It is continuous there, but for the decoupling step of three-loop running if it is `matched`.
    """

    def __init__(
        self, loops: int, mz: float, quark_masses: tuple[float, ...], matched: bool = True
    ) -> None:
        if not 1 <= loops <= MAX_LOOPS:
            raise NnrwError(f"alphaS must run at 1 to {MAX_LOOPS} loops, not {loops}")
        if len(quark_masses) != 3 or not quark_masses[0] < quark_masses[1] < mz < quark_masses[2]:
            raise NnrwError("quark_masses must be those of charm, bottom and top, in GeV")
        self.loops = loops
        self.thresholds = np.log(np.square(quark_masses))
        self._charm, self._bottom, self._top = self.thresholds.tolist()
        self._log_mz2 = 2 * math.log(mz)
        self._matching = DECOUPLING / math.pi**2 if matched and loops == 3 else 0.0
        self._frozen_l = _frozen_l(loops)

    def solve(self, alphas_mz: Argument, top: bool = True) -> Lambdas:
        """Find each Lambda. Without `top`, the result holds only below the top mass."""
        loops = self.loops
        five = six = self._log_mz2 - _inverse(loops, alphas_mz, _FLAVOURS[2])
        if top:
            alphas = _expansion(loops, self._top - five, _FLAVOURS[2])
            six = self._top - _inverse(loops, alphas + self._matching * alphas**3, _FLAVOURS[3])
        found = [five, six]
        for region, mass in ((2, self._bottom), (1, self._charm)):
            # A coupling that freezes above a quark's mass stays frozen below it.
            edge = larger(mass, found[0] + self._frozen_l[region])
            alphas = _expansion(loops, edge - found[0], _FLAVOURS[region])
            alphas = alphas - self._matching * (edge == mass) * alphas**3
            found.insert(0, edge - _inverse(loops, alphas, _FLAVOURS[region - 1]))
        log_lambda2 = np.array(found) if type(five) is float else np.hstack(found)
        return Lambdas(log_lambda2, found[0] + self._frozen_l[0])

    def alphas(self, lambdas: Lambdas, log_mu2: Array) -> Array:
        """Return alphaS at scales that are no lower than `lambdas.freeze`."""
        region = self.thresholds.searchsorted(log_mu2.real)
        table = lambdas.log_lambda2
        rows = region if table.ndim == 1 else region + 4 * np.arange(len(table))[:, None]
        return _expansion(self.loops, log_mu2 - table.take(rows), _BY_REGION.take(region, axis=1))
