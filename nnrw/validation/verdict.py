"""What the checks say: which bins and ranges can be trusted, and the band's coverage."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.inputs.couplings import Couplings
from nnrw.inputs.parameters import Interval, Parameter
from nnrw.validation.checks import Check
from nnrw.validation.design import moved, nearest_first

MIN_ENTRIES = 100
"""Effective entries, (sum w)² / sum w², below which a bin's error exceeds 10%."""
SHARED_SIGMAS, INDEPENDENT_SIGMAS = 3.0, 4.0
"""The largest normalised residual that passes. Independent truths scatter, and there are many."""
MISSED_SHARE = 0.01
"""Of the bins, above which a variation is outside the confirmed range."""
WIDE_BAND, WIDE_SHARE = 0.1, 0.1
"""A variation is weakly tested if its relative band exceeds this in this share of the bins."""
ONE_SIGMA = 0.6827
CALIBRATED = (0.62, 0.75)
"""The coverage of a Gaussian's band that is 12% too narrow, or 15% too wide."""


class Grade(IntEnum):
    TRUSTED = 0
    MISSED = 1
    LOW_STATISTICS = 2
    EMPTY = 3


class Verdict:
    """Judges the points of `check`. `trained` is what the full model saw."""

    def __init__(self, check: Check, trained: Couplings, tolerance: float) -> None:
        self.check, self.trained, self.tolerance = check, trained, tolerance
        bins = check.bins
        # NaN entries, which some files have, compare as false.
        few = (MIN_ENTRIES * bins.stats**2 > bins.nominal**2) | (bins.entries < MIN_ENTRIES)
        self.filled = bins.trained
        self.populated: Mask = self.filled & ~few
        self.inner: Mask = ~check.extreme | check.extreme.all()
        """The points that grade a bin. The full model does not extrapolate to the extreme ones."""
        self.errors: Array = np.where(self.populated, np.abs(check.deviation), np.nan)
        limit = np.where(check.independent, INDEPENDENT_SIGMAS, SHARED_SIGMAS)[:, None]
        self.misses: Mask = (self.errors > tolerance) & ~(
            np.abs(check.normalised_residuals) <= limit
        )

    @cached_property
    def grades(self) -> Indices:
        untested = np.isnan(self.errors[self.inner]).all(axis=0)
        return np.select(
            [~self.filled, untested, self.misses[self.inner].any(axis=0), self._emptied()],
            [Grade.EMPTY, Grade.LOW_STATISTICS, Grade.MISSED, Grade.LOW_STATISTICS],
            Grade.TRUSTED,
        )

    def _emptied(self) -> Mask:
        """Return the bins without a truth at some value of the plain parameters.

        A cutoff can empty a bin, and the model is at its worst beside that edge.
        """
        rows: dict[frozenset[tuple[str, float]], list[int]] = {}
        for row, name in enumerate(self.check.names):
            if plain := self.check.couplings.variations[name].plain:
                rows.setdefault(frozenset(plain.items()), []).append(row)
        emptied = np.zeros_like(self.filled)
        for some in rows.values():
            emptied |= np.isnan(self.errors[some]).all(axis=0)
        return emptied

    @cached_property
    def passed(self) -> dict[str, bool]:
        """For each variation that could be tested, whether nearly all bins met it."""
        tested = np.isfinite(self.errors).sum(axis=1)
        good = self.misses.sum(axis=1) <= MISSED_SHARE * tested
        passed: dict[str, bool] = {}
        for name, count, met in zip(self.check.names, tested, good, strict=True):
            if count:
                passed[name] = passed.get(name, True) and bool(met)
        return passed

    @cached_property
    def noisy(self) -> list[str]:
        """The variations at which the band is too wide to be of much use."""
        check = self.check
        wide = (check.band > WIDE_BAND * np.abs(check.predicted)) & self.populated
        noisy = wide.sum(axis=1) > WIDE_SHARE * self.populated.sum()
        return list(dict.fromkeys(check.names[point] for point in np.flatnonzero(noisy)))

    def confirmed_range(self, parameter: Parameter) -> tuple[Interval, bool]:
        """Walk out from the nominal until a variation fails, or the tested ones end.

        Where several share a value, the one nearest to the parameter's axis decides. Also return
        whether the variations at the range's ends lie on that axis.
        """
        couplings, key, nominal = self.check.couplings, parameter.name, parameter.nominal
        tested = [name for name in self.passed if key in couplings.points[name]]
        deciding: dict[float, str] = {}
        for name in nearest_first(couplings, tested, along=[key]):
            deciding.setdefault(couplings.points[name][key], name)
        below = sorted((value for value in deciding if value < nominal), reverse=True)
        above = sorted(value for value in deciding if value > nominal)
        low, high = (
            [nominal, *takewhile(lambda value: self.passed[deciding[value]], outward)][-1]
            for outward in (below, above)
        )
        ends = [deciding[end] for end in (low, high) if end != nominal]
        on_axis = all(
            len(moved(couplings, name)) == 1 and not couplings.variations[name].is_free_form
            for name in ends
        )
        return (low, high), on_axis


@dataclass(frozen=True)
class Calibration:
    """The band's coverage, from the pulls against independent truths."""

    pulls: int
    inside: float
    """The coverage: the share of pulls within 1."""
    inside_error: float
    """From the scatter between bins, because one bin's pulls are strongly correlated."""
    rms: float
    band_share: float
    """The model's median share of a pull's variance. If small, the truth's noise hides the band."""

    @classmethod
    def of(cls, check: Check, populated: Mask) -> "Calibration | None":
        pulls = np.where(populated, check.pulls, np.nan)
        known = np.isfinite(pulls)
        if not known.any():
            return None
        counts, inside = known.sum(axis=0), (np.abs(pulls) <= 1).sum(axis=0)
        share, bins = inside.sum() / counts.sum(), np.count_nonzero(counts)
        scatter = np.sum((inside - share * counts) ** 2) / counts.sum() ** 2
        # With few bins the scatter says little, so one more bin of the binomial's is mixed in.
        variance = scatter + ONE_SIGMA * (1 - ONE_SIGMA) / bins**2
        stated, truth = (
            x[check.independent][known] for x in (check.stated_error, check.truth_error)
        )
        return cls(
            int(counts.sum()),
            float(share),
            float(np.sqrt(variance)),
            float(np.sqrt(np.mean(pulls[known] ** 2))),
            float(np.median(stated**2 / (stated**2 + truth**2))),
        )

    @property
    def finding(self) -> str:
        if self.inside + 2 * self.inside_error < CALIBRATED[0]:
            return "too narrow"
        if self.inside - 2 * self.inside_error > CALIBRATED[1]:
            return "too wide"
        return "consistent with 68%"
