"""What a user asks a model for, as q_acc curves that the model can answer."""

import dataclasses

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import MAX_VALUES, Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings
from nnrw.inputs.coverage import Coverage
from nnrw.inputs.running import Curves
from nnrw.inputs.running.tables import AlphaS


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
        values_each: int = 1,
    ) -> Array:
        """Return the checked curve (points,) or batch (n, points) for one of `Model`'s calls.

        `values_each` is the size of the answer to one curve.
        """
        point = None
        if alphas is None and scale is None:
            curves = np.ones(len(self.couplings.mu2)) if q_acc is None else np.asarray(q_acc, float)
            self._check_batch(curves.shape[:-1], values_each)
            curves = self._checked(curves, cutoff_variation)
            point = (self.couplings.alphas_mz, self.couplings.scale) if q_acc is None else None
        elif q_acc is not None:
            raise NnrwError("give alphas and scale, or q_acc, but not both")
        else:
            point = (
                self.couplings.alphas_mz if alphas is None else ALPHAS.checked(alphas),
                self.couplings.scale if scale is None else SCALE.checked(scale),
            )
            for values in point:
                self._check_batch(getattr(values, "shape", ()), values_each)
            curves = self.formula(cutoff_variation).q_acc(*point)
        if not extrapolate:
            self.coverage.check(curves, point)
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

    def _check_batch(self, shape: tuple[int, ...], values_each: int) -> None:
        if not shape:
            return
        if len(shape) > 1 or not shape[0]:
            raise NnrwError("a batch is a flat list of one or more points")
        most = max(1, MAX_VALUES // max(values_each, len(self.couplings.mu2)))
        if shape[0] > most:
            raise NnrwError(
                f"a batch of {shape[0]:,} points is more than the {most:,} that this call to this "
                "model can answer at once; ask for them in parts"
            )

    def _checked(self, curves: Array, cutoff_variation: bool) -> Array:
        mu2 = self.couplings.mu2
        if curves.shape[-1:] != mu2.shape:
            raise NnrwError(f"q_acc needs {len(mu2)} values, at the model's couplings.mu2")
        if not 0 < curves.min() <= curves.max() < np.inf:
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
