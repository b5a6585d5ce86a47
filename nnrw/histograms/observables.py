"""What a histogram is, apart from its contents: a path, a binning and labels."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from nnrw.base.arrays import Array, Indices

CONTINUOUS = "d"


@dataclass(frozen=True)
class Binning:
    """Axes as YODA has them. With no axis at all, it is a counter's single bin.

    YODA numbers its slots with the first axis running fastest, and counts flow and masked bins.
    nnrw's bins are the visible slots, in that order.
    """

    kinds: str
    """A letter per axis: `d` for a continuous one, `i` for integers, `s` for strings."""
    edges: tuple[tuple[Any, ...], ...]
    """Per axis, the bin edges, or the labels of a discrete one."""
    masked: tuple[int, ...] = ()

    @cached_property
    def slot_shape(self) -> tuple[int, ...]:
        return tuple(len(edges) + 1 for edges in self.edges)

    @cached_property
    def slots(self) -> Indices:
        """YODA's index of each bin."""
        visible = np.zeros(self.slot_shape, bool)
        visible[tuple(slice(1, -1 if kind == CONTINUOUS else None) for kind in self.kinds)] = True
        flat = visible.ravel(order="F")
        flat[list(self.masked)] = False
        return np.flatnonzero(flat)

    @property
    def size(self) -> int:
        return len(self.slots)

    def bounds(self, axis: int = 0) -> tuple[Any, Any]:
        """Return each bin's lower and upper edge along `axis`; for a discrete one, its label."""
        position = np.unravel_index(self.slots, self.slot_shape, order="F")[axis]
        edges = np.array(self.edges[axis])
        return edges[position - 1], edges[position - (self.kinds[axis] != CONTINUOUS)]

    @cached_property
    def volumes(self) -> Array:
        volumes = np.ones(self.size)
        for axis, kind in enumerate(self.kinds):
            if kind == CONTINUOUS:
                low, high = self.bounds(axis)
                volumes *= high - low
        return volumes

    def label(self, index: int) -> str:
        """Describe one bin to a reader."""
        parts = []
        for axis, kind in enumerate(self.kinds):
            low, high = (bound[index] for bound in self.bounds(axis))
            parts.append(f"{low:.5g} to {high:.5g}" if kind == CONTINUOUS else str(low))
        return ", ".join(parts) or "total"

    def matches(self, other: "Binning") -> bool:
        """Whether the two are the same, to the 7 digits that YODA files carry."""
        if self == other:
            return True
        if self._layout != other._layout:
            return False
        return all(
            math.isclose(mine, theirs, rel_tol=2e-6, abs_tol=1e-12)
            if kind == CONTINUOUS
            else _meaning(mine) == _meaning(theirs)
            for kind, my_edges, their_edges in zip(self.kinds, self.edges, other.edges, strict=True)
            for mine, theirs in zip(my_edges, their_edges, strict=True)
        )

    @property
    def _layout(self) -> tuple[Any, ...]:
        return [kind == CONTINUOUS for kind in self.kinds], self.slot_shape, self.masked

    def positions_in(self, other: "Binning", tolerance: float) -> Indices:
        """Return each bin's index among the other's bins, or -1 where it has no such bin.

        Edges may differ by `tolerance` times the bin's width.
        """
        if self._layout[0] != other._layout[0]:
            return np.full(self.size, -1)
        # Slot 0 of any axis is a flow bin, and so stands for a bin that the other lacks.
        slots = np.zeros(self.size, int)
        for axis, stride in enumerate(np.cumprod((1, *other.slot_shape))[:-1]):
            (low, high), edges = self.bounds(axis), other.edges[axis]
            if self.kinds[axis] == CONTINUOUS:
                slot = np.searchsorted(edges, (low + high) / 2).clip(1, len(edges) - 1)
                miss = np.abs(np.array(edges)[[slot - 1, slot]] - [low, high]).max(axis=0)
                slots += stride * slot * (miss <= tolerance * (high - low))
            else:
                by_meaning = {_meaning(label): slot for slot, label in enumerate(edges, start=1)}
                slots += stride * np.array([by_meaning.get(_meaning(label), 0) for label in low])
        index = np.full(math.prod(other.slot_shape), -1)
        index[other.slots] = np.arange(other.size)
        return index[slots]


def _meaning(label: Any) -> float | str:
    """Return a discrete label as a number if it is one: 2, "2" and "2.0" name the same bin."""
    try:
        return float(label) if math.isfinite(float(label)) else str(label)
    except ValueError:
        return str(label)


@dataclass(frozen=True)
class Observable:
    """A histogram, profile, estimate or counter at an analysis's path."""

    path: str
    binning: Binning
    annotations: dict[str, str] = field(default_factory=dict, compare=False)

    def to_mapping(self) -> dict[str, Any]:
        binning = self.binning
        return {
            "path": self.path,
            "kinds": binning.kinds,
            "edges": binning.edges,
            "masked": binning.masked,
            "annotations": self.annotations,
        }

    @classmethod
    def from_record(cls, record: "ObservableRecord") -> "Observable":
        binning = Binning(record.kinds, record.edges, record.masked)
        return cls(record.path, binning, record.annotations)


class ObservableRecord(msgspec.Struct):
    """What `Observable.to_mapping` gives."""

    path: str
    kinds: str
    edges: tuple[tuple[Any, ...], ...]
    masked: tuple[int, ...]
    annotations: dict[str, Any]
