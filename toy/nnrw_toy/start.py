"""The starting scale t0 of each history, and its event weight."""

import math
from dataclasses import dataclass

import numpy as np

from nnrw_toy.alphas import Array
from nnrw_toy.paper import T0_MEAN, T0_WIDTH, T_IR

T0_MAX = T0_MEAN + 10 * T0_WIDTH


@dataclass(frozen=True)
class EventWeights:
    """How to make weighted events whose histograms have the unweighted ones' expectation."""

    widening: float = 1.0
    """t0 is drawn from a Gaussian this many times too wide, and weighted back."""
    negative_share: float = 0.0
    """This share of the events counts negatively, and all count for more."""

    def __post_init__(self) -> None:
        if not (1 <= self.widening <= 10 and 0 <= self.negative_share < 0.5):
            raise ValueError("widening must be 1 to 10, and negative_share from 0 to below 0.5")


UNWEIGHTED = EventWeights()


def _area(width: float) -> float:
    """Integrate exp(-(t0 - mean)² / 2 width²) over the allowed t0, up to a constant."""
    low, high = (math.erf((t0 - T0_MEAN) / (width * math.sqrt(2))) for t0 in (T_IR, T0_MAX))
    return width * (high - low)


def starting_scales(
    rng: np.random.Generator, events: int, weights: EventWeights
) -> tuple[Array, Array]:
    """Return t0 and the weight of each event. A t0 below the cutoff is drawn again."""
    width = weights.widening * T0_WIDTH
    t0 = np.empty(0)
    while len(t0) < events:
        draws = rng.normal(T0_MEAN, width, events - len(t0))
        t0 = np.concatenate([t0, draws[(draws > T_IR) & (draws < T0_MAX)]])
    if weights == UNWEIGHTED:
        return t0, np.ones(events)
    density_ratio = np.exp(-0.5 * (t0 - T0_MEAN) ** 2 * (T0_WIDTH**-2 - width**-2))
    density_ratio *= _area(width) / _area(T0_WIDTH)
    sign = np.where(rng.random(events) < weights.negative_share, -1, 1)
    return t0, density_ratio * sign / (1 - 2 * weights.negative_share)
