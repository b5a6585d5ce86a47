"""Which formula a `Shower` names."""

import numpy as np
from nnrw_toy import alphas as builtin
from nnrw_toy.paper import T_IR

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Shower
from nnrw.inputs.running.css import Cap, Css
from nnrw.inputs.running.formula import Formula, physical
from nnrw.inputs.running.lhapdf_set import SetCoupling
from nnrw.inputs.running.pythia import Pythia
from nnrw.inputs.running.tables import lhapdf_alphas
from nnrw.inputs.running.toy import ToyCoupling

SCALE_ONLY = "scale-only"
"""Pythia's running, under weights whose soft compensation is not a function of mu² alone."""


def formulas(
    shower: Shower, mu2: Array, nominal: float | None = None, smooth: bool = False
) -> list[Formula]:
    """Return the formula of a separate run, then others that the generator may have used.

    `nominal` is the alphaS(mZ) of the run that the variations ride on. `smooth` is as in `Css`.
    """
    kind, _, lhapdf_set = shower.running.partition(":")
    found: list[Formula]
    if kind in ("css", "css2"):
        side = 1 if kind == "css2" else -1
        caps = dict.fromkeys([Cap(side), Cap(-side), Cap(side, nominal)])
        found = [Css(shower, mu2, cap, kind == "css2", smooth) for cap in caps]
    elif kind in ("pythia8", SCALE_ONLY):
        found = [Pythia(shower, mu2)]
    elif kind == "nnpdf31" or (kind == "lhapdf" and lhapdf_set):
        found = [ToyCoupling(mu2)]
    else:
        raise NnrwError(
            f"the shower's running is {shower.running!r}, and this nnrw knows css, css2, pythia8, "
            f"{SCALE_ONLY}, nnpdf31 and lhapdf:SET"
        )
    return [SetCoupling(one, lhapdf_set, shower.mz) for one in found] if lhapdf_set else found


def coupling(shower: Shower, mu2: Array, alphas_mz: float, scale: float = 1.0) -> Array:
    """Return the coupling that a separate run at (alphas_mz, scale) applies at mu², in GeV²."""
    formula = formulas(shower, np.asarray(mu2, float))[0]
    point = ALPHAS.checked(alphas_mz), SCALE.checked(scale)
    return physical(formula(*point), *point)


def toy_shower(lhapdf_set: str | None = None) -> Shower:
    """Describe the toy shower, with its built-in alphaS or that of an LHAPDF set."""
    return Shower(
        loops=lhapdf_alphas(lhapdf_set).loops if lhapdf_set else 3,
        cmw=False,
        scale_scheme=0,
        cutoff_mu2=T_IR,
        reweight_cutoff=0.0,
        mz=builtin.MZ,
        quark_masses=builtin.QUARK_MASSES,
        running=f"lhapdf:{lhapdf_set}" if lhapdf_set else "nnpdf31",
    )
