"""Pulls where the model's noise dominates. `benchmarks.fit.noisy_models` has more experiments."""

import numpy as np
import pytest

from nnrw import Toy, train
from tests.fitting.made_data import quick_fit

EXPERIMENTS = 60


def on_the_fly(seed):
    return Toy().run(1500, seed, files=1, jobs=1)


def separate(seed):
    points = enumerate([0.118, 0.108, 0.112, 0.116, 0.120, 0.124])
    return [Toy((), alphas).run(3000, 10 * seed + n, files=1, jobs=1) for n, alphas in points]


@pytest.mark.parametrize("runs", [on_the_fly, separate])
def test_a_noisy_model_draws_the_fit_nowhere(runs):
    truth, data = 0.109, Toy((), 0.109).run(500_000, seed=10**6, files=1)
    fits = [
        quick_fit(train(runs(seed), select="N_em", seed=seed), data).alphas_mz
        for seed in range(EXPERIMENTS)
    ]
    pulls = [(one.value - truth) / one.error for one in fits]
    assert abs(np.mean(pulls)) < 3 / EXPERIMENTS**0.5
    assert np.std(pulls) == pytest.approx(1, abs=2 / (2 * EXPERIMENTS) ** 0.5)
