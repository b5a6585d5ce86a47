"""The default network's hidden units. All bins and replicas share them, and all are 0 at q = 1.

- Pools: log <q> over a range of scales. That is the weight of one emission somewhere in the range,
  and log <w> is close to a sum of such terms. They come at five resolutions.
- Waves: cosines of random mixtures of the pools, less their linear part. They supply the curvature.
- Anchors: a narrow bump at each training curve. They take up what 60 samples of a kinked curve
  can't tell, so that the network passes through on-the-fly points.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.inputs.couplings import Couplings

POOLS_PER_LEVEL = (2, 3, 5, 9, 32)
WAVES = 80
LENGTH_SCALE = 0.5
"""The rms distance between two curves, in log q, over which the curvature itself changes."""
FLOOR = -40.0
"""Of an anchor's exponent. Smaller numbers would be denormal, and slow."""

# Training averages over priors, in which each unit's weight is Gaussian with a width from these.
CURVATURE = {0.1: 0.03, 0.3: 0.1, 1.0: 0.3, 3.0: 1.0, 10.0: 0.3}
"""Each with its prior odds. The Sudakov factor curves log <w> by half the number of emissions, so
about 3 is usual, and a few training curves can't show that it is less."""
ANCHOR_SIZE = (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2)


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """Maps curves (..., points) to units (..., pools + waves + anchors)."""

    pooling: Array
    """(points, pools); each column sums to 1."""
    metric: Array
    frequencies: Array
    """(pools, waves)."""
    phases: Array
    centres: Array
    """(pools, anchors), in the coordinates pools * metric."""
    sharpness: Array

    @cached_property
    def _wave_constants(self) -> tuple[Array, Array]:
        return np.cos(self.phases), np.sin(self.phases)

    @cached_property
    def _anchor_constants(self) -> tuple[Array, Array, Array, Array]:
        """Write -sharpness |pools * metric - centre|² as a polynomial in the pools."""
        height = -self.sharpness * (self.centres**2).sum(axis=0)
        slopes = 2 * self.sharpness * self.metric[:, None] * self.centres
        curvature = -np.outer(self.metric**2, self.sharpness)
        return height, slopes, curvature, np.exp(np.maximum(height, FLOOR))

    def _inputs(self, q_acc: Array) -> tuple[Array, Array, Array]:
        # On one curve the time goes into calls, of which `dot` is the cheapest.
        height, slopes, curvature, _ = self._anchor_constants
        pools = np.log1p((q_acc - 1.0).dot(self.pooling))
        exponent = pools.dot(slopes) + (pools * pools).dot(curvature) + height
        return pools, pools.dot(self.frequencies), np.exp(np.maximum(exponent, FLOOR))

    def __call__(self, q_acc: Array) -> Array:
        cosine, sine = self._wave_constants
        pools, angles, bumps = self._inputs(q_acc)
        waves = np.cos(angles + self.phases) - cosine + angles * sine
        return np.concatenate((pools, waves, bumps - self._anchor_constants[3]), -1)

    def jacobian(self, q_acc: Array) -> Array:
        """Return d unit / d q_acc, (..., points, units)."""
        sine, (_, slopes, curvature, _) = self._wave_constants[1], self._anchor_constants
        pools, angles, bumps = self._inputs(q_acc)
        d_pools = self.pooling * np.exp(-pools)[..., None, :]
        d_waves = self.frequencies * (sine - np.sin(angles + self.phases))[..., None, :]
        d_bumps = (slopes + 2 * pools[..., None] * curvature) * bumps[..., None, :]
        return np.concatenate([d_pools, d_pools @ d_waves, d_pools @ d_bumps], axis=-1)


class Design(NamedTuple):
    layer: HiddenLayer
    priors: Array
    """(priors, units): the width of each unit's weight, for an overall amplitude of 1."""
    odds: Array
    """The prior probability of each of them, up to a factor."""


def design_layer(couplings: Couplings, on_the_fly: Mask) -> Design:
    """Lay out the units for these training curves. Separate runs are too noisy to anchor."""
    q_acc, mu2 = couplings.q_acc, couplings.mu2
    phase_space = 1 - 0.9 * np.sqrt(mu2[0] / mu2)  # it closes, or nearly, at the shower's cutoff
    pooling, size = _pools(couplings.emission_density * phase_space)
    metric = size / np.linalg.norm(size)
    rng = np.random.default_rng(0)  # the units are part of the architecture, not of a replica
    frequencies = metric[:, None] * rng.standard_normal((len(metric), WAVES)) / LENGTH_SCALE
    phases = rng.uniform(0, 2 * np.pi, WAVES)
    centres = np.log1p((q_acc - 1) @ pooling) * metric
    others = np.vstack([centres, np.zeros(len(metric))])
    gaps = np.array([np.sum((others - centre) ** 2, axis=1) for centre in centres])
    nearest = np.where(gaps > 1e-10, gaps, 1.0).min(axis=1)
    layer = HiddenLayer(pooling, metric, frequencies, phases, centres.T.copy(), 2 / nearest)
    priors = [
        np.concatenate(
            [
                size,
                np.full(WAVES, curvature * LENGTH_SCALE**2 * np.sqrt(2 / WAVES)),
                np.where(on_the_fly, anchor_size, ANCHOR_SIZE[0]),
            ]
        )
        for curvature in CURVATURE
        for anchor_size in ANCHOR_SIZE
    ]
    return Design(layer, np.array(priors), np.repeat(list(CURVATURE.values()), len(ANCHOR_SIZE)))


def _pools(density: Array) -> tuple[Array, Array]:
    """Return triangular ranges of equal emission share, and their relative size."""
    position = np.cumsum(density) - density / 2
    position = (position - position[0]) / (position[-1] - position[0])
    poolings, sizes = [], []
    for count in POOLS_PER_LEVEL:
        triangles = np.maximum(0, 1 - np.abs(position[:, None] * (count - 1) - np.arange(count)))
        shares = (triangles * density[:, None])[:, triangles.any(axis=0)]
        mass = shares.sum(axis=0)
        poolings.append(shares / mass)
        sizes.append(mass / np.linalg.norm(mass))
    return np.hstack(poolings), np.concatenate(sizes)
