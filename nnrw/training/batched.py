"""Forward and backward passes of many small smooth networks, one per row of parameters."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nnrw.networks.backpropagation import backpropagate
from nnrw.networks.perceptrons import Activation, layer_slices

ACTIVATIONS = {  # in place, and twice as fast on a CPU as torch's own tanh and softplus
    "tanh": lambda z: z.mul_(2).sigmoid_().mul_(2).sub_(1),
    "softplus": lambda z: z.exp_().add_(1).log_(),
}
SLOPES = {  # the derivative, from the activation
    "tanh": lambda units: units.square().neg_().add_(1),
    "softplus": lambda units: units.neg().exp_().neg_().add_(1),
}


def layers_of(parameters: Tensor, sizes: Sequence[int]) -> list[Tensor]:
    """Return a view (networks, n_out, n_in + 1) of each layer; the last column is the bias."""
    return [
        parameters[:, place].view(-1, n_out, n_in + 1) for place, n_in, n_out in layer_slices(sizes)
    ]


def forward(layers: list[Tensor], inputs: Tensor, activation: Activation) -> list[Tensor]:
    """Return the inputs (networks, n_in, points) and then each layer's activations."""
    units = [inputs]
    for layer in layers:
        z = torch.baddbmm(layer[..., -1:], layer[..., :-1], units[-1])
        units.append(z if layer is layers[-1] else ACTIVATIONS[activation](z))
    return units


def backward(
    layers: list[Tensor], units: list[Tensor], seed: Tensor, activation: Activation
) -> list[Tensor]:
    """Return `seed` times d output / d pre-activation, layer by layer."""
    weights = [layer[..., :-1] for layer in layers[1:]]
    return backpropagate(weights, units[1:-1], seed, SLOPES[activation])


def jacobian(
    layers: list[Tensor], units: list[Tensor], seed: Tensor, activation: Activation
) -> Tensor:
    """Return `seed` times d output / d parameters, (networks, parameters, points)."""
    counts = [layer[0].numel() for layer in layers]
    result = seed.new_empty((len(seed), sum(counts), seed.shape[-1]))
    deltas = backward(layers, units, seed, activation)
    for part, delta, below in zip(result.split(counts, 1), deltas, units[:-1], strict=True):
        by_unit = part.unflatten(1, (delta.shape[1], -1))
        torch.mul(delta[:, :, None], below[:, None], out=by_unit[:, :, :-1])
        by_unit[:, :, -1] = delta
    return result
