"""The coupling of the toy shower."""

import numpy as np
from nnrw_toy.alphas import nnpdf31

from nnrw.base.arrays import Array
from nnrw.inputs.running.formula import Argument
from nnrw.inputs.running.tables import AlphaS


class ToyCoupling:
    """alphaS(s mu²), with no CMW factor, compensating term or cap."""

    def __init__(self, mu2: Array) -> None:
        self._mu2 = mu2

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        with np.errstate(all="ignore"):  # past the Landau pole; `physical` reports it
            return nnpdf31(scale * self._mu2, alphas_mz)

    def of(self, alphas: AlphaS, scale: float) -> Array:
        return alphas(scale * self._mu2)
