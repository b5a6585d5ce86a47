"""The default training: each replica is an approximate draw from a Bayesian posterior.

A replica fits smeared data while its weights are pulled toward their own draw from the prior.
Where there are data the replicas agree to within the errors; away from them each falls back on
its own draw, and softplus units carry on in straight lines, so the band keeps growing.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from nnrw.base.arrays import Array
from nnrw.kfactor.blocks import TRAINED_NUMBERS, blocks
from nnrw.kfactor.consistency import Consistency
from nnrw.kfactor.model import History
from nnrw.kfactor.scaling import OutputScaling
from nnrw.kfactor.table import KFactorTable
from nnrw.networks.perceptrons import Perceptrons, layer_slices
from nnrw.training.levenberg_marquardt import LeastSquares, levenberg_marquardt

MAX_STEPS = 500
PRIORS = list(product((0.5, 1, 2, 4), (1, 3)))  # (sharpness, amplitude), weighed by their evidence
PILOT_STARTS = 3
SAMPLED_REPLICAS = 32  # enough for the mean number of effective parameters


def fit_default(
    table: KFactorTable,
    inputs: Array,
    scaling: OutputScaling,
    noise: Array,
    sizes: tuple[int, ...],
    steps: int,
    rng: np.random.Generator,
    device: str,
) -> tuple[Perceptrons, History, float, float]:
    """Return the networks, their history, their effective parameters and the error factor."""
    offset, unit = (0.0, scaling.centre) if scaling.positive else (scaling.centre, 1.0)
    problem = LeastSquares(
        sizes, "softplus", inputs, unit * table.whitening, scaling.spread / unit, scaling.positive
    )
    values = (table.k - offset) / unit
    priors = np.array([_prior_widths(sizes, *prior) for prior in PRIORS])
    evidence, consistency = _pilot(problem, values, priors, steps, rng, device)
    error_factor = consistency.error_factor
    if error_factor > 1:
        problem = replace(problem, whitening=problem.whitening / error_factor)
        evidence, _ = _pilot(problem, values, priors, steps, rng, device)

    widths = rng.choice(priors, len(noise), p=evidence)
    anchors = widths * rng.standard_normal(widths.shape)
    start = anchors.copy()
    start[:, layer_slices(sizes)[-1][0]] *= 0.1  # so that the first prediction is nearly flat
    parameters, taken = np.empty_like(start), np.empty(len(start), int)
    for some in blocks(len(start), max(len(table), start.shape[1] ** 2), TRAINED_NUMBERS):
        targets = values + error_factor * noise[some] / unit
        minima = levenberg_marquardt(
            problem, targets, start[some], anchors[some], widths[some], steps, device
        )
        parameters[some], taken[some] = minima.parameters, minima.steps
        if not some.start:
            effective = _effective_parameters(minima.curvature[:SAMPLED_REPLICAS]).mean()
    networks = Perceptrons.from_parameters(parameters, sizes, "softplus")
    return networks, History(taken), float(effective), error_factor


def _prior_widths(sizes: tuple[int, ...], sharpness: float, amplitude: float) -> Array:
    layers = layer_slices(sizes)
    scales = [(sharpness, sharpness), *[(1.5, 1.0)] * (len(layers) - 2), (amplitude, amplitude)]
    return np.concatenate(
        [
            np.tile([weight / np.sqrt(n_in)] * n_in + [bias], n_out)
            for (_, n_in, n_out), (weight, bias) in zip(layers, scales, strict=True)
        ]
    )


def _pilot(
    problem: LeastSquares,
    values: Array,
    priors: Array,
    steps: int,
    rng: np.random.Generator,
    device: str,
) -> tuple[Array, Consistency]:
    """Fit the unsmeared table under each prior; return their probabilities and the best chi2."""
    widths = np.repeat(priors, PILOT_STARTS, axis=0)
    start = 0.5 * widths * rng.standard_normal(widths.shape)
    start[:, layer_slices(problem.sizes)[-1][0]] *= 0.2
    targets = np.tile(values, (len(widths), 1))
    minima = levenberg_marquardt(problem, targets, start, 0 * start, widths, steps, device)
    # -2 log evidence, in Laplace's approximation
    penalty = minima.cost + np.log1p(_eigenvalues(minima.curvature)).sum(axis=1)
    evidence = np.exp((penalty.min() - penalty.reshape(len(priors), -1).min(axis=1)) / 2)
    best = penalty.argmin()
    chi2 = minima.cost[best] - np.sum((minima.parameters[best] / widths[best]) ** 2)
    used = _effective_parameters(minima.curvature[best])
    return evidence / evidence.sum(), Consistency(max(float(chi2), 0), len(values), float(used))


def _eigenvalues(curvature: Array) -> Array:
    return np.linalg.eigvalsh(curvature).clip(min=0)


def _effective_parameters(curvature: Array) -> Array:
    """Count the directions that the data fix better than the prior does."""
    eigenvalues = _eigenvalues(curvature)
    return np.sum(eigenvalues / (1 + eigenvalues), axis=-1)
