"""A prediction: values with their errors, at one coupling or a batch of them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from nnrw.base.arrays import MAX_VALUES, Array
from nnrw.base.errors import NnrwError
from nnrw.model.bins import Bins


@cache
def _variance_weights(replicas: int) -> Array:
    return np.full(replicas, 1 / (replicas - 1))


@dataclass(frozen=True, eq=False, repr=False)
class Bands:
    """Arrays end in the model's bins, after any batch axis. `bands[path]` is one histogram's."""

    bins: Bins
    ratios: Array
    """<w>_b, (..., 1 + replicas, bins): the central value, then each replica."""

    def __getitem__(self, path: str) -> "Bands":
        return Bands(self.bins.of(path), self.ratios[..., self.bins.slices[path]])

    def at(self, point: int) -> "Bands":
        """Return one point of a batch."""
        return Bands(self.bins, self.ratios[point])

    @property
    def ratio(self) -> Array:
        """The central value over the nominal."""
        return self.ratios[..., 0, :]

    @property
    def value(self) -> Array:
        """The prediction, normalised as the analysis normalises it."""
        return self.ratio * self.bins.nominal

    @property
    def replicas(self) -> Array:
        """Each replica's prediction, (..., replicas, bins)."""
        return self.ratios[..., 1:, :] * self.bins.nominal

    @property
    def ratio_error(self) -> Array:
        """The replicas' spread in the ratio: its Monte Carlo noise, and the model's ignorance."""
        deviations = self._deviations()
        deviations *= deviations
        return np.sqrt(_variance_weights(deviations.shape[-2]) @ deviations)

    @property
    def error(self) -> Array:
        """The replicas' spread in the value: the error source `nnrw`."""
        return self.ratio_error * np.abs(self.bins.nominal)

    @property
    def stats(self) -> Array:
        """The nominal's own Monte Carlo error, carried to this coupling."""
        return np.abs(self.bins.carried(self.ratio)) * self.bins.stats

    @property
    def total_error(self) -> Array:
        return np.hypot(self.error, self.stats)

    def covariance(self) -> Array:
        """Return the replicas' covariance between bins, (..., bins, bins), without `stats`."""
        if (size := self.ratio.size * len(self.bins)) > MAX_VALUES:
            raise NnrwError(
                f"this covariance has {size:,} entries, and the limit is {MAX_VALUES:,}; take one "
                "histogram with bands[path], or one point with bands.at(i)"
            )
        deviations = self._deviations()
        deviations *= self.bins.nominal / np.sqrt(deviations.shape[-2] - 1)
        return deviations.swapaxes(-1, -2) @ deviations

    def _deviations(self) -> Array:
        # About the central value, which is the replicas' own centre before normalisation.
        return self.ratios[..., 1:, :] - self.ratios[..., :1, :]

    def __repr__(self) -> str:
        points = f"{self.ratios.shape[0]} points, " if self.ratios.ndim > 2 else ""
        return (
            f"<Bands: {points}{len(self.bins.observables)} histograms, {len(self.bins)} bins, "
            f"{self.ratios.shape[-2] - 1} replicas>"
        )
