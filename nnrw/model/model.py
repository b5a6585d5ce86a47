"""A trained model: bands for any coupling, without torch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.base.model_file import Arrays, Header, read_model_file, write_model_file
from nnrw.base.output import PathLike
from nnrw.base.stored_arrays import StoredArrays
from nnrw.histograms.observables import Observable
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.couplings_file import couplings_from_mapping, couplings_to_mapping
from nnrw.inputs.coverage import BLOCK
from nnrw.inputs.queries import Queries
from nnrw.model.bands import Bands
from nnrw.model.bins import Bins
from nnrw.networks.networks import RECIPES, Networks

if TYPE_CHECKING:
    from nnrw.model.torch_module import TorchModel

KIND = "shower"
BLOCK_VALUES = 2_000_000
"""That a block of curves may give, which bounds the networks' working memory."""


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Give a point as `alphas` and `scale`, which default to the nominal's, or as `q_acc`.

    Arrays of them make a batch. A point far outside the training range is refused unless
    `extrapolate` is set. A model whose run reweighted only above a cutoff answers only with
    `cutoff_variation`, and then gives that variation, which is not a run at that coupling.
    """

    bins: Bins
    couplings: Couplings
    networks: Networks
    provenance: dict[str, Any]
    run_ratios: Array | None = None
    """(variations, 1 + replicas, bins): what the networks learned from, if that was plain separate
    runs. Fits use it."""

    @cached_property
    def queries(self) -> Queries:
        """Turns parameters, alphaS functions and couplings files into checked curves."""
        return Queries(self.couplings)

    @cached_property
    def _outputs(self) -> int:
        return (1 + self.networks.replicas) * len(self.bins)

    def predict(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        q_acc: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Bands:
        """Return the central value, the band and all replicas."""
        size = self._outputs
        curves = self.queries.curves(alphas, scale, q_acc, extrapolate, cutoff_variation, size)
        return Bands(self.bins, _in_blocks(self._ensemble, curves, size))

    def central(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        q_acc: ArrayLike | None = None,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return the central value alone, (..., bins), which is faster."""
        size = len(self.bins)
        curves = self.queries.curves(alphas, scale, q_acc, extrapolate, cutoff_variation, size)
        return _in_blocks(self._central, curves, self._outputs)

    def gradient(
        self, q_acc: ArrayLike, *, extrapolate: bool = False, cutoff_variation: bool = False
    ) -> Array:
        """Return d central value / d q_acc, (..., bins, points), exactly."""
        run = self.couplings
        size = len(self.bins) * len(run.mu2)
        curves = self.queries.curves(None, None, q_acc, extrapolate, cutoff_variation, size)
        gradient = _in_blocks(self._gradient, curves, self._outputs * len(run.mu2))
        if run.is_cut_off and cutoff_variation:
            gradient[..., run.mu2 < run.shower.reweight_cutoff] = 0
        return gradient

    def parameter_gradient(
        self,
        alphas: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        *,
        extrapolate: bool = False,
        cutoff_variation: bool = False,
    ) -> Array:
        """Return d central value / d (alphas, scale), (..., bins, 2), exactly."""
        alphas = self.couplings.alphas_mz if alphas is None else alphas
        scale = self.couplings.scale if scale is None else scale
        size = (len(self.bins) + 8) * len(self.couplings.mu2)  # 8 for the curves' own slopes
        curves = self.queries.curves(alphas, scale, None, extrapolate, cutoff_variation, size)
        slopes = self.queries.formula(cutoff_variation).q_acc_gradient(alphas, scale)
        return self.gradient(curves, extrapolate=True, cutoff_variation=True) @ np.stack(
            slopes, axis=-1
        )

    def torch_module(
        self, *, extrapolate: bool = False, cutoff_variation: bool = False
    ) -> "TorchModel":
        """Return `central` as a differentiable `torch.nn.Module`. This alone imports torch."""
        from nnrw.model.torch_module import TorchModel

        return TorchModel(self, extrapolate, cutoff_variation)

    def _ensemble(self, curves: Array) -> Array:
        return self._normalised(self.networks.ensemble(curves))

    def _central(self, curves: Array) -> Array:
        return self._normalised(self.networks.central(curves)) * self.bins.nominal

    def _normalised(self, outputs: Array) -> Array:
        shift = self.bins.widen(outputs)
        return (shift + 1.0) / (self.bins.area_shift(shift) + 1.0)

    def _gradient(self, curves: Array) -> Array:
        shift = self.bins.widen(self.networks.central(curves))[..., None, :]
        slope = self.bins.widen(self.networks.gradient(curves))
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
        }
        arrays = {name: getattr(self.bins, name) for name in Bins.ARRAYS}
        if self.run_ratios is not None:
            arrays["run_ratios"] = self.run_ratios
        write_model_file(path, KIND, header, {**arrays, **self.networks.to_arrays()}, force)

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> "Model":
        observables = [Observable.from_mapping(content) for content in header["observables"]]
        couplings = couplings_from_mapping(header["couplings"])
        stored = StoredArrays(arrays, points=len(couplings.mu2))
        bins = Bins.from_stored(observables, stored)
        stored.lengths["trained bins"] = int(bins.trained.sum())
        networks = RECIPES[header["recipe"]].from_stored(stored, len(couplings.variations))
        shape = len(couplings.variations), 1 + networks.replicas, len(bins)
        run_ratios = stored.take("run_ratios", *shape) if "run_ratios" in arrays else None
        return cls(bins, couplings, networks, header["provenance"], run_ratios)

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.bins.observables)} histograms, {len(self.bins)} bins, "
            f"{self.networks.replicas} replicas, {len(self.couplings.variations)} variations>"
        )


def _in_blocks(function: Callable[[Array], Array], curves: Array, values_each: int) -> Array:
    if curves.ndim == 1 or len(curves) <= (rows := min(BLOCK, BLOCK_VALUES // values_each + 1)):
        return function(curves)
    head = function(curves[:rows])
    result = np.empty((len(curves), *head.shape[1:]))
    result[:rows] = head
    for first in range(rows, len(curves), rows):
        result[first : first + rows] = function(curves[first : first + rows])
    return result


def load(path: PathLike) -> Model:
    """Open a model file."""
    return read_model_file(path, {KIND: Model.from_stored})
