"""One histogram's residuals and their covariance, source by source."""

import logging
import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nnrw.arrays import Array
from nnrw.fitting.data import Matched
from nnrw.fitting.normalisation import Normalisation, is_counted
from nnrw.model import Model

NOMINAL, MODEL, DATA = "nominal", "model", "data "
"""Names of error sources. The data's own follow the prefix."""

_STATISTICAL = re.compile(r"data (data.?)?stat", re.IGNORECASE)


def is_statistical(source: str) -> bool:
    return source == NOMINAL or bool(_STATISTICAL.match(source))


class Terms(NamedTuple):
    """A histogram's part in the chi2, near one coupling. Rows are its degrees of freedom."""

    residual: Array
    response: Array
    """(rows, bins): how the residual falls when the model's bins move."""
    blocks: dict[str, Array]
    """The covariance of each source that stays within this histogram."""
    shifts: dict[str, Array]
    """(rows, components) of each source that is shared with other histograms."""
    spread: Array
    """(rows, rows): the replicas' covariance as it would be with no correlation between bins."""


class Comparison:
    """One histogram of the model, and its data."""

    def __init__(self, model: Model, data: Matched, correlated: Collection[str]) -> None:
        self.data, self.path = data, data.observable.path
        self.index = model.bins.slices[self.path].start + data.bins
        self.correlated = {DATA + source for source in correlated}
        own = model.bins.of(self.path)
        self.counted = is_counted(own)
        self.volumes = data.observable.binning.volumes[data.bins]
        events = model.provenance.get("runs", [{}])[0].get("events")
        self.normalisation = Normalisation.of(own, data.bins, events)
        self.shape_only = (
            self.normalisation if self.normalisation and self.normalisation.closed else None
        )
        nominal = own.nominal[data.bins]
        has_error = np.any([own.stats[data.bins], *data.errors.values()], axis=0)
        self.fitted = data.chosen & has_error
        self.rows = np.flatnonzero(self.fitted)
        if self.shape_only and np.array_equal(self.fitted, has_error) and len(self.rows):
            # The other bins fix this one. Which is left out makes no difference.
            self.rows = np.delete(self.rows, np.argmax((self.volumes * nominal)[self.rows]))
        if abs((factor := self.data_factor(nominal)) - 1) > 0.02:
            logging.getLogger("nnrw").warning(
                "%s is normalised, and its data has another area; the data is multiplied by %.4g",
                *(self.path, factor),
            )

    def data_factor(self, predicted: Array) -> float:
        """Return what brings the data of a normalised histogram to the prediction's area."""
        if not self.shape_only:
            return 1.0
        return float(
            self.shape_only.weights @ predicted / (self.shape_only.weights @ self.data.value)
        )

    def terms(self, predicted: Array, stats: Array, deviations: Array) -> Terms:
        """Take the prediction, the nominal's error, and a factor of the replicas' covariance."""
        factor = self.data_factor(predicted)
        measured = self.data.value * factor
        errors = {DATA + source: shift * factor for source, shift in self.data.errors.items()}
        shifts = {name: errors.pop(name) for name in list(errors) if name in self.correlated}
        spread = np.sum(deviations**2, axis=1)

        def variances(content: Array) -> dict[str, Array]:
            return {
                name: self._variance_at(content, error, predicted if name == NOMINAL else measured)
                if self.counted and is_statistical(name)
                else error**2
                for name, error in {**errors, NOMINAL: stats}.items()
            }

        # A bin that fluctuates down gets a smaller error and a smaller slope, which would bias the
        # fit. So both are taken at the mean of data and model that is blind to their difference.
        expected, lever = predicted, np.ones_like(predicted)
        if self.counted:
            rough = variances((measured + predicted) / 2)
            share = _ratio(rough[NOMINAL] + spread, sum(rough.values()) + spread)
            expected = predicted + (measured - predicted) * share
            lever = _ratio(expected, predicted)
            shifts = {name: shift * _ratio(expected, measured) for name, shift in shifts.items()}

        if self.shape_only:
            shifts = {name: self.shape_only.balanced(s, self.fitted) for name, s in shifts.items()}
        columns = {**{name: shift[:, None] for name, shift in shifts.items()}, MODEL: deviations}
        return Terms(
            (measured - predicted)[self.rows],
            self._rows(np.diag(lever), expected),
            {
                name: self._block(variance, expected, is_statistical(name))
                for name, variance in variances(expected).items()
            },
            {name: self._rows(shift, expected) for name, shift in columns.items()},
            self._block(spread, expected, statistical=False),
        )

    def _variance_at(self, content: Array, error: Array, quoted_at: Array) -> Array:
        """Return a count's variance at another content. An empty bin takes its neighbours' rate."""
        known = np.flatnonzero((quoted_at > 0) & (error != 0))
        if not len(known):
            return error**2
        rate = error[known] ** 2 / quoted_at[known] * self.volumes[known]
        rate = np.interp(np.arange(len(error)), known, rate) / self.volumes
        return np.where((content > 0) & (quoted_at >= 0), rate * content, error**2)

    def _rows(self, shifts: Array, value: Array) -> Array:
        return (self.shape_only.project(shifts, value) if self.shape_only else shifts)[self.rows]

    def _block(self, variance: Array, value: Array, statistical: bool) -> Array:
        if self.normalisation and (self.shape_only or statistical):
            return self.normalisation.covariance(variance, value)[self.rows[:, None], self.rows]
        return np.diag(variance[self.rows])


def _ratio(top: Array, bottom: Array) -> Array:
    """Return top / bottom where both are positive, and 1 elsewhere."""
    return np.divide(top, bottom, out=np.ones(len(top)), where=(top > 0) & (bottom > 0))
