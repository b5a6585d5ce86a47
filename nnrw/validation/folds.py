"""Which variations each test hides from training. A fold is a list of their names."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nnrw.inputs.couplings import Couplings

Fold = Sequence[str]


class Axis(NamedTuple):
    """The variations that change one parameter alone, in its order."""

    parameter: str
    names: list[str]
    values: list[float]
    nominal: float


def axes(couplings: Couplings) -> list[Axis]:
    """Return the scale axis and the alphaS(mZ) axis, each if a variation lies on it."""
    found = []
    for parameter, other in ("scale", "alphas_mz"), ("alphas_mz", "scale"):
        nominal = getattr(couplings, parameter)
        on_axis = sorted(
            (getattr(variation, parameter), name)
            for name, variation in couplings.variations.items()
            if getattr(variation, other) == getattr(couplings, other)
            and getattr(variation, parameter) not in (None, nominal)
        )
        if on_axis:
            values, names = map(list, zip(*on_axis, strict=True))
            found.append(Axis(parameter, names, values, nominal))
    return found


def extremes(couplings: Couplings) -> set[str]:
    """Return the variations that a model can only extrapolate to, once they are hidden.

    These are the outer ends of each axis, and the weakest and the strongest coupling overall.
    """
    ends = set()
    for axis in axes(couplings):
        ends |= {axis.names[0]} if axis.values[0] < axis.nominal else set()
        ends |= {axis.names[-1]} if axis.values[-1] > axis.nominal else set()
    names = list(couplings.variations)
    strength = np.log(couplings.q_acc) @ couplings.emission_density
    ends |= {names[strength.argmin()]} if strength.min() < 0 else set()
    ends |= {names[strength.argmax()]} if strength.max() > 0 else set()
    return ends


def random_omissions(couplings: Couplings, omit: int, passes: int, seed: int) -> list[Fold]:
    """Hide `omit` variations of each kind, or all that are not extreme (the paper's figure 10).

    The kinds are scale alone, alphaS(mZ) alone, and the rest.
    """
    kinds = [axis.names for axis in axes(couplings)]
    kinds.append([name for name in couplings.variations if not any(name in k for k in kinds)])
    kept, rng = extremes(couplings), np.random.default_rng(seed)
    inner = [[name for name in kind if name not in kept] for kind in kinds]
    return [
        [kind[index] for kind in inner for index in sorted(rng.permutation(len(kind))[:omit])]
        for _ in range(passes)
    ]
