"""From a q_acc curve back to the parameters whose curve is nearest to it.

Points are the parameters' logarithms, a box is the lowest and the highest point, and distances are
weighted rms differences in log q.
"""

from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.running import Curves
from nnrw.inputs.running.showers import SCALE_ONLY

SAME_CURVE = 1e-4
"""Curves this near each other are one, as from a file's rounded numbers."""
UNITS = np.array([0.025, 0.35])
"""Steps in log alphaS(mZ) and log s that change a curve about as much."""
INNER_NODES = 200
OUTER_STEPS = 2.0 ** np.arange(-2, 3.5, 0.5)
"""Nodes beyond the box, in those units: from near it to where the envelope takes over."""
SEARCH_AXES = 8
"""The principal components that suffice to find the nearest node."""
STARTS, STEPS = 5, 25
"""Of a Gauss-Newton fit. Sherpa's curves have kinks, which make false minima."""


class Match(NamedTuple):
    distance: float
    point: Array


class CurveFamily:
    """The curves of a shower's formula, in and around a box. Raises NnrwError if it has none."""

    def __init__(self, couplings: Couplings, box: Array, weights: Array) -> None:
        shower = couplings.shower
        if shower.running == SCALE_ONLY:  # another alphaS must be recognised, to be refused
            couplings = replace(couplings, shower=replace(shower, running="pythia8"))
        self._formula, self._root = Curves(couplings), np.sqrt(weights)
        self._formula.q_acc(couplings.alphas_mz, couplings.scale)
        self._max_change = shower.max_change / couplings.coupling if shower.max_change else None
        varied = int(np.count_nonzero(box[1] > box[0]))
        count = round(INNER_NODES ** (1 / max(1, varied)))
        inner = [np.unique(np.linspace(low, high, count)) for low, high in box.T]
        around = [
            [
                *axis[:: count // 14],
                *(axis[0] - unit * OUTER_STEPS),
                *(axis[-1] + unit * OUTER_STEPS),
            ]
            for axis, unit in zip(inner, UNITS, strict=True)
        ]
        nodes = np.unique([*product(*inner), *product(*around)], axis=0)
        curves = np.array([self._curve(node) for node in nodes])
        physical = np.isfinite(curves).all(axis=1)
        self._nodes, self._curves = nodes[physical], curves[physical]
        # Each node's tangent plane takes a curve near it to the parameters: a linear map.
        values = np.exp(self._nodes)
        slopes = np.stack(self._formula.q_acc_gradient(*values.T), axis=1) * values[..., None]
        slopes *= (self._root / self._formula.q_acc(*values.T))[:, None]
        self._inverse = np.linalg.pinv(slopes)
        self._offset = self._nodes - (self._curves[:, None] @ self._inverse)[:, 0]
        self._stiffness = 1 / (np.linalg.norm(self._inverse, axis=1) + 1e-30)
        self._axes = np.linalg.eigh(self._curves.T @ self._curves)[1][:, -SEARCH_AXES:].copy()
        self._centres = (self._curves @ self._axes).T.astype(np.float32, order="C")
        self._half_squares = (self._centres**2).sum(axis=0) / 2

    def beyond(self, log_q: Array, box: Array) -> Array:
        """Estimate quickly how far curves (n, points) leave the box along each parameter."""
        curves = self._weighted(log_q)
        closeness = curves.dot(self._axes).astype(np.float32).dot(self._centres)
        closeness -= self._half_squares
        node = closeness.argmax(axis=1)
        point = (curves[:, None] @ self._inverse.take(node, 0))[:, 0] + self._offset.take(node, 0)
        return np.maximum(box[0] - point, point - box[1]) * self._stiffness.take(node, 0)

    def nearest(self, log_q: Array, box: Array, inside: bool = True) -> Match:
        """Fit one curve with the formula itself: within a box, or freely from starts outside it."""
        curve = self._weighted(log_q)
        unwanted = (self._nodes.clip(*box) != self._nodes).any(axis=1) == inside
        order = np.lexsort((((self._curves - curve) ** 2).sum(axis=1), unwanted))
        box = box if inside else np.array([self._nodes.min(axis=0), self._nodes.max(axis=0)])
        matches = []
        for start in self._nodes[order[:STARTS]].clip(*box):
            matches.append(self._fit(curve, start, box))
            if matches[-1].distance < SAME_CURVE:
                break
        return min(matches, key=lambda match: match.distance)

    def _fit(self, curve: Array, point: Array, box: Array) -> Match:
        miss = np.nan_to_num(curve - self._curve(point), nan=1.0)
        for _ in range(STEPS):
            moved = point + 1e-6 * np.diag(UNITS)
            slopes = np.nan_to_num([self._curve(one) - curve + miss for one in moved]) * 1e6
            downhill = slopes @ miss
            free = np.where(downhill > 0, point < box[1], point > box[0])
            step = np.linalg.lstsq(slopes.T * free, miss, rcond=None)[0] * UNITS
            for share in 1, 0.3, 0.1, 0.01:
                trial = (point + share * step).clip(*box)
                trial_miss = curve - self._curve(trial)
                if trial_miss @ trial_miss < 0.999 * (miss @ miss) - 1e-14:
                    point, miss = trial, trial_miss
                    break
            else:
                break
        return Match(float(np.linalg.norm(miss)), point)

    def _weighted(self, log_q: Array) -> Array:
        if self._max_change is not None:  # as the run's weights would have applied it
            log_q = np.log1p(np.expm1(log_q).clip(-self._max_change, self._max_change))
        return log_q * self._root

    def _curve(self, point: Array) -> Array:
        try:
            return np.log(self._formula.q_acc(*np.exp(point).tolist())) * self._root
        except NnrwError:  # the shower has no positive coupling there
            return self._root * np.nan
