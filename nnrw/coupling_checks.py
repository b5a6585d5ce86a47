"""Checks that `couplings.yaml` describes the histograms that lie beside it."""

import numpy as np

from nnrw.errors import NnrwError
from nnrw.running import Curves
from nnrw.runs import Run

MIN_EVENTS = 2000
MAX_SPREAD = 15
"""Real runs show 1.5 to 2; a file with the wrong reweighting cutoff, 40 or more."""


def check_couplings(run: Run) -> None:
    """Refuse curves that contradict their own parameters, or the weights in the YODA files."""
    _check_parameters(run)
    _check_weight_variance(run)


def _check_parameters(run: Run) -> None:
    curves = Curves(run.couplings)
    for name, variation in run.couplings.variations.items():
        if variation.alphas_mz is None or variation.scale is None:
            continue
        try:
            expected = curves.q_acc(variation.alphas_mz, variation.scale)
        except NnrwError:  # no formula for this shower or point, which `predict` will report
            continue
        # Generators cap the coupling in different ways, which shows in a few points only.
        if np.mean(np.abs(variation.q_acc / expected - 1) > 0.01) > 0.15:
            raise NnrwError(
                f"{run.name}: in couplings.yaml, the q_acc of {name!r} is not what the `shower` "
                f"settings give for alphas_mz {variation.alphas_mz:g} and scale "
                f"{variation.scale:g}; correct them, or remove those two from a free-form curve"
            )


def _check_weight_variance(run: Run) -> None:
    """The variance of a variation's weights grows with the integral of (q - 1)²."""
    events, couplings = run.events, run.couplings
    if events is None or not events.entries >= MIN_EVENTS or not events.sumw.all():
        return
    spread = np.log(events.entries * events.sumw2 / events.sumw**2)
    if abs(spread[0]) > 1e-4:  # weighted events add a term that hides this one
        return
    expected = (couplings.q_acc - 1) ** 2 @ couplings.emission_density
    # Free-form curves may differ only where few partons radiate.
    regular = [
        v.scale is not None and k not in run.unusable for k, v in couplings.variations.items()
    ]
    compared = np.array(regular, bool) & (np.maximum(expected, spread[1:]) > 1e-4)
    if compared.sum() < 4:
        return
    ratio = np.maximum(spread[1:], 1e-7)[compared] / np.maximum(expected, 1e-9)[compared]
    low, high = np.quantile(ratio, [0.1, 0.9])
    if high > MAX_SPREAD * low:
        raise NnrwError(
            f"{run.name}: the weights in the YODA files don't spread as the q_acc curves in "
            "couplings.yaml say they must; it is from another run, such as one with another "
            "reweighting cutoff"
        )
