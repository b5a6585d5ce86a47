"""The default network's output weights, by Gaussian-process regression for all bins at once.

The output is linear in these weights, whose prior is Gaussian, so the posterior is exact. Replicas
are its samples by pathwise conditioning (Matheron's rule): with features F, prior covariance S,
a draw w0 of the prior and smeared targets y,

    w = w0 + S F^T (F S F^T + noise)^-1 (y - F w0)

Each bin averages over the priors by their marginal likelihood, and fits their overall amplitude
(empirical Bayes). The noise term holds only what is independent between runs. The rest is a smooth
function of the curve, and is interpolated like the signal.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array
from nnrw.networks.replicas import standard_draws
from nnrw.training.memory import SIMILARITY_AXES

AMPLITUDE_STEPS = 12
"""Of MacKay's fixed-point iteration. Without noise, the first is exact."""
AMPLITUDE_PRIOR_WEIGHT = 1.0
"""In pseudo-observations. The prior is at 1: log <w> changes about as much as log q."""
JITTER = 1e-13
"""Added to a kernel's diagonal, relative to its largest entry, to keep it positive definite."""
KERNEL_VALUES = 1_000_000
"""Priors times variations times units that are factorised at a time."""


class Posterior(NamedTuple):
    """What the training points say of some bins."""

    targets: Tensor
    """(bins, K)."""
    probability: Tensor
    """(priors, bins)."""
    amplitude: Tensor
    """(priors, bins)."""
    shrinkage: Tensor
    """(priors, bins, K): each mode's signal / (signal + noise)."""
    modes: Tensor
    """(priors, bins, K): the shrunken targets, in each prior's basis."""
    central: Tensor
    """(bins, units): the weights' mean."""
    direction: Tensor
    """(bins, axes): unit vectors, whose cosines are the correlations between bins' prior draws."""

    def priors_at(self, quantiles: Tensor) -> Tensor:
        """Return each bin's prior at these quantiles of their probability, (bins, quantiles)."""
        wanted = quantiles.expand(len(self.targets), -1).contiguous()
        choice = torch.searchsorted(self.probability.T.cumsum(1), wanted)
        return choice.clamp(max=len(self.probability) - 1)


