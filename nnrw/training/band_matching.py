"""Moment matching: mix each bin's replicas until their spread is the exact band.

Twenty draws miss a band by a sixth. So each bin's replicas are replaced by linear combinations of
themselves, by alternating projections: rescale them to the exact spread at each reference point,
and fit combinations to that. They stay near the draws, and so keep the draws' correlations with
other bins and with the nominal's noise.

The seed then rotates all bins' replicas alike, which keeps every covariance of the outputs. Their
exponential also feels the replicas' skew, which a few more steps take out of the band.

Deviations of the outputs from the central one have the shape (bins, replicas, points).
"""

from collections.abc import Callable

import torch
from torch import Tensor

from nnrw.base.arrays import Array, Mask
from nnrw.training.chunks import Chunk
from nnrw.training.exact_band import ExactBand
from nnrw.training.readout import Posterior

STEPS, LINK_STEPS = 10, 5
"""Before the rotation, and after it."""
RELAXATION, MOMENTUM = 2.0, 0.4
RIDGE = 0.02
"""In reference points. A combination that they hardly see is left as it was drawn."""
MAX_MIXED = 40
"""So many replicas are enough to correct all the others with."""
LOGNORMAL = 0.7
"""At 20 normal quantiles, exp(x) - 1 has an rms of sigma (1 + this x sigma²)."""
MAX_OUTPUT = 15.0
"""Caps exponents, so that an absurd corner stays within single precision."""


class BandMatching:
    """Of one chunk of bins."""

    def __init__(
        self, exact: ExactBand, posterior: Posterior, logarithmic: Mask, chunk: Chunk
    ) -> None:
        self._exact, self._posterior, units = exact, posterior, exact.units
        self._logarithmic = torch.tensor(logarithmic, device=units.device)[:, None, None]
        self._linear_bins = torch.nonzero(~self._logarithmic)[:, 0]
        self._has_areas = bool(chunk.share.any())
        histograms = torch.tensor(chunk.histogram, device=units.device)
        self._histogram = histograms.unique(return_inverse=True)[1]
        member = torch.nn.functional.one_hot(self._histogram).T
        self._shares = member * units.new_tensor(chunk.share)
        ratio = 1 + self._link(posterior.central[:, None].float() @ units.T)
        self._slope = torch.where(self._logarithmic, ratio, 1).clamp(min=1e-6)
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
        basis = drawn[:, :MAX_MIXED]
        fit = _least_squares(basis, _spread(drawn).maximum(sigma) * (drawn.shape[1] - 1) ** 0.5)
        mixing = self._mixing(drawn, basis, fit, self._normalise, sigma, STEPS)

        turn = weights.new_tensor(rotation)
        drawn = turn @ torch.baddbmm(drawn, mixing, basis)
        # Aim at what those steps reached, so that these only undo the skew.
        sigma = _spread(self._normalise(drawn.clone()))
        band = sigma * (1 + LOGNORMAL * self._logarithmic * sigma**2)
        mixing = turn @ mixing + self._mixing(drawn, basis, fit, self._observed, band, LINK_STEPS)
        return torch.baddbmm(turn @ weights, mixing, weights[:, :MAX_MIXED])

    def _mixing(
        self,
        start: Tensor,
        basis: Tensor,
        fit: Tensor,
        observed: Callable[[Tensor], Tensor],
        band: Tensor,
        steps: int,
    ) -> Tensor:
        """Return how much of the `basis` to add, for what is `observed` to have this spread."""
        mixing, step = start.new_zeros(2, *start.shape[:2], basis.shape[1])
        scratch = torch.empty_like(start)
        for _ in range(steps):
            deviations = observed(torch.baddbmm(start, mixing, basis, out=scratch))
            found = _spread(deviations)
            # The exponential makes a wide band respond more, so it takes shorter steps.
            miss = (band - found) / (band.maximum(found) * (1 + self._logarithmic * found))
            deviations *= miss.nan_to_num_(0, 0, 0)
            step.baddbmm_(deviations, fit, beta=MOMENTUM, alpha=RELAXATION)
            mixing += step.sub_(step.mean(1, keepdim=True))
        return mixing.nan_to_num_(0, 0, 0)

    def _observed(self, deviations: Tensor) -> Tensor:
        return self._link(self._normalise(deviations))

    def _link(self, outputs: Tensor) -> Tensor:
        """Turn outputs into <w> - 1, in place."""
        linear = outputs[self._linear_bins]
        return outputs.clamp_(max=MAX_OUTPUT).expm1_().index_copy_(0, self._linear_bins, linear)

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
