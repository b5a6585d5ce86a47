"""One observable over a whole run, with its groups of jobs kept apart."""

from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.jobs import Count
from nnrw.histograms.observables import Observable


@dataclass(frozen=True, eq=False)
class Tally:
    """One observable's `Sums` over a run. `total` and `weight` are (groups, streams, bins)."""

    observable: Observable
    total: Array
    weight: Array
    variance: Array
    entries: Array
    filled: Count | None
    grows_with_events: bool
    """Whether it is a plain count, which the analysis scaled by a constant at most."""
    corrected_variance: Array | None = None
    """The sampling variance, in the units of `variance`, where Rivet's sumW2 is not that."""

    @property
    def value(self) -> Array:
        """The merged, finalised values (streams, bins)."""
        return self._per_weight(self.total.sum(axis=0))

    @property
    def error(self) -> Array:
        """The Monte Carlo error of each value on its own."""
        variance = self.variance if self.corrected_variance is None else self.corrected_variance
        return np.abs(self._per_weight(np.sqrt(variance)))

    def residuals(self, streams: int | None = None) -> Array:
        """Return each group's total - value x weight, in the first so many streams."""
        with np.errstate(invalid="ignore"):
            residuals = self.total[:, :streams] - self.value[:streams] * self.weight[:, :streams]
        return np.nan_to_num(residuals, copy=False, posinf=0, neginf=0)

    def _per_weight(self, sums: Array) -> Array:
        weight = self.weight.sum(axis=0)
        without_weight = np.full_like(sums, np.nan if self.filled is None else 0.0)
        return np.divide(sums, weight, out=without_weight, where=weight != 0)
