"""Where training gives a model something to go on."""

from typing import Any

import numpy as np

from nnrw.arrays import Array
from nnrw.couplings import Couplings

PARAMETER_MARGIN = 0.5
"""How far past its trained range a parameter may go, as a share of that range."""
MIN_HALF_WIDTH = 0.005
"""In log q: changes this small are covered even at scales that no variation touched."""


class Coverage:
    """The envelope of the training curves, and the range of their parameters."""

    def __init__(self, couplings: Couplings) -> None:
        log_q = np.log(couplings.q_acc)
        low, high = log_q.min(axis=0, initial=0), log_q.max(axis=0, initial=0)
        self._middle, self._half_width = (low + high) / 2, (high - low) / 2
        # Hard scales have few emissions, but decide the tails.
        weights = (couplings.emission_density + 1 / len(couplings.mu2)) / 2
        self._weights = weights / (self._half_width + MIN_HALF_WIDTH) ** 2
        self.trained: dict[str, tuple[float, float]] = {}
        """The range of each parameter that was varied."""
        self.limits: dict[str, tuple[float, float]] = {}
        """The range in which it is accepted."""
        free_form = any(variation.alphas_mz is None for variation in couplings.variations.values())
        for name in "alphas_mz", "scale":
            values = [getattr(point, name) for point in (couplings, *couplings.variations.values())]
            lowest, highest = min(filter(None, values)), max(filter(None, values))
            if lowest < highest:
                factor = (highest / lowest) ** PARAMETER_MARGIN
                self.trained[name] = lowest, highest
                self.limits[name] = lowest / factor, highest * factor
            elif not free_form:  # the other parameter's curves look alike, but mislead
                self.limits[name] = lowest, highest

    def spans(self, alphas_mz: Any, scale: Any) -> bool:
        """Whether each parameter lies within its trained range, where no curve is far outside."""
        if len(self.trained) < 2:
            return False
        (low, high), (smallest, largest) = self.trained.values()
        inside = (low <= alphas_mz) & (alphas_mz <= high) & (smallest <= scale) & (scale <= largest)
        return inside if type(inside) is bool else bool(inside.all())

    def excess(self, q_acc: Array) -> Array:
        """Return the mean square by which curves leave the envelope, in its half-widths.

        Above 1 a curve is far outside.
        """
        outside = np.maximum(np.abs(np.log(q_acc) - self._middle) - self._half_width, 0)
        return (outside * outside) @ self._weights
