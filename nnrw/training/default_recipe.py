"""From ratios to the default networks."""

import numpy as np

from nnrw.base.arrays import Array, Mask
from nnrw.base.progress import progress_bar
from nnrw.networks.networks import DefaultNetworks
from nnrw.networks.priors import design_layer
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.ratios.weight_variance import typical_weight_covariance
from nnrw.training.band_matching import BandMatching
from nnrw.training.chunks import chunks
from nnrw.training.device import Device
from nnrw.training.exact_band import ExactBand
from nnrw.training.memory import CHUNK_VALUES
from nnrw.training.options import TrainingOptions
from nnrw.training.readout import Readout
from nnrw.training.reference_points import reference_values

MAX_LOG_NOISE = 1.0
"""A ratio with a larger relative error could as well be negative, and has no useful logarithm."""


def default_networks(ratios: Ratios, trained: Mask, options: TrainingOptions) -> DefaultNetworks:
    """Fit the output weights of every trained bin to its correlated replicas."""
    inputs, replicas, device = ratios.inputs, options.replicas, Device(options.device)
    on_the_fly = np.array([source.stream > 0 for source in ratios.sources.values()])
    layer, priors, odds = design_layer(inputs, on_the_fly)
    run_errors = np.concatenate([bins.run_errors for bins in ratios.histograms.values()])[trained]
    run_variance = np.nan_to_num(run_errors**2, posinf=0)
    shape = _noise_shape(ratios, run_variance)
    smearing, units = Smearing(ratios, replicas, options.seed), layer(inputs.training)
    solver = Readout(units, priors, odds, shape, replicas, smearing.draw_seed, device)
    per_bin = priors.shape[1] * max(replicas, len(priors))
    if smearing.rotation is not None:
        exact = ExactBand(solver, layer(reference_values(inputs, ratios.couplings.is_cut_off)))
        per_bin = max(per_bin, sum(ratios.streams) ** 2)
    weights = np.empty((priors.shape[1], 1 + replicas, len(run_errors)), np.float32)
    logarithmic = np.empty(len(run_errors), bool)
    with progress_bar(len(run_errors), "training", "bin") as bar:
        for where, chunk in chunks(smearing, trained, max(1, CHUNK_VALUES // per_bin)):
            ratio, noise = chunk.ratio, chunk.noise
            logarithmic[where] = np.all(noise.std(axis=-1) < MAX_LOG_NOISE * ratio, axis=1)
            divisor = np.where(logarithmic[where, None], ratio, 1)
            targets = np.where(logarithmic[where, None], np.log(divisor), ratio - 1)
            noise_size = np.mean(run_variance[where] @ ratios.membership.T**2 / divisor**2, axis=1)
            posterior = solver.condition(targets, noise_size)
            deviations = device.single(solver.deviations(posterior, noise / divisor[..., None]))
            if smearing.rotation is not None:
                covariance = chunk.covariance / (divisor[:, None] * divisor[..., None])
                with np.errstate(all="ignore"):  # an absurd corner overflows, and is left out
                    matching = BandMatching(exact, posterior, logarithmic[where], chunk)
                    deviations = matching(deviations, covariance, smearing.rotation)
            weights[:, 0, where] = device.get(posterior.central).T
            weights[:, 1:, where] = weights[:, :1, where] + device.get(deviations).T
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
