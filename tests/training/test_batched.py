import numpy as np
import pytest
import torch
from scipy.optimize import least_squares

from nnrw.networks.perceptrons import Perceptrons, layer_slices
from nnrw.networks.whitening import PointMatrix
from nnrw.training.batched import forward, jacobian, layers_of
from nnrw.training.levenberg_marquardt import LeastSquares, levenberg_marquardt
from nnrw.training.rmsprop import Sample, rmsprop

SIZES = (2, 4, 3, 1)
COUNT = layer_slices(SIZES)[-1][0].stop


def plain_network(parameters, inputs, activation):
    for place, n_in, n_out in layer_slices(SIZES):
        layer = parameters[place].view(n_out, n_in + 1)
        output = inputs @ layer[:, :-1].T + layer[:, -1]
        inputs = getattr(torch.nn.functional, activation)(output)
    return output[:, 0]


def whitening(rng, shape, correlated):
    diagonal = rng.uniform(5, 10, shape)
    if not correlated:
        return diagonal
    return np.tril(rng.normal(size=(*shape, shape[-1]))) + diagonal[..., None] * np.eye(shape[-1])


def whiten(matrix, residual):
    return matrix * residual if matrix.ndim == 1 else matrix @ residual


@pytest.mark.parametrize("activation", ["tanh", "softplus"])
def test_jacobian_matches_autograd(activation):
    rng = np.random.default_rng(1)
    parameters, inputs = (torch.tensor(rng.normal(size=size)) for size in ((2, COUNT), (6, 2)))
    layers = layers_of(parameters, SIZES)
    units = forward(layers, inputs.T.expand(2, -1, -1), activation)
    ours = jacobian(layers, units, torch.ones_like(units[-1]), activation)
    for row, derivatives in zip(parameters, ours, strict=True):
        exact = torch.autograd.functional.jacobian(
            lambda own: plain_network(own, inputs, activation), row
        )
        np.testing.assert_allclose(derivatives.T, exact, atol=1e-12)


@pytest.mark.parametrize("correlated", [False, True])
def test_rmsprop_follows_torch_and_looks_back(correlated):
    rng = np.random.default_rng(2)
    start = rng.normal(0, 0.5, (3, COUNT))
    halves = []
    for points, slope in ((8, 1), (7, 0)):  # the halves disagree, so training overshoots
        inputs = rng.normal(size=(3, points, 2))
        targets = slope * inputs[..., 0] + rng.normal(0, 0.5, (3, points))
        halves.append((inputs, targets, whitening(rng, (3, points), correlated)))
    samples = [
        Sample(inputs, targets, PointMatrix.stack([PointMatrix(m, correlated) for m in matrices]))
        for inputs, targets, matrices in halves
    ]
    kept, epochs = rmsprop(start, SIZES, "tanh", *samples, epochs=20)
    assert epochs.min() < 20

    def chi2(parameters, sample, n):
        inputs, targets, matrix = (torch.tensor(array[n]) for array in sample)
        return whiten(matrix, plain_network(parameters, inputs, "tanh") - targets).square().sum()

    for n in range(3):
        parameters = torch.tensor(start[n], requires_grad=True)
        optimiser = torch.optim.RMSprop([parameters], lr=0.01, alpha=0.9)
        path = []
        for _ in range(20):
            optimiser.zero_grad()
            chi2(parameters, halves[0], n).backward()
            optimiser.step()
            path.append(parameters.detach().clone())
        best = np.argmin([chi2(step, halves[1], n) for step in path])
        assert epochs[n] == best + 1
        np.testing.assert_allclose(kept[n], path[best], atol=1e-5)


@pytest.mark.parametrize(("correlated", "exponential"), [(False, True), (True, False)])
def test_levenberg_marquardt_ends_where_scipy_finds_little_more(correlated, exponential):
    rng = np.random.default_rng(3)
    inputs = rng.uniform(-1, 1, (30, 2))
    matrix = whitening(rng, (30,), correlated)
    targets = 1 + 0.5 * inputs[:, 0] * inputs[:, 1] + rng.normal(0, 0.1, (3, 30))
    means, widths = rng.normal(0, 0.7, (3, COUNT)), rng.uniform(0.5, 1, (3, COUNT))
    problem = LeastSquares(
        SIZES, "softplus", inputs, PointMatrix(matrix, correlated), 0.4, exponential
    )
    minima = levenberg_marquardt(problem, targets, means, means, widths, max_steps=200)
    assert minima.steps.max() < 200

    def residuals(parameters, n):
        value = 0.4 * Perceptrons.from_parameters(parameters[None], SIZES, "softplus")(inputs)[0]
        pulls = whiten(matrix, (np.exp(value) if exponential else value) - targets[n])
        return np.concatenate([pulls, (parameters - means[n]) / widths[n]])

    for n, parameters in enumerate(minima.parameters):
        assert minima.cost[n] == pytest.approx(np.sum(residuals(parameters, n) ** 2))
        assert minima.cost[n] - 2 * least_squares(residuals, parameters, args=(n,)).cost < 1
