"""The output weights of the default network, for all bins and replicas at once.

The output is linear in these weights, so one Gauss-Newton step from any start is the exact fit.
Each replica starts from a draw of the prior and is pulled toward it, which makes it a draw of the
posterior: replicas agree where the training curves decide, and spread where they don't.

Each bin weighs the priors by their evidence, and finds its own amplitude. Only noise that is
independent between runs regularises the fit. The rest is a smooth function of the curve, and is
interpolated like the signal.
"""

import numpy as np
import torch
from torch import Tensor

from nnrw.base.arrays import Array
from nnrw.networks.replicas import standard_draws
from nnrw.training.memory import LIKENESS_AXES

AMPLITUDE_STEPS = 12
PRIOR_POINTS = 1.0
"""How many training points the belief is worth that log <w> changes about as much as log q."""
JITTER = 1e-13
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
        # In this basis the prior's covariance is 1 and the noise's is diagonal.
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
            root = torch.linalg.cholesky(kernel)
            self.prior_cost[some] += 2 * root.diagonal(dim1=1, dim2=2).log().sum(1)
            basis = torch.linalg.solve_triangular(root, identity, upper=False)
            if self.noisy:
                noise, rotation = torch.linalg.eigh(basis @ shape @ basis.mT)
                self.noise[some], basis = noise.clamp(min=0), rotation.mT @ basis
            self.basis[some] = basis
        # A basis for comparing bins, the same whichever prior each prefers.
        middle = torch.linalg.cholesky(mean_kernel)
        self.common_basis = torch.linalg.solve_triangular(middle, identity, upper=False)
        rng, axes = np.random.default_rng([seed, 1]), min(count, LIKENESS_AXES)
        if axes < count:  # a random projection nearly keeps the angles between bins
            self.common_basis = self._tensor(rng.standard_normal((axes, count))) @ self.common_basis
        self.starts = self._tensor(standard_draws(rng, (axes, units.shape[1]), replicas)).flatten(1)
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
        amplitude, trust, posterior = self._evidence(rotated, size[:, None] * self.noise[:, None])
        central = self._weights(rotated * trust * posterior[..., None], slice(None)).sum(0)

        quantiles = self.quantiles.expand(len(y), -1).contiguous()
        choice = torch.searchsorted(posterior.T.cumsum(1), quantiles).clamp(max=len(posterior) - 1)
        starts = self._starts(central @ self.units.T)
        smeared = y[:, None, :] + self._tensor(smearing).mT
        weights = torch.empty_like(starts)
        for prior in choice.unique().tolist():
            bins, replicas = torch.nonzero(choice == prior, as_tuple=True)
            start = starts[bins, replicas] * self.priors[prior] * amplitude[prior, bins, None]
            residual = (smeared[bins, replicas] - start @ self.units.T) @ self.basis[prior].T
            weights[bins, replicas] = start + self._weights(residual * trust[prior, bins], prior)
        weights += central[:, None] - weights.mean(1, keepdim=True)
        return torch.cat([central[:, None], weights], 1).float().permute(2, 1, 0).cpu().numpy()

    def _weights(self, modes: Tensor, prior: int | slice) -> Tensor:
        """Return the likeliest weights (..., units) that give `modes` in a prior's basis."""
        return modes @ self.basis[prior] @ self.units * self.priors[prior, None] ** 2

    def _evidence(self, rotated: Tensor, noise: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return per prior and bin: the amplitude, the signal's share of each mode, the weight."""
        squares = rotated**2
        power = torch.ones_like(squares[..., :1])
        for _ in range(AMPLITUDE_STEPS if self.noisy else 1):
            trust = power / (power + noise)
            explained = (trust**2 * squares).sum(-1, keepdim=True)
            power = (PRIOR_POINTS + explained) / (PRIOR_POINTS + trust.sum(-1, keepdim=True))
        variance = power + noise
        cost = (squares / variance + variance.log()).sum(-1) + self.prior_cost[:, None]
        cost += PRIOR_POINTS * (1 / power + power.log())[..., 0]
        return power[..., 0].sqrt(), power / variance, torch.softmax(-cost / 2, dim=0)

    def _starts(self, fitted: Tensor) -> Tensor:
        """Draw standard normal weights (bins, replicas, units), alike for bins that respond alike.

        What the training curves leave open, such bins get wrong in the same way.
        """
        likeness = fitted @ self.common_basis.T
        likeness[:, 0] += 1e-12  # a bin that never moved still has a direction
        likeness /= likeness.norm(dim=1, keepdim=True)
        return (likeness @ self.starts).unflatten(1, (-1, self.replicas)).mT
