import numpy as np
import pytest
import torch

from nnrw.networks.perceptrons import Perceptrons, layer_slices


def random_stack(sizes, activation):
    parameters = np.random.default_rng(1).normal(size=(3, layer_slices(sizes)[-1][0].stop))
    return Perceptrons.from_parameters(parameters, sizes, activation)


@pytest.mark.parametrize(
    ("sizes", "activation"),
    [((6, 4, 1), "relu"), ((2, 5, 3, 1), "tanh"), ((1, 3, 2, 1), "softplus")],
)
def test_values_and_gradients_match_torch(sizes, activation):
    stack = random_stack(sizes, activation)
    points = np.random.default_rng(2).normal(size=(7, sizes[0]))
    for network in range(len(stack)):
        inputs = units = torch.tensor(points, requires_grad=True)
        for weight, bias in zip(stack.weights, stack.biases, strict=True):
            output = units @ torch.tensor(weight[network]).T + torch.tensor(bias[network])
            units = getattr(torch.nn.functional, activation)(output)
        output.sum().backward()
        np.testing.assert_allclose(stack(points)[network], output.detach().numpy()[:, 0])
        np.testing.assert_allclose(stack.input_gradient(points)[network], inputs.grad.numpy())


def test_arrays_round_trip_and_selection():
    stack = random_stack((2, 5, 3, 1), "tanh")
    again = Perceptrons.from_arrays({**stack.to_arrays(), "other": np.ones(2)}, "tanh")
    points = np.eye(2)
    assert again.sizes == (2, 5, 3, 1)
    np.testing.assert_allclose(again.select(np.array([2, 0]))(points), stack(points)[[2, 0]])


def test_layers_that_do_not_fit_are_refused():
    arrays = random_stack((2, 5, 3, 1), "tanh").to_arrays()
    with pytest.raises(ValueError, match="has the shape"):
        Perceptrons.from_arrays({**arrays, "weights_1": arrays["weights_1"][..., :4]}, "tanh")
