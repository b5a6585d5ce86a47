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

from nnrw.base.arrays import Array
from nnrw.networks.replicas import standard_draws
from nnrw.training.device import Device, OnDevice, transposed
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

    targets: OnDevice
    """(bins, K)."""
    probability: OnDevice
    """(priors, bins)."""
    amplitude: OnDevice
    """(priors, bins)."""
    shrinkage: OnDevice
    """(priors, bins, K): each mode's signal / (signal + noise)."""
    modes: OnDevice
    """(priors, bins, K): the shrunken targets, in each prior's basis."""
    central: OnDevice
    """(bins, units): the weights' mean."""
    direction: OnDevice
    """(bins, axes): unit vectors, whose cosines are the correlations between bins' prior draws."""

    def priors_at(self, quantiles: OnDevice) -> OnDevice:
        """Return each bin's prior at these quantiles of their probability, (bins, quantiles)."""
        return (self.probability.cumsum(0)[:-1, :, None] < quantiles).sum(0)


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
        device: Device,
    ) -> None:
        """Take `units` (K, units), `priors` (priors, units) and the independent noise (K, K)."""
        self.device, self.replicas, put, xp = device, replicas, device.put, device.library
        self.noisy = bool(noise_shape.any())
        self.units, self.priors = put(units), put(priors)
        count, shape, identity = len(units), put(noise_shape), put(np.eye(len(units)))
        # Simultaneous diagonalisation: in this basis the kernel is 1 and the noise is diagonal.
        self.basis = put(np.empty((len(priors), count, count)))
        self.noise = put(np.zeros((len(priors), count)))
        self.prior_cost = put(-2 * np.log(odds))
        mean_kernel, together = 0 * identity, max(1, KERNEL_VALUES // units.size)
        for first in range(0, len(priors), together):
            some = slice(first, first + together)
            scaled = self.units * self.priors[some, None, :]
            kernel = scaled @ transposed(scaled)
            kernel += JITTER * xp.amax(kernel, (1, 2))[:, None, None] * identity
            mean_kernel += kernel.sum(0) / len(priors)
            basis, log_determinant = self._whitening(kernel)
            self.prior_cost[some] += log_determinant
            if self.noisy:
                noise, rotation = xp.linalg.eigh(basis @ shape @ transposed(basis))
                self.noise[some], basis = noise.clip(min=0), transposed(rotation) @ basis
            self.basis[some] = basis
        # A basis for comparing bins, the same whichever prior each prefers.
        self.common_basis, _ = self._whitening(mean_kernel)
        rng, axes = np.random.default_rng([seed, 1]), min(count, SIMILARITY_AXES)
        if axes < count:  # a random projection nearly keeps the angles between bins
            self.common_basis = put(rng.standard_normal((axes, count))) @ self.common_basis
        draws = standard_draws(rng, (axes, units.shape[1]), replicas)
        self.axis_draws = put(transposed(draws).reshape(axes, -1))
        self.quantiles = put((rng.permutation(replicas) + 0.5) / replicas)

    def condition(self, targets: Array, noise_size: Array) -> Posterior:
        """Take `targets` (bins, K). A bin's independent noise is its `noise_size` x the shape."""
        y, size = self.device.put(targets), self.device.put(noise_size)
        rotated = y @ transposed(self.basis)  # (priors, bins, K)
        noise = size[:, None] * self.noise[:, None]
        amplitude, shrinkage, probability = self._empirical_bayes(rotated, noise)
        modes = rotated * shrinkage
        central = self._weights(modes * probability[..., None], slice(None)).sum(0)
        direction = self._direction(central @ self.units.T)
        return Posterior(y, probability, amplitude, shrinkage, modes, central, direction)

    def deviations(self, posterior: Posterior, smearing: Array) -> OnDevice:
        """Return the replicas' weights less their mean, (bins, replicas, units).

        `smearing` is (bins, K, replicas).
        """
        put = self.device.put
        choice = self.device.get(posterior.priors_at(self.quantiles)).ravel()
        draws = (posterior.direction @ self.axis_draws).reshape(len(choice), -1)
        smeared = posterior.targets[:, None, :] + put(transposed(smearing))
        smeared = smeared.reshape(len(choice), -1)
        for prior in np.unique(choice).tolist():
            rows = put(np.flatnonzero(choice == prior))
            bins = rows // self.replicas
            draw = draws[rows] * self.priors[prior] * posterior.amplitude[prior][bins, None]
            modes = (smeared[rows] - draw @ self.units.T) @ self.basis[prior].T
            draws[rows] = draw + self._weights(modes * posterior.shrinkage[prior][bins], prior)
        weights = draws.reshape(-1, self.replicas, draws.shape[1])
        return weights - weights.mean(1)[:, None]

    def _weights(self, modes: OnDevice, prior: int | slice) -> OnDevice:
        """Return the weights' posterior mean (..., units), given `modes` in a prior's basis."""
        return modes @ self.basis[prior] @ self.units * self.priors[prior, None] ** 2

    def _empirical_bayes(self, rotated: OnDevice, noise: OnDevice) -> tuple[OnDevice, ...]:
        """Maximise the marginal likelihood times the amplitude's prior, for each prior and bin.

        Return the amplitude, each mode's shrinkage signal / (signal + noise), and the prior's
        posterior probability.
        """
        xp, squares = self.device.library, rotated**2
        signal = xp.ones_like(squares[..., :1])
        for _ in range(AMPLITUDE_STEPS if self.noisy else 1):
            shrinkage = signal / (signal + noise)
            explained = (shrinkage**2 * squares).sum(-1)
            modes = AMPLITUDE_PRIOR_WEIGHT + shrinkage.sum(-1)
            signal = ((AMPLITUDE_PRIOR_WEIGHT + explained) / modes)[..., None]
        variance = signal + noise
        cost = (squares / variance + xp.log(variance)).sum(-1) + self.prior_cost[:, None]
        cost += AMPLITUDE_PRIOR_WEIGHT * (1 / signal + xp.log(signal))[..., 0]
        likelihood = xp.exp((xp.amin(cost, 0) - cost) / 2)
        return xp.sqrt(signal[..., 0]), signal / variance, likelihood / likelihood.sum(0)

    def _direction(self, fitted: OnDevice) -> OnDevice:
        """Return the direction of each bin's whitened response, which correlates its prior draws.

        Bins that respond alike also miss alike where there are no training curves.
        """
        direction = fitted @ self.common_basis.T
        direction[:, 0] += 1e-12  # a bin that never moved still has a direction
        return direction / (direction**2).sum(1)[:, None] ** 0.5

    def _whitening(self, kernel: OnDevice) -> tuple[OnDevice, OnDevice]:
        """Return L^-1 and the log determinant of each kernel L L^T."""
        xp = self.device.library
        root = xp.linalg.cholesky(kernel)
        return xp.linalg.inv(root), 2 * xp.log(root.diagonal(0, -2, -1)).sum(-1)
