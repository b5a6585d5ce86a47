"""A model's predictions at a fit's points."""

from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.model.bands import Bands
from nnrw.model.model import Model


class Predictor:
    """Points are (..., parameters), and may lie outside the training."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def central(self, points: Array) -> Array:
        return self.model.central(parameters=self._named(points), extrapolate=True)

    def predict(self, points: Array) -> Bands:
        return self.model.predict(parameters=self._named(points), extrapolate=True)

    def chance(self, point: Array) -> Array:
        """Return each bin's noise variance in the replicas, over its expectation."""
        return np.ones(len(self.model.bins))

    def trend(self, parameter: int) -> tuple[Bands, Bands] | None:
        """Return mean ratios and their slopes up to a factor, if the local ones are too noisy."""
        return None

    def _named(self, points: Array) -> dict[str, Any]:
        columns = points.tolist() if points.ndim == 1 else points.T
        return dict(zip(self.model.parameters, columns, strict=True))
