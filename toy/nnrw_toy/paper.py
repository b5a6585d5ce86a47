"""The constants, bins and variations of the shower paper's simplified model (3.1, 4.1, 4.2)."""

import numpy as np

from nnrw_toy.alphas import Coupling, nnpdf31

C_F, C_A, T_R, N_F = 4 / 3, 3.0, 0.5, 5
T_IR = 1.0
T0_MEAN = T0_WIDTH = 1e4
ALPHAS_MZ = 0.118

MU2 = np.geomspace(T_IR / 4, T0_MEAN + 2 * T0_WIDTH, 60)
"""Where q_acc is sampled for the network's input."""

T_LEAD_EDGES = np.geomspace(1, 3e4, 9)
N_EM_EDGES = np.arange(9) - 0.5

_A = (0.108, 0.110, 0.112, 0.116, 0.117, 0.118, 0.119, 0.120, 0.122, 0.124)
_S = (0.25, 0.5, 1.0, 1.5, 2.0, 4.0)
_S_ALONE = (0.25, 0.35, 0.5, 0.7, 0.85, 1.2, 1.5, 2.0, 2.5, 3.0, 4.0)

VARIATIONS = (*((a, 1.0) for a in _A if a != ALPHAS_MZ), *((ALPHAS_MZ, s) for s in _S_ALONE))
"""The 20 (alphas_mz, scale) that vary one parameter at a time."""

GRID = tuple((a, s) for a in _A for s in _S)
"""The 10 x 6 simultaneous variations. The nominal, (0.118, 1), is one of them."""


def varied(alphas_mz: float = ALPHAS_MZ, scale: float = 1.0) -> Coupling:
    """Return the built-in coupling of equations 7 and 8: alphaS(scale * mu² | alphas_mz)."""
    return lambda mu2: nnpdf31(scale * mu2, alphas_mz)
