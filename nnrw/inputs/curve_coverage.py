"""Whether training covers a coupling curve, however that was asked for."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import ALPHAS, SCALE, Couplings
from nnrw.inputs.coverage import EXTRAPOLATE, accepted_range, check_range, objection
from nnrw.inputs.curve_family import SAME_CURVE, UNITS, CurveFamily
from nnrw.inputs.parameters import Interval

MIN_HALF_WIDTH = 0.005
"""In log q: changes this small are covered even at scales that no variation touched."""
LIKENESS = 4
"""A curve has a point's parameters if it is this many times nearer to it than to the limits. An
LHAPDF set resembles a large scale factor by up to 2."""
MAX_NOVELTY = 0.02
"""In rms log q: how far any curve may be from the one parameter's that a model has seen."""
BLOCK = 256
"""Curves at a time, so that a batch's work stays in the cache."""


class CurveCoverage:
    """The range of the training curves' parameters, and the envelope of those curves.

    A curve is covered if its parameters are within their trained ranges, or else if they are within
    their limits and it is near the envelope. A curve that comes without parameters has them fitted.
    """

    def __init__(self, couplings: Couplings) -> None:
        self._couplings = couplings
        self._log_q = np.log(couplings.q_acc)
        low, high = self._log_q.min(axis=0, initial=0), self._log_q.max(axis=0, initial=0)
        self._middle, self._half_width = (low + high) / 2, (high - low) / 2
        # Hard scales have few emissions, but decide the tails.
        self._weights = (couplings.emission_density + 1 / len(couplings.mu2)) / 2
        self._envelope_weights = self._weights / (self._half_width + MIN_HALF_WIDTH) ** 2
        self._free_form = any(one.alphas_mz is None for one in couplings.variations.values())
        self._parameters = pair = [couplings.parameters[one.name] for one in (ALPHAS, SCALE)]
        # A parameter that was not varied is held, as the other's curves look alike but mislead.
        self.accepted: dict[str, Interval] = {
            one.name: accepted_range(replace(one, logarithmic=True))
            for one in pair
            if one.is_varied or not self._free_form
        }
        self._ranges = [one.trained for one in pair]
        self._log_ranges = np.log(self._ranges).T
        self._log_limits = np.log([self.accepted.get(one.name, (1e-99, 1e99)) for one in pair]).T
        held = any(one.name in self.accepted and not one.is_varied for one in pair)
        self._max_novelty = MAX_NOVELTY if held else np.inf

    def check(self, curves: Array, point: tuple[Any, ...] | None = None) -> None:
        """Refuse a curve or batch that is not covered. `point` spares fitting the parameters."""
        spanned: Any = point is not None
        if point is not None:
            for value, (low, high) in zip(point, self._ranges, strict=True):
                spanned = spanned & (low <= value) & (value <= high)
            if spanned is True or np.all(spanned):
                return
            for parameter, values in zip(self._parameters, point, strict=True):
                check_range(parameter, self.accepted.get(parameter.name, (0, np.inf)), values)
        family = self._family if point is None else None
        rows = curves.reshape(-1, curves.shape[-1])
        spanned = np.full(len(rows), spanned)
        for first in range(0, len(rows), BLOCK):
            log_q = np.log(rows[first : first + BLOCK])
            far = suspect = (self._excess(log_q) > 1) & ~spanned[first : first + BLOCK]
            if family:
                suspect = far | (family.beyond(log_q, self._log_limits) > SAME_CURVE).any(axis=1)
            for row in suspect.nonzero()[0]:
                if cause := self._objection(family, log_q[row], far[row]):
                    number = f" (number {first + row + 1})" if len(rows) > 1 else ""
                    raise NnrwError(f"this coupling{number} {cause}; {EXTRAPOLATE}")

    @cached_property
    def _family(self) -> CurveFamily | None:
        """None if no parameter has limits, or if the run can't be asked by its parameters."""
        limited = [parameter.name in self.accepted for parameter in self._parameters]
        box = np.where(limited, self._log_limits, self._log_ranges)
        try:
            return CurveFamily(self._couplings, box, self._weights) if self.accepted else None
        except NnrwError:
            return None

    def _excess(self, log_q: Array) -> Array:
        """Return the mean square by which curves leave the envelope, in its half-widths."""
        outside = np.maximum(np.abs(log_q - self._middle) - self._half_width, 0)
        return (outside * outside) @ self._envelope_weights

    def _objection(self, family: CurveFamily | None, log_q: Array, far: bool) -> str | None:
        """Judge one curve by its fitted parameters, and by its being `far` from the envelope."""
        if family and far:
            far = family.nearest(log_q, self._log_ranges).distance > SAME_CURVE
        if family and (point := self._point_past_limits(family, log_q)) is not None:
            which = int((np.abs(point - point.clip(*self._log_limits)) / UNITS).argmax())
            parameter, value = self._parameters[which], np.exp(point[which])
            return f"is like {parameter.stated(value, '.3g')}, which {objection(parameter)}"
        return "is far outside the curves that the model was trained on" if far else None

    def _point_past_limits(self, family: CurveFamily, log_q: Array) -> Array | None:
        to_limits = family.nearest(log_q, self._log_limits).distance
        gap = min(self._to_training(log_q), to_limits) - SAME_CURVE
        if gap < 0:
            return None
        distance, point = family.nearest(log_q, self._log_limits, inside=False)
        return point if gap > min(LIKENESS * distance, self._max_novelty) else None

    def _to_training(self, log_q: Array) -> float:
        """Return the distance to the training curves, or to their convex hull if some are free."""
        offsets = (self._log_q - log_q) * np.sqrt(self._weights)
        if not self._free_form:
            return float(np.linalg.norm(offsets, axis=1).min())
        from scipy.optimize import nnls  # slow to import, and only doubtful curves get here

        # The last row holds the sum of the shares at 1.
        system = np.vstack([offsets.T, np.ones(len(offsets))])
        return float(nnls(system, np.eye(len(system))[-1])[1])
