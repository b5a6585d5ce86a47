"""The shower's coupling as an input: q_acc, from (alphas, scale) or as a curve."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings
from nnrw.inputs.curve_coverage import CurveCoverage
from nnrw.inputs.input import Features, Query
from nnrw.inputs.parameters import Interval
from nnrw.inputs.running import Curves

RANGES_PER_LEVEL = (2, 3, 5, 9, 32)
"""Into how many overlapping ranges of scales each resolution divides the curve."""
SHERPA_SHARE = 0.9
"""Of q_acc in its averages; the rest is 1. Their logarithms then stay moderate where Sherpa's
compensation term takes the coupling to 0."""


class CouplingInput:
    """q_acc = varied coupling / nominal coupling, at the run's scales."""

    def __init__(self, couplings: Couplings, compensated: bool = True) -> None:
        self._couplings, self._compensated = couplings, compensated
        self.parameters = {name: couplings.parameters[name] for name in (ALPHAS.name, SCALE.name)}
        self.training, self.density = couplings.q_acc, couplings.emission_density
        self._as_reweighted = Curves(couplings, compensated)
        self._as_rerun = self._as_reweighted
        if couplings.shower.max_change and not couplings.is_cut_off:
            unlimited = dataclasses.replace(couplings.shower, max_change=0.0)
            self._as_rerun = Curves(dataclasses.replace(couplings, shower=unlimited), compensated)

    @cached_property
    def _coverage(self) -> CurveCoverage:
        return CurveCoverage(self._couplings)

    @property
    def accepted(self) -> dict[str, Interval]:
        return self._coverage.accepted

    def formula(self, cutoff_variation: bool = False) -> Curves:
        """Return what computes q_acc and its gradient from (alphas, scale)."""
        if cutoff_variation:
            return self._as_reweighted
        if self._couplings.is_cut_off:
            raise self._cutoff_error()
        return self._as_rerun

    def values(self, query: Query) -> Array:
        point = None
        has_point = ALPHAS.name in query.point or SCALE.name in query.point
        if query.q_acc is not None:
            if has_point:
                raise NnrwError("give alphas and scale, or q_acc, but not both")
            curves = self._checked(query.q_acc, query.cutoff_variation)
        elif has_point or not self._compensated:
            point = self._point(query)
            curves = self.formula(query.cutoff_variation).q_acc(*point)
        else:
            return np.ones(len(self.density))
        if not query.extrapolate:  # the trained ranges are those of compensated curves
            self._coverage.check(curves, point if self._compensated else None)
        return curves

    def derivatives(self, query: Query) -> Array:
        slopes = self.formula(query.cutoff_variation).q_acc_gradient(*self._point(query))
        return np.stack(slopes, axis=-1)

    def varied_scales(self, query: Query) -> Mask:
        """Return where a query's curve counts, which in a cut-off variation is above the cutoff."""
        run = self._couplings
        return run.mu2 >= run.shower.reweight_cutoff * (run.is_cut_off and query.cutoff_variation)

    def features(self) -> Features:
        """Average q_acc over triangular ranges of scales that hold equal shares of the emissions.

        Such an average is the weight of one emission somewhere in its range, and log <w> is close
        to a sum of their logarithms.
        """
        mu2 = self._couplings.mu2
        phase_space = 1 - 0.9 * np.sqrt(mu2[0] / mu2)  # it closes, or nearly, at the cutoff
        density = self.density * phase_space
        position = np.cumsum(density) - density / 2
        position = (position - position[0]) / (position[-1] - position[0])
        averaging, width = triangles(position, density, RANGES_PER_LEVEL)
        share = SHERPA_SHARE if self._couplings.shower.is_sherpas else 1.0
        metric = width / np.linalg.norm(width)
        return Features(share * averaging, width / share, metric / share)

    def _point(self, query: Query) -> tuple[Any, Any]:
        run, point = self._couplings, query.point
        return point.get(ALPHAS.name, run.alphas_mz), point.get(SCALE.name, run.scale)

    def _checked(self, curves: Array, cutoff_variation: bool) -> Array:
        run = self._couplings
        checked_curves(curves, run, "q_acc")
        if run.is_cut_off:
            soft = run.mu2 < run.shower.reweight_cutoff
            if cutoff_variation:
                return np.where(soft, 1.0, curves)
            if np.any(np.abs(curves[..., soft] - 1) > 1e-6):
                raise self._cutoff_error()
        return curves

    def _cutoff_error(self) -> NnrwError:
        return NnrwError(
            f"the model's run reweighted only emissions above "
            f"{self._couplings.shower.reweight_cutoff:g} GeV², so it can't tell what a run at "
            "another coupling gives; generate with a reweighting cutoff of 0 (as `nnrw run` does), "
            "or ask for the cut-off variation with --cutoff-variation (cutoff_variation=True)"
        )


def checked_curves(curves: Array, run: Couplings, name: str) -> Array:
    if curves.shape[-1:] != run.mu2.shape:
        raise NnrwError(f"{name} needs {len(run.mu2)} values, at the model's couplings.mu2")
    if not 0 < curves.min() <= curves.max() < np.inf:
        raise NnrwError(f"{name} must be positive and finite")
    return curves


def triangles(position: Array, density: Array, levels: Sequence[int]) -> tuple[Array, Array]:
    """Return averages over triangles in `position`, from 0 to 1, and each one's prior width."""
    averages, widths = [], []
    for count in levels:
        heights = np.maximum(0, 1 - np.abs(position[:, None] * (count - 1) - np.arange(count)))
        shares = (heights * density[:, None])[:, heights.any(axis=0)]
        mass = shares.sum(axis=0)
        averages.append(shares / mass)
        widths.append(mass / np.linalg.norm(mass))
    return np.hstack(averages), np.concatenate(widths)
