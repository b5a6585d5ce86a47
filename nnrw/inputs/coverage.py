"""Where training gives a model something to go on. Every kind of query is judged here."""

from functools import cached_property
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.base.errors import NnrwError
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.curve_family import SAME_CURVE, UNITS, CurveFamily

LABELS = {"alphas_mz": "alphaS(mZ)", "scale": "the scale factor"}
PARAMETER_MARGIN = 0.5
"""How far past its trained range a parameter may go, as a share of that range."""
MIN_HALF_WIDTH = 0.005
"""In log q: changes this small are covered even at scales that no variation touched."""
LIKENESS = 4
"""A curve has a point's parameters if it is this many times nearer to it than to the limits. An
LHAPDF set resembles a large scale factor by up to 2."""
MAX_NOVELTY = 0.02
"""In rms log q: how far any curve may be from the one parameter's that a model has seen."""
BLOCK = 256
"""Curves at a time, so that a batch's work stays in the cache."""

_EXTRAPOLATE = "train on wider variations, or pass --extrapolate (extrapolate=True)"


class Coverage:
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
        self.trained: dict[str, tuple[float, float]] = {}
        """The range of each parameter that was varied."""
        self.limits: dict[str, tuple[float, float]] = {}
        """The range in which it is accepted."""
        self._ranges = []
        self._free_form = any(one.alphas_mz is None for one in couplings.variations.values())
        for name in LABELS:
            values = [getattr(point, name) for point in (couplings, *couplings.variations.values())]
            lowest, highest = min(filter(None, values)), max(filter(None, values))
            self._ranges.append((lowest, highest))
            if lowest < highest:
                factor = (highest / lowest) ** PARAMETER_MARGIN
                self.trained[name] = lowest, highest
                self.limits[name] = lowest / factor, highest * factor
            elif not self._free_form:  # the other parameter's curves look alike, but mislead
                self.limits[name] = lowest, highest
        self._log_ranges = np.log(self._ranges).T
        self._log_limits = np.log([self.limits.get(name, (1e-99, 1e99)) for name in LABELS]).T
        self._max_novelty = np.inf if self.trained.keys() == self.limits.keys() else MAX_NOVELTY

    def check(self, curves: Array, point: tuple[Any, ...] | None = None) -> None:
        """Refuse a curve or batch that is not covered. `point` spares fitting the parameters."""
        spanned: Any = point is not None
        if point is not None:
            for value, (low, high) in zip(point, self._ranges, strict=True):
                spanned = spanned & (low <= value) & (value <= high)
            if spanned is True or np.all(spanned):
                return
            self._check_limits(point)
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
                    raise NnrwError(f"this coupling{number} {cause}; {_EXTRAPOLATE}")

    @cached_property
    def _family(self) -> CurveFamily | None:
        """None if no parameter has limits, or if the run can't be asked by its parameters."""
        box = np.where([name in self.limits for name in LABELS], self._log_limits, self._log_ranges)
        try:
            return CurveFamily(self._couplings, box, self._weights) if self.limits else None
        except NnrwError:
            return None

    def _excess(self, log_q: Array) -> Array:
        """Return the mean square by which curves leave the envelope, in its half-widths."""
        outside = np.maximum(np.abs(log_q - self._middle) - self._half_width, 0)
        return (outside * outside) @ self._envelope_weights

    def _check_limits(self, point: tuple[Any, ...]) -> None:
        for name, values in zip(LABELS, point, strict=True):
            low, high = self.limits.get(name, (0, np.inf))
            for value in np.min(values), np.max(values):
                if not low <= value <= high:
                    raise NnrwError(
                        f"{LABELS[name]} = {value:g} {self._cause(name)}; {_EXTRAPOLATE}"
                    )

    def _objection(self, family: CurveFamily | None, log_q: Array, far: bool) -> str | None:
        """Judge one curve by its fitted parameters, and by its being `far` from the envelope."""
        if family and far:
            far = family.nearest(log_q, self._log_ranges).distance > SAME_CURVE
        if family and (point := self._point_past_limits(family, log_q)) is not None:
            which = int((np.abs(point - point.clip(*self._log_limits)) / UNITS).argmax())
            name = list(LABELS)[which]
            return f"is like {LABELS[name]} = {np.exp(point[which]):.3g}, which {self._cause(name)}"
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

    def _cause(self, name: str) -> str:
        if name in self.trained:
            return "is far outside the trained range, {:g} to {:g}".format(*self.trained[name])
        return f"is new to the model, whose variations all have {self.limits[name][0]:g}"
