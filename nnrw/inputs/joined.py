"""The inputs that a run varied, side by side. Every query of a model goes through here."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import MAX_VALUES, Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.coupling_input import CouplingInput
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings
from nnrw.inputs.coverage import objection
from nnrw.inputs.input import Input, Query
from nnrw.inputs.parameters import Interval, Points, named_values
from nnrw.inputs.plain_input import PlainInput, plain_units


class Inputs:
    """The coupling's values come first."""

    def __init__(
        self,
        couplings: Couplings,
        units: Mapping[str, float] | None = None,
        compensated: bool = True,
    ) -> None:
        """`units` are those of a trained model's plain parameters."""
        self.units = plain_units(couplings) if units is None else units
        self._known = couplings.parameters
        self.coupling = CouplingInput(couplings, compensated)
        self.kinds: list[Input] = [self.coupling]
        if self.units:
            self.kinds.append(PlainInput(couplings, self.units))
        self.parameters = {n: one for kind in self.kinds for n, one in kind.parameters.items()}
        """Those that a query can move."""
        self.width = sum(len(kind.density) for kind in self.kinds)

    @cached_property
    def training(self) -> Array:
        """The variations' values, (variations, width)."""
        return np.hstack([kind.training for kind in self.kinds])

    @cached_property
    def density(self) -> Array:
        """Each value's rough share in the variance of a variation's weight."""
        return np.concatenate([kind.density for kind in self.kinds])

    @cached_property
    def accepted(self) -> dict[str, Interval]:
        """The range of each parameter that is limited, unless a query may extrapolate."""
        return {name: ends for kind in self.kinds for name, ends in kind.accepted.items()}

    def query(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        parameters: Points | None = None,
        q_acc: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Query:
        """Take the arguments of a model's calls."""
        point = {} if alphas is None else {ALPHAS.name: ALPHAS.checked(alphas)}
        if scale is not None:
            point[SCALE.name] = SCALE.checked(scale)
        if parameters is not None:
            point = self._point([*point.items(), *parameters.items()])
        curves = None if q_acc is None else np.asarray(q_acc, float)
        return Query(point, curves, extrapolate, cutoff_variation)

    def _point(self, given: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        """Return the checked values by their parameters' own names. None is left out."""
        point = {}
        for name, value in named_values(self._known, given).items():
            parameter = self._known[name]
            checked = parameter.checked(value)
            if name in self.parameters:
                point[name] = checked
            elif len(others := np.setdiff1d(checked, parameter.nominal)):
                # No network has it as an input, so there is nothing to extrapolate.
                raise NnrwError(
                    f"{parameter.stated(others[0])} {objection(parameter)}; add runs that vary it"
                )
        return point

    def values(self, query: Query, outputs_each: int = 1) -> Array:
        """Return (width,) or (points, width), if training covers the query and its answer fits.

        `outputs_each` is the size of the answer to one point.
        """
        batch = self._batch(query, outputs_each)
        if not self.units:
            return self.coupling.values(query)
        parts = [kind.values(query) for kind in self.kinds]
        return np.concatenate([np.broadcast_to(x, batch + x.shape[-1:]) for x in parts], axis=-1)

    def covers(self, point: Points) -> bool:
        """Whether a model would predict this point without being told to extrapolate."""
        try:
            self.values(self.query(parameters=point))
        except NnrwError:
            return False
        return True

    def completed(self, query: Query) -> Query:
        """Return the query with a value for each parameter, in their order."""
        point = {name: query.point.get(name, one.nominal) for name, one in self.parameters.items()}
        return query._replace(point=point)

    def chain_rule(self, by_values: Array, query: Query) -> Array:
        """Turn derivatives (..., width) into those by the query's point, and then by its curve."""
        stops = np.cumsum([len(kind.density) for kind in self.kinds])
        parts = np.split(by_values, stops[:-1], axis=-1)
        columns: dict[str, Array] = {}
        for kind, part in zip(self.kinds, parts, strict=True):
            if kind.parameters.keys() & query.point.keys():
                slopes = np.split(part @ kind.derivatives(query), len(kind.parameters), axis=-1)
                columns.update(zip(kind.parameters, slopes, strict=True))
        by_curve = [] if query.q_acc is None else [parts[0] * self.coupling.varied_scales(query)]
        return np.concatenate([*(columns[name] for name in query.point), *by_curve], axis=-1)

    def _batch(self, query: Query, outputs_each: int) -> tuple[int, ...]:
        shapes = [value.shape for value in query.point.values() if type(value) is not float]
        if query.q_acc is not None and query.q_acc.ndim > 1:
            shapes.append(query.q_acc.shape[:-1])
        if not shapes:
            return ()
        if any(len(shape) > 1 or not shape[0] for shape in shapes):
            raise NnrwError("a batch is a flat list of one or more points")
        (count,) = batch = max(shapes)
        if set(shapes) - {batch, (1,)}:
            raise NnrwError("the lists that make a batch must have the same length")
        if count > (most := max(1, MAX_VALUES // max(outputs_each, self.width))):
            raise NnrwError(
                f"a batch of {count:,} points is more than the {most:,} that this call to this "
                "model can answer at once; ask for them in parts"
            )
        return batch
