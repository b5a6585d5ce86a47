"""One observable over a whole run, with its groups of jobs kept apart."""

from dataclasses import dataclass

import numpy as np

from nnrw.arrays import Array
from nnrw.jobs import Count
from nnrw.observables import Observable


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
    """Whether it is a plain count, which the analysis did not scale."""

    @property
    def value(self) -> Array:
        """The merged, finalised values (streams, bins)."""
        return self._per_weight(self.total.sum(axis=0))

    @property
    def error(self) -> Array:
        """The Monte Carlo error of each value on its own, as Rivet gives it."""
        return np.abs(self._per_weight(np.sqrt(self.variance)))

    def _per_weight(self, sums: Array) -> Array:
        weight = self.weight.sum(axis=0)
        without_weight = np.full_like(sums, np.nan if self.filled is None else 0.0)
        return np.divide(sums, weight, out=without_weight, where=weight != 0)
