"""Checks that `couplings.yaml` describes the histograms that lie beside it."""

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.running import Curves
from nnrw.inputs.smoothing import meets_formula

MIN_EVENTS = 2000
MAX_SPREAD = 15
"""Real runs show 1.5 to 2; a file with the wrong reweighting cutoff, 40 or more."""
EMISSIONS = (0.1, 300)
"""Generous bounds on the number of emissions that the variance implies, which is about 5."""


def check_parameters(name: str, couplings: Couplings) -> None:
    """Refuse a run whose curves contradict their own alphaS(mZ) and scale."""
    curves = Curves(couplings)
    for weight, variation in couplings.variations.items():
        if variation.alphas_mz is None or variation.scale is None:
            continue
        try:
            expected = curves.q_acc(variation.alphas_mz, variation.scale)
        except NnrwError:  # no formula for this shower or point, which `predict` will report
            continue
        if not meets_formula(variation.q_acc, expected):
            raise NnrwError(
                f"{name}: in couplings.yaml, the q_acc of {weight!r} is not what the `shower` "
                f"settings give for alphas_mz {variation.alphas_mz:g} and scale "
                f"{variation.scale:g}; correct them, or remove those two from a free-form curve"
            )


def check_weight_variance(name: str, events: Count, couplings: Couplings) -> None:
    """Refuse a job or run whose weights' variance does not grow with the integral of (q - 1)²."""
    if not events.entries >= MIN_EVENTS or not events.sumw.all() or couplings.varies_matrix_element:
        return
    spread = np.log(events.entries * events.sumw2 / events.sumw**2)
    if not abs(spread[0]) < 1e-4:  # weighted events add a term that hides this one
        return
    expected = (couplings.q_acc - 1) ** 2 @ couplings.emission_density
    # Free-form curves may differ only where few partons radiate, and a plain parameter anywhere.
    regular = [not (one.is_free_form or one.plain) for one in couplings.variations.values()]
    compared = np.array(regular, bool) & (np.maximum(expected, spread[1:]) > 1e-4)
    if compared.sum() < 4:
        return
    emissions = np.sort(spread[1:][compared] / np.maximum(expected, 1e-9)[compared])
    margin = max(1, len(emissions) // 10)  # a rare event may spoil a few variations
    low, high = emissions[margin], emissions[-1 - margin]
    if high > MAX_SPREAD * low and (low < EMISSIONS[0] or high > EMISSIONS[1]):
        raise NnrwError(
            f"{name}: its weights don't spread as the q_acc curves in couplings.yaml say they "
            "must; one of the two is from another run, such as one with another reweighting cutoff"
        )
