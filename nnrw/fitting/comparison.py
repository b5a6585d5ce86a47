"""One histogram's residuals and their covariance, source by source."""

import logging
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array
from nnrw.fitting.covariance import Block
from nnrw.fitting.data_errors import variance_at
from nnrw.fitting.matched import Matched
from nnrw.fitting.model_noise import Sampling
from nnrw.fitting.normalisation import UNITY, Normalisation, area_weights, is_counted
from nnrw.fitting.windows import Windows
from nnrw.model.model import Model

NOTED_FACTOR = 0.02
"""A smaller change of the data's area is rounding or flow bins, and needs no note."""
MIN_OTHERS = 0.05
"""A floor on 1 - p in the multinomial variance, for a bin that holds nearly all of the area."""
MIN_EFFICIENCY = 0.1
"""Effective entries per entry. Below it a bin's weights cancel, and its variance no longer
fluctuates with its content."""


class Prediction(NamedTuple):
    """The model at one point. Draws are (bins, replicas), as `Sampling` gives them."""

    value: Array
    stats: Array
    nnrw_draws: Array
    """The draws of the source `nnrw`, in the value and not in the ratio."""
    stats_draws: Array
    chance: Array
    """The draws' variance over what it would be without spurious correlations between runs."""


class Terms(NamedTuple):
    """A histogram's part in the chi2, near one point. Rows are its degrees of freedom."""

    residual: Array
    expected: Array
    """Per bin: the inverse-variance weighted mean of data and prediction."""
    share: Array
    """Per row: the vector of that name in `Covariance`."""
    data: dict[str, Block]
    """The sources that stay within this histogram."""
    shifts: dict[str, Array]
    """Per bin: the shift by each nuisance parameter, which histograms may share."""
    stats: Block
    own: Block
    """`stats` and `nnrw`, estimated per bin: unbiased, but correlated with the residual."""
    local: Block
    """The same, shrunk half-way to a moving average over the neighbours."""
    pooled: Block
    """The same, pooled over the histogram, and so independent of one bin's residual."""
    windows: Windows | None


