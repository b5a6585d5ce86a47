"""One statistically independent job's histograms, in a form that adds up over jobs.

Arrays have one row per weight stream, the nominal first, and one column per bin.
"""

from dataclasses import dataclass, field
from math import log10, remainder
from pathlib import Path

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.observables import Observable

# What an analysis may divide a histogram by, beside its own counters.
CONSTANT, AREA, VISIBLE_AREA = "a constant", "area", "area without flow bins"
SUM_OF_WEIGHTS, LUMINOSITY, EVENTS = "sum of weights", "luminosity", "number of events"
SAME_FACTOR = 1e-5
"""Files carry 7 digits, and a factor is formed from several of their numbers."""
SAME_COUNT = 1e-6
"""Relative: what those 7 digits leave of a number of entries."""


def is_no_coincidence(divisor: str, factor: float) -> bool:
    """Whether an analysis that seems to divide by this multiple of a sum surely does.

    Jobs of one size have equal sums, which look like a constant. Only the factor then tells: it is
    1, or a unit of cross section. The number of events is often round, and so proves nothing.
    """
    if divisor == EVENTS or not factor > 0:
        return False
    decades = remainder(log10(factor), 3) if divisor == LUMINOSITY else log10(factor)
    return abs(decades) < SAME_FACTOR


@dataclass(frozen=True, eq=False)
class Count:
    """Sums of event weights per stream, and the number of entries behind them."""

    sumw: Array
    sumw2: Array
    entries: float

    def __add__(self, other: "Count") -> "Count":
        return Count(self.sumw + other.sumw, self.sumw2 + other.sumw2, self.entries + other.entries)

    @property
    def effective_size(self) -> Array:
        """Kish's effective sample size of each stream, (sum w)² / sum w²."""
        with np.errstate(all="ignore"):
            return self.sumw**2 / self.sumw2


def event_count(events: Count | None) -> float:
    """Return a job's or run's number of events, or NaN if it has none on record."""
    return events.entries if events and events.entries > 0 else np.nan


@dataclass(frozen=True, eq=False)
class Sums:
    """A finalised object as `total / weight`, with the error `sqrt(variance) / weight`.

    For a histogram, `weight` is what its analysis divided by. Where that is a sum over events,
    such as the area, adding each part over jobs and dividing again is what `rivet-merge -e` does.
    """

    observable: Observable
    total: Array
    variance: Array
    weight: Array
    """One column for all bins, or one for each."""
    entries: Array
    """Of the nominal, per bin; NaN where the file does not say."""
    filled: Count | None = None
    """Everything that a histogram holds, flow bins included. None for other objects."""
    squares: Array | None = None
    """A profile's sums of w² and of w y², stacked, which give its error after merging."""
    divisors: dict[str, float] | None = None
    """Each sum over events that `weight` is a multiple of, with the factor; NaN if both are 0.
    None where it is known to be such a sum, and need not be inferred."""

    @classmethod
    def of_histogram(
        cls, observable: Observable, sumw: Array, sumw2: Array, entries: Array, divisor: Array
    ) -> "Sums":
        """Take the raw sums of all of YODA's slots, and what each stream is divided by."""
        slots, volumes = observable.binning.slots, observable.binning.volumes
        filled = Count(np.nansum(sumw, axis=1), np.nansum(sumw2, axis=1), float(np.nansum(entries)))
        total, variance = sumw[:, slots] / volumes, sumw2[:, slots] / volumes**2
        return cls(observable, total, variance, divisor[:, None], entries[slots], filled)

    @classmethod
    def of_estimate(
        cls, observable: Observable, value: Array, error: Array, weight: Array, entries: Array
    ) -> "Sums":
        """Take finalised values that merge as a weighted mean, in which a NaN has no weight."""
        known = np.isfinite(value)
        weight = np.where(known, weight, 0.0)
        total = np.where(known, value, 0.0) * weight
        variance = (np.where(known & np.isfinite(error), error, 0.0) * weight) ** 2
        return cls(observable, total, variance, weight, entries)


@dataclass(frozen=True, eq=False)
class Job:
    """What one YODA file, or one chunk of the toy, holds."""

    name: str
    sums: dict[str, Sums]
    events: Count | None
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each path that can't be modelled."""
    file: Path | None = None

    @property
    def size(self) -> float:
        """Its number of events, or else the best of what grows in proportion to that."""
        if (events := event_count(self.events)) > 0:
            return events
        fills = sum(sums.filled.entries for sums in self.sums.values() if sums.filled)
        return fills or (abs(float(self.events.sumw[0])) if self.events else 0.0) or 1.0


@dataclass(frozen=True, eq=False)
class Refinalised:
    """One object, from `finalize` run on the merged raw objects of a run."""

    value: Array
    error: Array
    doubled: Array
    """The value with every job counted twice."""
    group_doubled: Array
    """(groups, streams, bins): the value with one group of jobs counted twice."""
