"""The coupling of Pythia 8's final-state shower."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Shower
from nnrw.inputs.running.formula import Argument, log
from nnrw.inputs.running.lambda_qcd import Lambdas, Running
from nnrw.inputs.running.tables import AlphaS

MZ = 91.188
QUARK_MASSES = (1.5, 4.8, 171.0)

# Pythia's CMW scheme multiplies Lambda by these, for three to six flavours.
_CMW_SHIFT = 2 * np.log([1.661, 1.618, 1.569, 1.513])


class Pythia:
    """alphaS(s mu²), held constant just above the Landau pole, and with no compensating term."""

    def __init__(self, shower: Shower, mu2: Array) -> None:
        self._running = Running(shower.loops, shower.mz, shower.quark_masses, matched=False)
        self._log_mu2 = np.log(shower.fs_as_fac * mu2)
        self._shift = shower.cmw * _CMW_SHIFT
        # Pythia freezes alphaS at this multiple of the three-flavour Lambda.
        self._margin = 2 * np.log(1.07 if shower.loops == 1 else 1.33)

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        """Return the coupling with Pythia's own running."""
        table = self._running.solve(alphas_mz).log_lambda2 + self._shift
        lambdas = Lambdas(table, table[..., :1] + self._margin)
        return self._running.alphas(lambdas, np.maximum(self._log_mu2 + log(scale), lambdas.freeze))

    def of(self, alphas: AlphaS, scale: float) -> Array:
        """Return the coupling with another alphaS in place of Pythia's."""
        log_mu2 = self._log_mu2 + log(scale)
        return alphas(np.exp(log_mu2 - self._shift[self._running.thresholds.searchsorted(log_mu2)]))


def lowest_cutoff(shower: Shower, alphas_mz: float, scale: float) -> float:
    """Return the pT² to which Pythia raises a cutoff that is too close to the Landau pole."""
    running = Running(shower.loops, shower.mz, shower.quark_masses, matched=False)
    log_lambda2 = running.solve(alphas_mz).log_lambda2[0] + shower.cmw * _CMW_SHIFT[0]
    return float(np.exp(log_lambda2) * (1.1 if shower.loops == 1 else 1.4) ** 2 / scale)
