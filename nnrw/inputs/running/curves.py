"""q_acc at new points, for the run that a model was trained on."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings
from nnrw.inputs.running.formula import Argument, Formula, physical
from nnrw.inputs.running.showers import SCALE_ONLY, formulas
from nnrw.inputs.running.tables import AlphaS

TOLERANCE = 0.01
"""How closely the formula must give the run's own nominal coupling, for it to be the right one."""

_BLOCK = 128  # points at a time, so that the work stays in the cache
_STEP = 1e-30  # a complex step subtracts nothing, so it can be this small
_SCALE_ONLY_CAUSE = (
    "this run's weights include a compensating term (in Pythia, UncertaintyBands:muSoftCorr), so "
    "they give its response to the scale factor but not to alphaS; generate it without that term"
)


class Curves:
    """q_acc = varied coupling / nominal coupling, at the run's `mu2`.

    It is exactly 1 at the nominal point, and wherever the shower doesn't reweight. Unless it is
    `compensated`, the varied coupling lacks the term that runs it from s mu² back to mu².
    """

    def __init__(
        self, couplings: Couplings, compensated: bool = True, smooth: bool | None = None
    ) -> None:
        """`smooth` is by default as the run's own curves are."""
        self._couplings, self._compensated = couplings, compensated
        self._smooth = couplings.smooth if smooth is None else smooth
        self._scale_only = couplings.shower.running == SCALE_ONLY
        self._unweighted = int(
            couplings.mu2.searchsorted(couplings.shower.reweight_cutoff, "right")
        )

    def _candidates(self, smooth: bool, compensated: bool = True) -> list[Formula]:
        run = self._couplings
        shower = run.shower if compensated else replace(run.shower, scale_scheme=0)
        return formulas(shower, run.mu2, run.alphas_mz, smooth)

    @cached_property
    def _choice(self) -> int:
        """Of the formulas that the generator may have used, the one that meets the run's curves."""
        run = self._couplings
        candidates = self._candidates(run.smooth)
        known = [
            variation
            for variation in run.variations.values()
            if variation.alphas_mz is not None and variation.scale not in (None, 1)
        ]
        if len(candidates) == 1 or not known:
            return 0
        points = np.array([[run.alphas_mz, run.scale], *([v.alphas_mz, v.scale] for v in known)])
        dumped = np.array([v.q_acc for v in known])

        def distance(formula: Formula) -> float:
            curves = formula(points[:, :1], points[:, 1:])
            miss = curves[1:] / curves[0] - dumped
            return round(float(np.abs(miss[:, self._unweighted :]).sum()), 4)

        return int(np.argmin([distance(formula) for formula in candidates]))

    @cached_property
    def _formula(self) -> Formula:
        return self._candidates(self._smooth, self._compensated)[self._choice]

    def _at_nominal(self, smooth: bool) -> Array:
        run = self._couplings
        formula = self._candidates(smooth)[self._choice]
        return formula(ALPHAS.checked(run.alphas_mz), SCALE.checked(run.scale))

    @cached_property
    def _nominal(self) -> Array:
        run, values = self._couplings, self._at_nominal(smooth=False)
        miss = np.abs(values / run.coupling - 1)
        miss[: self._unweighted] = 0
        if not miss.max() <= TOLERANCE:
            raise NnrwError(
                f"the run's `shower` settings miss its nominal coupling by {miss.max():.0%} at "
                f"mu² = {run.mu2[miss.argmax()]:.3g} GeV², so the coupling at a new alphaS(mZ) or "
                "scale can't be computed; correct them, or give the curves in a couplings file"
            )
        return self._at_nominal(smooth=True) if self._smooth else values

    @cached_property
    def _dumped_nominal(self) -> Array:
        """The run's own nominal coupling, which holds even where the formula misses it."""
        rounding = self._at_nominal(True) / self._at_nominal(False) if self._smooth else 1
        return self._couplings.coupling * rounding

    def _ratio(self, alphas_mz: Argument, scale: Argument) -> Array:
        if self._scale_only and np.any(alphas_mz.real != self._couplings.alphas_mz):
            raise NnrwError(_SCALE_ONLY_CAUSE)
        q_acc = self._as_reweighted(self._formula(alphas_mz, scale), self._nominal)
        return physical(q_acc, alphas_mz, scale)

    def _as_reweighted(self, varied: Array, nominal: Array) -> Array:
        if limit := self._couplings.shower.max_change:
            varied = np.minimum(np.maximum(varied, nominal - limit), nominal + limit)
        q_acc = varied / nominal
        if self._unweighted:
            q_acc[..., : self._unweighted] = 1
        return q_acc

    def q_acc(self, alphas_mz: ArrayLike, scale: ArrayLike) -> Array:
        """Return (points of mu2,) for two numbers, or (..., points of mu2) for arrays."""
        a, s = ALPHAS.checked(alphas_mz), SCALE.checked(scale)
        if type(a) is type(s) is float:
            return self._ratio(a, s)
        q_acc = self._in_blocks(a, s)
        if self._compensated:
            q_acc[(a == self._couplings.alphas_mz) & (s == self._couplings.scale)] = 1
        return q_acc

    def coupling(self, alphas_mz: float, scale: float) -> Array:
        """Return the coupling itself, at the run's `mu2`."""
        return self._formula(ALPHAS.checked(alphas_mz), SCALE.checked(scale))

    def q_acc_gradient(self, alphas_mz: ArrayLike, scale: ArrayLike) -> tuple[Array, Array]:
        """Return d q_acc / d alphas_mz and d q_acc / d scale, each shaped as `q_acc` is.

        They are exact to rounding (the complex step). At a kink they are those of one side.
        """
        a, s = np.asarray(ALPHAS.checked(alphas_mz)), np.asarray(SCALE.checked(scale))
        step = np.array([1j * _STEP, 0])
        both = self._in_blocks(a[..., None] + step, s[..., None] + step[::-1]).imag / _STEP
        return both[..., 0, :], both[..., 1, :]

    def _in_blocks(self, alphas_mz: Argument, scale: Argument) -> Array:
        try:
            a, s = np.broadcast_arrays(alphas_mz, scale)
        except ValueError:
            raise NnrwError("alphaS(mZ) and the scale factor must have the same length") from None
        q_acc = np.empty((a.size, len(self._couplings.mu2)), a.dtype)
        a_column, s_column = a.reshape(-1, 1), s.reshape(-1, 1)
        for first in range(0, a.size, _BLOCK):
            rows = slice(first, first + _BLOCK)
            q_acc[rows] = self._ratio(a_column[rows], s_column[rows])
        return q_acc.reshape(*a.shape, q_acc.shape[1])

    def q_acc_of(self, alphas: AlphaS, scale: float = 1.0) -> Array:
        """Return q_acc for the same shower with another alphaS(mu²)."""
        if self._scale_only:
            raise NnrwError(_SCALE_ONLY_CAUSE)
        varied = self._formula.of(alphas, SCALE.checked(scale))
        q_acc = self._as_reweighted(varied, self._dumped_nominal)
        if not np.all((q_acc > 0) & np.isfinite(q_acc)):
            raise NnrwError(f"this alphaS gives no positive coupling with scale factor {scale:g}")
        return q_acc
