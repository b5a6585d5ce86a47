"""Adding one object over jobs, to what `rivet-merge -e` gives.

Most objects are raw sums over a divisor that is itself a sum over events, which the jobs show. They
add up as they are read. The others are left to `exact_merging`.
"""

import math

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.jobs import CONSTANT, SAME_FACTOR, Count, Sums, is_no_coincidence
from nnrw.histograms.tally import Tally


class Adder:
    """Adds one object's `Sums`, and notes whether its divisor adds up too."""

    def __init__(self, first: Sums, groups: int) -> None:
        self.observable = first.observable
        self.total = np.zeros((groups, *first.total.shape))
        self.weight = np.zeros((groups, *first.weight.shape))
        self.variance = np.zeros_like(first.variance)
        self.entries = np.zeros_like(first.entries)
        streams = np.zeros(len(first.total))
        self.filled: Count | None = Count(streams, streams, 0.0)
        self.squares: Array | None = np.zeros(())
        self.divisors: dict[str, float] | None = None
        self.divisor = self.size = 0.0
        self.divisor_varies = self.size_varies = False

    def add(self, sums: Sums, group: int, size: float) -> None:
        if sums.weight.shape[1] > self.weight.shape[2]:
            self.weight = np.broadcast_to(self.weight, self.total.shape).copy()
        self.total[group] += sums.total
        self.weight[group] += sums.weight
        self.variance += sums.variance
        self.entries += sums.entries
        self.filled = self.filled + sums.filled if self.filled and sums.filled else None
        if self.squares is not None:
            self.squares = None if sums.squares is None else self.squares + sums.squares
        if sums.divisors is not None:
            self.divisors = _in_both(self.divisors, sums.divisors)
        if sums.weight.any():
            if not self.divisor:
                self.divisor, self.size = float(sums.weight[0, 0]), size
            self.divisor_varies |= bool(
                np.abs(sums.weight - self.divisor).max() > SAME_FACTOR * abs(self.divisor)
            )
            self.size_varies |= size != self.size

    @property
    def _readings(self) -> set[bool]:
        """For each divisor that the jobs allow, whether it is a constant."""
        if self.divisors is None:
            constant = self.filled is not None and self.divisor != 0 and not self.divisor_varies
            return {constant and (self.divisor == 1 or self.size_varies)}
        readings = {name == CONSTANT for name in self.divisors}
        if len(readings) > 1:
            return {n == CONSTANT for n, f in self.divisors.items() if is_no_coincidence(n, f)}
        return readings

    @property
    def is_exact(self) -> bool:
        """Whether the jobs leave no doubt that adding is what `rivet-merge -e` does."""
        return len(self._readings) == 1 or bool(self.filled and not self.filled.sumw2.any())

    def tally(self, order: Indices, shares: Array) -> Tally:
        total, weight, variance = self.total[order], self.weight[order], self.variance
        # A constant applies to the merged histogram once, not once per job.
        if grows := self._readings == {True} and self.divisor != 0:
            weight = np.broadcast_to((self.divisor * shares)[:, None, None], weight.shape)
        if self.squares is not None:
            (sumw2, sumwy2), sumw = self.squares, weight.sum(axis=0)
            with np.errstate(all="ignore"):
                spread = np.abs((sumwy2 * sumw - total.sum(axis=0) ** 2) / (sumw**2 - sumw2))
            variance = np.where((self.entries > 1) & np.isfinite(spread), spread, 0) * sumw2
        return Tally(self.observable, total, weight, variance, self.entries, self.filled, grows)


def _in_both(earlier: dict[str, float] | None, later: dict[str, float]) -> dict[str, float]:
    """Keep the divisors that have one factor in both. A NaN stands for any factor."""
    if earlier is None:
        return later
    return {
        name: later[name] if math.isnan(factor) else factor
        for name, factor in earlier.items()
        if name in later and not abs(later[name] - factor) > SAME_FACTOR * abs(factor)
    }
