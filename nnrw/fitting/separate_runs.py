"""A model of separate runs, without the prior's pull.

Each bin's network is smoothed toward its prior. That is best for the bin, but it errs the same way
in all of them, which adds up in a fit. So the networks' residuals at the runs are fitted with a
polynomial in the parameters, and added back (Tukey's twicing). The result is linear in the runs'
noise, and the prior decides only what the polynomial can't follow.
"""

import math
from itertools import combinations_with_replacement

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.predictor import Predictor
from nnrw.model.bands import Bands
from nnrw.model.model import Model

DEGREE = 3
"""A quadratic scatters less, but leaves the prior so much that the error is no smaller."""
RESOLVED = 0.1
"""A term that differs by less from the lower ones at the runs is left to the networks."""


class Unsmoothed(Predictor):
    """Beyond the trained range, the correction stays as at its edge."""

    def __init__(self, model: Model, run_ratios: Array) -> None:
        super().__init__(model)
        couplings, count = model.couplings, len(model.parameters)
        points = [couplings.nominal, *couplings.points.values()]
        terms = self._terms(np.array([[at[name] for name in model.parameters] for at in points]))
        observed = np.concatenate([np.ones_like(run_ratios[:1]), run_ratios], dtype=float)
        ratio, bins = observed[:, :1], model.bins
        self._noise = (observed[:, 1:] - ratio) * bins.nominal + bins.noise.T * bins.carried(ratio)
        self._variance = np.mean(self._noise**2, axis=1)
        precision = _precision(self._variance, ratio[:, 0] * bins.nominal)
        self._smoother = _least_squares(terms, precision)
        at_runs = model.predict(
            **model.queries.of_variations(couplings, list(couplings.variations))
        )
        residuals = observed - np.vstack(
            [self._linearised(model.predict())[None], self._linearised(at_runs)]
        )
        self._shift = np.tensordot(self._smoother, residuals, 1)
        self._mean = np.tensordot(precision / precision.sum(), observed, 1)
        straight = _least_squares(terms[:, : 1 + count], precision)
        self._slopes = np.tensordot(straight[1:], observed, 1)

    def _terms(self, points: Array) -> Array:
        """Return (..., terms): 1, the standardised parameters, and their products."""
        columns = zip(self.model.parameters.values(), points.T, strict=True)
        factors = [one.standardise(values.clip(*one.trained)) for one, values in columns]
        products = combinations_with_replacement([np.ones(points.shape[:-1]), *factors], DEGREE)
        return np.stack(list(map(math.prod, products)), axis=-1)

    def central(self, points: Array) -> Array:
        shift = self._terms(points) @ self._shift[:, 0]
        return super().central(points) + shift * self.model.bins.nominal

    def predict(self, points: Array) -> Bands:
        shift = np.tensordot(self._terms(points), self._shift, 1)
        return Bands(self.model.bins, self._linearised(super().predict(points)) + shift)

    def chance(self, point: Array) -> Array:
        weights = self._terms(point) @ self._smoother
        drawn = np.mean(np.tensordot(weights, self._noise, 1) ** 2, axis=0)
        return np.divide(
            drawn, weights**2 @ self._variance, out=np.ones(len(drawn)), where=drawn > 0
        )

    def trend(self, parameter: int) -> tuple[Bands, Bands]:
        """Take a straight line through the runs: near the edge, a cubic's slope is too noisy."""
        return Bands(self.model.bins, self._mean), Bands(self.model.bins, self._slopes[parameter])

    def _linearised(self, bands: Bands) -> Array:
        """Return the ratios without an older model's exponential tail in its sparse bins."""
        if self.model.networks.first_order:
            return bands.ratios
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
