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
    scatter: Array | None = None
    """The real variance between runs, in the units of `variance`, where Rivet's is not that."""

    @property
    def value(self) -> Array:
        """The merged, finalised values (streams, bins)."""
        return self._per_weight(self.total.sum(axis=0))

    @property
    def error(self) -> Array:
        """The Monte Carlo error of each value on its own."""
        variance = self.variance if self.scatter is None else self.scatter
        return np.abs(self._per_weight(np.sqrt(variance)))

    def residuals(self, streams: int | None = None) -> Array:
        """Return what each group's total has over its share, in the first so many streams."""
        with np.errstate(invalid="ignore"):
            residuals = self.total[:, :streams] - self.value[:streams] * self.weight[:, :streams]
        return np.nan_to_num(residuals, copy=False, posinf=0, neginf=0)

    def _per_weight(self, sums: Array) -> Array:
        weight = self.weight.sum(axis=0)
        without_weight = np.full_like(sums, np.nan if self.filled is None else 0.0)
        return np.divide(sums, weight, out=without_weight, where=weight != 0)
