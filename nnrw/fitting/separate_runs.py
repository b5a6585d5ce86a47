"""A model of separate runs, without the prior's pull.

Each bin's network is smoothed toward its prior. That is best for the bin, but it errs the same way
in all of them, which adds up in a fit. So the networks' residuals at the runs are fitted with a
polynomial in the parameters, and added back (Tukey's twicing). The result is linear in the runs'
noise, and the prior decides only what the polynomial can't follow.
"""

import math
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import ArrayLike

from nnrw.base.arrays import Array
from nnrw.model.bands import Bands
from nnrw.model.model import Model

DEGREE = 3
"""A quadratic scatters less, but leaves the prior so much that the error is no smaller."""
RESOLVED = 0.1
"""A term that differs by less from the lower ones at the runs is left to the networks."""


class Unsmoothed:
    """Predicts as a model does. Beyond the trained range, the correction stays as at its edge."""

    def __init__(self, model: Model, run_ratios: Array) -> None:
        self.model, couplings = model, model.couplings
        varied = [(run.alphas_mz, run.scale) for run in couplings.variations.values()]
        points = np.log(np.array([(couplings.alphas_mz, couplings.scale), *varied], np.float64))
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        self._half_range = np.where(self._high > self._low, (self._high - self._low) / 2, np.inf)
        terms = self._terms(*np.exp(points.T))
        observed = np.concatenate([np.ones_like(run_ratios[:1]), run_ratios], dtype=float)
        ratio, bins = observed[:, :1], model.bins
        self._noise = (observed[:, 1:] - ratio) * bins.nominal + bins.noise.T * ratio
        self._variance = np.mean(self._noise**2, axis=1)
        precision = _precision(self._variance, ratio[:, 0] * bins.nominal)
        self._smoother = _least_squares(terms, precision)
        curves = np.vstack([np.ones_like(couplings.mu2), couplings.q_acc])
        residuals = observed - _linearised(model.predict(q_acc=curves, extrapolate=True))
        self._shift = np.tensordot(self._smoother, residuals, 1)
        self._mean = np.tensordot(precision / precision.sum(), observed, 1)
        self._slopes = np.tensordot(_least_squares(terms[:, :3], precision)[1:], observed, 1)

    def _terms(self, alphas: ArrayLike, scale: ArrayLike) -> Array:
        """Return (..., terms): 1, the parameters' logarithms from -1 to 1, and their products."""
        logs = np.log(np.stack(np.broadcast_arrays(alphas, scale), axis=-1))
        x = (logs.clip(self._low, self._high) - (self._low + self._high) / 2) / self._half_range
        factors = [np.ones(x.shape[:-1]), *np.moveaxis(x, -1, 0)]
        products = map(math.prod, combinations_with_replacement(factors, DEGREE))
        return np.stack(list(products), axis=-1)

    def central(self, alphas: ArrayLike, scale: ArrayLike, *, extrapolate: bool) -> Array:
        value = self.model.central(alphas, scale, extrapolate=extrapolate)
        return value + self._terms(alphas, scale) @ self._shift[:, 0] * self.model.bins.nominal

    def predict(self, alphas: ArrayLike, scale: ArrayLike, *, extrapolate: bool) -> Bands:
        ratios = _linearised(self.model.predict(alphas, scale, extrapolate=extrapolate))
        shift = np.tensordot(self._terms(alphas, scale), self._shift, 1)
        return Bands(self.model.bins, ratios + shift)

    def chance(self, alphas: float, scale: float) -> Array:
        """Return each bin's noise variance in the replicas, over that of independent runs."""
        weights = self._terms(alphas, scale) @ self._smoother
        drawn = np.mean(np.tensordot(weights, self._noise, 1) ** 2, axis=0)
        return np.divide(
            drawn, weights**2 @ self._variance, out=np.ones(len(drawn)), where=drawn > 0
        )

    def trend(self, parameter: int) -> tuple[Bands, Bands]:
        """Return the runs' mean ratios, and their slopes in a straight-line fit, up to a factor."""
        return Bands(self.model.bins, self._mean), Bands(self.model.bins, self._slopes[parameter])


def _linearised(bands: Bands) -> Array:
    """Return the ratios without the exponential's long tail in the replicas of sparse bins."""
    central = bands.ratios[..., :1, :]
    with np.errstate(all="ignore"):
        return central * (1 + np.nan_to_num(np.log(bands.ratios / central), posinf=0, neginf=0))


def _precision(variance: Array, value: Array) -> Array:
    """Take (runs, bins), and return each run's inverse relative variance in a typical bin."""
    known = np.all((variance > 0) & (value != 0), axis=0)
    if not known.any():
        return np.ones(len(value))
    return np.median(value[:, known] ** 2 / variance[:, known], axis=1)


def _least_squares(terms: Array, precision: Array) -> Array:
    """Return what turns values at the runs into coefficients, (terms, runs)."""
    kept: list[int] = []
    for number, term in enumerate(terms.T):
        new = term - terms[:, kept] @ np.linalg.lstsq(terms[:, kept], term, rcond=None)[0]
        kept += [number] * bool(np.abs(new).max() > RESOLVED)
    smoother, root = np.zeros(terms.T.shape), np.sqrt(precision)
    smoother[kept] = np.linalg.pinv(root[:, None] * terms[:, kept]) * root
    return smoother
