"""RMSprop with early stopping by look-back, as in the k-factor paper, for all replicas at once."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array, Indices
from nnrw.base.progress import progress_bar
from nnrw.networks.perceptrons import Activation
from nnrw.networks.whitening import PointMatrix
from nnrw.training.batched import backward, forward, layers_of

LEARNING_RATE = 0.01  # the paper's
DECAY, EPSILON = 0.9, 1e-8  # the defaults of Keras, which the paper used


@dataclass(frozen=True, eq=False)
class Sample:
    """Each network's own points."""

    inputs: Array
    """(networks, points, n_in)."""
    targets: Array
    """(networks, points)."""
    whitening: PointMatrix


@torch.inference_mode()
def rmsprop(
    start: Array,
    sizes: tuple[int, ...],
    activation: Activation,
    training: Sample,
    validation: Sample,
    epochs: int,
    device: str = "cpu",
) -> tuple[Array, Indices]:
    """Descend on the training chi2; return the parameters and epoch of least validation chi2."""

    def tensor(array: Array) -> Tensor:
        return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32, device=device)

    train_inputs, train_targets = tensor(training.inputs.swapaxes(1, 2)), tensor(training.targets)
    check_inputs = tensor(validation.inputs.swapaxes(1, 2))
    check_targets, check_whitening = tensor(validation.targets), validation.whitening.map(tensor)
    chi2_gradient = training.whitening.gram().scaled(2).map(tensor)  # 2 C^-1, on the residuals

    parameters = tensor(start)
    gradient, mean_square = torch.empty_like(parameters), torch.zeros_like(parameters)
    layers, layer_gradients = layers_of(parameters, sizes), layers_of(gradient, sizes)
    best, least = parameters.clone(), parameters.new_full((len(start),), torch.inf)
    best_epoch = torch.zeros_like(least, dtype=torch.int64)

    with progress_bar(epochs, "training", "epoch") as bar:
        for epoch in range(1, epochs + 1):
            units = forward(layers, train_inputs, activation)
            seed = chi2_gradient(units[-1] - train_targets[:, None])
            deltas = backward(layers, units, seed, activation)
            for part, delta, below in zip(layer_gradients, deltas, units[:-1], strict=True):
                part[..., :-1] = delta @ below.mT
                part[..., -1] = delta.sum(2)
            mean_square.mul_(DECAY).addcmul_(gradient, gradient, value=1 - DECAY)
            parameters.addcdiv_(gradient, mean_square.sqrt().add_(EPSILON), value=-LEARNING_RATE)

            residual = forward(layers, check_inputs, activation)[-1] - check_targets[:, None]
            chi2 = check_whitening(residual).square_().sum((1, 2))
            better = chi2 < least
            torch.where(better[:, None], parameters, best, out=best)
            torch.where(better, chi2, least, out=least)
            best_epoch.masked_fill_(better, epoch)
            bar.update()
    return best.cpu().numpy().astype(float), best_epoch.cpu().numpy()
