"""Working on some replicas or points at a time, so that any table within the limits fits."""

from collections.abc import Iterator

import numpy as np

from nnrw.base.arrays import Array
from nnrw.networks.perceptrons import Perceptrons

CACHED_OUTPUTS = 1 << 14
"""Replicas x points that are evaluated at once, to stay in the cache."""
TRAINED_NUMBERS = 1 << 24
"""In the largest array of the replicas that train at once: 128 MB, of which there are several."""


def blocks(count: int, numbers_each: int, numbers: int) -> Iterator[slice]:
    """Split `count` items into runs that hold about `numbers` numbers."""
    step = max(numbers // numbers_each, 1)
    return (slice(start, start + step) for start in range(0, count, step))


def outputs_of(networks: Perceptrons, inputs: Array) -> Array:
    """Return `networks(inputs)` without holding every hidden unit at every point."""
    outputs = np.empty((len(networks), len(inputs)))
    for block in blocks(len(inputs), len(networks), CACHED_OUTPUTS):
        outputs[:, block] = networks(inputs[block])
    return outputs
