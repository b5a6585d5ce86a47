"""The variance that infinitely many replicas would have, at a set of reference points.

It has two independent parts: the Monte Carlo noise, carried from the training points by the
posterior mean, and the model's ignorance, which is what those points leave of the prior.
"""

import numpy as np

from nnrw.base.arrays import Array
from nnrw.training.device import OnDevice, transposed
from nnrw.training.readout import Posterior, Readout

GAIN_PRIORS = 4
"""Where noise smooths the fit, each bin has its own gain. So many of its priors stand for all."""


class ExactBand:
    """Variances are those of the networks' outputs, (bins, points)."""

    def __init__(self, solver: Readout, units: Array) -> None:
        """Take the hidden units at the reference points, (points, units)."""
        self._solver, self.device = solver, solver.device
        reference, xp = self.device.put(units), self.device.library
        self.units = self.device.single(reference)
        # (priors, points, K): the prior's covariance of each point with each mode.
        reach = xp.stack([reference @ (solver.units * one**2).T for one in solver.priors])
        reach = reach @ transposed(solver.basis)
        whole = solver.priors**2 @ reference.T**2
        self._reach, self._unexplained = reach, (whole - (reach**2).sum(-1)).clip(min=0)
        self._gains = None if solver.noisy else reach @ solver.basis
        self._single_reach = self.device.single(transposed(reach))
        self._quantiles = self.device.put((np.arange(GAIN_PRIORS) + 0.5) / GAIN_PRIORS)

    def noise(self, posterior: Posterior, covariance: Array) -> OnDevice:
        """Take the targets' covariance, (bins, K, K)."""
        gain = self._gain(posterior)
        carried = gain @ self.device.put(covariance)
        variance = self.device.library.einsum("bpk,bpk->bp", carried, gain)
        return self.device.single(variance.clip(min=0))

    def ignorance(self, posterior: Posterior) -> OnDevice:
        """Add the mean of the priors' variances and the variance of their means."""
        single, xp = self.device.single, self.device.library
        signal = posterior.probability * posterior.amplitude**2
        within = signal.T @ self._unexplained
        if self._solver.noisy:
            smoothed = signal[..., None] * (1 - posterior.shrinkage) ** 2
            within += xp.tensordot(smoothed, self._reach**2, ([0, 2], [0, 2]))
        means = single(posterior.modes) @ self._single_reach
        means -= single(posterior.central) @ self.units.T
        means *= means
        return single(within) + xp.einsum("qb,qbp->bp", single(posterior.probability), means)

    def _gain(self, posterior: Posterior) -> OnDevice:
        """Return d posterior mean / d targets, (bins, points, K)."""
        if self._gains is not None:
            return self.device.library.tensordot(posterior.probability.T, self._gains, 1)
        bins, basis = self.device.put(np.arange(len(posterior.targets))), self._solver.basis
        gains = (
            self._reach[prior] @ (posterior.shrinkage[prior, bins][..., None] * basis[prior])
            for prior in posterior.priors_at(self._quantiles).T
        )
        return sum(gains) / GAIN_PRIORS
