"""Predictions beside the truths that their models never saw."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.inputs.couplings import Couplings
from nnrw.model.bins import Bins
from nnrw.model.model import Model
from nnrw.ratios.ratios import Ratios
from nnrw.ratios.training_set import Source
from nnrw.training.nominal_bins import bins_of

MAX_TRUTH_ERROR = 0.2
"""A truth with a larger relative error is too far from Gaussian to test anything."""


@dataclass(frozen=True, eq=False)
class Check:
    """Arrays are (points, bins), as ratios to the nominal. A point is one hidden variation."""

    bins: Bins
    couplings: Couplings
    names: list[str]
    """The variation at each point. One that was hidden several times comes several times."""
    extreme: Mask
    """Per point: whether the model had to extrapolate."""
    independent: Mask
    """Per point: whether the truth has events of its own. Only then is a pull a pull."""
    predicted: Array
    band: Array
    """The error source `nnrw`: the replicas' spread."""
    truth: Array
    stated_error: Array
    """The model's own error: `nnrw`, and `stats` where it does not cancel."""
    truth_error: Array
    """Of an independent truth; 0 for one that shares the training's events."""

    @cached_property
    def deviation(self) -> Array:
        """Predicted over true, less 1. NaN where there is no truth to speak of."""
        usable = MAX_TRUTH_ERROR * np.abs(self.truth) > self.truth_error
        return self.predicted / np.where(usable, self.truth, np.nan) - 1

    @cached_property
    def normalised_residuals(self) -> Array:
        """Predicted less true, over the stated error and the truth's in quadrature."""
        error = np.hypot(self.stated_error, self.truth_error)
        return self.deviation * self.truth / np.where(error > 0, error, np.nan)

    @property
    def pulls(self) -> Array:
        """The normalised residuals of the independent points."""
        return self.normalised_residuals[self.independent]

    @property
    def expected_error(self) -> Array:
        """Of `deviation`. Against the training's own events, `stats` cancels."""
        independent = np.hypot(self.stated_error, self.truth_error)
        return self.relative(np.where(self.independent[:, None], independent, self.band))

    def relative(self, errors: Array) -> Array:
        """Return errors as shares of the truth."""
        return errors / np.where(self.truth == 0, np.nan, np.abs(self.truth))

    @classmethod
    def joined(cls, checks: Iterable["Check"]) -> "Check":
        """Put the points of several checks in one."""
        parts = list(checks)
        fields = "extreme independent predicted band truth stated_error truth_error".split()  # noqa: SIM905
        arrays = {name: np.concatenate([getattr(p, name) for p in parts]) for name in fields}
        names = [name for part in parts for name in part.names]
        return cls(parts[0].bins, parts[0].couplings, names, **arrays)


class Truths:
    """The variations that predictions are compared with."""

    def __init__(self, ratios: Ratios, extremes: Collection[str]) -> None:
        self.ratios, self.extremes, self.bins = ratios, extremes, bins_of(ratios)
        self.values = np.concatenate([bins.ratio for bins in ratios.histograms.values()]).T

    def check(self, model: Model, names: Sequence[str]) -> Check:
        """Compare with variations that `model` was not trained on."""
        sources = self.ratios.sources
        rows = [list(sources).index(name) for name in names]
        bands = model.predict(**model.queries.of_variations(self.ratios.couplings, names))
        seen = {0, *(sources[name].run for name in model.couplings.variations)}
        independent = [sources[name].run not in seen for name in names]
        errors = np.zeros(bands.ratio.shape)
        for point in np.flatnonzero(independent).tolist():
            errors[point] = self._own_error(sources[names[point]])
        nominal = np.where(model.bins.nominal == 0, np.nan, np.abs(model.bins.nominal))
        return Check(
            self.bins,
            self.ratios.couplings,
            list(names),
            np.array([name in self.extremes for name in names]),
            np.array(independent),
            bands.ratio,
            bands.ratio_error,
            self.values[rows],
            bands.total_error / nominal,
            errors,
        )

    def _own_error(self, source: Source) -> Array:
        """Return a stream's Monte Carlo error, relative to the nominal's value."""
        errors = []
        for path, bins in self.ratios.histograms.items():
            streams = self.ratios.runs[source.run].tallies[path].error
            own, unweighted = streams[source.stream], streams[0]
            widening = np.divide(own, unweighted, out=np.ones(len(own)), where=unweighted > 0)
            errors.append(bins.run_errors[:, source.run] * widening)
        return np.concatenate(errors)
