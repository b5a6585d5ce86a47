"""Envelopes: how far the predictions on a grid of points reach around its middle."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.parameters import Parameter, Point, stated

MAX_POINTS = 10_000

Grid = Mapping[Parameter, Sequence[float]]
"""The values of each parameter that is given. All their combinations are its points."""


def middle_point(grid: Grid) -> Point:
    """Return each parameter's median, which between two values is taken in its transform."""
    point = {}
    for parameter, values in grid.items():
        ordered = sorted(values)
        low, high = ordered[(len(ordered) - 1) // 2], ordered[len(ordered) // 2]
        point[parameter.name] = low if low == high else parameter.middle(low, high)
    return point


def member_points(grid: Grid) -> dict[str, Point]:
    """Return the grid's points by label, or none if it is a single point."""
    if (count := math.prod(map(len, grid.values()))) > MAX_POINTS:
        raise NnrwError(f"{count} combinations are more than the limit of {MAX_POINTS}")
    names = [parameter.name for parameter in grid]
    points = (dict(zip(names, values, strict=True)) for values in product(*grid.values()))
    return {label(grid, point): point for point in points} if count > 1 else {}


def label(grid: Grid, point: Point) -> str:
    return stated({parameter.name: parameter for parameter in grid}, point, ".8g")


def extremes(predictions: Iterator[Array]) -> Array:
    """Return each bin's least and greatest prediction, (2, bins)."""
    low = high = next(predictions)
    for values in predictions:
        low, high = np.minimum(low, values), np.maximum(high, values)
    return np.array([low, high])
