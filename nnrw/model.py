"""A trained model: bands for any coupling, without torch."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnrw.arrays import Array
from nnrw.bands import Bands
from nnrw.bins import Bins
from nnrw.couplings import Couplings
from nnrw.files.couplings_file import couplings_from_mapping, couplings_to_mapping
from nnrw.files.model_file import Arrays, Header, read_model_file, write_model_file
from nnrw.files.output import PathLike
from nnrw.networks import RECIPES, Networks
from nnrw.observables import Observable
from nnrw.queries import Queries

if TYPE_CHECKING:
    from nnrw.training.torch_module import TorchModel

KIND = "shower"
BLOCK = 256
"""Curves at a time, so that a batch's work stays in the cache."""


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

    @cached_property
    def queries(self) -> Queries:
        """Turns parameters, alphaS functions and couplings files into checked curves."""
        return Queries(self.couplings)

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
        curves = self.queries.curves(alphas, scale, q_acc, extrapolate, cutoff_variation)
        return Bands(self.bins, self._ratios(self.networks.ensemble, curves))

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
        curves = self.queries.curves(alphas, scale, q_acc, extrapolate, cutoff_variation)
        return self._ratios(self.networks.central, curves) * self.bins.nominal

    def gradient(self, q_acc: ArrayLike) -> Array:
        """Return d central value / d q_acc, (..., bins, points), exactly."""
        curves = np.asarray(q_acc, float)
        shift = self.bins.widen(self.networks.central(curves))[..., None, :]
        slope = self.bins.widen(self.networks.gradient(curves))
        area = 1 + self.bins.area_shift(shift)
        quotient = (slope - (1 + shift) / area * self.bins.area_shift(slope)) / area
        return (quotient * self.bins.nominal).swapaxes(-1, -2)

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
        curves = self.queries.curves(alphas, scale, None, extrapolate, cutoff_variation)
        slopes = self.queries.formula(cutoff_variation).q_acc_gradient(alphas, scale)
        return self.gradient(curves) @ np.stack(slopes, axis=-1)

    def torch_module(
        self, *, extrapolate: bool = False, cutoff_variation: bool = False
    ) -> "TorchModel":
        """Return `central` as a differentiable `torch.nn.Module`. This alone imports torch."""
        from nnrw.training.torch_module import TorchModel

        return TorchModel(self, extrapolate, cutoff_variation)

    def _ratios(self, network: Any, curves: Array) -> Array:
        if curves.ndim > 1 and len(curves) > BLOCK:
            blocks = (curves[first : first + BLOCK] for first in range(0, len(curves), BLOCK))
            return np.concatenate([self._ratios(network, block) for block in blocks])
        shift = self.bins.widen(network(curves))
        return (shift + 1.0) / (self.bins.area_shift(shift) + 1.0)

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        header = {
            "recipe": self.networks.recipe,
            "couplings": couplings_to_mapping(self.couplings),
            "observables": [observable.to_mapping() for observable in self.bins.observables],
            "provenance": self.provenance,
        }
        bins = {name: getattr(self.bins, name) for name in Bins.ARRAYS}
        write_model_file(path, KIND, header, {**bins, **self.networks.to_arrays()})

    @classmethod
    def from_stored(cls, header: Header, arrays: Arrays) -> "Model":
        observables = [Observable.from_mapping(content) for content in header["observables"]]
        bins = Bins(observables, *(arrays[name] for name in Bins.ARRAYS))
        networks = RECIPES[header["recipe"]].from_arrays(arrays)
        couplings = couplings_from_mapping(header["couplings"])
        sizes = {len(arrays[name]) for name in Bins.ARRAYS}
        sizes.add(sum(observable.binning.size for observable in observables))
        sizes.add(bins.widen(networks.ensemble(np.ones(len(couplings.mu2)))).shape[-1])
        if len(sizes) > 1:
            raise ValueError("its arrays don't fit its histograms")
        return cls(bins, couplings, networks, header["provenance"])

    def __repr__(self) -> str:
        return (
            f"<Model: {len(self.bins.observables)} histograms, {len(self.bins)} bins, "
            f"{self.networks.replicas} replicas, {len(self.couplings.variations)} variations>"
        )


def load(path: PathLike) -> Model:
    """Open a model file."""
    return read_model_file(path, {KIND: Model.from_stored})
