"""Adding one object over jobs, to what `rivet-merge -e` gives.

Most objects are raw sums over a divisor that is itself a sum over events, which the jobs show. They
add up as they are read. For the others, `finalize` has to run again.
"""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array, Indices
from nnrw.histograms.jobs import CONSTANT, SAME_FACTOR, Count, Refinalised, Sums, is_no_coincidence
from nnrw.histograms.tally import Tally
from nnrw.histograms.yoda_io.file import YodaFile
from nnrw.histograms.yoda_io.formulas import refinalise_by_formula
from nnrw.histograms.yoda_io.job import JobReader, agree, analysis_of, common_factor
from nnrw.histograms.yoda_io.refinalise import refinalise_by_rivet

UNMERGEABLE = (
    "only its analysis's finalize() can merge it over jobs, and Rivet can't repeat that here; "
    "install Rivet, put your own analysis on RIVET_ANALYSIS_PATH, and keep it reentrant"
)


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


def merge_exactly(
    name: str,
    tallies: dict[str, Tally],
    paths: Sequence[str],
    groups: Sequence[Sequence[Path]],
    shares: Array,
    streams: Sequence[str],
) -> dict[str, str]:
    """Replace the tallies at these paths. Remove those that can't be merged, and return why."""
    with_raw = JobReader(YodaFile(groups[0][0]), streams).raw_paths.keys()
    if averaged := [path for path in paths if analysis_of(path) not in with_raw]:
        logging.getLogger("nnrw").warning(
            "%s has no /RAW objects for %s%s, so the jobs' finalised values are averaged; that is "
            "wrong for a ratio of sparse histograms, and for a histogram scaled by a constant",
            *(name, averaged[0], f" and {len(averaged) - 1} more" * (len(averaged) > 1)),
        )
    left = {path: tallies[path].observable for path in paths if analysis_of(path) in with_raw}
    for refinalise in refinalise_by_rivet, refinalise_by_formula:
        for path, merged in refinalise(list(left.values()), groups, streams) if left else ():
            tallies[path] = _refinalised(tallies[path], merged, shares)
            del left[path]
    for path in left:
        del tallies[path]
    return dict.fromkeys(left, UNMERGEABLE)


def _refinalised(added: Tally, merged: Refinalised, shares: Array) -> Tally:
    """Share the merged value out, so that each group has its influence on it in the jackknife."""
    value, share = merged.value, shares[:, None, None]
    with np.errstate(all="ignore"):
        degrees = np.log2(merged.doubled / value)  # 1 for a count, and 0 for a ratio
        degree = np.median(degrees[known]) if (known := np.isfinite(degrees)).any() else 0.0
        influence = (merged.group_doubled / (1 + share) ** degree - value) * (1 + share)
    grows = bool(degree > 0.5)
    influence[~np.isfinite(influence)] = 0
    influence -= share * influence.sum(axis=0)
    raw = added.total.sum(axis=0)
    factor = common_factor(value, raw)[:, None]
    if added.filled and factor.all() and agree(factor * raw, value):
        # A histogram that was only scaled keeps its raw sums, from which its noise is modelled.
        weight = common_factor(added.total - influence / factor, value)[..., None]
        return replace(added, weight=weight, grows_with_events=grows)
    weight = np.broadcast_to(share, (*influence.shape[:2], 1))
    variance = np.nan_to_num(merged.error**2, posinf=0)
    total = share * value + influence
    return Tally(added.observable, total, weight, variance, added.entries, None, grows)
