"""The chain rule through a stack of perceptrons, for numpy arrays and torch tensors alike."""

from collections.abc import Callable, Sequence
from typing import Any


def backpropagate(
    weights: Sequence[Any], hidden: Sequence[Any], seed: Any, slope: Callable[[Any], Any]
) -> list[Any]:
    """Return each layer's delta: `seed` times d output / d pre-activation.

        delta_l = f'(z_l) * W_(l+1)^T delta_(l+1)

    `hidden` holds each hidden layer's f(z), (networks, units, points), and `weights` the W that
    follows it, (networks, units out, units). `slope` gives f' from f, as a new array.
    """
    deltas = [seed]
    for weight, units in zip(weights[::-1], hidden[::-1], strict=True):
        transposed, delta = weight.swapaxes(1, 2), slope(units)
        # With the single output the product is an outer one, which broadcasting does faster.
        delta *= transposed * seed if deltas[0] is seed else transposed @ deltas[0]
        deltas.insert(0, delta)
    return deltas
