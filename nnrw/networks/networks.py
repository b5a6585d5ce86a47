"""The networks of all trained bins, evaluated without torch.

Both kinds map the inputs' values (..., values) to `<w>_b - 1`, which keeps the nominal exact.
"""

import dataclasses
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.model_file import Arrays
from nnrw.base.stored_arrays import StoredArrays
from nnrw.networks.hidden_layer import HiddenLayer
from nnrw.networks.perceptrons import Perceptrons


@dataclass(frozen=True, eq=False)
class DefaultNetworks:
    """One shared hidden layer, and output weights for each bin and replica."""

    hidden: HiddenLayer
    weights: Array
    """(units, 1 + replicas, bins) in single precision: the central network, then each replica."""
    logarithmic: Mask
    """Where the output is log <w>. Elsewhere it is <w> - 1, which may change sign."""
    first_order: bool = True
    """Whether replicas leave the central value along its tangent. Through the exponential, as in
    the first release, their spread would depend on the skew of twenty draws."""

    recipe = "default"

    @property
    def replicas(self) -> int:
        return self.weights.shape[1] - 1

    @cached_property
    def _central_weights(self) -> Array:
        return self.weights[:, 0].astype(float)  # minimisers take differences of central values

    @cached_property
    def _flat_weights(self) -> Array:
        return self.weights.reshape(len(self.weights), -1)

    @cached_property
    def _all_logarithmic(self) -> bool:
        return bool(self.logarithmic.all())

    def _link(self, output: Array) -> Array:
        if self._all_logarithmic:
            return np.expm1(output)
        return np.expm1(output, out=output, where=self.logarithmic)

    def central(self, values: Array) -> Array:
        """Return (..., bins)."""
        return self._link(self.hidden(values).dot(self._central_weights))

    def ensemble(self, values: Array) -> Array:
        """Return (..., 1 + replicas, bins): the central value, then each replica."""
        output = self.hidden(values).astype(np.float32).dot(self._flat_weights)
        output = output.astype(float).reshape(values.shape[:-1] + self.weights.shape[1:])
        if not self.first_order:
            return self._link(output)
        shift = self._link(output[..., :1, :].copy())
        output -= output[..., :1, :].copy()
        output *= 1.0 + shift * self.logarithmic
        output += shift
        return output

    def gradient(self, values: Array) -> Array:
        """Return d central / d values, (..., values, bins)."""
        slope = np.where(self.logarithmic, 1 + self.central(values), 1)
        return self.hidden.jacobian(values) @ self._central_weights * slope[..., None, :]

    def to_arrays(self) -> Arrays:
        layer = {field.name: getattr(self.hidden, field.name) for field in _LAYER_FIELDS}
        link = {"logarithmic": self.logarithmic, "first_order": np.array(self.first_order)}
        return {**layer, "weights": self.weights, **link}

    @classmethod
    def from_stored(cls, stored: StoredArrays, variations: int) -> "DefaultNetworks":
        hidden = HiddenLayer(
            stored.take("averaging", "values", "features", low=0),
            stored.take("metric", "features", low=0),
            stored.take("frequencies", "features", "Fourier features"),
            stored.take("phases", "Fourier features"),
            stored.take("centres", "features", variations),
            stored.take("sharpness", variations, low=0),
            stored.take(
                "pairs",
                2,
                "products",
                dtype=int,
                low=0,
                high=stored.lengths["features"] - 1,
                empty=True,
            ),
        )
        if np.any(np.abs(hidden.averaging.sum(axis=0) - 0.75) > 0.25 + 1e-6):
            raise ValueError("its array 'averaging' does not hold averages")
        units = variations + sum(
            stored.lengths[kind] for kind in ("features", "Fourier features", "products")
        )
        weights = stored.take("weights", units, 1 + _replicas(stored), "trained bins")
        logarithmic = stored.take("logarithmic", "trained bins", dtype=bool)
        first_order = "first_order" in stored.arrays and stored.take("first_order", dtype=bool)
        return cls(hidden, weights, logarithmic, bool(first_order))


_LAYER_FIELDS = dataclasses.fields(HiddenLayer)


@dataclass(frozen=True, eq=False)
class PaperNetworks:
    """The paper's ReLU network for each replica of each bin. Their mean predicts."""

    sampling: Array
    """(values, inputs): takes the values to the network's own number of inputs."""
    perceptrons: Perceptrons
    """Replica after replica, each with all its bins."""
    replicas: int

    recipe = "paper"
    first_order = False

    def central(self, values: Array) -> Array:
        return self.ensemble(values)[..., 0, :]

    def ensemble(self, values: Array) -> Array:
        outputs = self.perceptrons(np.atleast_2d(values @ self.sampling)).T - 1
        replicas = outputs.reshape(*values.shape[:-1], self.replicas, -1)
        return np.concatenate([replicas.mean(-2, keepdims=True), replicas], -2)

    def gradient(self, values: Array) -> Array:
        slopes = self.perceptrons.input_gradient(np.atleast_2d(values @ self.sampling))
        mean = slopes.reshape(self.replicas, -1, *slopes.shape[1:]).mean(0) @ self.sampling.T
        return np.moveaxis(mean, 0, -1).reshape(*values.shape, -1)

    def to_arrays(self) -> Arrays:
        own = {"sampling": self.sampling, "replicas": np.array(self.replicas)}
        return {**own, **self.perceptrons.to_arrays()}

    @classmethod
    def from_stored(cls, stored: StoredArrays, variations: int) -> "PaperNetworks":
        perceptrons, replicas = Perceptrons.from_arrays(stored.arrays, "relu"), _replicas(stored)
        stored.take("replicas", dtype=int, low=replicas, high=replicas)
        if len(perceptrons) != replicas * stored.lengths["trained bins"]:
            raise ValueError("its networks don't fit its histograms")
        sampling = stored.take("sampling", "values", perceptrons.sizes[0], low=0)
        if not np.allclose(sampling.sum(axis=0), 1):
            raise ValueError("its array 'sampling' does not hold averages")
        return cls(sampling, perceptrons, replicas)


def _replicas(stored: StoredArrays) -> int:
    if stored.lengths["replicas"] < 2:
        raise ValueError("it has one replica, and so no band")
    return stored.lengths["replicas"]


Networks = DefaultNetworks | PaperNetworks
RECIPES: dict[str, type[Networks]] = {"default": DefaultNetworks, "paper": PaperNetworks}
