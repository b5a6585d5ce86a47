"""From ratios to the default networks."""

from collections.abc import Iterator

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.progress import progress_bar
from nnrw.networks.networks import DefaultNetworks
from nnrw.networks.priors import design_layer
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.ratios.weight_variance import typical_weight_covariance
from nnrw.training.options import TrainingOptions
from nnrw.training.readout import Readout

CHUNK_VALUES = 3_000_000
"""Bins times units times replicas (or priors) solved at a time, which bounds the working memory."""
MAX_LOG_NOISE = 1.0
"""A ratio with a larger relative error could as well be negative, and has no useful logarithm."""


def default_networks(ratios: Ratios, trained: Mask, options: TrainingOptions) -> DefaultNetworks:
    """Fit the output weights of every trained bin to its correlated replicas."""
    inputs, replicas, seed = ratios.inputs, options.replicas, options.seed
    on_the_fly = np.array([source.stream > 0 for source in ratios.sources.values()])
    layer, priors, odds = design_layer(inputs, on_the_fly)
    run_errors = np.concatenate([bins.run_errors for bins in ratios.histograms.values()])[trained]
    run_variance = np.nan_to_num(run_errors**2, posinf=0)
    shape = _noise_shape(ratios, run_variance)
    solver = Readout(layer(inputs.training), priors, odds, shape, replicas, seed, options.device)
    weights = np.empty((priors.shape[1], 1 + replicas, len(run_errors)), np.float32)
    logarithmic = np.empty(len(run_errors), bool)
    smearing = Smearing(ratios, replicas, seed)
    length = max(1, CHUNK_VALUES // (priors.shape[1] * max(replicas, len(priors))))
    with progress_bar(len(run_errors), "training", "bin") as bar:
        for where, ratio, noise in _chunks(ratios, trained, smearing, length):
            logarithmic[where] = np.all(noise.std(axis=-1) < MAX_LOG_NOISE * ratio, axis=1)
            divisor = np.where(logarithmic[where, None], ratio, 1)
            targets = np.where(logarithmic[where, None], np.log(divisor), ratio - 1)
            noise_size = np.mean(run_variance[where] @ ratios.membership.T**2 / divisor**2, axis=1)
            weights[..., where] = solver.fit(targets, noise / divisor[..., None], noise_size)
            bar.update(len(ratio))
    return DefaultNetworks(layer, weights, logarithmic)


def _noise_shape(ratios: Ratios, run_variance: Array) -> Array:
    """Return a typical bin's independent noise, as a covariance over `noise_size`."""
    known = run_variance[run_variance.all(axis=1)]
    typical = np.median(known / known[:, :1], axis=0) if len(known) else np.ones(len(ratios.runs))
    shape = ratios.membership * typical @ ratios.membership.T
    size = shape.diagonal().mean()
    runs, streams = np.transpose(list(ratios.sources.values()))
    weighted = np.unique(runs[streams > 0])
    # One run's weights fluctuate as a smooth function of the point. Those of several disagree.
    for run in weighted if len(weighted) > 1 else ():
        rows = np.flatnonzero((runs == run) & (streams > 0))
        covariance, own = typical_weight_covariance(ratios.runs[run].couplings), streams[rows] - 1
        shape[np.ix_(rows, rows)] += typical[run] * covariance[np.ix_(own, own)]
    return shape / size if size else shape


def _chunks(
    ratios: Ratios, trained: Mask, smearing: Smearing, length: int
) -> Iterator[tuple[slice, Array, Array]]:
    """Regroup the trained bins' ratios and noise into stretches of a bounded length."""
    masks = np.split(trained, np.cumsum([len(bins.ratio) for bins in ratios.histograms.values()]))
    start, waiting, pending, total = 0, 0, [], int(trained.sum())
    for (path, bins), mask in zip(ratios.histograms.items(), masks, strict=False):
        if not mask.any():
            continue
        pending.append((bins.ratio[mask], np.nan_to_num(smearing(path)[mask])))
        waiting += int(mask.sum())
        if waiting >= length or start + waiting == total:
            ratio, noise = (np.concatenate(parts) for parts in zip(*pending, strict=True))
            for first in range(0, waiting, length):
                rows = slice(first, min(first + length, waiting))
                yield slice(start + rows.start, start + rows.stop), ratio[rows], noise[rows]
            start, waiting, pending = start + waiting, 0, []
