"""Named parameters, and points. Fits, validation, envelopes and plots know only these."""

import math
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError

Point = Mapping[str, float]
"""Values by parameter name. One that is left out is at its nominal."""
Points = Mapping[str, Any]
"""A point, or a batch of them: there each value is a number or a flat array."""
Interval = tuple[float, float]
T = TypeVar("T")

FINITE = -sys.float_info.max, sys.float_info.max
POSITIVE = sys.float_info.min, sys.float_info.max


@dataclass(frozen=True)
class Parameter:
    """One number that a prediction depends on."""

    name: str
    """As commands and calls take it."""
    label: str
    """For messages, as plain text."""
    nominal: float
    trained: Interval
    """The least and the greatest value that training saw."""
    logarithmic: bool = False
    """The transform: steps, middles and distances are taken in the logarithm, or in the value."""
    physical: Interval = FINITE
    tex: str | None = None
    """For an axis, in place of the label."""
    stored_name: str | None = None
    """Where files have another name for it."""
    default: float | None = None
    """Its value in a run that does not list it."""

    @property
    def key(self) -> str:
        """Its name in files."""
        return self.stored_name or self.name

    @property
    def is_varied(self) -> bool:
        return self.trained[0] < self.trained[1]

    def spanning(self, nominal: float, values: Iterable[float] = ()) -> "Parameter":
        """Return it with this nominal, as trained on that and these values."""
        values = [nominal, *values]
        return replace(self, nominal=nominal, trained=(min(values), max(values)))

    def checked(self, value: Any) -> Any:
        """Return a float or an array of floats, if every value is physical."""
        low, high = self.physical
        if isinstance(value, float) and low <= value <= high:
            return float(value)
        try:
            values = np.asarray(value, float)
        except (TypeError, ValueError):
            raise NnrwError(f"{self.label} must be a number, not {value!r}") from None
        for wrong in values[~((values >= low) & (values <= high))][:1]:
            named = {FINITE: "finite", POSITIVE: "positive and finite"}
            allowed = named.get(self.physical, f"between {low:g} and {high:g}")
            raise NnrwError(f"{self.label} must be {allowed}, not {wrong:g}")
        return values if values.ndim else float(values)

    def transform(self, values: ArrayLike) -> Array:
        return np.log(values) if self.logarithmic else np.asarray(values, float)

    def untransform(self, transformed: ArrayLike) -> Array:
        return np.exp(transformed) if self.logarithmic else np.asarray(transformed, float)

    def transform_slope(self, values: ArrayLike) -> Array:
        return 1 / np.asarray(values, float) if self.logarithmic else np.ones(np.shape(values))

    def standardise(self, values: ArrayLike) -> Array:
        """Transform values, and map the trained range to [-1, 1]."""
        low, high = self.transform(self.trained)
        return (2 * self.transform(values) - low - high) / (high - low if high > low else 1)

    def spaced(self, interval: Interval, count: int) -> Array:
        """Return values from one end to the other, evenly spaced in the transform."""
        return (np.geomspace if self.logarithmic else np.linspace)(*interval, count)

    def middle(self, low: float, high: float) -> float:
        """Return the value half-way between two, in the transform."""
        return math.sqrt(low * high) if self.logarithmic else (low + high) / 2

    def stated(self, value: float, form: str = "g") -> str:
        return f"{self.label} = {value:{form}}"


def find_parameter(parameters: Mapping[str, Parameter], name: str) -> Parameter:
    """Return the parameter of this name, or of this name in files."""
    for parameter in parameters.values():
        if name in (parameter.name, parameter.key):
            return parameter
    raise NnrwError(f"there is no parameter {name!r}, only {', '.join(parameters)}")


def named_values(
    parameters: Mapping[str, Parameter], given: Iterable[tuple[str, T | None]]
) -> dict[str, T]:
    """Return what is given by the parameters' own names, and leave out None."""
    named: dict[str, T] = {}
    for name, value in given:
        parameter = parameters.get(name) or find_parameter(parameters, name)
        if value is not None:
            if parameter.name in named:
                raise NnrwError(f"{parameter.label} is given twice")
            named[parameter.name] = value
    return named


def stated(parameters: Mapping[str, Parameter], point: Point, form: str = "g") -> str:
    """Describe a point to a reader."""
    return ", ".join(parameters[name].stated(value, form) for name, value in point.items())
