"""Between a table's units and the numbers of order one that a network works with."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.strings import Strings, as_strings
from nnrw.base.table import column_key
from nnrw.kfactor.points import as_points
from nnrw.kfactor.table import KFactorTable


@dataclass(frozen=True, eq=False)
class InputScaling:
    """Takes the logarithm of some inputs, and maps the table's range to [-1, 1]."""

    names: tuple[str, ...]
    logarithmic: Mask
    low: Array
    high: Array

    @classmethod
    def of(cls, table: KFactorTable, log: Strings) -> "InputScaling":
        """Return the scaling of this table, with the inputs named in `log` logarithmic."""
        keys = list(map(column_key, table.inputs))
        wanted = [column_key(name) for name in as_strings(log) if name]
        if unknown := sorted(set(wanted) - set(keys)):
            raise NnrwError(f"{unknown[0]} is to be logarithmic, but is not among the inputs")
        logarithmic = np.array([key in wanted for key in keys])
        return cls(table.inputs, logarithmic, table.points.min(axis=0), table.points.max(axis=0))

    @property
    def log(self) -> list[str]:
        return [name for name, log in zip(self.names, self.logarithmic, strict=True) if log]

    def __call__(self, points: ArrayLike) -> Array:
        stacked = np.vstack([self.low, self.high, as_points(points, self.names)])
        for axis in np.flatnonzero(self.logarithmic):
            if (least := stacked[:, axis].min()) <= 0:
                raise NnrwError(
                    f"{self.names[axis]} = {least:g} is not positive, and the model takes its "
                    "logarithm; choose the logarithmic inputs with --log when training"
                )
            stacked[:, axis] = np.log(stacked[:, axis])
        low, high = stacked[:2]
        return (2 * stacked[2:] - low - high) / np.where(high > low, high - low, 1)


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
    return _skewness(np.log(values)) < _skewness(values)


def _skewness(values: Array) -> float:
    return abs(float(np.mean(((values - values.mean()) / values.std()) ** 3)))


@dataclass(frozen=True)
class OutputScaling:
    """k = centre + spread * output, or centre * exp(spread / centre * output) to stay positive."""

    centre: float
    spread: float
    positive: bool

    @classmethod
    def of(cls, table: KFactorTable, keep_positive: bool) -> "OutputScaling":
        """Return the table's mean and spread, in which rows with huge errors count little."""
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
