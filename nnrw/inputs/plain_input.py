"""Plain parameters as an input: any number that a run varies, with no formula behind it."""

from collections.abc import Mapping

import numpy as np

from nnrw.base.arrays import Array
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.coverage import accepted_range, check_range
from nnrw.inputs.input import Features, Query

RANGES_PER_UNIT = 2.0
"""So that a trained range spans one length scale of the networks' curvature."""
MAX_LOG = 15.0
"""Thirty ranges from the nominal. Beyond it, value - 1 would round to -1."""
PRIOR_WIDTH = 2.0
"""So that a parameter's range moves a bin about as much as a usual range of couplings does."""


def plain_units(couplings: Couplings) -> dict[str, float]:
    """Return the unit for each plain parameter that these variations move."""
    listed = (couplings.parameters[name] for name in couplings.plain)
    return {
        one.name: RANGES_PER_UNIT * float(np.ptp(one.transform(one.trained)))
        for one in listed
        if one.is_varied
    }


class PlainInput:
    """One value per parameter: exp(its transform, from the nominal, over a unit)."""

    def __init__(self, couplings: Couplings, units: Mapping[str, float]) -> None:
        self.parameters = parameters = {name: couplings.parameters[name] for name in units}
        self._units = units
        self.accepted = {name: accepted_range(one) for name, one in parameters.items()}
        points = couplings.points.values()
        columns = {name: np.array([point[name] for point in points]) for name in parameters}
        self.training = self.values(Query(columns, extrapolate=True))
        self.density: Array = np.ones(len(parameters))

    def values(self, query: Query) -> Array:
        logs = []
        for name, parameter in self.parameters.items():
            value = query.point.get(name, parameter.nominal)
            if not query.extrapolate:
                check_range(parameter, self.accepted[name], value)
            shift = parameter.transform(value) - parameter.transform(parameter.nominal)
            logs.append(shift / self._units[name])
        return np.exp(np.stack(np.broadcast_arrays(*logs), axis=-1).clip(-MAX_LOG, MAX_LOG))

    def derivatives(self, query: Query) -> Array:
        slopes = [
            one.transform_slope(query.point.get(name, one.nominal)) / self._units[name]
            for name, one in self.parameters.items()
        ]
        values = self.values(query)
        values[np.abs(np.log(values)) >= MAX_LOG] = 0
        diagonal = values * np.stack(np.broadcast_arrays(*slopes), axis=-1)
        return diagonal[..., None] * np.eye(len(slopes))

    def features(self) -> Features:
        count = len(self.parameters)
        return Features(np.eye(count), np.full(count, PRIOR_WIDTH), np.ones(count))
