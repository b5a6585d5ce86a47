"""A trained model: bands at any point, without torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.base.model_file import Arrays, Header, read_model_file, write_model_file
from nnrw.base.output import PathLike
from nnrw.base.schema import checked
from nnrw.base.stored_arrays import StoredArrays
from nnrw.histograms.observables import Observable
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.couplings_file import couplings_from_mapping, couplings_to_mapping
from nnrw.inputs.curve_coverage import BLOCK
from nnrw.inputs.input import Query
from nnrw.inputs.joined import Inputs
from nnrw.inputs.parameters import Parameter, Points
from nnrw.inputs.plain_input import plain_units
from nnrw.inputs.queries import Queries
from nnrw.inputs.running.showers import SCALE_ONLY
from nnrw.model.bands import Bands
from nnrw.model.bins import Bins
from nnrw.model.storage import KIND, ShowerHeader
from nnrw.networks.networks import RECIPES, Networks

if TYPE_CHECKING:
    from nnrw.model.torch_module import TorchModel

BLOCK_VALUES = 2_000_000
"""That a block of points may give, which bounds the networks' working memory."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Give a point as `parameters` by name; `alphas` and `scale` are short for two of them.

    A parameter that is left out is at its nominal, and `q_acc` is a coupling curve in place of
    those two. Arrays make a batch. A point far outside the training range is refused unless
    `extrapolate` is set. A model whose run reweighted only above a cutoff answers only with
    `cutoff_variation`, and then gives that variation, which is not a run at that coupling.

    In a merged or NLO model, `me_scale` follows `scale` unless it is given, and `q_me`, the curve
    that matrix elements see, is `q_acc` unless it is given.
    """

    bins: Bins
    couplings: Couplings
    networks: Networks
    provenance: dict[str, Any]
    run_ratios: Array | None = None
    """(variations, 1 + replicas, bins): what the networks learned from, if that was plain separate
    runs. Fits use it."""
    plain_units: Mapping[str, float] = field(default_factory=dict)
    """The unit in which the networks take each plain parameter."""
    compensated: bool = True
    """Whether a scale factor comes with the run's compensation term, if that has one."""
    one_scale: bool = False
    """Whether `parameters` leaves out the matrix element's scale, as a fit does if that follows."""

    @property
    def compensation(self) -> Literal["included", "left out"] | None:
        """Whether predictions have Sherpa's compensation term; None for another shower."""
        shower = self.couplings.shower
        if not shower.is_sherpas:
            return None
        return "included" if self.compensated and shower.scale_scheme else "left out"

    def without_compensation(self) -> "Model":
        """Return this model with alphaS(s mu²) as the coupling, and no term that runs it back."""
        shower = self.couplings.shower
        if shower.running == SCALE_ONLY:
            raise NnrwError("the compensation term is in this run's weights, and can't be left out")
        return replace(self, compensated=False) if shower.scale_scheme else self

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.couplings, self.plain_units, self.compensated, self.one_scale)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """By name: the coupling's two, then each plain parameter that training varied."""
        return self.inputs.parameters

    @cached_property
    def queries(self) -> Queries:
        """Turns alphaS functions and couplings files into what `predict` takes."""
        return Queries(self.couplings, self.inputs)

    @cached_property
    def _outputs(self) -> int:
        return (1 + self.networks.replicas) * len(self.bins)

    def predict(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        parameters: Points | None = None,
        q_acc: ArrayLike | None = None,
        q_me: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Bands:
        """Return the central value, the band and all replicas."""
        query = self.inputs.query(
            alphas, scale, parameters, q_acc, extrapolate, cutoff_variation, q_me
        )
        values = self.inputs.values(query, self._outputs)
        return Bands(self.bins, _in_blocks(self._ensemble, values, self._outputs))

    def central(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        parameters: Points | None = None,
        q_acc: ArrayLike | None = None,
        q_me: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return the central value alone, (..., bins), which is faster."""
        query = self.inputs.query(
            alphas, scale, parameters, q_acc, extrapolate, cutoff_variation, q_me
        )
        return _in_blocks(self._central, self.inputs.values(query, len(self.bins)), self._outputs)

    def gradient(
        self,
        q_acc: ArrayLike,
        *,
        parameters: Points | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return d central value / d q_acc, (..., bins, points), exactly."""
        query = self.inputs.query(None, None, parameters, q_acc, extrapolate, cutoff_variation)
        return self.jacobian(query)[..., len(query.point) :]

    def parameter_gradient(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        parameters: Points | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return d central value / d `self.parameters`, (..., bins, parameters), exactly."""
        query = self.inputs.query(alphas, scale, parameters, None, extrapolate, cutoff_variation)
        return self.jacobian(self.inputs.completed(query))

    def jacobian(self, query: Query) -> Array:
        """Return d central value / d each number of the query: its point's, then its curve's."""
        rows = len(self.bins) + 4 * len(query.point)  # for the inputs' own slopes
        values = self.inputs.values(query, rows * self.inputs.width)
        by_values = _in_blocks(self._gradient, values, self._outputs * self.inputs.width)
        return self.inputs.chain_rule(by_values, query)

    def torch_module(
        self, *, extrapolate: bool = False, cutoff_variation: bool = False
    ) -> "TorchModel":
        """Return `central` as a differentiable `torch.nn.Module`. This alone imports torch."""
        from nnrw.model.torch_module import TorchModel

        return TorchModel(self, extrapolate, cutoff_variation)

    def _ensemble(self, values: Array) -> Array:
        outputs = self.networks.ensemble(values)
        if not self.networks.first_order:
            return self._normalised(outputs)
        shift = self.bins.widen(outputs)
        area = self.bins.area_shift(shift)
        if isinstance(area, float):
            return shift + 1.0
        # Each replica's area is taken out to first order too.
        central_area = area[..., :1, :] + 1.0
        ratio = (shift + 1.0) / central_area
        return ratio - (area - area[..., :1, :]) * (ratio[..., :1, :] / central_area)

    def _central(self, values: Array) -> Array:
        return self._normalised(self.networks.central(values)) * self.bins.nominal

    def _normalised(self, outputs: Array) -> Array:
        shift = self.bins.widen(outputs)
        return (shift + 1.0) / (self.bins.area_shift(shift) + 1.0)

    def _gradient(self, values: Array) -> Array:
        shift = self.bins.widen(self.networks.central(values))[..., None, :]
        slope = self.bins.widen(self.networks.gradient(values))
        area = 1 + self.bins.area_shift(shift)
        quotient = (slope - (1 + shift) / area * self.bins.area_shift(slope)) / area
        return (quotient * self.bins.nominal).swapaxes(-1, -2)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write the model file. Only with `force` does it replace a file of another kind."""
        header = {
            "recipe": self.networks.recipe,
            "couplings": couplings_to_mapping(self.couplings),
            "observables": [observable.to_mapping() for observable in self.bins.observables],
            "provenance": self.provenance,
            "plain_units": dict(self.plain_units),
            "smooth": self.couplings.smooth,
            "compensated": self.compensated,
        }
        arrays = {name: getattr(self.bins, name) for name in Bins.ARRAYS}
        if self.run_ratios is not None:
            arrays["run_ratios"] = self.run_ratios
        write_model_file(path, KIND, header, {**arrays, **self.networks.to_arrays()}, force)

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> "Model":
        content = checked(header, ShowerHeader)
        observables = list(map(Observable.from_record, content.observables))
        couplings = replace(couplings_from_mapping(content.couplings), smooth=content.smooth)
        units = content.plain_units
        if list(units) != list(plain_units(couplings)):
            raise ValueError("its networks don't take the parameters that it was trained on")
        curves = 1 + couplings.varies_matrix_element
        stored = StoredArrays(arrays, values=curves * len(couplings.mu2) + len(units))
        bins = Bins.from_stored(observables, stored)
        stored.lengths["trained bins"] = int(bins.trained.sum())
        networks = RECIPES[content.recipe].from_stored(stored, len(couplings.variations))
        shape = len(couplings.variations), 1 + networks.replicas, len(bins)
        run_ratios = stored.take("run_ratios", *shape) if "run_ratios" in arrays else None
        return cls(
            bins, couplings, networks, content.provenance, run_ratios, units, content.compensated
        )

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.bins.observables)} histograms, {len(self.bins)} bins, "
            f"{self.networks.replicas} replicas, {len(self.couplings.variations)} variations>"
        )


def _in_blocks(function: Callable[[Array], Array], values: Array, outputs_each: int) -> Array:
    if values.ndim == 1 or len(values) <= (rows := min(BLOCK, BLOCK_VALUES // outputs_each + 1)):
        return function(values)
    head = function(values[:rows])
    result = np.empty((len(values), *head.shape[1:]))
    result[:rows] = head
    for first in range(rows, len(values), rows):
        result[first : first + rows] = function(values[first : first + rows])
    return result


def load(path: PathLike) -> Model:
    """Open a model file."""
    return read_model_file(path, {KIND: Model.from_stored})
