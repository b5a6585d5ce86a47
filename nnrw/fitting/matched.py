"""One histogram's data, in the bins that it shares with the model."""

import dataclasses
from dataclasses import dataclass, field

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.fitting.reference_data import Measurement
from nnrw.histograms.observables import Observable


@dataclass(frozen=True, eq=False)
class Matched:
    """Arrays have an entry for each of `bins`."""

    observable: Observable
    bins: Indices
    """Positions within the model's histogram."""
    chosen: Mask
    """Those within the fit's ranges."""
    value: Array
    errors: dict[str, Array]
    """The sources that are independent between bins."""
    statistical: set[str]
    source: Measurement
    shifts: dict[str, Array] = field(default_factory=dict)
    """The fully correlated sources, each of which is a nuisance parameter."""

    @property
    def analysis(self) -> str:
        return self.source.analysis

    @property
    def volumes(self) -> Array:
        return self.observable.binning.volumes[self.bins]

    def only(self, kept: Mask) -> "Matched":
        """Keep some bins. Sources are not yet told apart at this stage."""
        errors = {name: error[kept] for name, error in self.errors.items()}
        parts = {name: getattr(self, name)[kept] for name in ("bins", "chosen", "value")}
        return dataclasses.replace(self, errors=errors, **parts)
