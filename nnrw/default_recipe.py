"""From ratios to the default networks."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nnrw.arrays import Array, Indices, Mask
from nnrw.hidden_layer import design_layer, prior_odds
from nnrw.networks import DefaultNetworks
from nnrw.progress import progress_bar
from nnrw.ratios import Ratios, Smearing
from nnrw.training.readout import Readout

CHUNK_VALUES = 3_000_000
"""Bins times units times replicas (or priors) solved at a time, which bounds the working memory."""
MAX_LOG_NOISE = 1.0
"""A ratio with a larger relative error could as well be negative, and has no useful logarithm."""


class Targets(NamedTuple):
    """What the networks learn, in rows. Each row's output weights add to a stretch of bins."""

    values: Array
    """(rows, variations)."""
    noise: Array
    """(rows, variations, replicas)."""
    noise_size: Array
    """The variance that is independent between runs."""
    relative: Mask
    """Whether the row is a bin less its histogram's mean."""
    stretches: Indices
    """(rows, 2): the first trained bin, and the one after the last."""


def default_networks(
    ratios: Ratios, trained: Mask, replicas: int, seed: int, device: str
) -> DefaultNetworks:
    """Fit the output weights of every trained bin to its correlated replicas."""
    couplings = ratios.couplings
    on_the_fly = np.array([source.stream > 0 for source in ratios.sources.values()])
    layer, priors = design_layer(couplings, on_the_fly)
    run_errors = np.concatenate([bins.run_errors for bins in ratios.histograms.values()])[trained]
    run_variance = np.nan_to_num(run_errors**2, posinf=0)
    shape = _noise_shape(ratios, run_variance)
    solver = Readout(layer(couplings.q_acc), priors, shape, replicas, seed, device)
    weights = np.zeros((priors.shape[1], 1 + replicas, len(run_errors)), np.float32)
    logarithmic = np.empty(len(run_errors), bool)

    def histograms() -> Iterator[Targets]:
        smearing, start = Smearing(ratios, replicas, seed), 0
        ends = np.cumsum([len(bins.ratio) for bins in ratios.histograms.values()])[:-1]
        masks = np.split(trained, ends)
        for (path, bins), mask in zip(ratios.histograms.items(), masks, strict=True):
            if not mask.any():
                continue
            where = np.arange(start, start := start + int(mask.sum()))
            ratio, noise = bins.ratio[mask], np.nan_to_num(smearing(path)[mask])
            logarithmic[where] = np.all(noise.std(axis=-1) < MAX_LOG_NOISE * ratio, axis=1)
            divisor = np.where(logarithmic[where, None], ratio, 1)
            targets = Targets(
                np.where(logarithmic[where, None], np.log(divisor), ratio - 1),
                noise / divisor[..., None],
                np.mean(run_variance[where] @ ratios.membership.T**2 / divisor**2, axis=1),
                np.zeros(len(where), bool),
                np.stack([where, where + 1], axis=1),
            )
            yield from _mean_apart(targets)

    length = max(1, CHUNK_VALUES // (priors.shape[1] * max(replicas, len(priors))))
    with progress_bar(len(run_errors), "training", "bin") as bar:
        for rows in _chunks(histograms(), length):
            found = solver.fit(rows.values, rows.noise, rows.noise_size, prior_odds(rows.relative))
            first, last = rows.stretches.T
            single = last - first == 1
            weights[..., first[single]] += found[..., single]
            for row in np.flatnonzero(~single):
                weights[..., first[row] : last[row]] += found[..., row, None]
            bar.update(int(single.sum()))
    return DefaultNetworks(layer, weights, logarithmic)


def _mean_apart(bins: Targets) -> list[Targets]:
    """Let a histogram from separate runs learn its bins' mean response as a row of its own.

    The Sudakov factor curves all bins alike. Each alone is too noisy to show that, and so the prior
    would leave the same error in all of them, which adds up in the area and in a fit.
    """
    if np.count_nonzero(bins.noise_size) < 2:
        return [bins]
    precision = np.divide(1, bins.noise_size, out=0 * bins.noise_size, where=bins.noise_size > 0)
    shares = precision[None] / precision.sum()
    mean = Targets(
        shares @ bins.values,
        np.tensordot(shares, bins.noise, 1),
        1 / precision.sum(keepdims=True),
        np.zeros(1, bool),
        np.array([[bins.stretches.min(), bins.stretches.max()]]),
    )
    rest = bins._replace(
        values=bins.values - mean.values,
        noise=bins.noise - mean.noise,
        noise_size=np.abs(bins.noise_size - mean.noise_size),
        relative=~bins.relative,
    )
    return [mean, rest]


def _noise_shape(ratios: Ratios, run_variance: Array) -> Array:
    """Return a typical bin's covariance from the runs' own noise, with a mean diagonal of 1."""
    known = run_variance[run_variance.all(axis=1)]
    typical = np.median(known / known[:, :1], axis=0) if len(known) else np.ones(len(ratios.runs))
    shape = ratios.membership * typical @ ratios.membership.T
    return shape / shape.diagonal().mean() if shape.any() else shape


def _chunks(parts: Iterable[Targets], length: int) -> Iterator[Targets]:
    """Regroup the rows into stretches of a bounded length."""

    def regrouped(pending: list[Targets]) -> Iterator[Targets]:
        joined = [np.concatenate(arrays) for arrays in zip(*pending, strict=True)]
        for first in range(0, sum(len(part.values) for part in pending), length):
            yield Targets(*(array[first : first + length] for array in joined))

    pending, waiting = [], 0
    for part in parts:
        pending.append(part)
        if (waiting := waiting + len(part.values)) >= length:
            yield from regrouped(pending)
            pending, waiting = [], 0
    yield from regrouped(pending)
