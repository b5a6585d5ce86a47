"""The default network's hidden units, which all bins and replicas share.

All are 0 at the nominal. With Gaussian priors on their coefficients, they make a Gaussian process:

- The inputs' features, which are log-averages of their values, give its linear kernel.
- Random Fourier features of those, less their linear part, give the curvature of a
  squared-exponential kernel.
- A narrow radial basis function at each training point takes up what 60 samples of a kinked curve
  can't tell, so that the network passes through on-the-fly points.
- Products of two inputs' features give their interaction, and are 0 along each axis.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Indices

FLOOR = -40.0
"""Of a radial basis function's exponent. Smaller numbers would be denormal, and slow."""


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """Maps the inputs' values (..., values) to units: features, Fourier, radial, products."""

    averaging: Array
    """(values, features); each column sums to at most 1, and the rest goes to a value of 1."""
    metric: Array
    frequencies: Array
    """(features, Fourier features)."""
    phases: Array
    centres: Array
    """(features, radial basis functions), in the coordinates features * metric."""
    sharpness: Array
    pairs: Indices
    """(2, products): which two features each product takes."""

    @cached_property
    def _fourier_constants(self) -> tuple[Array, Array]:
        return np.cos(self.phases), np.sin(self.phases)

    @cached_property
    def _radial_constants(self) -> tuple[Array, Array, Array, Array]:
        """Write -sharpness |features * metric - centre|² as a polynomial in the features."""
        height = -self.sharpness * (self.centres**2).sum(axis=0)
        slopes = 2 * self.sharpness * self.metric[:, None] * self.centres
        curvature = -np.outer(self.metric**2, self.sharpness)
        return height, slopes, curvature, np.exp(np.maximum(height, FLOOR))

    def _activations(self, values: Array) -> tuple[Array, Array, Array]:
        # On one point the time goes into calls, of which `dot` is the cheapest.
        height, slopes, curvature, _ = self._radial_constants
        features = log_averages(values, self.averaging)
        exponent = features.dot(slopes) + (features * features).dot(curvature) + height
        return features, features.dot(self.frequencies), np.exp(np.maximum(exponent, FLOOR))

    def __call__(self, values: Array) -> Array:
        cosine, sine = self._fourier_constants
        features, angles, radial = self._activations(values)
        fourier = np.cos(angles + self.phases) - cosine + angles * sine
        units = [features, fourier, radial - self._radial_constants[3]]
        if self.pairs.size:
            units.append(features[..., self.pairs].prod(axis=-2))
        return np.concatenate(units, -1)

    def jacobian(self, values: Array) -> Array:
        """Return d unit / d value, (..., values, units)."""
        sine, (_, slopes, curvature, _) = self._fourier_constants[1], self._radial_constants
        features, angles, radial = self._activations(values)
        d_features = self.averaging * np.exp(-features)[..., None, :]
        d_fourier = self.frequencies * (sine - np.sin(angles + self.phases))[..., None, :]
        d_radial = (slopes + 2 * features[..., None] * curvature) * radial[..., None, :]
        d_products = d_features[..., self.pairs] * features[..., None, self.pairs[::-1]]
        parts = d_features, d_features @ d_fourier, d_features @ d_radial, d_products.sum(axis=-2)
        return np.concatenate(parts, axis=-1)


def log_averages(values: Array, averaging: Array) -> Array:
    """Return the features, which are exactly 0 where all values are 1."""
    return np.log1p((values - 1.0).dot(averaging))
