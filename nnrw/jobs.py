"""One statistically independent job's histograms, in a form that adds up over jobs.

Arrays have one row per weight stream, the nominal first, and one column per bin.
"""

from dataclasses import dataclass, field

import numpy as np

from nnrw.arrays import Array
from nnrw.observables import Observable


@dataclass(frozen=True, eq=False)
class Count:
    """Sums of event weights per stream, and the number of entries behind them."""

    sumw: Array
    sumw2: Array
    entries: float

    def __add__(self, other: "Count") -> "Count":
        return Count(self.sumw + other.sumw, self.sumw2 + other.sumw2, self.entries + other.entries)


@dataclass(frozen=True, eq=False)
class Sums:
    """A finalised object as `total / weight`, with the error `sqrt(variance) / weight`.

    For a histogram, `weight` is what its analysis divided by (the area, or the luminosity), so
    that adding each part over jobs and dividing again is what `rivet-merge -e` does.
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
