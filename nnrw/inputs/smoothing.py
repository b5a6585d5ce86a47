"""Dumped curves, in the smooth form that the default networks take."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ME_SCALE, Couplings, Variation
from nnrw.inputs.running import Curves


def meets_formula(q_acc: Array, expected: Array) -> bool:
    """Generators cap the coupling in different ways, which shows in a few points only."""
    return bool(np.mean(np.abs(q_acc / expected - 1) > 0.01) <= 0.15)


def smoothed(couplings: Couplings) -> Couplings:
    """Return a run's couplings with smooth curves, which then also holds at new points."""
    if couplings.smooth or not couplings.shower.is_sherpas:
        return couplings
    variations = smooth_variations(couplings, couplings.variations)
    return replace(couplings, variations=variations, smooth=True)


def smooth_variations(run: Couplings, dumped: Mapping[str, Variation]) -> dict[str, Variation]:
    """Round the kinks of the curves that the run's formula gives. Those of others are unknown."""
    sampled, smooth = Curves(run, smooth=False), Curves(run, smooth=True)

    def rounded(curve: Array, alphas_mz: float, scale: float) -> Array:
        try:
            before, after = (c.q_acc(alphas_mz, scale) for c in (sampled, smooth))
        except NnrwError:  # no formula for this shower or point, which `predict` will report
            return curve
        if not meets_formula(curve, before):
            return curve
        return np.maximum(curve + (after - before), after / 2)

    def with_rounded(variation: Variation) -> Variation:
        if variation.alphas_mz is None or variation.scale is None:
            return variation
        q_acc, q_me = rounded(variation.q_acc, variation.alphas_mz, variation.scale), variation.q_me
        if q_me is not None:
            me_scale = {**run.nominal, **variation.plain}[ME_SCALE.name]
            q_me = rounded(q_me, variation.alphas_mz, run.scale_with(me_scale))
        return replace(variation, q_acc=q_acc, q_me=q_me)

    return {name: with_rounded(variation) for name, variation in dumped.items()}
