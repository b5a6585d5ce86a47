"""The trained bins in stretches that are solved together."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nnrw.base.arrays import Array, Indices, Mask
from nnrw.ratios.ratios import Smearing

USUAL_BINS = 100
"""Enough to outweigh the cost of each call, and few enough to stay in the cache."""


class Chunk(NamedTuple):
    """Each array starts with the bins."""

    ratio: Array
    noise: Array
    """(bins, variations, replicas), before the seed's rotation."""
    covariance: Array
    """(bins, variations, variations) of that noise; empty if the replicas are not to be matched."""
    histogram: Indices
    share: Array
    """Of the area that its histogram is normalised to, or 0."""


def chunks(smearing: Smearing, trained: Mask, most: int) -> Iterator[tuple[slice, Chunk]]:
    """Yield each with its place among the trained bins. Only a longer histogram is split."""
    start, waiting, pending = 0, 0, list[Chunk]()
    for piece in _pieces(smearing, trained, most):
        if pending and waiting + len(piece.ratio) > min(USUAL_BINS, most):
            yield slice(start, start + waiting), _joined(pending)
            start, waiting, pending = start + waiting, 0, []
        pending.append(piece)
        waiting += len(piece.ratio)
    yield slice(start, start + waiting), _joined(pending)


def _joined(pieces: list[Chunk]) -> Chunk:
    return Chunk(*map(np.concatenate, zip(*pieces, strict=True)))


def _pieces(smearing: Smearing, trained: Mask, most: int) -> Iterator[Chunk]:
    histograms = smearing.ratios.histograms
    masks = np.split(trained, np.cumsum([len(bins.ratio) for bins in histograms.values()])[:-1])
    for number, ((path, bins), mask) in enumerate(zip(histograms.items(), masks, strict=True)):
        if not mask.any():
            continue
        noise, source = smearing.unrotated(path)
        # A part doesn't know the whole's area, so it is matched as it is before normalisation.
        content = np.where(mask & (mask.sum() <= most), bins.area * bins.nominal, 0)
        share = content / (content.sum() or 1)
        for rows in np.split(np.flatnonzero(mask), range(most, mask.sum(), most)):
            covariance = source.covariance(rows) if smearing.matched else np.empty((len(rows), 0))
            yield Chunk(
                bins.ratio[rows],
                np.nan_to_num(noise[rows]),
                covariance,
                np.full(len(rows), number),
                share[rows],
            )
