"""What dividing a histogram by its total does to its errors."""

from dataclasses import dataclass

import numpy as np

from nnrw.arrays import Array, Indices, Mask
from nnrw.bins import Bins

SMALL_REST = 0.01
"""If less than this share lies outside the bins, it has too few entries to count as a bin."""


def is_counted(bins: Bins) -> bool:
    """Whether the bins are sums of weights, whose variance grows in step with their content."""
    filled = bins.entries > 0
    relative_variance = bins.stats[filled] ** 2 * bins.entries[filled]
    return bool(filled.any() and np.all(relative_variance >= 0.99 * bins.nominal[filled] ** 2))


@dataclass(frozen=True, eq=False)
class Normalisation:
    """The histogram was scaled so that `weights @ value`, plus what lies outside, is `total`."""

    weights: Array
    total: float
    closed: bool
    """Whether next to nothing lies outside, so that only the shape is left to compare."""

    @classmethod
    def of(cls, bins: Bins, shared: Indices, events: int | None) -> "Normalisation | None":
        """Recognise one from a histogram of the model, of which the data has the `shared` bins."""
        nominal = np.nan_to_num(bins.nominal)
        if bins.area.any():
            weights, total = bins.area, float(bins.area @ nominal)
        else:  # perhaps to unit area with its flow bins
            weights, total = bins.observables[0].binning.volumes, 1.0
            area = weights @ nominal
            once_per_event = events and abs(np.sum(bins.entries) / events - area) < 0.1 * area
            if not (
                is_counted(bins) and area < 1.0001 and (once_per_event or area > 1 - SMALL_REST)
            ):
                return None
        share = weights[shared] @ nominal[shared] / total
        return cls(weights[shared], total, bool(share > 1 - SMALL_REST))

    def project(self, shifts: Array, value: Array) -> Array:
        """Return what is left of shifts (bins, ...) after the histogram is normalised again."""
        total = self.weights @ value if self.closed else self.total
        return shifts - np.multiply.outer(value / total, self.weights @ shifts)

    def covariance(self, variance: Array, value: Array) -> Array:
        """Return the covariance that errors give which were independent before normalising."""
        covariance = self.project(self.project(np.diag(variance), value).T, value)
        if not self.closed:
            rest = max(self.total / float(self.weights @ value) - 1, SMALL_REST / 2)
            covariance += (
                np.outer(value, value) * rest * (self.weights**2 @ variance) / self.total**2
            )
        return covariance

    def balanced(self, shift: Array, fitted: Mask) -> Array:
        """Let the bins outside the fit make up for a shift's area, as far as their errors allow.

        Published errors often have no sign. Without this, such a source would all but cancel.
        """
        inside, room = self.weights @ (shift * fitted), self.weights @ np.abs(shift * ~fitted)
        share = np.clip(inside / room, -1, 1) if room else 0.0
        return np.where(fitted, shift, -share * np.abs(shift))
