import numpy as np
import pytest
import torch
from torch.autograd import gradcheck, gradgradcheck

from nnrw import NnrwError, train

# torch's forward mode still loads its own deprecated TorchScript.
pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit.script")


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request, toy_run, toy_model):
    if request.param == "default":
        return toy_model
    return train(toy_run, recipe="paper", replicas=2, max_steps=20)


def tensor(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def test_parameter_gradient_meets_differences(model):
    a, s, step = np.array([0.113, 0.121]), np.array([0.7, 1.6]), 1e-7
    by_a = model.central(a + step, s) - model.central(a - step, s)
    by_s = model.central(a, s + step) - model.central(a, s - step)
    expected = np.stack([by_a, by_s], axis=-1) / (2 * step)
    assert model.parameter_gradient(a, s) == pytest.approx(expected, rel=1e-4, abs=1e-8)
    assert model.parameter_gradient(0.113, 0.7) == pytest.approx(expected[0], rel=1e-4, abs=1e-8)


def test_values_and_first_derivatives(model):
    module, point = model.torch_module(), (tensor([0.113, 0.121]), tensor(0.7))
    assert module(*point).detach().numpy() == pytest.approx(model.central([0.113, 0.121], 0.7))
    assert gradcheck(module, point, check_forward_ad=True)
    curve = tensor(model.queries.curves(0.113, 0.7))
    assert gradcheck(lambda q_acc: module(q_acc=q_acc), curve, atol=1e-7)


def test_second_derivatives_work_and_third_are_refused(toy_model):
    module = toy_model.torch_module()
    assert gradgradcheck(module, (tensor(0.113), tensor(0.7)), rtol=1e-2)
    second = torch.func.hessian(module)(tensor(0.113)).detach().numpy()
    values = toy_model.central(0.113 + 1e-5 * np.array([-1, 0, 1]))
    assert second == pytest.approx(np.diff(values, 2, axis=0)[0] / 1e-10, rel=1e-2)
    with pytest.raises(NnrwError, match="no third"):
        torch.func.jacrev(torch.func.hessian(module))(tensor(0.113))


def test_an_optimiser_finds_alphas_in_single_precision(toy_model):
    module, alphas = toy_model.torch_module(), torch.tensor(0.118, requires_grad=True)
    target, optimiser = module(torch.tensor(0.114)), torch.optim.Adam([alphas], lr=3e-4)
    for _ in range(100):
        optimiser.zero_grad()
        (module(alphas) / target - 1).square().sum().backward()
        optimiser.step()
    assert target.dtype == torch.float32
    assert alphas.item() == pytest.approx(0.114, abs=5e-5)


def test_the_training_range_still_holds(toy_model):
    with pytest.raises(NnrwError, match="far outside"):
        toy_model.torch_module()(tensor(0.15))
    assert toy_model.torch_module(extrapolate=True)(tensor(0.15)).isfinite().all()
