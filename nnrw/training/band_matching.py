"""Moment matching: mix each bin's replicas until their spread is the exact band.

Twenty draws miss a band by a sixth. So each bin's replicas are replaced by linear combinations of
themselves, by alternating projections: rescale them to the exact spread at each reference point,
and fit combinations to that. They stay near the draws, and so keep the draws' correlations with
other bins and with the nominal's noise.

The seed then rotates all bins' replicas alike, which keeps every covariance.

Deviations of the outputs from the central one have the shape (bins, replicas, points).
"""

import torch
from torch import Tensor

from nnrw.base.arrays import Array, Mask
from nnrw.training.chunks import Chunk
from nnrw.training.exact_band import ExactBand
from nnrw.training.readout import Posterior

STEPS = 10
RELAXATION, MOMENTUM = 2.0, 0.4
RIDGE = 0.02
"""In reference points. A combination that they hardly see is left as it was drawn."""
MAX_MIXED = 40
"""So many replicas are enough to correct all the others with."""
MAX_OUTPUT = 15.0
"""Caps exponents, so that an absurd corner stays within single precision."""


class BandMatching:
    """Of one chunk of bins."""

    def __init__(
        self, exact: ExactBand, posterior: Posterior, logarithmic: Mask, chunk: Chunk
    ) -> None:
        self._exact, self._posterior, units = exact, posterior, exact.units
        is_log = torch.tensor(logarithmic, device=units.device)[:, None, None]
        self._has_areas = bool(chunk.share.any())
        histograms = torch.tensor(chunk.histogram, device=units.device)
        self._histogram = histograms.unique(return_inverse=True)[1]
        member = torch.nn.functional.one_hot(self._histogram).T
        self._shares = member * units.new_tensor(chunk.share)
        output = posterior.central[:, None].float() @ units.T
        ratio = torch.where(is_log, output.clamp(max=MAX_OUTPUT).exp(), 1 + output)
        self._slope = torch.where(is_log, ratio, 1).clamp(min=1e-6)
        area = 1 + self._area_shift(ratio - 1)
        self._per_area = (ratio / (area * self._slope)).nan_to_num(0, 0, 0)

    def __call__(self, weights: Tensor, covariance: Array, rotation: Array) -> Tensor:
        """Return new weights for these, which are (bins, replicas, units) less their mean."""
        exact, posterior = self._exact, self._posterior
        directions = posterior.direction[..., None].float()
        ignorance = self._normalise(exact.ignorance(posterior).sqrt()[:, None] * directions)
        # The noise was measured on ratios of normalised histograms, and stands as it is.
        variance = ignorance.square_().sum(1) + exact.noise(posterior, covariance)
        sigma, drawn = variance.sqrt().nan_to_num_(0, 0, 0)[:, None], weights @ exact.units.T
        mixed = torch.baddbmm(weights, self._mixing(drawn, sigma), weights[:, :MAX_MIXED])
        return weights.new_tensor(rotation) @ mixed

    def _mixing(self, drawn: Tensor, sigma: Tensor) -> Tensor:
        """Return how much of the first replicas to add to each, for them to have this spread."""
        basis = drawn[:, :MAX_MIXED]
        fit = _least_squares(basis, _spread(drawn).maximum(sigma) * (drawn.shape[1] - 1) ** 0.5)
        mixing, step = drawn.new_zeros(2, *drawn.shape[:2], basis.shape[1])
        scratch = torch.empty_like(drawn)
        for _ in range(STEPS):
            deviations = self._normalise(torch.baddbmm(drawn, mixing, basis, out=scratch))
            found = _spread(deviations)
            deviations *= ((sigma - found) / sigma.maximum(found)).nan_to_num_(0, 0, 0)
            step.baddbmm_(deviations, fit, beta=MOMENTUM, alpha=RELAXATION)
            mixing += step.sub_(step.mean(1, keepdim=True))
        return mixing.nan_to_num_(0, 0, 0)

    def _normalise(self, deviations: Tensor) -> Tensor:
        """Take out, in place, what the normalisation takes out to first order."""
        if not self._has_areas:
            return deviations
        area_shift = self._area_shift(self._slope * deviations)
        return deviations.addcmul_(self._per_area, area_shift, value=-1)

    def _area_shift(self, shift: Tensor) -> Tensor:
        return (self._shares @ shift.flatten(1)).index_select(0, self._histogram).view_as(shift)


def _least_squares(basis: Tensor, size: Tensor) -> Tensor:
    """Return what takes values at the points to amounts of the basis, (bins, points, basis).

    Residuals count relative to `size`, so that a narrow band matters as much as a wide one.
    """
    weighted = basis / size.square().clamp(min=1e-30)
    gram = weighted @ basis.mT
    gram.diagonal(dim1=1, dim2=2).add_(RIDGE)
    return weighted.mT @ torch.linalg.inv_ex(gram).inverse


def _spread(deviations: Tensor) -> Tensor:
    squares = deviations.square().sum(1, keepdim=True)
    return squares.div_(deviations.shape[1] - 1).sqrt_()
