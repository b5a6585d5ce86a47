"""Which formula a `Shower` names, and the toy's two."""

from typing import Any, Protocol

import numpy as np
from nnrw_toy import alphas as builtin
from nnrw_toy.paper import T_IR

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Shower
from nnrw.inputs.running.arguments import Argument
from nnrw.inputs.running.css import Cap, Css
from nnrw.inputs.running.pythia import Pythia
from nnrw.inputs.running.tables import AlphaS, lhapdf_alphas

SCALE_ONLY = "scale-only"
"""Pythia's running, under weights whose soft compensation is not a function of mu² alone."""


class Formula(Protocol):
    """A shower's coupling at fixed values of mu²."""

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        """Return it with the shower's own running."""

    def of(self, alphas: AlphaS, scale: float) -> Array:
        """Return it with another alphaS in place of the shower's."""


class _Toy:
    def __init__(self, mu2: Array) -> None:
        self._mu2 = mu2

    def __call__(self, alphas_mz: Argument, scale: Argument) -> Array:
        with np.errstate(all="ignore"):  # past the Landau pole; `physical` reports it
            return builtin.nnpdf31(scale * self._mu2, alphas_mz)

    def of(self, alphas: AlphaS, scale: float) -> Array:
        return alphas(scale * self._mu2)


class _FromSet:
    """A shower whose alphaS is an LHAPDF set's.

    A set has one alphaS(mZ). For another, its curve moves in the ratio that NNPDF3.1's does.
    """

    _STEP = 1e-6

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
        # LHAPDF takes no complex numbers, so the step is taken along the real axis.
        size = np.abs(points.imag).sum(axis=1, keepdims=True)
        step = self._STEP * points.imag / size
        up, down = (self(*np.hsplit(points.real + sign * step, 2)) for sign in (1, -1))
        return (up + down) / 2 + 1j * size * (up - down) / (2 * self._STEP)

    def _one(self, alphas_mz: float, scale: float) -> Array:
        def moved(mu2: Array) -> Array:
            ratio = builtin.nnpdf31(mu2, alphas_mz) / builtin.nnpdf31(mu2, self._alphas_mz)
            return self._set(mu2) * ratio

        moved.loops = self._set.loops  # type: ignore[attr-defined]
        return self.of(moved, scale)


def set_alphas_mz(alphas: AlphaS, mz: float) -> float:
    """Return a set's alphaS(mZ), to the four places that sets are named by."""
    return round(float(alphas(np.array([mz**2]))[0]), 4)


def formulas(shower: Shower, mu2: Array, nominal: float | None = None) -> list[Formula]:
    """Return the formula of a separate run, then others that the generator may have used.

    `nominal` is the alphaS(mZ) of the run that the variations ride on.
    """
    kind, _, lhapdf_set = shower.running.partition(":")
    found: list[Formula]
    if kind in ("css", "css2"):
        side = 1 if kind == "css2" else -1
        caps = dict.fromkeys([Cap(side), Cap(-side), Cap(side, nominal)])
        found = [Css(shower, mu2, cap, sherpa2=kind == "css2") for cap in caps]
    elif kind in ("pythia8", SCALE_ONLY):
        found = [Pythia(shower, mu2)]
    elif kind == "nnpdf31" or (kind == "lhapdf" and lhapdf_set):
        found = [_Toy(mu2)]
    else:
        raise NnrwError(
            f"the shower's running is {shower.running!r}, and this nnrw knows css, css2, pythia8, "
            f"{SCALE_ONLY}, nnpdf31 and lhapdf:SET"
        )
    return [_FromSet(one, lhapdf_set, shower.mz) for one in found] if lhapdf_set else found


def coupling(shower: Shower, mu2: Array, alphas_mz: float, scale: float = 1.0) -> Array:
    """Return the coupling that a separate run at (alphas_mz, scale) applies at mu², in GeV²."""
    formula = formulas(shower, np.asarray(mu2, float))[0]
    point = ALPHAS.checked(alphas_mz), SCALE.checked(scale)
    return physical(formula(*point), *point)


def physical(values: Array, alphas_mz: Argument, scale: Argument) -> Array:
    """Return the curves of these points, unless one is not positive throughout."""
    if not values.real.min() > 0:
        row = np.argmin(np.atleast_2d(values.real > 0).all(axis=1))
        a, s = (np.ravel(x)[row % np.size(x)].real for x in (alphas_mz, scale))
        raise NnrwError(
            f"the shower has no positive coupling at alphaS(mZ) = {a:g} with scale factor {s:g}"
        )
    return values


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
