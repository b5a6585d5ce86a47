"""A run's variances: the jackknife over its jobs, shrunk toward the model of its fills.

    variance = (dof x jackknife + prior dof x model) / (dof + prior dof),

first for a factor on the whole histogram's model, and then for each bin.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.fills import Fills
from nnrw.histograms.tally import Tally

MIN_JACKKNIFE_JOBS = 7.5
"""With fewer effective jobs than 8, the sums of squared weights give the better error."""
MIN_DOF = 0.1
"""With less, one job has 95% of the events, and the others say nothing of its noise."""
MODEL_DOF = 4
"""The prior degrees of freedom of the model, for a whole histogram."""
BIN_MODEL_DOF = 8
"""The same for one bin, after the model is scaled to the scatter of its histogram."""
REJECTION_SIGMAS = 3
"""Jobs that contradict the model by this much overrule it."""


def effective_jobs(shares: Array) -> float:
    """Return Kish's effective sample size of jobs with these shares, 1 / sum of shares²."""
    return float(1 / np.sum(shares**2))


@dataclass(frozen=True, eq=False)
class VarianceEstimate:
    """One observable's jackknife against its model. `shares` are the groups' of the events."""

    fills: Fills
    shares: Array

    @property
    def dof(self) -> float:
        return effective_jobs(self.shares) - 1

    def jackknife(self, streams: int | None = None) -> Array:
        """Return the jackknife variance, in the units of `tally.variance`."""
        residuals = self.fills.tally.residuals(streams)
        return np.tensordot(1 / (1 - self.shares), residuals**2, 1)

    @cached_property
    def _pooled(self) -> tuple[float, float]:
        """The nominal's jackknife variance over the model's, and its degrees of freedom."""
        tally, model = self.fills.tally, self.fills.variance[0]
        if self.dof < MIN_DOF or not (known := model > 0).any():
            return 1.0, 0.0
        # A sum of few fills has heavy tails, and its variance is known that much worse.
        sparse = np.nan_to_num(1 / np.maximum(tally.entries[known], 1))
        dof = 2 / (2 / self.dof + sparse)
        return float(np.average(self.jackknife(1)[0, known] / model[known], weights=dof)), dof.sum()

    @cached_property
    def rejects_model(self) -> bool:
        """A chi2 test of the scatter, in the Wilson-Hilferty approximation."""
        ratio, dof = self._pooled
        width = 2 / (9 * dof) if dof else np.inf
        return bool(dof and abs(np.cbrt(ratio) - 1 + width) > REJECTION_SIGMAS * np.sqrt(width))

    @property
    def keeps_sumw2(self) -> bool:
        """Whether Rivet's own error stands."""
        return self.fills.is_plain and not self.rejects_model

    @cached_property
    def model_factor(self) -> float:
        """What the model's variances are multiplied by."""
        ratio, dof = self._pooled
        if self.keeps_sumw2:
            return 1.0
        if self.rejects_model or self.dof + 1 >= MIN_JACKKNIFE_JOBS:
            return ratio
        return (MODEL_DOF + dof * ratio) / (MODEL_DOF + dof)

    @cached_property
    def jackknife_weight(self) -> Array:
        """The jackknife's shrinkage weight in each bin's variance; 1 where files give no error."""
        exact = self.keeps_sumw2 and self.fills.is_exact
        weight = 0.0 if exact else self.dof / (self.dof + BIN_MODEL_DOF)
        return np.where(self.fills.tally.variance[0] == 0, float(self.dof >= MIN_DOF), weight)

    def tally(self) -> Tally:
        """Return the tally, with the best variance of its values where that is not sumW2."""
        tally, weight = self.fills.tally, self.jackknife_weight
        if self.keeps_sumw2 and (tally.variance.any() or not weight.any()):
            return tally
        variance = self.fills.variance * self.model_factor
        if weight.any():
            variance = (1 - weight) * variance + weight * self.jackknife()
        return replace(tally, corrected_variance=variance)
