"""What a reader must be told before trusting a fit's number."""

from collections.abc import Iterator

import numpy as np

from nnrw.base.errors import NnrwError
from nnrw.fitting.estimator import Limits
from nnrw.fitting.minimum import Minimum
from nnrw.fitting.result import Estimate, p_value
from nnrw.model.model import Model

HOPELESS = 1e-3
"""The p-value below which the model does not describe the data."""


def is_covered(model: Model, alphas: float, scale: float) -> bool:
    """Whether the model would predict this point without being told to extrapolate."""
    try:
        model.queries.curves(alphas, scale)
    except NnrwError:
        return False
    return True


def _at_limit(value: float, limits: Limits) -> bool:
    return bool(np.abs(np.subtract(limits, value)).min() < 1e-3 * (limits[1] - limits[0]))


def on_minimum(
    model: Model, best: Minimum, estimates: tuple[Estimate, Estimate], limits: Limits
) -> Iterator[str]:
    """Say if the minimum is at or past the edge of the training."""
    for label, estimate in zip(("alphaS(mZ)", "the scale factor"), estimates, strict=True):
        if not estimate.at_edge or estimate.trained_range is None:
            continue
        low, high = estimate.trained_range
        trained = f"the edge of the trained range, {low:g} to {high:g}"
        if _at_limit(estimate.value, limits if estimate is estimates[0] else (low, high)):
            yield (
                f"there is no minimum: the chi2 still falls at {label} = {estimate.value:.4g}, "
                f"where the search stops at or past {trained}, so this is no measurement; "
                "train on wider variations"
            )
        elif low <= estimate.value <= high:
            yield f"{label} is within its error of {trained}, so that error is less reliable"
        else:
            yield f"{label} is past {trained}, so it is extrapolated; train on wider variations"
    if not any(estimate.at_edge for estimate in estimates) and not is_covered(model, *best.point):
        yield "the best coupling is far outside the curves that the model was trained on"
    if not best.settled:
        yield "the minimum keeps moving when the covariance is taken there, so it is not reliable"


def on_rivals(best: Minimum, rivals: list[Minimum]) -> Iterator[str]:
    """Say if another coupling describes the data nearly as well."""
    for rival in rivals:
        if abs(np.log(rival.point[1] / best.point[1])) > 0.05:
            yield (
                "there is another minimum at alphaS(mZ) = {:.4f} and scale factor {:.2f}, ".format(
                    *rival.point
                )
                + f"with chi2 = {rival.height:.1f}; the errors allow for it"
            )


def on_chi2(chi2: float, ndf: int) -> Iterator[str]:
    """Say if no coupling describes the data."""
    chance = p_value(chi2, ndf)
    if chance is not None and chance < HOPELESS:
        yield (
            f"the model does not describe the data (chi2 = {chi2:.0f} for {ndf} degrees of "
            "freedom), so the errors understate the uncertainty; look at the best-fit plot, and "
            "check the bin ranges and what the generator leaves out"
        )


def on_scale_variation(
    model: Model, varied: dict[float, float], limits: Limits
) -> tuple[dict[float, float], list[str]]:
    """Return the refits if all of them can be trusted, and otherwise the reason."""
    for scale, alphas in varied.items():
        if _at_limit(alphas, limits) or not is_covered(model, alphas, scale):
            return {}, [
                f"there is no scale-variation uncertainty: with a scale factor of {scale:g}, the "
                "best coupling is far outside the model's training"
            ]
    return varied, []
