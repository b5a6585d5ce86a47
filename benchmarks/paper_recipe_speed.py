"""Time the batched paper recipe against the paper's serial torch loop, on one core.

python -m benchmarks.paper_recipe_speed
"""

import argparse
import time

import numpy as np
import torch

from nnrw.training.shower_paper import train_paper


def example_problem(networks, variations=20, n_in=60):
    """Return one-loop q_acc curves and noisy Sudakov-like targets that no network fits early."""
    rng = np.random.default_rng(1)
    log_mu2 = np.linspace(np.log(0.25), np.log(3e4), n_in)
    q_acc = (log_mu2 + 5) / (log_mu2 + 5 + np.linspace(-1.4, 1.4, variations)[:, None])
    exact = np.exp(rng.uniform(-2, 2, (networks, 1)) * (q_acc.mean(axis=1) - 1))
    return q_acc, exact + rng.normal(0, 0.01, exact.shape)


def serial_loop(q_acc, target, steps):
    """Train one network as the paper does, without stopping early. Return the CPU seconds."""
    n_in, hidden = q_acc.shape[1], max(q_acc.shape[1] // 4, 1)
    network = torch.nn.Sequential(
        torch.nn.Linear(n_in, hidden), torch.nn.ReLU(), torch.nn.Linear(hidden, 1)
    )
    inputs = torch.tensor(q_acc, dtype=torch.float32)
    wanted = torch.tensor(target, dtype=torch.float32)[:, None]
    optimiser = torch.optim.Adam(network.parameters(), lr=1e-4)
    squared_distance = torch.nn.MSELoss(reduction="sum")
    started = time.process_time()
    for _ in range(steps):
        optimiser.zero_grad()
        squared_distance(network(inputs), wanted).backward()
        optimiser.step()
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000, help="Adam steps in each timing")
    steps = parser.parse_args().steps
    torch.set_num_threads(1)
    q_acc, targets = example_problem(1)
    serial = serial_loop(q_acc, targets[0], steps) / steps
    print(f"{'':<22}{'CPU µs per step':>16}{'speed-up':>10}")
    print(f"{'serial loop':<22}{serial * 1e6:>16.1f}")
    for networks in (1, 20, 840):
        started = time.process_time()
        _, report = train_paper(*example_problem(networks), seed=1, max_steps=steps)
        batched = (time.process_time() - started) / report.steps.sum()
        print(f"{f'batch of {networks}':<22}{batched * 1e6:>16.1f}{serial / batched:>10.0f}")


if __name__ == "__main__":
    main()
