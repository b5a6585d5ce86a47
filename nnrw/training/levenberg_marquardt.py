"""Levenberg-Marquardt for many small networks at once, each with a Gaussian prior of its own."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array, Indices
from nnrw.base.progress import progress_bar
from nnrw.networks.perceptrons import Activation
from nnrw.training.batched import forward, jacobian, layers_of

PATIENCE, TOLERANCE = 8, 1.0  # a network is done when this many steps gained less chi2 than this
BLOCK_ELEMENTS = 1 << 19  # Jacobians of this many numbers stay in the cache


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The function `gain * network` or its exponential, and the errors of the data."""

    sizes: tuple[int, ...]
    activation: Activation
    inputs: Array
    """(points, n_in)."""
    whitening: Array
    """Turns residuals into pulls: 1 / error per point, or the inverse Cholesky factor."""
    gain: float
    exponential: bool


@dataclass(frozen=True, eq=False)
class Minima:
    """Where each network ended."""

    parameters: Array
    cost: Array
    """chi2 plus the prior's term."""
    steps: Indices
    curvature: Array
    """J J^T, with the parameters in units of their prior widths."""


@torch.inference_mode()
def levenberg_marquardt(
    problem: LeastSquares,
    targets: Array,
    start: Array,
    anchors: Array,
    widths: Array,
    max_steps: int,
    device: str = "cpu",
) -> Minima:
    """Minimise chi2 + |(parameters - anchors) / widths|² for each row of `targets`."""

    def tensor(array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=device)

    inputs, whitening = tensor(problem.inputs.T).contiguous(), tensor(problem.whitening)
    parameters, wanted, anchor = tensor(start), tensor(targets), tensor(anchors)
    precision = tensor(widths).pow(-2).expand_as(parameters)
    networks, count = parameters.shape

    def expand(index: Tensor, trial: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the cost, and half its gradient and Gauss-Newton curvature without the prior."""
        layers = layers_of(trial, problem.sizes)
        units = forward(layers, inputs.expand(len(trial), -1, -1), problem.activation)
        value = problem.gain * units[-1]
        slope = problem.gain * (value.exp_() if problem.exponential else torch.ones_like(value))
        residual = value - wanted[index, None]
        if whitening.ndim == 1:
            pulls = residual * whitening
            derivatives = jacobian(layers, units, slope * whitening, problem.activation)
        else:
            pulls = residual @ whitening.T
            derivatives = jacobian(layers, units, slope, problem.activation) @ whitening.T
        prior = (trial - anchor[index]).square() * precision[index]
        cost = pulls.square().sum((1, 2)) + prior.sum(1)
        return cost, (pulls @ derivatives.mT)[:, 0], derivatives @ derivatives.mT

    block = max(BLOCK_ELEMENTS // (count * targets.shape[1]), 1) if inputs.is_cpu else networks
    live = torch.arange(networks, device=device)
    expansions = [expand(index, parameters[index]) for index in live.split(block)]
    cost, gradient, curvature = (torch.cat(parts) for parts in zip(*expansions, strict=True))
    # Damping is in units of the prior, and starts high enough to keep the first steps short.
    damping = 0.01 * (curvature.diagonal(dim1=1, dim2=2) / precision).amax(1)
    steps = torch.zeros_like(live)
    recent = deque([cost.clone()], maxlen=PATIENCE + 1)

    with progress_bar(max_steps, "training", "step") as bar:
        for _ in range(max_steps):
            for index in live.split(block):
                own, stiffness, matrix = parameters[index], precision[index], curvature[index]
                downhill = -gradient[index] - (own - anchor[index]) * stiffness
                brake = damping[index, None] * stiffness
                matrix.diagonal(dim1=1, dim2=2).add_(stiffness + brake)
                factor, _ = torch.linalg.cholesky_ex(matrix)  # a failure is a rejected step
                move = torch.cholesky_solve(downhill[..., None], factor)[..., 0]
                trial = own + move
                new_cost, new_gradient, new_curvature = expand(index, trial)
                gain = cost[index] - new_cost
                quality = gain / (move * (downhill + brake * move)).sum(1)
                good = gain > 0
                # Nielsen's rule: relax the damping as far as the quadratic model held.
                damping[index] *= torch.where(good, (1 - (2 * quality - 1) ** 3).clamp(min=0.2), 4)
                moved = index[good]
                parameters[moved], cost[moved] = trial[good], new_cost[good]
                gradient[moved], curvature[moved] = new_gradient[good], new_curvature[good]
            steps[live] += 1
            recent.append(cost.clone())
            if len(recent) > PATIENCE:
                live = live[(recent[0] - cost)[live] > TOLERANCE]
            bar.update()
            if not len(live):
                break

    scale = precision.rsqrt()
    curvature *= scale[:, :, None] * scale[:, None]
    results = (result.cpu().numpy() for result in (parameters, cost, steps, curvature))
    return Minima(*map(np.asarray, results))
