"""The inputs that a run varied, side by side. Every query of a model goes through here."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import MAX_VALUES, Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.coupling_input import CouplingInput
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, SCALE, Couplings
from nnrw.inputs.coverage import objection
from nnrw.inputs.input import Input, Query
from nnrw.inputs.matrix_element_input import MatrixElementInput
from nnrw.inputs.parameters import Interval, Points, named_values
from nnrw.inputs.plain_input import PlainInput, plain_units


class Inputs:
    """The shower's curve comes first, then that of any matrix element, then plain parameters."""

    def __init__(
        self,
        couplings: Couplings,
        units: Mapping[str, float] | None = None,
        compensated: bool = True,
        one_scale: bool = False,
    ) -> None:
        """`units` are those of a trained model's plain parameters.

        With `one_scale`, `parameters` leaves out the matrix element's scale.
        """
        self.units = plain_units(couplings) if units is None else units
        self._known, self._compensated = couplings.parameters, compensated
        self.coupling = CouplingInput(couplings, compensated)
        self.kinds: list[Input] = [self.coupling]
        self._varies_matrix_element = couplings.varies_matrix_element
        if self._varies_matrix_element:
            self.kinds.append(MatrixElementInput(couplings))
        if self.units:
            self.kinds.append(PlainInput(couplings, self.units))
        self.movable = {n: one for kind in self.kinds for n, one in kind.parameters.items()}
        """The parameters that a query can move."""
        hidden = ME_SCALE.name if one_scale else None
        self.parameters = {name: one for name, one in self.movable.items() if name != hidden}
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
        q_me: ArrayLike | None = None,
    ) -> Query:
        """Take the arguments of a model's calls."""
        point = {} if alphas is None else {ALPHAS.name: ALPHAS.checked(alphas)}
        if scale is not None:
            point[SCALE.name] = SCALE.checked(scale)
        if parameters is not None or self._varies_matrix_element:
            given = named_values(self._known, [*point.items(), *(parameters or {}).items()])
            point = self._point(given)
        if q_me is not None and not self._varies_matrix_element:
            raise NnrwError("the model's process has no power of alphaS, and so takes no q_me")
        curves = None if q_acc is None else np.asarray(q_acc, float)
        q_me = None if q_me is None else np.asarray(q_me, float)
        return Query(point, curves, extrapolate, cutoff_variation, q_me)

    def followed(self, point: Points) -> Points:
        """Move the matrix element's scale with the shower's, unless the point gives both."""
        if not self._varies_matrix_element or SCALE.name not in point or ME_SCALE.name in point:
            return point
        ratio = self._known[ME_SCALE.name].nominal / self._known[SCALE.name].nominal
        return {**point, ME_SCALE.name: point[SCALE.name] * ratio}

    def _point(self, given: Points) -> dict[str, Any]:
        """Return the checked values of the parameters that can move."""
        point, known = {}, self._known
        numbers = {name: known[name].checked(value) for name, value in given.items()}
        for name, checked in self.followed(numbers).items():
            parameter = known[name]
            if name in self.movable:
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
        curve = self.coupling.values(query)
        if len(self.kinds) == 1:
            return curve
        if self._varies_matrix_element and self._has_one_curve(query):
            query = query._replace(q_acc=curve)  # which spares the formula's second call
        parts = [curve, *(kind.values(query) for kind in self.kinds[1:])]
        return np.concatenate([np.broadcast_to(x, batch + x.shape[-1:]) for x in parts], axis=-1)

    def _has_one_curve(self, query: Query) -> bool:
        """Whether the matrix element's scale has moved as the shower's has."""
        if query.q_acc is not None or query.q_me is not None or not self._compensated:
            return False
        scale, me_scale = (self._known[one.name] for one in (SCALE, ME_SCALE))
        moved = (query.point.get(one.name, one.nominal) / one.nominal for one in (scale, me_scale))
        return np.array_equal(*moved)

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
        columns: dict[str, Any] = dict.fromkeys(query.point, 0.0)
        for kind, part in zip(self.kinds, parts, strict=True):
            if moved := kind.parameters.keys() & query.point.keys():
                slopes = np.split(part @ kind.derivatives(query), len(kind.parameters), axis=-1)
                by_name = dict(zip(kind.parameters, slopes, strict=True))
                columns |= {name: columns[name] + by_name[name] for name in moved}
        if query.q_acc is None:
            return np.concatenate([*columns.values()], axis=-1)
        by_curve = parts[0] * self.coupling.varied_scales(query)
        if self._varies_matrix_element and query.q_me is None:
            by_curve += parts[1]
        return np.concatenate([*columns.values(), by_curve], axis=-1)

    def _batch(self, query: Query, outputs_each: int) -> tuple[int, ...]:
        shapes = [value.shape for value in query.point.values() if type(value) is not float]
        for curves in query.q_acc, query.q_me:
            if curves is not None and curves.ndim > 1:
                shapes.append(curves.shape[:-1])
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