class Readout:
    """A solver for one set of training curves, which takes any number of bins in turn."""

    def __init__(
        self,
        units: Array,
        priors: Array,
        odds: Array,
        noise_shape: Array,
        replicas: int,
        seed: int,
        device: str,
    ) -> None:
        """Take `units` (K, units), `priors` (priors, units) and the independent noise (K, K)."""
        self.device = device
        self.replicas = replicas
        self.noisy = bool(noise_shape.any())
        self.units, self.priors = self.tensor(units), self.tensor(priors)
        count, shape = len(units), self.tensor(noise_shape)
        identity = torch.eye(count, dtype=torch.float64, device=device)
        # Simultaneous diagonalisation: in this basis the kernel is 1 and the noise is diagonal.
        self.basis = identity.new_empty(len(priors), count, count)
        self.noise = identity.new_zeros(len(priors), count)
        self.prior_cost = -2 * self.tensor(odds).log()
        mean_kernel, together = torch.zeros_like(identity), max(1, KERNEL_VALUES // units.size)
        for first in range(0, len(priors), together):
            some = slice(first, first + together)
            scaled = self.units * self.priors[some, None, :]
            kernel = scaled @ scaled.mT
            kernel += JITTER * kernel.amax((1, 2), keepdim=True) * identity
            mean_kernel += kernel.sum(0) / len(priors)
            basis, log_determinant = _whitening(kernel)
            self.prior_cost[some] += log_determinant
            if self.noisy:
                noise, rotation = torch.linalg.eigh(basis @ shape @ basis.mT)
                self.noise[some], basis = noise.clamp(min=0), rotation.mT @ basis
            self.basis[some] = basis
        # A basis for comparing bins, the same whichever prior each prefers.
        self.common_basis, _ = _whitening(mean_kernel)
        rng, axes = np.random.default_rng([seed, 1]), min(count, SIMILARITY_AXES)
        if axes < count:  # a random projection nearly keeps the angles between bins
            self.common_basis = self.tensor(rng.standard_normal((axes, count))) @ self.common_basis
        draws = standard_draws(rng, (axes, units.shape[1]), replicas)
        self.axis_draws = self.tensor(draws).mT.flatten(1)
        self.quantiles = self.tensor((rng.permutation(replicas) + 0.5) / replicas)

    def tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=self.device)

    def condition(self, targets: Array, noise_size: Array) -> Posterior:
        """Take `targets` (bins, K). A bin's independent noise is its `noise_size` x the shape."""
        y, size = self.tensor(targets), self.tensor(noise_size)
        rotated = y @ self.basis.mT  # (priors, bins, K)
        noise = size[:, None] * self.noise[:, None]
        amplitude, shrinkage, probability = self._empirical_bayes(rotated, noise)
        modes = rotated * shrinkage
        central = self._weights(modes * probability[..., None], slice(None)).sum(0)
        direction = self._direction(central @ self.units.T)
        return Posterior(y, probability, amplitude, shrinkage, modes, central, direction)

    def deviations(self, posterior: Posterior, smearing: Array) -> Tensor:
        """Return the replicas' weights less their mean, (bins, replicas, units).

        `smearing` is (bins, K, replicas).
        """
        choice = posterior.priors_at(self.quantiles).flatten()
        draws = (posterior.direction @ self.axis_draws).view(len(choice), -1)
        smeared = (posterior.targets[:, None, :] + self.tensor(smearing).mT).flatten(0, 1)
        priors, counts = choice.unique(return_counts=True)
        for prior, rows in zip(
            priors.tolist(), choice.argsort().split(counts.tolist()), strict=True
        ):
            bins = rows // self.replicas
            draw = draws.index_select(0, rows).mul_(self.priors[prior])
            draw *= posterior.amplitude[prior].index_select(0, bins)[:, None]
            modes = (smeared.index_select(0, rows) - draw @ self.units.T) @ self.basis[prior].T
            modes *= posterior.shrinkage[prior].index_select(0, bins)
            draws.index_copy_(0, rows, draw.add_(self._weights(modes, prior)))
        weights = draws.unflatten(0, (-1, self.replicas))
        return weights.sub_(weights.mean(1, keepdim=True))

    def _weights(self, modes: Tensor, prior: int | slice) -> Tensor:
        """Return the weights' posterior mean (..., units), given `modes` in a prior's basis."""
        return (modes @ self.basis[prior] @ self.units).mul_(self.priors[prior, None] ** 2)

    def _empirical_bayes(self, rotated: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Maximise the marginal likelihood times the amplitude's prior, for each prior and bin.

        Return the amplitude, each mode's shrinkage signal / (signal + noise), and the prior's
        posterior probability.
        """
        squares = rotated**2
        signal = torch.ones_like(squares[..., :1])
        for _ in range(AMPLITUDE_STEPS if self.noisy else 1):
            shrinkage = signal / (signal + noise)
            explained = (shrinkage**2 * squares).sum(-1, keepdim=True)
            modes = AMPLITUDE_PRIOR_WEIGHT + shrinkage.sum(-1, keepdim=True)
            signal = (AMPLITUDE_PRIOR_WEIGHT + explained) / modes
        variance = signal + noise
        cost = (squares / variance + variance.log()).sum(-1) + self.prior_cost[:, None]
        cost += AMPLITUDE_PRIOR_WEIGHT * (1 / signal + signal.log())[..., 0]
        return signal[..., 0].sqrt(), signal / variance, torch.softmax(-cost / 2, dim=0)

    def _direction(self, fitted: Tensor) -> Tensor:
        """Return the direction of each bin's whitened response, which correlates its prior draws.

        Bins that respond alike also miss alike where there are no training curves.
        """
        direction = fitted @ self.common_basis.T
        direction[:, 0] += 1e-12  # a bin that never moved still has a direction
        return direction / direction.norm(dim=1, keepdim=True)


def _whitening(kernel: Tensor) -> tuple[Tensor, Tensor]:
    """Return L^-1 and the log determinant of each kernel L L^T."""
    root = torch.linalg.cholesky(kernel)
    identity = torch.eye(kernel.shape[-1], dtype=kernel.dtype, device=kernel.device)
    log_determinant = 2 * root.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    return torch.linalg.solve_triangular(root, identity, upper=False), log_determinant
