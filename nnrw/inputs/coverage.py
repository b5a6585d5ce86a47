"""How far beyond its trained range a parameter is accepted."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.parameters import Interval, Parameter

MARGIN = 0.5
"""To each side, as a share of the trained range. The band is calibrated that far."""
EXTRAPOLATE = "train on wider variations, or pass --extrapolate (extrapolate=True)"


def accepted_range(parameter: Parameter) -> Interval:
    """Return the trained range, widened by the margin in the parameter's transform."""
    if not parameter.is_varied:
        return parameter.trained
    low, high = parameter.transform(parameter.trained)
    ends = parameter.untransform([low - MARGIN * (high - low), high + MARGIN * (high - low)])
    return float(ends[0]), float(ends[1])


def check_range(parameter: Parameter, accepted: Interval, values: Array | float) -> None:
    """Refuse values outside the accepted range."""
    for value in float(np.min(values)), float(np.max(values)):
        if not accepted[0] <= value <= accepted[1]:
            raise NnrwError(f"{parameter.stated(value)} {objection(parameter)}; {EXTRAPOLATE}")


def objection(parameter: Parameter) -> str:
    """Say what is wrong with a value that is not accepted."""
    if parameter.is_varied:
        return "is far outside the trained range, {:g} to {:g}".format(*parameter.trained)
    return f"is new to the model, whose variations all have {parameter.nominal:g}"
