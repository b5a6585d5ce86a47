"""All the bins of a model, side by side, with what is known of each at the nominal."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.base.errors import NnrwError
from nnrw.base.stored_arrays import StoredArrays
from nnrw.histograms.cancellation import carried_ratio, significance
from nnrw.histograms.observables import Observable


class Status(IntEnum):
    """What training made of a bin."""

    GOOD = 0
    NEGATIVE = 1
    EMPTY = 2
    NAN = 3


STATUS_TEXT = {
    Status.NEGATIVE: "negative or zero in some stream (modelled all the same)",
    Status.EMPTY: "empty (predicted as 0)",
    Status.NAN: "NaN in some stream (predicted as NaN)",
}


@dataclass(frozen=True, eq=False)
class Bins:
    """Each array has one entry per bin, observable after observable."""

    observables: Sequence[Observable]
    nominal: Array
    stats: Array
    entries: Array
    area: Array
    """Weights under which a normalised observable keeps its sum; 0 in the others."""
    status: Indices
    noise: Array
    """(bins, replicas): draws of the nominal's own error, which go with the replicas' draws of
    the ratio. A jackknife's hold the correlation between histograms. An older model's may be 0."""

    ARRAYS = ("nominal", "stats", "entries", "area", "status", "noise")

    @classmethod
    def from_stored(cls, observables: Sequence[Observable], stored: StoredArrays) -> "Bins":
        """Take the arrays from a model file. Raises ValueError if they don't fit."""
        size = sum(observable.binning.size for observable in observables)
        bins = cls(
            observables,
            stored.take("nominal", size, finite=False),
            stored.take("stats", size, low=0, finite=False),
            stored.take("entries", size, finite=False),
            stored.take("area", size, low=0),
            stored.take("status", size, dtype=int, low=0, high=max(Status)),
            stored.take("noise", size, "replicas", finite=False),
        )
        nominal, status = bins.nominal, bins.status
        if np.any((nominal == 0) != (status == Status.EMPTY)) or np.any(
            np.isfinite(nominal) == (status == Status.NAN)
        ):
            raise ValueError("its arrays 'nominal' and 'status' contradict each other")
        if len(bins.slices) < len(observables):
            raise ValueError("it lists a histogram twice")
        return bins

    def __len__(self) -> int:
        return len(self.nominal)

    @cached_property
    def slices(self) -> dict[str, slice]:
        """Where each path's bins are."""
        stops = np.cumsum([observable.binning.size for observable in self.observables]).tolist()
        return {
            observable.path: slice(stop - observable.binning.size, stop)
            for observable, stop in zip(self.observables, stops, strict=True)
        }

    @cached_property
    def trained(self) -> Mask:
        """Which bins have networks."""
        return self.status <= Status.NEGATIVE

    @cached_property
    def _trained_count(self) -> int:
        return int(self.trained.sum())

    @cached_property
    def _significance(self) -> Array:
        return significance(self.nominal, self.stats)

    def carried(self, ratio: Array) -> Array:
        """Return the factor on the nominal's noise at this ratio, (..., bins)."""
        return carried_ratio(ratio, self._significance)

    def widen(self, outputs: Array) -> Array:
        """Take the networks' outputs (..., trained bins) to all bins, with 0 for the others."""
        if self._trained_count == len(self.nominal):
            return outputs
        full = np.zeros((*outputs.shape[:-1], len(self)))
        full[..., self.trained] = outputs
        return full

    def of(self, path: str) -> "Bins":
        """Return one observable's bins."""
        if path not in self.slices:
            raise NnrwError(f"the model has no {path}; it has {', '.join(list(self.slices)[:5])}")
        observable = self.observables[list(self.slices).index(path)]
        return Bins([observable], *(getattr(self, name)[self.slices[path]] for name in self.ARRAYS))

    @cached_property
    def _normalisation(self) -> tuple[Array, Indices, Indices] | None:
        if not self.area.any():
            return None
        starts = np.array([where.start for where in self.slices.values()])
        sizes = np.diff(starts, append=len(self))
        content = self.area * np.nan_to_num(self.nominal)
        total = np.add.reduceat(content, starts).repeat(sizes)
        return content / np.where(total == 0, 1, total), starts, sizes

    def area_shift(self, shift: Array) -> Array | float:
        """Return the relative change of each bin's normalised observable, given <w>_b - 1."""
        if self._normalisation is None:
            return 0.0
        shares, starts, sizes = self._normalisation
        if len(starts) == 1:
            return (shift @ shares)[..., None]
        return np.add.reduceat(shift * shares, starts, axis=-1).repeat(sizes, axis=-1)

    def report(self) -> list[str]:
        """Return a line for each kind of bin that is not plainly good, with a few examples."""
        lines = []
        kinds = {text: self.status == status for status, text in STATUS_TEXT.items()}
        kinds["given no error by the files (so the band is too narrow)"] = self.trained & (
            self.stats == 0
        )
        for text, mask in kinds.items():
            found = np.flatnonzero(mask)
            if len(found):
                examples = [self.name(index) for index in found[:3]] + ["..."] * (len(found) > 3)
                count = "1 bin is" if len(found) == 1 else f"{len(found)} bins are"
                lines.append(f"{count} {text}: {'; '.join(examples)}")
        return lines

    def name(self, index: int) -> str:
        """Describe one bin to a reader."""
        for observable, where in zip(self.observables, self.slices.values(), strict=True):
            if index < where.stop:
                return f"{observable.path} at {observable.binning.label(index - where.start)}"
        raise IndexError(index)
