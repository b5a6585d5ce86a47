"""The networks of all trained bins, evaluated without torch.

Both kinds map curves (..., points) to `<w>_b - 1`, which keeps the nominal exact.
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

    def central(self, q_acc: Array) -> Array:
        """Return (..., bins)."""
        return self._link(self.hidden(q_acc).dot(self._central_weights))

    def ensemble(self, q_acc: Array) -> Array:
        """Return (..., 1 + replicas, bins): the central value, then each replica."""
        output = self.hidden(q_acc).astype(np.float32).dot(self._flat_weights)
        return self._link(output.astype(float).reshape(q_acc.shape[:-1] + self.weights.shape[1:]))

    def gradient(self, q_acc: Array) -> Array:
        """Return d central / d q_acc, (..., points, bins)."""
        slope = np.where(self.logarithmic, 1 + self.central(q_acc), 1)
        return self.hidden.jacobian(q_acc) @ self._central_weights * slope[..., None, :]

    def to_arrays(self) -> Arrays:
        layer = {field.name: getattr(self.hidden, field.name) for field in _LAYER_FIELDS}
        return {**layer, "weights": self.weights, "logarithmic": self.logarithmic}

    @classmethod
    def from_stored(cls, stored: StoredArrays, variations: int) -> "DefaultNetworks":
        hidden = HiddenLayer(
            stored.take("pooling", "points", "pools", low=0),
            stored.take("metric", "pools", low=0),
            stored.take("frequencies", "pools", "waves"),
            stored.take("phases", "waves"),
            stored.take("centres", "pools", variations),
            stored.take("sharpness", variations, low=0),
        )
        if not np.allclose(hidden.pooling.sum(axis=0), 1):
            raise ValueError("its array 'pooling' does not hold averages")
        units = stored.lengths["pools"] + stored.lengths["waves"] + variations
        weights = stored.take("weights", units, 1 + _replicas(stored), "trained bins")
        return cls(hidden, weights, stored.take("logarithmic", "trained bins", dtype=bool))


_LAYER_FIELDS = dataclasses.fields(HiddenLayer)


@dataclass(frozen=True, eq=False)
class PaperNetworks:
    """The paper's ReLU network for each replica of each bin. Their mean predicts."""

    sampling: Array
    """(points, inputs): takes a curve to the network's own number of inputs."""
    perceptrons: Perceptrons
    """Replica after replica, each with all its bins."""
    replicas: int

    recipe = "paper"

    def central(self, q_acc: Array) -> Array:
        return self.ensemble(q_acc)[..., 0, :]

    def ensemble(self, q_acc: Array) -> Array:
        outputs = self.perceptrons(np.atleast_2d(q_acc @ self.sampling)).T - 1
        replicas = outputs.reshape(*q_acc.shape[:-1], self.replicas, -1)
        return np.concatenate([replicas.mean(-2, keepdims=True), replicas], -2)

    def gradient(self, q_acc: Array) -> Array:
        slopes = self.perceptrons.input_gradient(np.atleast_2d(q_acc @ self.sampling))
        mean = slopes.reshape(self.replicas, -1, *slopes.shape[1:]).mean(0) @ self.sampling.T
        return np.moveaxis(mean, 0, -1).reshape(*q_acc.shape, -1)

    def to_arrays(self) -> Arrays:
        own = {"sampling": self.sampling, "replicas": np.array(self.replicas)}
        return {**own, **self.perceptrons.to_arrays()}

    @classmethod
    def from_stored(cls, stored: StoredArrays, variations: int) -> "PaperNetworks":
        perceptrons, replicas = Perceptrons.from_arrays(stored.arrays, "relu"), _replicas(stored)
        stored.take("replicas", dtype=int, low=replicas, high=replicas)
        if len(perceptrons) != replicas * stored.lengths["trained bins"]:
            raise ValueError("its networks don't fit its histograms")
        sampling = stored.take("sampling", "points", perceptrons.sizes[0], low=0)
        if not np.allclose(sampling.sum(axis=0), 1):
            raise ValueError("its array 'sampling' does not hold averages")
        return cls(sampling, perceptrons, replicas)


def _replicas(stored: StoredArrays) -> int:
    if stored.lengths["replicas"] < 2:
        raise ValueError("it has one replica, and so no band")
    return stored.lengths["replicas"]


Networks = DefaultNetworks | PaperNetworks
RECIPES: dict[str, type[Networks]] = {"default": DefaultNetworks, "paper": PaperNetworks}
