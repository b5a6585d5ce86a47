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
    """The replicas' spread."""
    truth: Array
    stated_error: Array
    """What the model says of its error: the band, and the nominal's error where it counts."""
    truth_error: Array
    """Of an independent truth; 0 for one that shares the training's events."""

    @cached_property
    def deviation(self) -> Array:
        """Predicted over true, less 1. NaN where there is no truth to speak of."""
        usable = MAX_TRUTH_ERROR * np.abs(self.truth) > self.truth_error
        return self.predicted / np.where(usable, self.truth, np.nan) - 1

    @cached_property
    def sigmas(self) -> Array:
        """The difference in units of its stated error."""
        error = np.hypot(self.stated_error, self.truth_error)
        return self.deviation * self.truth / np.where(error > 0, error, np.nan)

    @property
    def pulls(self) -> Array:
        """`sigmas` of the independent points."""
        return self.sigmas[self.independent]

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
        histograms = ratios.histograms.values()
        self.values = np.concatenate([bins.ratio for bins in histograms]).T
        self.run_errors = np.concatenate([bins.run_errors for bins in histograms]).T

    def check(self, model: Model, names: Sequence[str]) -> Check:
        """Compare with variations that `model` was not trained on."""
        sources = self.ratios.sources
        rows = [list(sources).index(name) for name in names]
        bands = model.predict(**self.ratios.couplings.query(names))
        seen = {0, *(sources[name].run for name in model.couplings.variations)}
        runs = [sources[name].run for name in names]
        independent = np.array([run not in seen for run in runs])
        nominal = np.where(model.bins.nominal == 0, np.nan, np.abs(model.bins.nominal))
        return Check(
            self.bins,
            self.ratios.couplings,
            list(names),
            np.array([name in self.extremes for name in names]),
            independent,
            bands.ratio,
            bands.ratio_error,
            self.values[rows],
            bands.total_error / nominal,
            np.where(independent[:, None], self.run_errors[runs], 0),
        )
