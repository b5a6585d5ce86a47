"""The variance that infinitely many replicas would have, at a set of reference points.

It has two independent parts: the Monte Carlo noise, carried from the training points by the
posterior mean, and the model's ignorance, which is what those points leave of the prior.
"""

import torch
from torch import Tensor

from nnrw.base.arrays import Array
from nnrw.training.readout import Posterior, Readout

GAIN_PRIORS = 4
"""Where noise smooths the fit, each bin has its own gain. So many of its priors stand for all."""


class ExactBand:
    """Variances are those of the networks' outputs, (bins, points)."""

    def __init__(self, solver: Readout, units: Array) -> None:
        """Take the hidden units at the reference points, (points, units)."""
        self._solver, reference = solver, solver.tensor(units)
        self.units = reference.float()
        # (priors, points, K): the prior's covariance of each point with each mode.
        reach = torch.stack([reference @ (solver.units * one**2).T for one in solver.priors])
        reach = reach @ solver.basis.mT
        whole = solver.priors**2 @ reference.T**2
        self._reach, self._unexplained = reach, (whole - reach.square().sum(-1)).clamp(min=0)
        self._gains = None if solver.noisy else reach @ solver.basis
        self._single_reach = reach.mT.float()
        self._quantiles = (torch.arange(GAIN_PRIORS).to(reach) + 0.5) / GAIN_PRIORS

    def noise(self, posterior: Posterior, covariance: Array) -> Tensor:
        """Take the targets' covariance, (bins, K, K)."""
        gain = self._gain(posterior)
        variance = (gain @ self._solver.tensor(covariance)).mul_(gain).sum(-1)
        return variance.clamp(min=0).float()

    def ignorance(self, posterior: Posterior) -> Tensor:
        """Add the mean of the priors' variances and the variance of their means."""
        signal = posterior.probability * posterior.amplitude**2
        within = signal.T @ self._unexplained
        if self._solver.noisy:
            smoothed = signal[..., None] * (1 - posterior.shrinkage) ** 2
            within += torch.tensordot(smoothed, self._reach**2, ([0, 2], [0, 2]))
        means = posterior.modes.float() @ self._single_reach
        means -= posterior.central.float() @ self.units.T
        return within.float() + means.square_().mul_(posterior.probability[..., None].float()).sum(
            0
        )

    def _gain(self, posterior: Posterior) -> Tensor:
        """Return d posterior mean / d targets, (bins, points, K)."""
        if self._gains is not None:
            return torch.tensordot(posterior.probability.T, self._gains, 1)
        gain = self._reach.new_zeros(len(posterior.targets), *self._reach.shape[1:])
        bins = torch.arange(len(gain), device=gain.device)
        for prior in posterior.priors_at(self._quantiles).T:
            shrunk = posterior.shrinkage[prior, bins, :, None] * self._solver.basis[prior]
            gain.baddbmm_(self._reach[prior], shrunk, alpha=1 / GAIN_PRIORS)
        return gain
