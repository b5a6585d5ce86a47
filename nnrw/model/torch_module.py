"""A model as a `torch.nn.Module`, so that it can sit inside somebody else's differentiable fit.

Values and first derivatives are the model's own, exact ones. Second derivatives are differences of
those, good to about five digits.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE
from nnrw.inputs.parameters import named_values

if TYPE_CHECKING:
    from nnrw.model.model import Model

Function = Callable[[Array], Array]
STEP = 1e-7
"""Of a difference, relative to a parameter's size."""


class TorchModel(torch.nn.Module):
    """Maps what `Model.central` takes to its value (..., bins). It has no trainable weights."""

    def __init__(self, model: "Model", extrapolate: bool, cutoff_variation: bool) -> None:
        super().__init__()
        self.model = model
        self.extrapolate, self.cutoff_variation = extrapolate, cutoff_variation

    def forward(
        self,
        alphas: Tensor | float | None = None,
        scale: Tensor | float | None = None,
        *,
        parameters: Mapping[str, Tensor | float] | None = None,
        q_acc: Tensor | None = None,
    ) -> Tensor:
        """Answer in the inputs' precision and on their device. The work is done on the CPU."""
        model, cut = self.model, self.cutoff_variation
        arguments = [(ALPHAS.name, alphas), (SCALE.name, scale), *(parameters or {}).items()]
        tensors = [q_acc, *(x for _, x in arguments)]
        floating = (x for x in tensors if isinstance(x, Tensor) and x.is_floating_point())
        like = next(floating, torch.zeros((), dtype=torch.float64))
        as_double = partial(torch.as_tensor, dtype=torch.float64, device=like.device)
        point = model.inputs.followed(named_values(model.parameters, arguments))
        if q_acc is None:
            point = {name: point.get(name, one.nominal) for name, one in model.parameters.items()}
        parts = [as_double(x)[..., None] for x in point.values()]
        parts += [] if q_acc is None else [torch.atleast_1d(as_double(q_acc))]
        batch = torch.broadcast_shapes(*(part.shape[:-1] for part in parts))
        rows = torch.cat([part.expand(*batch, -1) for part in parts], dim=-1)

        def keywords(x: Array) -> dict[str, Any]:
            curves = None if q_acc is None else x[:, len(point) :]
            columns = dict(zip(point, x.T, strict=False))
            return {"parameters": columns, "q_acc": curves, "cutoff_variation": cut}

        def value(x: Array) -> Array:
            return model.central(**keywords(x), extrapolate=self.extrapolate)

        def gradient(x: Array) -> Array:
            return model.jacobian(model.inputs.query(**keywords(x), extrapolate=True))

        sizes = [np.abs(model.parameters[name].trained).max() for name in point]
        steps = STEP * np.pad(sizes, (0, rows.shape[-1] - len(sizes)), constant_values=1)
        chain = value, gradient, partial(_differences, gradient, steps), _refuse
        return _Derivative.apply(rows, chain).to(like.dtype)


def _differences(gradient: Function, steps: Array, x: Array) -> Array:
    """Difference to either side and keep the smaller, so that a kink gives no spike."""
    here, columns = gradient(x), []
    for step in np.diag(steps):
        up, down = gradient(x + step) - here, here - gradient(x - step)
        columns.append(np.where(np.abs(up) < np.abs(down), up, down) / step.sum())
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
