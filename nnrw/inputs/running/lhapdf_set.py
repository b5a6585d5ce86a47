"""The coupling of a shower that takes its alphaS from an LHAPDF set."""

from typing import Any

import numpy as np
from nnrw_toy.alphas import nnpdf31

from nnrw.base.arrays import Array
from nnrw.inputs.running.formula import Argument, Formula
from nnrw.inputs.running.tables import AlphaS, lhapdf_alphas

_STEP = 1e-6  # of a central difference: near the cube root of the rounding error


class SetCoupling:
    """A shower's formula, applied to a set's alphaS.

    A set has one alphaS(mZ). For another, its curve moves in the ratio that NNPDF3.1's does.
    """

    def __init__(self, formula: Formula, name: str, mz: float) -> None:
        self.of = formula.of
        self._set = lhapdf_alphas(name)
        self._alphas_mz = set_alphas_mz(self._set, mz)

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Any:
        if type(alphas_mz) is type(scale) is float:
            return self._one(alphas_mz, scale)
        points = np.hstack(np.broadcast_arrays(alphas_mz, scale))
        if not np.iscomplexobj(points):
            return np.array([self._one(*point) for point in points.tolist()])
        # LHAPDF takes no complex numbers, so a central difference stands in for the complex step.
        size = np.abs(points.imag).sum(axis=1, keepdims=True)
        step = _STEP * points.imag / size
        up, down = (self(*np.hsplit(points.real + sign * step, 2)) for sign in (1, -1))
        return (up + down) / 2 + 1j * size * (up - down) / (2 * _STEP)

    def _one(self, alphas_mz: float, scale: float) -> Array:
        def moved(mu2: Array) -> Array:
            ratio = nnpdf31(mu2, alphas_mz) / nnpdf31(mu2, self._alphas_mz)
            return self._set(mu2) * ratio

        moved.loops = self._set.loops  # type: ignore[attr-defined]
        return self.of(moved, scale)


def set_alphas_mz(alphas: AlphaS, mz: float) -> float:
    """Return a set's alphaS(mZ), to the four places that sets are named by."""
    return round(float(alphas(np.array([mz**2]))[0]), 4)
