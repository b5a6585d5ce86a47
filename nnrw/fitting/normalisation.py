"""Whether a histogram is compared in shape alone, and what normalising does to its errors."""

from dataclasses import dataclass

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.fitting.covariance import Block
from nnrw.fitting.matched import Matched
from nnrw.fitting.model_noise import Sampling
from nnrw.model.bins import Bins

SMALL_REST = 0.01
"""If less than this share lies outside the bins, it has too few entries to count as a bin."""
ROUNDING = 0.01
"""How far from 1 the area of a published histogram of unit area may be."""
UNITY = 1.0001
"""The most that rounding makes of 1."""
MIN_DISPERSION = 0.7
"""A count's index of dispersion is 1 or more, but reads lower when few jobs measure it."""


def is_counted(bins: Bins) -> bool:
    """Whether the bins are sums of weights, whose variance grows in step with their content."""
    filled = (bins.entries > 0) & (bins.nominal != 0) & np.isfinite(bins.nominal)
    dispersion = (bins.stats[filled] / bins.nominal[filled]) ** 2 * bins.entries[filled]
    return bool(filled.any() and np.median(dispersion) >= MIN_DISPERSION)


@dataclass(frozen=True, eq=False)
class Normalisation:
    """The histogram was scaled so that `weights @ value`, plus what lies outside, is `total`."""

    weights: Array
    total: float
    shape_only: bool
    """Whether the data is scaled to the prediction's area within the bins that have a weight."""

    @classmethod
    def of(
        cls, bins: Bins, data: Matched, sampling: Sampling, shape_only: bool | None
    ) -> "Normalisation | None":
        """Take a histogram of the model, its data, and the user's choice if there is one.

        Comparing the fitted bins' shapes is right whatever the data was divided by. So areas are
        compared only where nothing suggests that they were defined apart.
        """
        weights, total = _of_model(bins, sampling.events)
        weights = weights[data.bins]
        area, data_area = float(weights @ bins.nominal[data.bins]), float(weights @ data.value)
        if total is None:
            has_unit_area = len(weights) > 1 and abs(data_area - 1) < ROUNDING
            guess = has_unit_area or data.observable.path in sampling.plain_counts
        elif (rest := 1 - area / total) < SMALL_REST and not shape_only:
            return cls(weights, total, True)
        else:
            has_all_bins = len(weights) == np.isfinite(bins.nominal).sum()
            has_flow = 1 - data_area / total > min(ROUNDING, rest / 4)
            alike = has_all_bins and has_flow and area / 2 < data_area < 2 * area
            # Bins that were smoothed one by one don't conserve the share of the flow bins.
            guess = not alike or (sampling.separate_runs and not sampling.linear)
        if guess if shape_only is None else shape_only:
            return cls(weights * data.chosen, area, True)
        return cls(weights, total, False) if total else None

    def share(self, value: Array) -> Array:
        """Return -d(value) / d(area): each bin's response to the sum that it is divided by."""
        return value / (self.weights @ value if self.shape_only else self.total)

    def block(self, variance: Array, value: Array) -> Block:
        """Return the covariance after normalising, of errors that were independent before."""
        total = self.weights**2 @ variance
        if not self.shape_only:  # what lies outside fluctuates too
            total *= 1 + max(self.total / float(self.weights @ value) - 1, SMALL_REST / 2)
        return Block(variance, self.weights * variance, np.array([total]))

    def balanced(self, shift: Array, fitted: Mask) -> Array:
        """Let the bins outside the fit make up for a shift's area, as far as their errors allow.

        Published errors often have no sign. Without this, such a source would all but cancel.
        """
        inside, room = self.weights @ (shift * fitted), self.weights @ np.abs(shift * ~fitted)
        share = np.clip(inside / room, -1, 1) if room else 0.0
        return np.where(fitted, shift, -share * np.abs(shift))


def area_weights(bins: Bins, events: int | None) -> Array:
    """Return what turns a bin's value into its share of what the model was divided by, or 0."""
    weights, total = _of_model(bins, events)
    return weights / total if total else 0 * weights


def _of_model(bins: Bins, events: int | None) -> tuple[Array, float | None]:
    """Return the weights of a histogram's area, and that with flow bins if it is normalised."""
    nominal, volumes = np.nan_to_num(bins.nominal), bins.observables[0].binning.volumes
    if bins.area.any():
        return bins.area, float(bins.area @ nominal)
    area = volumes @ nominal
    once_per_event = events and abs(np.sum(bins.entries) / events - area) < 0.1 * area
    is_unit = is_counted(bins) and 0 < area < UNITY and (once_per_event or area > 1 - SMALL_REST)
    return volumes, 1.0 if is_unit else None
