"""A stack of small multilayer perceptrons of one shape, evaluated without torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.stored_arrays import StoredArrays
from nnrw.networks.backpropagation import backpropagate

Activation = Literal["relu", "tanh", "softplus"]


def _softplus(z: Array) -> Array:
    # Several times faster than numpy.logaddexp. Above 40, log(1 + exp(z)) is z.
    soft = np.minimum(z, 40)
    np.exp(soft, out=soft)
    soft += 1
    return np.maximum(z, np.log(soft, out=soft), out=z)


ACTIVATIONS: dict[Activation, Callable[[Array], Array]] = {  # overwrite the pre-activation z
    "relu": lambda z: np.maximum(z, 0, out=z),
    "tanh": lambda z: np.tanh(z, out=z),
    "softplus": _softplus,
}
SLOPES: dict[Activation, Callable[[Array], Array]] = {  # the derivative, from the activation
    "relu": np.sign,
    "tanh": lambda units: 1 - units**2,
    "softplus": lambda units: -np.expm1(-units),
}


@dataclass(frozen=True, eq=False)
class Perceptrons:
    """Independent networks with one linear output each."""

    weights: tuple[Array, ...]
    """Per layer, (networks, units out, units in)."""
    biases: tuple[Array, ...]
    """Per layer, (networks, units out)."""
    activation: Activation

    def __len__(self) -> int:
        return len(self.biases[0])

    @property
    def sizes(self) -> tuple[int, ...]:
        """The architecture, such as (2, 5, 3, 1)."""
        return (self.weights[0].shape[2], *(bias.shape[1] for bias in self.biases))

    def __call__(self, inputs: Array) -> Array:
        """Return the outputs (networks, points) for inputs (points, n_in) that all share."""
        return self._layer_outputs(inputs)[-1][:, 0]

    def input_gradient(self, inputs: Array) -> Array:
        """Return d output / d input, (networks, points, n_in)."""
        hidden = self._layer_outputs(inputs)[:-1]
        deltas = backpropagate(self.weights[1:], hidden, 1.0, SLOPES[self.activation])
        return (self.weights[0].swapaxes(1, 2) @ deltas[0]).swapaxes(1, 2)

    def _layer_outputs(self, inputs: Array) -> list[Array]:
        networks, width, n_in = self.weights[0].shape
        first = self.weights[0].reshape(-1, n_in) @ inputs.T  # shared inputs: one product
        layers: list[Array] = [first.reshape(networks, width, len(inputs))]
        layers[0] += self.biases[0][..., None]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            layers.append(weight @ ACTIVATIONS[self.activation](layers[-1]))
            layers[-1] += bias[..., None]
        return layers

    def select(self, which: Indices | Mask | slice) -> "Perceptrons":
        """Return some of the networks."""
        return Perceptrons(
            tuple(weight[which] for weight in self.weights),
            tuple(bias[which] for bias in self.biases),
            self.activation,
        )

    def to_arrays(self) -> dict[str, Array]:
        """Return the arrays for a model file. The activation belongs in its header."""
        return {
            f"{name}_{layer}": array
            for name, arrays in (("weights", self.weights), ("biases", self.biases))
            for layer, array in enumerate(arrays)
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], activation: Activation) -> "Perceptrons":
        """Undo `to_arrays`, ignoring other entries. Raises ValueError if they don't fit."""
        depth = sum(name.startswith("weights_") for name in arrays)
        stored = StoredArrays(arrays)
        widths: list[str | int] = [*(f"width {layer}" for layer in range(max(depth, 1))), 1]
        layers = list(enumerate(pairwise(widths)))
        return cls(
            tuple(stored.take(f"weights_{i}", "nets", n_out, n_in) for i, (n_in, n_out) in layers),
            tuple(stored.take(f"biases_{i}", "nets", n_out) for i, (_, n_out) in layers),
            activation,
        )

    @classmethod
    def from_parameters(
        cls, parameters: Array, sizes: Sequence[int], activation: Activation
    ) -> "Perceptrons":
        """Unpack rows of parameters, laid out as `layer_slices` says."""
        layers = [
            parameters[:, part].reshape(len(parameters), n_out, n_in + 1).astype(float)
            for part, n_in, n_out in layer_slices(sizes)
        ]
        return cls(
            tuple(np.ascontiguousarray(layer[..., :-1]) for layer in layers),
            tuple(np.ascontiguousarray(layer[..., -1]) for layer in layers),
            activation,
        )


def layer_slices(sizes: Sequence[int]) -> list[tuple[slice, int, int]]:
    """Return (place, n_in, n_out) of each layer in a network's flat row of parameters.

    The row holds unit after unit, each with its n_in weights and then its bias.
    """
    layers, start = [], 0
    for n_in, n_out in pairwise(sizes):
        stop = start + (n_in + 1) * n_out
        layers.append((slice(start, stop), n_in, n_out))
        start = stop
    return layers
