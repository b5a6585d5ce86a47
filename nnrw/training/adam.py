"""Adam on the squared loss, for a block of networks with one hidden layer of ReLUs.

The network index comes last in every tensor, so each layer's work is one long vector operation,
and the shared inputs make the first layer a single matrix product.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam  # the function, as the class costs more than a small step does

LEARNING_RATE = 1e-4  # the paper's; the other settings are torch's defaults
NEGLIGIBLE = 1e-30  # a little above the subnormal numbers of single precision
_SETTINGS: dict[str, Any] = {
    "lr": LEARNING_RATE, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0,
    "amsgrad": False, "maximize": False, "fused": True,
}  # fmt: skip


def adam_steps(
    state: Tensor, inputs: Tensor, targets: Tensor, mask: Tensor, steps: range, loss_target: float
) -> Tensor:
    """Take these steps in place and return each network's loss.

    `state` (3, parameters, networks) holds the parameters and Adam's two moments. The parameters
    are the hidden layer as (n_in + 1, hidden), the output weights and the output bias. `inputs`
    (points, n_in + 1) ends in a column of ones; `targets` and `mask` are (points, networks).
    A network that reaches `loss_target` keeps the parameters that it had at that step.
    """
    parameters, mean, mean_square = state
    points, networks = targets.shape
    columns = inputs.shape[1]
    hidden = (len(parameters) - 1) // (columns + 1)
    gradient = torch.empty_like(parameters)
    (w1, w2, b2), (d_w1, d_w2, d_b2) = (
        (flat[: columns * hidden].view(columns, -1), flat[columns * hidden : -1], flat[-1])
        for flat in (parameters, gradient)
    )
    units, scratch = inputs.new_empty((2, points, hidden, networks))
    flat_units, transposed = units.view(points, -1), inputs.T.contiguous()
    residual = torch.empty_like(targets)
    per_unit = residual[:, None]
    twice_mask = 2 * mask  # the residual then is d loss / d output
    limit = inputs.new_full((networks,), 4 * loss_target)
    result, result_loss = parameters.clone(), torch.empty_like(limit)
    count = inputs.new_tensor(steps.start, dtype=torch.float32)

    for step in range(steps.start, steps.stop + 1):
        torch.mm(inputs, w1, out=flat_units).relu_()
        torch.sum(torch.mul(units, w2, out=scratch), 1, out=residual)
        residual.add_(b2).sub_(targets).mul_(twice_mask)
        loss = (residual * residual).sum(0)
        stopping = loss <= limit if step < steps.stop else limit >= 0
        if stopping.any():
            result[:, stopping], result_loss[stopping] = parameters[:, stopping], loss[stopping]
            limit[stopping] = -1
            if (limit < 0).all():
                break
        torch.sum(residual, 0, out=d_b2)
        torch.sum(torch.mul(units, per_unit, out=scratch), 0, out=d_w2)
        # The delta, in place: `backpropagate` would allocate as much again at every step.
        units.sign_().mul_(per_unit).mul_(w2)
        torch.mm(transposed, flat_units, out=d_w1)
        adam([parameters], [gradient], [mean], [mean_square], [], [count], **_SETTINGS)

    parameters.copy_(result)
    # The moments of a dead unit decay into subnormal numbers, which many processors are slow at.
    state[1:].masked_fill_(state[1:].abs() < NEGLIGIBLE, 0)
    return result_loss / 4
