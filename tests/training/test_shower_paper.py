import numpy as np
import pytest
import torch

from nnrw.base.errors import NnrwError
from nnrw.training import shower_paper
from nnrw.training.shower_paper import train_paper

Q_ACC = 1 + np.linspace(-0.3, 0.3, 9)[:, None] * np.linspace(1, 0.2, 12)
TARGETS = np.exp(np.array([[-1.0], [0.5], [2.0]]) * (Q_ACC.mean(axis=1) - 1))


def serial(start, q_acc, target, max_steps):
    """The paper's loop on one network, in plain torch."""
    layers = [torch.nn.Linear(12, 3), torch.nn.Linear(3, 1)]
    for layer, weight, bias in zip(layers, start.weights, start.biases, strict=True):
        layer.load_state_dict({"weight": torch.tensor(weight[0]), "bias": torch.tensor(bias[0])})
    network = torch.nn.Sequential(layers[0], torch.nn.ReLU(), layers[1])
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4)
    inputs, wanted = torch.tensor(q_acc).float(), torch.tensor(target).float()
    for _ in range(max_steps):
        loss = (network(inputs)[:, 0] - wanted).square().sum()
        if loss <= shower_paper.LOSS_TARGET:
            break
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return layers[0].weight.detach().numpy(), network(inputs).detach().numpy()[:, 0]


@pytest.fixture
def quick_checks(monkeypatch):
    monkeypatch.setattr(shower_paper, "ROUND", 100)
    monkeypatch.setattr(shower_paper, "CHECK_EVERY", 100)
    monkeypatch.setattr(shower_paper, "CPU_BLOCK", 2)


@pytest.fixture
def starts(monkeypatch):
    """The networks as they are before the first step."""
    with monkeypatch.context() as patch:
        patch.setattr(shower_paper, "LOSS_TARGET", 1e9)
        return train_paper(Q_ACC, TARGETS, seed=1)[0]


@pytest.mark.usefixtures("quick_checks")
@pytest.mark.parametrize("stop_early", [False, True])
def test_each_network_follows_torch_adam_and_stops_on_its_own(starts, monkeypatch, stop_early):
    mask = ~np.eye(3, 9, dtype=bool)
    if stop_early:
        least = np.sum(mask * (starts(Q_ACC) - TARGETS) ** 2, axis=1).min()
        monkeypatch.setattr(shower_paper, "LOSS_TARGET", 0.8 * least)
    masked = np.where(mask, TARGETS, np.nan)
    networks, report = train_paper(Q_ACC, masked, seed=1, mask=mask, max_steps=450)
    assert report.reached_target.any() == stop_early
    assert report.steps.max() == 450
    assert (report.steps.min() < 450) == stop_early
    for n, used in enumerate(mask):
        weights, outputs = serial(starts.select([n]), Q_ACC[used], TARGETS[n, used], 450)
        np.testing.assert_allclose(networks.weights[0][n], weights, atol=5e-6)
        np.testing.assert_allclose(networks(Q_ACC[used])[n], outputs, atol=1e-5)
        assert report.loss[n] == pytest.approx(np.sum((outputs - TARGETS[n, used]) ** 2), 1e-3)


@pytest.mark.usefixtures("quick_checks")
def test_noise_beyond_the_threshold_ends_after_bounded_tries(monkeypatch):
    # Two values at one input: no network gets below half their squared difference.
    targets = np.array([[-100.0, 100.0]] * 3)
    _, report = train_paper(np.ones((2, 8)), targets, seed=1)
    monkeypatch.setattr(shower_paper, "MAX_TRIES", 1)
    _, once = train_paper(np.ones((2, 8)), targets, seed=1)
    assert report.tries.tolist() == [3, 3, 3]
    assert report.steps.tolist() == [3 * 600] * 3  # one check to compare with, then five failed
    assert report.stalled.all()
    assert np.all(report.loss <= once.loss)
    assert np.any(report.loss < once.loss)
    assert "3 ended above the loss threshold" in str(report)


@pytest.mark.usefixtures("quick_checks")
def test_a_stall_below_the_threshold_is_accepted(monkeypatch):
    monkeypatch.setattr(shower_paper, "RESTART_THRESHOLD", 1e5)
    _, report = train_paper(np.ones((2, 8)), np.array([[-100.0, 100.0]]), seed=1)
    assert (report.tries[0], report.stalled[0], report.above_threshold[0]) == (1, True, False)


@pytest.mark.parametrize(("n_in", "hidden"), [(60, 15), (40, 10), (5, 1)])
def test_hidden_layer_is_a_quarter_of_the_inputs(n_in, hidden):
    networks, _ = train_paper(np.ones((2, n_in)), np.ones((1, 2)), seed=1, max_steps=1)
    assert networks.sizes == (n_in, hidden, 1)


def test_values_that_are_not_finite_are_refused():
    with pytest.raises(NnrwError, match="not finite"):
        train_paper(Q_ACC, TARGETS * np.nan, seed=1)
