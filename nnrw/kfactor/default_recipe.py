"""The default training: randomised maximum a posteriori (MAP) sampling of a Bayesian network.

Each replica fits its own smeared data, under a Gaussian prior whose mean is itself drawn from the
prior. That samples the posterior exactly for a linear model, and approximately here. Away from
the data each replica falls back on its draw, and softplus units are asymptotically linear, so
the band keeps growing.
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
PRIORS = list(product((0.5, 1, 2, 4), (1, 3)))
"""Prior widths of the first layer (an inverse length scale) and of the last (an amplitude)."""
HIDDEN_WIDTHS = 1.5, 1.0  # of the weights and biases of the layers between
PILOT_STARTS = 3  # for each prior, as one may end in a poor local minimum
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
    whitening = table.whitening.scaled(unit)
    problem = LeastSquares(
        sizes, "softplus", inputs, whitening, scaling.spread / unit, scaling.positive
    )
    values = (table.k - offset) / unit
    priors = np.array([_prior_widths(sizes, *prior) for prior in PRIORS])
    posterior, consistency = _pilot(problem, values, priors, steps, rng, device)
    error_factor = consistency.error_factor
    if error_factor > 1:
        problem = replace(problem, whitening=whitening.map(lambda values: values / error_factor))
        posterior, _ = _pilot(problem, values, priors, steps, rng, device)

    widths = rng.choice(priors, len(noise), p=posterior)
    prior_means = widths * rng.standard_normal(widths.shape)
    start = prior_means.copy()
    start[:, layer_slices(sizes)[-1][0]] *= 0.1  # so that the first prediction is nearly flat
    parameters, taken = np.empty_like(start), np.empty(len(start), int)
    for some in blocks(len(start), max(len(table), start.shape[1] ** 2), TRAINED_NUMBERS):
        targets = values + error_factor * noise[some] / unit
        minima = levenberg_marquardt(
            problem, targets, start[some], prior_means[some], widths[some], steps, device
        )
        parameters[some], taken[some] = minima.parameters, minima.steps
        if not some.start:
            effective = _effective_parameters(minima.hessian[:SAMPLED_REPLICAS]).mean()
    networks = Perceptrons.from_parameters(parameters, sizes, "softplus")
    return networks, History(taken), float(effective), error_factor


def _prior_widths(sizes: tuple[int, ...], first: float, last: float) -> Array:
    layers = layer_slices(sizes)
    scales = [(first, first), *[HIDDEN_WIDTHS] * (len(layers) - 2), (last, last)]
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
    """Find the MAP fit under each prior; return their posterior probabilities and the best chi2."""
    widths = np.repeat(priors, PILOT_STARTS, axis=0)
    start = 0.5 * widths * rng.standard_normal(widths.shape)
    start[:, layer_slices(problem.sizes)[-1][0]] *= 0.2
    targets = np.tile(values, (len(widths), 1))
    minima = levenberg_marquardt(problem, targets, start, 0 * start, widths, steps, device)
    # -2 log marginal likelihood, in the Laplace approximation
    cost = minima.cost + np.log1p(_eigenvalues(minima.hessian)).sum(axis=1)
    likelihood = np.exp((cost.min() - cost.reshape(len(priors), -1).min(axis=1)) / 2)
    best = cost.argmin()
    chi2 = minima.cost[best] - np.sum((minima.parameters[best] / widths[best]) ** 2)
    used = _effective_parameters(minima.hessian[best])
    consistency = Consistency(max(float(chi2), 0), len(values), float(used))
    return likelihood / likelihood.sum(), consistency


def _eigenvalues(hessian: Array) -> Array:
    return np.linalg.eigvalsh(hessian).clip(min=0)


def _effective_parameters(hessian: Array) -> Array:
    """Return MacKay's effective number of parameters, the sum of eigenvalue / (1 + eigenvalue)."""
    eigenvalues = _eigenvalues(hessian)
    return np.sum(eigenvalues / (1 + eigenvalues), axis=-1)
