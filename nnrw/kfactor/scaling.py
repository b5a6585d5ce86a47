"""Standardising a table's inputs and k-factors, to the numbers of order one of a network."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.schema import Finite, Positive
from nnrw.base.strings import Strings, as_strings
from nnrw.base.table import column_key
from nnrw.inputs.parameters import Parameter
from nnrw.kfactor.points import as_points
from nnrw.kfactor.table import KFactorTable


@dataclass(frozen=True, eq=False)
class InputScaling:
    """The table's inputs as parameters, each with its trained range mapped to [-1, 1]."""

    parameters: tuple[Parameter, ...]

    @classmethod
    def of(cls, table: KFactorTable, log: Strings) -> "InputScaling":
        """Return the scaling of this table, with the inputs named in `log` logarithmic."""
        wanted = {column_key(name) for name in as_strings(log) if name}
        if unknown := sorted(wanted - set(map(column_key, table.inputs))):
            raise NnrwError(f"{unknown[0]} is to be logarithmic, but is not among the inputs")
        ends = table.points.min(axis=0).tolist(), table.points.max(axis=0).tolist()
        return cls(
            tuple(
                Parameter(name, name, low, (low, high), logarithmic=column_key(name) in wanted)
                for name, low, high in zip(table.inputs, *ends, strict=True)
            )
        )

    @property
    def log(self) -> list[str]:
        return [parameter.name for parameter in self.parameters if parameter.logarithmic]

    def __call__(self, points: ArrayLike) -> Array:
        rows = as_points(points, [parameter.name for parameter in self.parameters])
        scaled = np.empty(rows.shape)
        for axis, (parameter, values) in enumerate(zip(self.parameters, rows.T, strict=True)):
            if parameter.logarithmic and (least := values.min(initial=parameter.trained[0])) <= 0:
                raise NnrwError(
                    f"{parameter.stated(least)} is not positive, and the model takes its "
                    "logarithm; choose the logarithmic inputs with --log when training"
                )
            scaled[:, axis] = parameter.standardise(values)
        return scaled


def scale_like_inputs(table: KFactorTable) -> list[str]:
    """Name the inputs that behave like a pT or a mass, and not like a rapidity or an angle."""
    return [
        name for name, values in zip(table.inputs, table.points.T, strict=True) if _is_scale(values)
    ]


def _is_scale(values: Array) -> bool:
    distinct = np.unique(values)
    if distinct[0] <= 0 or distinct[-1] < 3 * distinct[0]:
        return False
    # Bins that start at zero have their first centre half a bin above it.
    if distinct[0] < 0.75 * (distinct[1] - distinct[0]) and distinct[-1] < 100 * distinct[0]:
        return False
    from scipy.stats import skew  # slow to import, and prediction has no use for it

    return bool(abs(skew(np.log(values))) < abs(skew(values)))


@dataclass(frozen=True)
class OutputScaling:
    """k = centre + spread * output, or centre * exp(spread / centre * output) to stay positive."""

    centre: Finite
    spread: Positive
    positive: bool

    def __post_init__(self) -> None:
        if self.positive and self.centre <= 0:
            raise ValueError("a positive k needs a positive centre")

    @classmethod
    def of(cls, table: KFactorTable, keep_positive: bool) -> "OutputScaling":
        """Return the weighted mean and standard deviation, in which huge errors count little."""
        scatter = np.median(np.abs(table.k - np.median(table.k)))
        weights = 1 / (table.dk**2 + np.median(table.dk) ** 2 + scatter**2)
        centre = float(np.average(table.k, weights=weights))
        variance = np.average((table.k - centre) ** 2, weights=weights) + 1 / weights.sum()
        positive = keep_positive and centre > 0 and bool(np.all(table.k > -3 * table.dk))
        return cls(centre, float(np.sqrt(variance)), positive)

    def __call__(self, outputs: Array) -> Array:
        if self.positive:
            return self.centre * np.exp(self.spread / self.centre * outputs)
        return self.centre + self.spread * outputs

    def slope(self, outputs: Array) -> Array | float:
        """Return dk / d output."""
        return self.spread / self.centre * self(outputs) if self.positive else self.spread
