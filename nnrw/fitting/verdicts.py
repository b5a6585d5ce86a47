"""What a reader must be told before trusting a fit's number."""

from collections.abc import Iterator, Mapping

import numpy as np

from nnrw.fitting.minimum import Minimum
from nnrw.fitting.result import Estimate, p_value

HOPELESS = 1e-3
"""The p-value below which the model does not describe the data."""
AT_LIMIT = 1e-3
"""As a share of the searched range: Minuit stops about this near a limit."""
SAME_MINIMUM = 0.02
"""The same for two searches that have found one minimum."""


def is_at_limit(minimum: Minimum, parameter: int) -> bool:
    low, value, high = (x[parameter] for x in (minimum.box.low, minimum.point, minimum.box.high))
    return bool(min(value - low, high - value) < AT_LIMIT * (high - low))


def on_minimum(best: Minimum, estimates: Mapping[str, Estimate]) -> Iterator[str]:
    """Say if the minimum is at or past the edge of the training."""
    for index, parameter in enumerate(best.box.parameters):
        estimate, label, (low, high) = estimates[parameter.name], parameter.label, parameter.trained
        if not estimate.at_edge:
            continue
        trained = f"the edge of the trained range, {low:g} to {high:g}"
        if is_at_limit(best, index):
            yield (
                f"there is no minimum: the chi2 still falls at {label} = {estimate.value:.4g}, "
                f"where the search stops at or past {trained}, so this is no measurement; "
                "train on wider variations"
            )
        elif low <= estimate.value <= high:
            yield f"{label} is within its error of {trained}, so that error is less reliable"
        else:
            yield f"{label} is past {trained}, so it is extrapolated; train on wider variations"
    covered = best.chi2.problem.model.inputs.covers(best.box.named(best.point))
    if not covered and not any(estimate.at_edge for estimate in estimates.values()):
        yield "the best point is far outside those that the model was trained on"
    if not best.settled:
        yield "the minimum keeps moving when the covariance is taken there, so it is not reliable"


def on_rivals(best: Minimum, rivals: list[Minimum]) -> Iterator[str]:
    """Say if another point describes the data nearly as well."""
    box, seen = best.box, [best.box.to_cube(best.point)]
    for rival in rivals:
        if np.abs(seen - (cube := box.to_cube(rival.point))).max(axis=1).min() > SAME_MINIMUM:
            seen.append(cube)
            where = ", ".join(box.parameters[k].stated(rival.point[k], ".4g") for k in box.free)
            yield (
                f"there is another minimum at {where}, with chi2 = {rival.height:.1f}; "
                "the errors allow for it"
            )


def on_chi2(chi2: float, ndf: int) -> Iterator[str]:
    """Say if no point describes the data."""
    chance = p_value(chi2, ndf)
    if chance is not None and chance < HOPELESS:
        yield (
            f"the model does not describe the data (chi2 = {chi2:.0f} for {ndf} degrees of "
            "freedom), so the errors understate the uncertainty; look at the best-fit plot, and "
            "check the bin ranges and what the generator leaves out"
        )
