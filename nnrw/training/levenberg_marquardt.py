"""Levenberg-Marquardt for many small networks at once, each with a Gaussian prior of its own."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array, Indices
from nnrw.base.progress import progress_bar
from nnrw.networks.perceptrons import Activation
from nnrw.networks.whitening import PointMatrix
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
    whitening: PointMatrix
    gain: float
    exponential: bool


@dataclass(frozen=True, eq=False)
class Minima:
    """Where each network ended."""

    parameters: Array
    cost: Array
    """chi2 plus the prior's term."""
    steps: Indices
    hessian: Array
    """Gauss-Newton's J J^T, with the parameters in units of their prior widths."""


@torch.inference_mode()
def levenberg_marquardt(
    problem: LeastSquares,
    targets: Array,
    start: Array,
    prior_means: Array,
    prior_widths: Array,
    max_steps: int,
    device: str = "cpu",
) -> Minima:
    """Minimise chi2 + |(parameters - prior_means) / prior_widths|² for each row of `targets`."""

    def tensor(array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=device)

    inputs, whiten = tensor(problem.inputs.T).contiguous(), problem.whitening.map(tensor)
    parameters, wanted, prior_mean = tensor(start), tensor(targets), tensor(prior_means)
    precision = tensor(prior_widths).pow(-2).expand_as(parameters)
    networks, count = parameters.shape

    def expand(index: Tensor, trial: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the cost, and half its gradient and Gauss-Newton Hessian without the prior."""
        layers = layers_of(trial, problem.sizes)
        units = forward(layers, inputs.expand(len(trial), -1, -1), problem.activation)
        value = problem.gain * units[-1]
        slope = problem.gain * (value.exp_() if problem.exponential else torch.ones_like(value))
        pulls = whiten(value - wanted[index, None])
        if whiten.correlated:
            derivatives = whiten(jacobian(layers, units, slope, problem.activation))
        else:  # a diagonal matrix can go into the seed, which saves a pass over the Jacobian
            derivatives = jacobian(layers, units, whiten(slope), problem.activation)
        prior = (trial - prior_mean[index]).square() * precision[index]
        cost = pulls.square().sum((1, 2)) + prior.sum(1)
        return cost, (pulls @ derivatives.mT)[:, 0], derivatives @ derivatives.mT

    block = max(BLOCK_ELEMENTS // (count * targets.shape[1]), 1) if inputs.is_cpu else networks
    live = torch.arange(networks, device=device)
    expansions = [expand(index, parameters[index]) for index in live.split(block)]
    cost, gradient, hessian = (torch.cat(parts) for parts in zip(*expansions, strict=True))
    # Damping is in units of the prior, and starts high enough to keep the first steps short.
    damping = 0.01 * (hessian.diagonal(dim1=1, dim2=2) / precision).amax(1)
    steps = torch.zeros_like(live)
    recent = deque([cost.clone()], maxlen=PATIENCE + 1)

    with progress_bar(max_steps, "training", "step") as bar:
        for _ in range(max_steps):
            for index in live.split(block):
                own, own_precision, matrix = parameters[index], precision[index], hessian[index]
                descent = -gradient[index] - (own - prior_mean[index]) * own_precision
                damping_term = damping[index, None] * own_precision
                matrix.diagonal(dim1=1, dim2=2).add_(own_precision + damping_term)
                factor, _ = torch.linalg.cholesky_ex(matrix)  # a failure is a rejected step
                step = torch.cholesky_solve(descent[..., None], factor)[..., 0]
                trial = own + step
                new_cost, new_gradient, new_hessian = expand(index, trial)
                reduction = cost[index] - new_cost
                gain_ratio = reduction / (step * (descent + damping_term * step)).sum(1)
                accepted = reduction > 0
                # Nielsen's rule: the damping falls as the reduction nears the predicted one.
                relaxed = (1 - (2 * gain_ratio - 1) ** 3).clamp(min=0.2)
                damping[index] *= torch.where(accepted, relaxed, 4)
                moved = index[accepted]
                parameters[moved], cost[moved] = trial[accepted], new_cost[accepted]
                gradient[moved], hessian[moved] = new_gradient[accepted], new_hessian[accepted]
            steps[live] += 1
            recent.append(cost.clone())
            if len(recent) > PATIENCE:
                live = live[(recent[0] - cost)[live] > TOLERANCE]
            bar.update()
            if not len(live):
                break

    scale = precision.rsqrt()
    hessian *= scale[:, :, None] * scale[:, None]
    results = (result.cpu().numpy() for result in (parameters, cost, steps, hessian))
    return Minima(*map(np.asarray, results))
