"""Gaussian replicas of data, for the shower and the k-factor models alike."""

from functools import lru_cache

import numpy as np

from nnrw.base.arrays import Array


def standard_draws(rng: np.random.Generator, shape: tuple[int, ...], replicas: int) -> Array:
    """Draw standard normals of shape (*shape, replicas), moment-matched over the replicas.

    Each row has mean 0 and sample variance 1 exactly, and rows along the last axis of `shape` are
    uncorrelated in blocks of `replicas - 1`, which is as many as can be. So the replicas' mean is
    the data and their spread is the error, with little noise from there being few of them.
    """
    *batch, sources = shape
    draws = normal_blocks(rng, shape, replicas)
    basis, triangle = np.linalg.qr(draws - draws.mean(axis=-2, keepdims=True))
    basis *= np.sign(np.diagonal(triangle, axis1=-2, axis2=-1))[..., None, :]
    rows = basis.swapaxes(-1, -2).reshape(*batch, draws.shape[-3] * draws.shape[-1], replicas)
    return rows[..., :sources, :] * np.sqrt(replicas - 1)


def normal_blocks(rng: np.random.Generator, shape: tuple[int, ...], replicas: int) -> Array:
    """Take from `rng` what `standard_draws` takes, (..., blocks, replicas, rows of a block)."""
    *batch, sources = shape
    block = min(sources, replicas - 1)
    return rng.standard_normal((*batch, -(-sources // block), replicas, block))


@lru_cache(maxsize=2)
def random_rotation(replicas: int, seed: int) -> Array:
    """Return an orthogonal matrix that mixes replicas, and keeps their mean and covariance."""
    rng = np.random.default_rng([seed, 2])
    before, after = standard_draws(rng, (2, replicas - 1), replicas)
    return before.T @ after / (replicas - 1) + 1 / replicas


def smear(values: Array, factor: Array, replicas: int, rng: np.random.Generator) -> Array:
    """Return replicas (..., points, replicas) of `values` with covariance factor @ factor.T."""
    draws = standard_draws(rng, (*factor.shape[:-2], factor.shape[-1]), replicas)
    return values[..., None] + factor @ draws
