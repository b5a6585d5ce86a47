"""The default network's output weights, by Gaussian-process regression for all bins at once.

The output is linear in these weights, whose prior is Gaussian, so the posterior is exact. Replicas
are its samples by pathwise conditioning (Matheron's rule): with features F, prior covariance S,
a draw w0 of the prior and smeared targets y,

    w = w0 + S F^T (F S F^T + noise)^-1 (y - F w0)

Each bin averages over the priors by their marginal likelihood, and fits their overall amplitude
(empirical Bayes). The noise term holds only what is independent between runs. The rest is a smooth
function of the curve, and is interpolated like the signal.
"""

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
        self.units, self.priors = self._tensor(units), self._tensor(priors)
        count, shape = len(units), self._tensor(noise_shape)
        identity = torch.eye(count, dtype=torch.float64, device=device)
        # Simultaneous diagonalisation: in this basis the kernel is 1 and the noise is diagonal.
        self.basis = identity.new_empty(len(priors), count, count)
        self.noise = identity.new_zeros(len(priors), count)
        self.prior_cost = -2 * self._tensor(odds).log()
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
            self.common_basis = self._tensor(rng.standard_normal((axes, count))) @ self.common_basis
        draws = standard_draws(rng, (axes, units.shape[1]), replicas)
        self.axis_draws = self._tensor(draws).flatten(1)
        self.quantiles = self._tensor((rng.permutation(replicas) + 0.5) / replicas)

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, dtype=torch.float64, device=self.device)

    def fit(self, targets: Array, smearing: Array, noise_size: Array) -> Array:
        """Return the weights (units, 1 + replicas, bins): the posterior mean, then each replica.

        `targets` is (bins, K) and `smearing` (bins, K, replicas). A bin's independent noise is its
        `noise_size` times the shape.
        """
        y, size = self._tensor(targets), self._tensor(noise_size)
        rotated = y @ self.basis.mT  # (priors, bins, K)
        noise = size[:, None] * self.noise[:, None]
        amplitude, shrinkage, posterior = self._empirical_bayes(rotated, noise)
        central = self._weights(rotated * shrinkage * posterior[..., None], slice(None)).sum(0)

        quantiles = self.quantiles.expand(len(y), -1).contiguous()
        choice = torch.searchsorted(posterior.T.cumsum(1), quantiles).clamp(max=len(posterior) - 1)
        draws = self._prior_draws(central @ self.units.T)
        smeared = y[:, None, :] + self._tensor(smearing).mT
        weights = torch.empty_like(draws)
        for prior in choice.unique().tolist():
            bins, replicas = torch.nonzero(choice == prior, as_tuple=True)
            draw = draws[bins, replicas] * self.priors[prior] * amplitude[prior, bins, None]
            residual = (smeared[bins, replicas] - draw @ self.units.T) @ self.basis[prior].T
            update = self._weights(residual * shrinkage[prior, bins], prior)
            weights[bins, replicas] = draw + update
        weights += central[:, None] - weights.mean(1, keepdim=True)
        return torch.cat([central[:, None], weights], 1).float().permute(2, 1, 0).cpu().numpy()

    def _weights(self, modes: Tensor, prior: int | slice) -> Tensor:
        """Return the weights' posterior mean (..., units), given `modes` in a prior's basis."""
        return modes @ self.basis[prior] @ self.units * self.priors[prior, None] ** 2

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

    def _prior_draws(self, fitted: Tensor) -> Tensor:
        """Draw standard normal weights (bins, replicas, units), correlated between bins.

        The correlation is the cosine similarity of their whitened responses: bins that respond
        alike also miss alike where there are no training curves.
        """
        direction = fitted @ self.common_basis.T
        direction[:, 0] += 1e-12  # a bin that never moved still has a direction
        direction /= direction.norm(dim=1, keepdim=True)
        return (direction @ self.axis_draws).unflatten(1, (-1, self.replicas)).mT


def _whitening(kernel: Tensor) -> tuple[Tensor, Tensor]:
    """Return L^-1 and the log determinant of each kernel L L^T."""
    root = torch.linalg.cholesky(kernel)
    identity = torch.eye(kernel.shape[-1], dtype=kernel.dtype, device=kernel.device)
    log_determinant = 2 * root.diagonal(dim1=-2, dim2=-1).log().sum(-1)
    return torch.linalg.solve_triangular(root, identity, upper=False), log_determinant
