"""Gaussian replicas of data, for the shower and the k-factor models alike."""

import numpy as np

from nnrw.base.arrays import Array


def standard_draws(rng: np.random.Generator, shape: tuple[int, ...], replicas: int) -> Array:
    """Draw standard normals of shape (*shape, replicas), moment-matched over the replicas.

    Each row has mean 0 and sample variance 1 exactly, and rows along the last axis of `shape` are
    uncorrelated in blocks of `replicas - 1`, which is as many as can be. So the replicas' mean is
    the data and their spread is the error, with little noise from there being few of them.
    """
    *batch, sources = shape
    block = min(sources, replicas - 1)
    blocks = -(-sources // block)
    draws = rng.standard_normal((*batch, blocks, replicas, block))
    basis, triangle = np.linalg.qr(draws - draws.mean(axis=-2, keepdims=True))
    basis *= np.sign(np.diagonal(triangle, axis1=-2, axis2=-1))[..., None, :]
    rows = basis.swapaxes(-1, -2).reshape(*batch, blocks * block, replicas)
    return rows[..., :sources, :] * np.sqrt(replicas - 1)


def smear(values: Array, factor: Array, replicas: int, rng: np.random.Generator) -> Array:
    """Return replicas (..., points, replicas) of `values` with covariance factor @ factor.T."""
    draws = standard_draws(rng, (*factor.shape[:-2], factor.shape[-1]), replicas)
    return values[..., None] + factor @ draws
