"""Which parameters a fit moves, and how far. Its points are arrays of the model's parameters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS
from nnrw.inputs.parameters import Parameter, Point, find_parameter, stated
from nnrw.model.model import Model


@dataclass(frozen=True, eq=False)
class Box:
    """A parameter with equal limits is fixed."""

    parameters: Sequence[Parameter]
    low: Array
    high: Array

    @classmethod
    def of(cls, model: Model, named: Collection[str], fixed: Point) -> "Box":
        """Free the named parameters, and alphaS unless it is fixed or was not varied.

        The first free one may go as far as the model accepts. The others keep to their trained
        ranges, since the corners beyond those are not covered.
        """
        known = model.couplings.parameters
        free = {find_parameter(known, name).name for name in named}
        for name in free & fixed.keys():
            raise NnrwError(f"{known[name].label} can be free or given, but not both")
        if ALPHAS.name not in fixed and (known[ALPHAS.name].is_varied or not free):
            free.add(ALPHAS.name)
        for name in sorted(name for name in free if not known[name].is_varied):
            raise NnrwError(f"the model was trained on no variation of {name}, so it can't fit it")
        if not free:
            raise NnrwError("no parameter is free; name one with --free")
        for name in (name for name, value in fixed.items() if np.ndim(value)):
            raise NnrwError(f"{known[name].label} can be held at one value, not at a list")
        if not model.inputs.covers(fixed):
            raise NnrwError(f"{stated(known, fixed)} is far outside the model's training")
        limits = {
            name: one.trained if name in free else (fixed.get(name, one.nominal),) * 2
            for name, one in model.parameters.items()
        }
        first = next(name for name in limits if name in free)
        limits[first] = np.clip(model.inputs.accepted[first], *known[first].physical).tolist()
        low, high = np.transpose(list(limits.values()))
        return cls(list(model.parameters.values()), low, high)

    @cached_property
    def free(self) -> Indices:
        return np.flatnonzero(self.low < self.high)

    @cached_property
    def free_parameters(self) -> list[Parameter]:
        return [self.parameters[index] for index in self.free]

    @cached_property
    def ranges(self) -> Array:
        """Of the free parameters."""
        return (self.high - self.low)[self.free]

    def holding(self, name: str, value: float) -> "Box":
        """Return it with this parameter fixed there."""
        held = [parameter.name == name for parameter in self.parameters]
        return replace(
            self, low=np.where(held, value, self.low), high=np.where(held, value, self.high)
        )

    def named(self, point: Array) -> dict[str, float]:
        return {one.name: x for one, x in zip(self.parameters, point.tolist(), strict=True)}

    def to_cube(self, points: Array) -> Array:
        """Return the free parameters (..., free), each from 0 to 1 in its transform."""
        origin, size, logarithmic = self._cube
        values = points[..., self.free]
        return (np.log(values, out=values, where=logarithmic) - origin) / size

    def from_cube(self, cube: Array) -> Array:
        """Undo `to_cube`."""
        origin, size, logarithmic = self._cube
        values = origin + size * cube
        points = np.empty((*values.shape[:-1], len(self.low)))
        points[...] = self.low
        points[..., self.free] = np.exp(values, out=values, where=logarithmic)
        return points

    def cube_slopes(self, values: Array) -> Array:
        """Return d cube / d parameter at these values of the free ones."""
        _, size, logarithmic = self._cube
        return 1 / (size * np.where(logarithmic, values, 1))

    @cached_property
    def _cube(self) -> tuple[Array, Array, Mask]:
        free = [(self.parameters[k], [self.low[k], self.high[k]]) for k in self.free]
        low, high = np.transpose([parameter.transform(ends) for parameter, ends in free])
        return low, high - low, np.array([parameter.logarithmic for parameter, _ in free])
