"""A model as a `torch.nn.Module`, so that it can sit inside somebody else's differentiable fit.

Values and first derivatives are the model's own, exact ones. Second derivatives are differences of
those, good to about five digits.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError

if TYPE_CHECKING:
    from nnrw.model.model import Model

Function = Callable[[Array], Array]
STEP = 1e-7


class TorchModel(torch.nn.Module):
    """Maps (alphas, scale) or q_acc to the central value (..., bins). It has no parameters."""

    def __init__(self, model: "Model", extrapolate: bool, cutoff_variation: bool) -> None:
        super().__init__()
        self.model = model
        self.extrapolate, self.cutoff_variation = extrapolate, cutoff_variation

    def forward(
        self,
        alphas: Tensor | float | None = None,
        scale: Tensor | float | None = None,
        *,
        q_acc: Tensor | None = None,
    ) -> Tensor:
        """Answer in the inputs' precision and on their device. The work is done on the CPU."""
        model, cut = self.model, self.cutoff_variation
        central = partial(model.central, extrapolate=self.extrapolate, cutoff_variation=cut)
        if q_acc is not None:
            if alphas is not None or scale is not None:
                raise NnrwError("give alphas and scale, or q_acc, but not both")
            slopes = partial(model.gradient, extrapolate=True, cutoff_variation=cut)
            return _with_derivatives(q_acc, lambda q: central(q_acc=q), slopes)
        given = [x for x in (alphas, scale) if isinstance(x, Tensor) and x.is_floating_point()]
        like = given[0] if given else torch.zeros((), dtype=torch.float64)
        columns = (
            torch.as_tensor(nominal if x is None else x, dtype=torch.float64, device=like.device)
            for x, nominal in ((alphas, model.couplings.alphas_mz), (scale, model.couplings.scale))
        )
        gradient = partial(model.parameter_gradient, extrapolate=True, cutoff_variation=cut)
        points = torch.stack(torch.broadcast_tensors(*columns), dim=-1)
        values = _with_derivatives(points, lambda x: central(*x.T), lambda x: gradient(*x.T))
        return values.to(like.dtype)


def _with_derivatives(x: Tensor, value: Function, gradient: Function) -> Tensor:
    return _Derivative.apply(x, (value, gradient, partial(_differences, gradient), _refuse))


def _differences(gradient: Function, x: Array) -> Array:
    """Difference to either side and keep the smaller, so that a kink gives no spike."""
    here, columns = gradient(x), []
    for step in STEP * np.eye(x.shape[1]):
        up, down = gradient(x + step) - here, here - gradient(x - step)
        columns.append(np.where(np.abs(up) < np.abs(down), up, down) / STEP)
    return np.stack(columns, axis=-1)


def _refuse(x: Array) -> Array:
    raise NnrwError("the torch module has first and second derivatives, but no third")


class _Derivative(torch.autograd.Function):
    """The first of a chain of functions of rows (n, inputs), each the last one's derivative."""

    @staticmethod
    def forward(x: Tensor, chain: Sequence[Function]) -> Tensor:
        rows = x.detach().cpu().double().numpy().reshape(-1, *x.shape[-1:])
        values = np.ascontiguousarray(chain[0](rows))
        return torch.from_numpy(values.reshape(*x.shape[:-1], *values.shape[1:])).to(x)

    @staticmethod
    def setup_context(context: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        x, context.chain = inputs
        context.save_for_backward(x)
        context.save_for_forward(x)

    @staticmethod
    def _slopes(context: Any) -> tuple[Tensor, Tensor]:
        (x,) = context.saved_tensors
        # A bin that the model predicts as NaN must not spoil the gradient of the others.
        slopes = _Derivative.apply(x, context.chain[1:])
        return x, torch.where(slopes.isnan(), 0, slopes)

    @staticmethod
    def backward(context: Any, incoming: Tensor) -> tuple[Tensor, None]:
        x, slopes = _Derivative._slopes(context)
        return (incoming[..., None] * slopes).sum(tuple(range(x.ndim - 1, incoming.ndim))), None

    @staticmethod
    def jvp(context: Any, tangent: Tensor, _: None) -> Tensor:
        x, slopes = _Derivative._slopes(context)
        shape = (*x.shape[:-1], *[1] * (slopes.ndim - x.ndim), x.shape[-1])
        return (slopes * tangent.reshape(shape)).sum(-1)

    @staticmethod
    def vmap(info: Any, axes: tuple[int, ...], x: Tensor, chain: Any) -> tuple[Tensor, int]:
        return _Derivative.apply(x.movedim(axes[0], 0), chain), 0
