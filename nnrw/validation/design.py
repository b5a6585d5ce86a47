"""Where a set of variations lies in parameter space."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.parameters import Parameter


class Axis(NamedTuple):
    """Variations in the order of one parameter."""

    parameter: Parameter
    names: list[str]
    values: list[float]

    @classmethod
    def of(cls, couplings: Couplings, parameter: Parameter, names: Collection[str]) -> "Axis":
        ordered = sorted((couplings.points[name][parameter.name], name) for name in names)
        return cls(parameter, [name for _, name in ordered], [value for value, _ in ordered])


def varied(couplings: Couplings) -> list[Parameter]:
    return [parameter for parameter in couplings.parameters.values() if parameter.is_varied]


def moved(couplings: Couplings, name: str) -> dict[str, float]:
    """Return the values in which a variation differs from the nominal."""
    parameters = couplings.parameters
    return {
        k: value for k, value in couplings.points[name].items() if value != parameters[k].nominal
    }


def axes(couplings: Couplings) -> list[Axis]:
    """Return for each parameter the variations that move it alone, if there are any."""
    alone: dict[str, list[str]] = {name: [] for name in couplings.parameters}
    for name, variation in couplings.variations.items():
        if not variation.is_free_form and len(keys := list(moved(couplings, name))) == 1:
            alone[keys[0]].append(name)
    parameters = couplings.parameters
    return [Axis.of(couplings, parameters[key], names) for key, names in alone.items() if names]


def nearest_first(
    couplings: Couplings, names: Collection[str], along: Collection[str]
) -> list[str]:
    """Sort variations by their distance from the line or plane `along` these parameters.

    That goes through the nominal, and each other parameter counts in units of its range.
    """
    points = [couplings.points[name] for name in names]
    distances = np.zeros(len(points))
    for one in varied(couplings):
        if one.name not in along:
            values = [point.get(one.name, np.inf) for point in points]  # a free-form curve is far
            distances += (one.standardise(values) - one.standardise(one.nominal)) ** 2
    return [name for _, name in sorted(zip(distances.round(12), names, strict=True))]


def coupling_strength(couplings: Couplings) -> Array:
    """Return each variation's log q_acc, averaged over the emissions."""
    return np.log(couplings.q_acc) @ couplings.emission_density
