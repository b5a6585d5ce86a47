"""The error from a heavy event that a bin may have missed.

A bin that has missed the few events which carry a variation's weight comes out low, and so does its
measured error. So each bin gets a pseudo-count, as a Poisson interval does for the same reason.
"""

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.networks.replicas import standard_draws
from nnrw.ratios.weight_variance import robust_spread
from nnrw.runs.run import Run

LIGHT_TAIL = 3.0
"""Up to this size-biased mean weight, <w²> / <w>², measured errors hold without a pseudo-count."""
UNSEEN_WEIGHT = 4.0
"""Of that event, over the excess beyond `LIGHT_TAIL`. Both were chosen for a chi2 per bin near 1 in
Sherpa's thrust at s = 0.25, on other runs than those of the closure."""


class UnseenEvents:
    """One source of noise for each bin of an observable, which leaves the nominal alone."""

    def __init__(self, run: Run, path: str, area: Array | float) -> None:
        """`area` holds the weights under which the observable is normalised, or is 0."""
        tally, spread = run.tallies[path], np.zeros(1 + len(run.couplings.variations))
        if run.events and run.couplings.variations:
            spread[1:] = robust_spread(run.couplings, run.events)
        with np.errstate(all="ignore"):
            heaviness = np.maximum(np.exp(spread) - LIGHT_TAIL, 0)
            shift = UNSEEN_WEIGHT * np.outer(tally.error[0] / np.sqrt(tally.entries), heaviness)
            value = np.nan_to_num(tally.value.T, posinf=0, neginf=0)
            # An error as large as the bin says all that there is to say.
            shift = np.minimum(shift, np.hypot(value[:, 0], tally.error[0])[:, None])
            per_area = value / np.sum(area * value[:, 0])
        self._shift = np.nan_to_num(shift, posinf=0)
        self._area_shift = np.reshape(area, (-1, 1)) * self._shift
        self._per_area = np.nan_to_num(per_area, posinf=0, neginf=0)

    def draws(self, replicas: int, rng: np.random.Generator) -> Array | float:
        """Return (bins, streams, replicas)."""
        if not self._shift.any():
            return 0.0
        normals = standard_draws(rng, (len(self._shift), 1), replicas)
        area_shift = self._area_shift.T @ normals[:, 0]
        return self._shift[..., None] * normals - self._per_area[..., None] * area_shift

    def covariance(self, rows: Indices) -> Array:
        """Return that of the draws in these bins, (bins, streams, streams)."""
        per_area, area_shift = self._per_area[rows], self._area_shift[rows]
        of_others = self._area_shift.T @ self._area_shift - _outer(area_shift)
        return _outer(self._shift[rows] - per_area * area_shift) + _outer(per_area) * of_others


def _outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None, :]
