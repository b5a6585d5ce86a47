"""YODA objects as arrays."""

from functools import lru_cache
from typing import Any

import numpy as np

from nnrw.base.arrays import Array
from nnrw.histograms.observables import CONTINUOUS, Binning

# They describe the file's own contents, and would be wrong on a prediction.
_STALE = {"Path", "Type", "ScaledBy", "ErrorBreakdown", "Variations", "WriterDoublePrecision"}
_STALE |= {"NanFraction", "WeightedNanFraction"}

_shared_binning = lru_cache(maxsize=1 << 14)(Binning)


class UnsupportedError(Exception):
    """An object that has no bins to model. The message says why."""


def is_histogram(item: Any) -> bool:
    return "Histo" in item.type() or item.type() == "Counter"


def is_profile(item: Any) -> bool:
    return "Profile" in item.type()


def is_scatter(item: Any) -> bool:
    return item.type().startswith("Scatter")


def annotations_of(item: Any) -> dict[str, str]:
    """Return the title and other labels as text; `annotation()` would evaluate them."""
    meta = item.serializeMeta(True, False)
    pairs = zip(meta[::2], meta[1::2], strict=True)
    return {key: value for key, value in pairs if key not in _STALE and value not in ("", "~")}


def binning_of(item: Any) -> Binning:
    """Return the object's axes."""
    if is_scatter(item):
        return _scatter_bins(item)[0]
    if not hasattr(item, "xEdges"):
        return _shared_binning("", ())
    kinds = item.axisConfig().replace(",", "")
    edges = tuple(tuple(getattr(item, f"{x}Edges")().tolist()) for x in "xyz"[: len(kinds)])
    binning = _shared_binning(kinds, edges, tuple(sorted(map(int, item.maskedBins()))))
    if not binning.size:
        raise UnsupportedError("it has no bins")
    return binning


def layout_of(item: Any) -> tuple[Any, ...]:
    """Return the type and the numbers of bins, which YODA gives far faster than the edges."""
    if is_scatter(item):
        return item.type(), item.numPoints()
    return item.type(), item.shape() if hasattr(item, "shape") else None


def sums_of(histograms: list[Any], binning: Binning) -> tuple[Array, Array, Array]:
    """Return sumW, sumW2 and numEntries, each (items, slots)."""
    content = _content(histograms, binning)
    return content[..., 0], content[..., len(binning.kinds) + 1], content[..., -1]


def moments_of(profiles: list[Any], binning: Binning) -> Array:
    """Return the sums of w, w y, w² and w y², and numEntries, as (5, items, bins)."""
    content, y = _content(profiles, binning)[:, binning.slots], len(binning.kinds) + 1
    return np.moveaxis(content[..., [0, y, y + 1, 2 * y + 1, -1]], -1, 0)


def _content(items: list[Any], binning: Binning) -> Array:
    # A slot holds sumW and its moment along each dimension, the same for sumW2, the cross terms
    # and numEntries.
    content = np.array([item.serializeContent() for item in items])
    return content.reshape(len(items), int(np.prod(binning.slot_shape)), -1)


def number_in(item: Any) -> float:
    """Return the value of an object without axes, such as a cross section; NaN if unclear."""
    if is_scatter(item):
        return item.point(0).val(0) if item.numPoints() == 1 else np.nan
    return item.val()


def values_of(item: Any, binning: Binning) -> tuple[Array, Array]:
    """Return each bin's value as it is plotted, and its total error, made symmetric."""
    if is_scatter(item):
        return _scatter_bins(item)[1:]
    if is_histogram(item) or is_profile(item):
        item = item.mkEstimate()
    if not binning.kinds:
        return np.array([item.val()]), np.array([item.totalErrAvg()])
    content = np.reshape(item.serializeContent(True), (-1, 4))[binning.slots]
    return content[:, 0], np.abs(content[:, 2:]).mean(axis=1)


def _scatter_bins(scatter: Any) -> tuple[Binning, Array, Array]:
    """Read points as bins: their error bars are the edges, and a gap is a masked bin."""
    dimensions = scatter.dim()
    points = np.reshape(scatter.serializeContent(), (-1, 3 * dimensions))
    if not len(points):
        raise UnsupportedError("it has no points")
    centres, bars = points[:, :dimensions], points[:, dimensions:].reshape(-1, dimensions, 2)
    axes = [_axis(centres[:, axis], np.abs(bars[:, axis])) for axis in range(dimensions - 1)]
    unmasked = Binning("".join(kind for kind, _, _ in axes), tuple(edges for _, edges, _ in axes))
    strides = np.cumprod((1, *unmasked.slot_shape))
    slots = np.zeros(len(points), int)
    for (_, _, position), stride in zip(axes, strides, strict=False):
        slots += position * stride
    if len(np.unique(slots)) < len(slots):
        raise UnsupportedError("two of its points lie in one bin")
    masked = tuple(np.setdiff1d(unmasked.slots, slots).tolist())
    order = np.argsort(slots)
    binning = _shared_binning(unmasked.kinds, unmasked.edges, masked)
    return binning, centres[order, -1], np.abs(bars[order, -1]).mean(axis=1)


def _axis(centres: Array, bars: Array) -> tuple[str, tuple[Any, ...], Any]:
    """Return one axis's kind and edges, and each point's slot along it."""
    if not bars.any():
        labels, position = np.unique(centres, return_inverse=True)
        if np.all(labels % 1 == 0):
            return "i", tuple(labels.astype(int).tolist()), position + 1
        return "s", tuple(f"{label:.7g}" for label in labels), position + 1
    ends = np.stack([centres - bars[:, 0], centres + bars[:, 1]])
    if not np.all(np.isfinite(ends) & (ends[1] > ends[0])):
        raise UnsupportedError("some of its points have no width")
    # A neighbour's edge agrees only to the few digits that the points were typed with.
    candidates = np.unique(ends)
    slack = 1e-6 * np.abs(candidates[1:]) + 1e-2 * np.min(ends[1] - ends[0])
    edges = candidates[np.concatenate([[True], np.diff(candidates) > slack])]
    low, high = np.searchsorted(edges, ends, side="right")
    if np.any(high != low + 1):
        raise UnsupportedError("its points overlap")
    return CONTINUOUS, tuple(float(f"{edge:.7g}") for edge in edges), low
