"""The coupling as an input of matrix elements, merging weights and the matched emission."""

from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.coupling_input import SHERPA_SHARE, checked_curves, triangles
from nnrw.inputs.couplings import ALPHAS, ME_SCALE, Couplings
from nnrw.inputs.input import Features, Query
from nnrw.inputs.parameters import Interval
from nnrw.inputs.running import Curves

RANGES_PER_LEVEL = (2, 3, 5, 9)
"""Fewer than the shower's, because one or two emissions decide an event's weight."""
SHARE = 0.3
"""Beside the shower's curve: of the weights' variance, and of the distance between two points."""


class MatrixElementInput:
    """q_me: the shower's curve at the matrix element's scale factor.

    It is close to the matched emission's coupling, and at hard scales it is alphaS itself. That
    factor is also a plain parameter, whose range is all that limits this input.
    """

    def __init__(self, couplings: Couplings) -> None:
        self._couplings, self._formula = couplings, Curves(couplings)
        alphas, me_scale = (couplings.parameters[one.name] for one in (ALPHAS, ME_SCALE))
        self.parameters = {one.name: one for one in [alphas, me_scale][: 1 + me_scale.is_varied]}
        self.training = couplings.q_me
        self.density: Array = np.full(len(couplings.mu2), SHARE / len(couplings.mu2))
        self.accepted: dict[str, Interval] = {}

    def values(self, query: Query) -> Array:
        if query.q_acc is not None:
            given = query.q_acc if query.q_me is None else query.q_me
            return checked_curves(given, self._couplings, "q_me")
        if query.q_me is not None:
            raise NnrwError("q_me goes with q_acc; give both, or alphas")
        return self._formula.q_acc(*self._point(query))

    def derivatives(self, query: Query) -> Array:
        if query.q_acc is not None:
            return np.zeros((len(self.density), len(self.parameters)))
        by_alphas, by_scale = self._formula.q_acc_gradient(*self._point(query))
        slopes = by_alphas, self._couplings.scale_with(by_scale)
        return np.stack(slopes[: len(self.parameters)], axis=-1)

    def features(self) -> Features:
        """Average over ranges that are evenly spaced in ln mu²."""
        position = np.log(self._couplings.mu2 / self._couplings.mu2[0])
        averaging, width = triangles(position / position[-1], self.density, RANGES_PER_LEVEL)
        metric = SHARE * width / np.linalg.norm(width)
        return Features(SHERPA_SHARE * averaging, width / SHERPA_SHARE, metric / SHERPA_SHARE)

    def _point(self, query: Query) -> tuple[Any, Any]:
        run, point = self._couplings, query.point
        me_scale = point.get(ME_SCALE.name, run.plain[ME_SCALE.name].nominal)
        return point.get(ALPHAS.name, run.alphas_mz), run.scale_with(me_scale)
