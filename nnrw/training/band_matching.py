"""Moment matching: mix each bin's replicas until their spread is the exact band.

Twenty draws miss a band by a sixth. So each bin's replicas are replaced by linear combinations of
themselves, by alternating projections: rescale them to the exact spread at each reference point,
and fit combinations to that. They stay near the draws, and so keep the draws' correlations with
other bins and with the nominal's noise.

The seed then rotates all bins' replicas alike, which keeps every covariance.

Deviations of the outputs from the central one have the shape (bins, replicas, points).
"""

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.training.chunks import Chunk
from nnrw.training.device import OnDevice, transposed
from nnrw.training.exact_band import ExactBand
from nnrw.training.readout import Posterior

STEPS = 10
RELAXATION, MOMENTUM = 2.0, 0.4
RIDGE = 0.02
"""In reference points. A combination that they hardly see is left as it was drawn."""
MAX_MIXED = 40
"""So many replicas are enough to correct all the others with."""
TINY = 1e-30
MAX_OUTPUT = 15.0
"""Caps exponents, so that an absurd corner stays within single precision."""


class BandMatching:
    """Of one chunk of bins."""

    def __init__(
        self, exact: ExactBand, posterior: Posterior, logarithmic: Mask, chunk: Chunk
    ) -> None:
        self._exact, self._posterior, self._device = exact, posterior, exact.device
        self._xp = xp = exact.device.library
        put, single = exact.device.put, exact.device.single
        self._has_areas = bool(chunk.share.any())
        numbers, histogram = np.unique(chunk.histogram, return_inverse=True)
        self._histogram = put(histogram)
        self._shares = single(put(np.eye(len(numbers))[:, histogram] * chunk.share))
        is_log = put(logarithmic[:, None, None])
        output = single(posterior.central[:, None]) @ exact.units.T
        ratio = xp.where(is_log, xp.exp(output.clip(max=MAX_OUTPUT)), 1 + output)
        self._slope = xp.where(is_log, ratio, xp.ones_like(ratio)).clip(min=1e-6)
        self._per_area = self._finite(ratio / ((1 + self._area_shift(ratio - 1)) * self._slope))

    def __call__(self, weights: OnDevice, covariance: Array, rotation: Array) -> OnDevice:
        """Return new weights for these, which are (bins, replicas, units) less their mean."""
        exact, posterior, device = self._exact, self._posterior, self._device
        directions = device.single(posterior.direction[..., None])
        ignorance = self._normalised(exact.ignorance(posterior)[:, None] ** 0.5 * directions)
        # The noise was measured on ratios of normalised histograms, and stands as it is.
        variance = self._squares(ignorance) + exact.noise(posterior, covariance)[:, None]
        mixing = self._mixing(weights @ exact.units.T, self._finite(variance**0.5))
        return device.single(device.put(rotation)) @ (weights + mixing @ weights[:, :MAX_MIXED])

    def _mixing(self, drawn: OnDevice, sigma: OnDevice) -> OnDevice:
        """Return how much of the first replicas to add to each, for them to have this spread."""
        xp, basis = self._xp, drawn[:, :MAX_MIXED]
        wanted = sigma * (drawn.shape[1] - 1) ** 0.5
        fit = self._least_squares(basis, xp.maximum(self._squares(drawn), wanted**2))
        mixing = step = xp.zeros_like(drawn[..., :1] * transposed(basis[..., :1]))
        for _ in range(STEPS):
            deviations = self._normalised(drawn + mixing @ basis)
            found = self._squares(deviations) ** 0.5
            deviations *= (wanted - found) / xp.maximum(wanted, found).clip(min=TINY)
            step = MOMENTUM * step + RELAXATION * (deviations @ fit)
            step -= step.mean(1)[:, None]
            mixing = mixing + step
        return self._finite(mixing)

    def _least_squares(self, basis: OnDevice, squared_size: OnDevice) -> OnDevice:
        """Return what takes values at the points to amounts of the basis, (bins, points, basis).

        Residuals count relative to the size, so that a narrow band matters as much as a wide one.
        """
        weighted = self._finite(basis / squared_size.clip(min=TINY))
        ridge = self._device.put(RIDGE * np.eye(basis.shape[1], dtype=np.float32))
        return transposed(weighted) @ self._xp.linalg.inv(weighted @ transposed(basis) + ridge)

    def _normalised(self, deviations: OnDevice) -> OnDevice:
        """Take out, in place, what the normalisation takes out to first order."""
        if self._has_areas:
            deviations -= self._per_area * self._area_shift(self._slope * deviations)
        return deviations

    def _area_shift(self, shift: OnDevice) -> OnDevice:
        areas = self._shares @ shift.reshape(len(shift), -1)
        return areas[self._histogram].reshape(shift.shape)

    def _squares(self, deviations: OnDevice) -> OnDevice:
        return self._xp.einsum("brp,brp->bp", deviations, deviations)[:, None]

    def _finite(self, values: OnDevice) -> OnDevice:
        return self._xp.nan_to_num(values, nan=0, posinf=0, neginf=0)