class Comparison:
    """One histogram of the model, and its data."""

    def __init__(
        self, model: Model, sampling: Sampling, data: Matched, shape_only: bool | None
    ) -> None:
        self.data, self.path, self.volumes = data, data.observable.path, data.volumes
        self.index = model.bins.slices[self.path].start + data.bins
        own = model.bins.of(self.path)
        self._separate_runs = sampling.separate_runs
        self._area_weights = area_weights(own, sampling.events)[data.bins]
        self.counted = is_counted(own)
        self.nominal, self._stats = own.nominal[data.bins], own.stats[data.bins]
        fills = float(np.sum(own.entries)) / (sampling.events or np.inf)
        self.once_per_event = not fills > UNITY
        self._events = self._events_per_bin(own.entries[data.bins]) / np.fmax(fills, 1)
        efficiency = _ratio(self.nominal**2, self._stats**2 * own.entries[data.bins])
        self._poisson_share = np.minimum(efficiency / MIN_EFFICIENCY, 1)
        self.normalisation = Normalisation.of(own, data, sampling, shape_only)
        self.shape_only = (
            self.normalisation if self.normalisation and self.normalisation.shape_only else None
        )
        has_error = np.any([self._stats, *data.errors.values(), *data.shifts.values()], axis=0)
        self.fitted = data.chosen & has_error
        self.rows = np.flatnonzero(self.fitted)
        if self.shape_only and len(self.rows):
            weights = self.shape_only.weights
            if not (weights @ self.nominal) * self._data_area() > 0:
                self.rows = self.rows[:0]
            elif not weights[has_error & ~self.fitted].any():
                # The other bins fix this one. Which is left out makes no difference.
                self.rows = np.delete(self.rows, np.argmax((weights * self.nominal)[self.rows]))
        if len(self.rows) and abs((factor := self.data_factor(self.nominal)) - 1) > NOTED_FACTOR:
            logging.getLogger("nnrw").warning(
                "%s is compared in shape alone, so its data is multiplied by %.4g",
                *(self.path, factor),
            )

    def _events_per_bin(self, entries: Array) -> Array:
        """Return the effective sample size, (sum w)² / sum w², or NaN where it is not known."""
        if not self.counted:
            return entries
        return np.minimum(entries, _ratio(self.nominal**2, self._stats**2, otherwise=0))

    def _data_area(self) -> float:
        return float(self.shape_only.weights @ self.data.value) if self.shape_only else 1.0

    def data_factor(self, predicted: Array) -> float:
        """Return what brings the data to the prediction's area, if only shapes are compared."""
        area = float(self.shape_only.weights @ predicted) if self.shape_only else 1.0
        return area / self._data_area()

    def terms(self, prediction: Prediction) -> Terms:
        """Take the prediction in this histogram's shared bins."""
        predicted, stats = prediction.value, prediction.stats
        factor = self.data_factor(predicted)
        measured = self.data.value * factor
        shifts = {name: shift * factor for name, shift in self.data.shifts.items()}

        def data_variances(content: Array) -> dict[str, Array]:
            return {
                name: self._variance_at(content, error * factor, measured)
                if name in self.data.statistical
                else (error * factor) ** 2
                for name, error in self.data.errors.items()
            }

        def unit_variance(content: Array) -> Array:
            """Return what the model's variance would be, were every shower weight 1."""
            return self._model_variance_at(content, self._stats, self.nominal)

        own = self._own_variance(prediction)
        relative = (
            _ratio(own, self._stats**2, otherwise=0),
            _ratio(unit_variance(predicted), self._stats**2, otherwise=0),
        )
        weights = np.nan_to_num(self._events)
        # Kish's design effect: the variance over that of an unweighted sample.
        design_effect = float(_ratio(weights @ relative[0], weights @ relative[1]))

        def pooled_variance(content: Array) -> Array:
            unit = unit_variance(content)
            return np.where((unit > 0) & weights.any(), unit * design_effect, own)

        # Errors at the observed content bias a fit low (Neyman's chi2). They are taken at the
        # inverse-variance weighted mean of data and model, which is uncorrelated with the residual.
        middle = (measured + predicted) / 2
        noise = pooled_variance(middle)
        model_share = _ratio(noise, noise + sum(data_variances(middle).values()), otherwise=0)
        expected = predicted
        if self.counted:
            expected = predicted + (measured - predicted) * model_share
            shifts = {name: shift * _ratio(expected, measured) for name, shift in shifts.items()}
        of_stats = self._model_variance_at(expected, stats, predicted)
        at_expected = np.where(
            own < stats**2, _ratio(own, stats**2) * of_stats, own - stats**2 + of_stats
        )
        windows, neighbours = None, pooled_variance(expected)
        if np.all(np.isfinite(self._events)):
            windows = Windows(self._events, model_share)
            effect = windows.ratio(*relative)
            neighbours = np.where(effect > 0, neighbours * effect / design_effect, neighbours)

        if self.shape_only:
            shifts = {name: self.shape_only.balanced(s, self.fitted) for name, s in shifts.items()}
        share = self.normalisation.share(expected) if self.normalisation else 0 * expected
        return Terms(
            (measured - predicted)[self.rows],
            expected,
            share[self.rows],
            {
                name: self.block(variance, expected, name in self.data.statistical)
                for name, variance in data_variances(expected).items()
            },
            shifts,
            self.block(of_stats, expected),
            self.block(at_expected, expected),
            self.block((at_expected + neighbours) / 2, expected),
            self.block(pooled_variance(expected), expected),
            windows,
        )

    def _own_variance(self, prediction: Prediction) -> Array:
        if self._separate_runs and prediction.stats_draws.any():
            draws = prediction.nnrw_draws + prediction.stats_draws
            return self.variance_of(draws, prediction) / prediction.chance
        return prediction.stats**2 + self.variance_of(prediction.nnrw_draws, prediction)

    def variance_of(self, draws: Array, prediction: Prediction) -> Array:
        """Return the draws' variance before normalisation: over the multinomial factor 1 - p."""
        others = 1 - self._area_weights * prediction.value
        return np.sum(draws**2, axis=1) / np.clip(others, MIN_OTHERS, 1)

    def _variance_at(self, content: Array, error: Array, quoted_at: Array) -> Array:
        return variance_at(content, error, quoted_at, self.volumes) if self.counted else error**2

    def _model_variance_at(self, content: Array, error: Array, quoted_at: Array) -> Array:
        poisson, share = self._variance_at(content, error, quoted_at), self._poisson_share
        return np.where(share < 1, share * poisson + (1 - share) * error**2, poisson)

    def block(self, variance: Array, value: Array, statistical: bool = True) -> Block:
        """Return the rows' covariance from errors that are independent between bins."""
        if self.normalisation and (self.shape_only or statistical):
            _, overlap, total = self.normalisation.block(variance, value)
            return Block(variance[self.rows], overlap[self.rows], total)
        return Block.independent(variance[self.rows])


def _ratio(top: Array, bottom: Array, otherwise: float = 1.0) -> Array:
    """Return top / bottom where both are positive."""
    out = np.full(np.shape(top), otherwise, float)
    return np.divide(top, bottom, out=out, where=(top > 0) & (bottom > 0))
