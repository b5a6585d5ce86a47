"""The coupling as an input of matrix elements, merging weights and the matched emission."""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.coupling_input import checked_curves, triangles
from nnrw.inputs.couplings import ALPHAS, Couplings
from nnrw.inputs.input import Features, Query
from nnrw.inputs.parameters import Interval
from nnrw.inputs.running import Curves

RANGES_PER_LEVEL = (2, 3, 5, 9)
"""Fewer than the shower's, because one or two emissions decide an event's weight."""
SHARE = 0.3
"""Beside the shower's curve: of the weights' variance, and of the distance between two points."""


class MatrixElementInput:
    """q_me: what q_acc would be at the nominal's scale factor. The scale is an input of its own.

    Training covers it wherever it covers the shower's curve of the same alphaS.
    """

    def __init__(self, couplings: Couplings) -> None:
        self._couplings, self._formula = couplings, Curves(couplings, smooth=False)
        self.parameters = {ALPHAS.name: couplings.parameters[ALPHAS.name]}
        self.training = couplings.q_me
        self.density: Array = np.full(len(couplings.mu2), SHARE / len(couplings.mu2))
        self.accepted: dict[str, Interval] = {}

    def values(self, query: Query) -> Array:
        if query.q_acc is not None:
            given = query.q_acc if query.q_me is None else query.q_me
            return checked_curves(given, self._couplings, "q_me")
        if query.q_me is not None:
            raise NnrwError("q_me goes with q_acc; give both, or alphas")
        if ALPHAS.name not in query.point:
            return np.ones(len(self.density))
        return self._formula.q_acc(query.point[ALPHAS.name], self._couplings.scale)

    def derivatives(self, query: Query) -> Array:
        slopes = self._formula.q_acc_gradient(query.point[ALPHAS.name], self._couplings.scale)
        return slopes[0][..., None]

    def features(self) -> Features:
        """Average over ranges that are evenly spaced in ln mu²."""
        position = np.log(self._couplings.mu2 / self._couplings.mu2[0])
        averaging, width = triangles(position / position[-1], self.density, RANGES_PER_LEVEL)
        return Features(averaging, width, SHARE * width / np.linalg.norm(width))
