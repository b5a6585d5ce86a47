"""What a user asks a model for, as q_acc curves that the model can answer."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnrw.arrays import Array
from nnrw.couplings import Couplings
from nnrw.coverage import Coverage
from nnrw.errors import NnrwError
from nnrw.running import Curves
from nnrw.running.parameters import checked_alphas, checked_scale
from nnrw.running.tables import AlphaS

_LABELS = {"alphas_mz": "alphaS(mZ)", "scale": "the scale factor"}
_EXTRAPOLATE = "train on wider variations, or pass --extrapolate (extrapolate=True)"


class Queries:
    def __init__(self, couplings: Couplings) -> None:
        self.couplings = couplings
        self.coverage = Coverage(couplings)
        self._as_reweighted = Curves(couplings)
        self._as_rerun = self._as_reweighted
        if couplings.shower.max_change and not couplings.is_cut_off:
            unlimited = dataclasses.replace(couplings.shower, max_change=0.0)
            self._as_rerun = Curves(dataclasses.replace(couplings, shower=unlimited))

    def formula(self, cutoff_variation: bool = False) -> Curves:
        """Return what computes q_acc and its gradient from (alphas_mz, scale)."""
        if cutoff_variation:
            return self._as_reweighted
        if self.couplings.is_cut_off:
            raise self._cutoff_error()
        return self._as_rerun

    def curves(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        q_acc: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return the checked curve (points,) or batch (n, points) for one of `Model`'s calls."""
        if alphas is None and scale is None:
            given = np.ones(len(self.couplings.mu2)) if q_acc is None else q_acc
            curves = self._checked(given, cutoff_variation)
        elif q_acc is not None:
            raise NnrwError("give alphas and scale, or q_acc, but not both")
        else:
            alphas = self.couplings.alphas_mz if alphas is None else checked_alphas(alphas)
            scale = self.couplings.scale if scale is None else checked_scale(scale)
            curves = self.formula(cutoff_variation).q_acc(alphas, scale)
        if curves.ndim > 2 or not len(curves):
            raise NnrwError("a batch is a flat list of one or more points")
        if extrapolate:
            return curves
        if alphas is not None:
            if self.coverage.spans(alphas, scale):
                return curves
            self._check_range("alphas_mz", alphas)
            self._check_range("scale", scale)
        self._check_envelope(curves)
        return curves

    def of_alphas(
        self, alphas: AlphaS, scale: float | None = None, cutoff_variation: bool = False
    ) -> Array:
        """Return q_acc for this shower with another alphaS(mu²)."""
        scale = self.couplings.scale if scale is None else scale
        return self.formula(cutoff_variation).q_acc_of(alphas, scale)

    def of_couplings(self, other: Couplings, name: str = "the couplings") -> dict[str, Array]:
        """Return q_acc of another set-up's nominal, under the empty name, and its variations."""
        base = self.couplings.relative(other, name)
        varied = {
            weight: base * self.couplings.resample(variation.q_acc, other.mu2)
            for weight, variation in other.variations.items()
        }
        return {"": base, **varied}

    def _checked(self, q_acc: ArrayLike, cutoff_variation: bool) -> Array:
        curves, mu2 = np.asarray(q_acc, float), self.couplings.mu2
        if curves.shape[-1:] != mu2.shape:
            raise NnrwError(f"q_acc needs {len(mu2)} values, at the model's couplings.mu2")
        if curves.size and not 0 < curves.min() <= curves.max() < np.inf:
            raise NnrwError("q_acc must be positive and finite")
        if self.couplings.is_cut_off:
            soft = mu2 < self.couplings.shower.reweight_cutoff
            if cutoff_variation:
                return np.where(soft, 1.0, curves)
            if np.any(np.abs(curves[..., soft] - 1) > 1e-6):
                raise self._cutoff_error()
        return curves

    def _cutoff_error(self) -> NnrwError:
        return NnrwError(
            f"the model's run reweighted only emissions above "
            f"{self.couplings.shower.reweight_cutoff:g} GeV², so it can't tell what a run at "
            "another coupling gives; generate with a reweighting cutoff of 0 (as `nnrw run` does), "
            "or ask for the cut-off variation with --cutoff-variation (cutoff_variation=True)"
        )

    def _check_range(self, name: str, values: Any) -> None:
        low, high = self.coverage.limits.get(name, (0, np.inf))
        for value in np.min(values), np.max(values):
            if not low <= value <= high:
                cause = f"is new to the model, whose variations all have {low:g}"
                if trained := self.coverage.trained.get(name):
                    cause = "is far outside the trained range, {:g} to {:g}".format(*trained)
                raise NnrwError(f"{_LABELS[name]} = {value:g} {cause}; {_EXTRAPOLATE}")

    def _check_envelope(self, curves: Array) -> None:
        excess = self.coverage.excess(curves)
        if (excess if curves.ndim == 1 else excess.max()) > 1:
            which = (
                f" (number {excess.argmax() + 1})" if curves.ndim > 1 and len(curves) > 1 else ""
            )
            raise NnrwError(
                f"this coupling{which} is far outside the curves that the model was trained on; "
                + _EXTRAPOLATE
            )
