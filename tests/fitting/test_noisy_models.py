"""Pulls where the model's noise dominates. `benchmarks.fit.noisy_models` has more experiments."""

import dataclasses

import numpy as np
import pytest
from nnrw_toy.start import EventWeights

from nnrw import Toy, load, train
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


def test_bands_and_fits_hold_where_weights_nearly_cancel():
    """The weights sum to 3% of their sizes, and many bins to less than two errors."""
    cancelling = Toy(weights=EventWeights(negative_share=0.485))
    truth, data = 0.114, Toy((), 0.114).run(500_000, seed=10**6, files=1)
    true_bins = np.concatenate([tally.value[0] for tally in data.tallies.values()])
    inside, pulls = [], []
    for seed in range(1, 13):
        model = train(cancelling.run(100_000, seed, jobs=1))
        bands, found = model.predict(truth), quick_fit(model, data).alphas_mz
        cancelled = true_bins < 2 * model.bins.stats
        inside += list((np.abs(bands.value - true_bins) < bands.total_error)[cancelled])
        pulls.append((found.value - truth) / found.error)
    assert len(inside) > 40
    assert np.mean(inside) == pytest.approx(0.68, abs=3 * (0.22 / len(inside)) ** 0.5)
    assert np.sqrt(np.mean(np.square(pulls))) < 1 + 2 / (2 * len(pulls)) ** 0.5


def test_separate_runs_give_the_error_of_a_cubic_through_them(tmp_path):
    """Each run measures alphaS as data of its size would, and the fit averages those."""
    runs, data = separate(1), Toy((), 0.116).run(500_000, seed=10**6, files=1)
    precise = train(Toy().run(500_000), select="N_em")
    of_one_run = quick_fit(precise, runs[3]).alphas_mz.error
    terms = np.vander([run.couplings.alphas_mz - 0.116 for run in runs], 4)
    leverage = np.linalg.norm(np.linalg.pinv(terms)[-1])
    train(runs, select="N_em").save(tmp_path / "model.nnrw")
    model = load(tmp_path / "model.nnrw")
    result = quick_fit(model, data)
    assert result.alphas_mz.error == pytest.approx(leverage * of_one_run, rel=0.15)
    # An older model does not hold its runs. It can't be trusted with the flow's share.
    older = quick_fit(dataclasses.replace(model, run_ratios=None), data)
    assert (result.ndf, older.ndf) == (7, 6)


def test_separate_runs_in_both_parameters():
    points = [(0.118, 1), (0.112, 1), (0.124, 1), (0.118, 0.5), (0.118, 2), (0.11801, 1)]
    model = train([Toy((), *point).run(100_000, n, files=1) for n, point in enumerate(points)])
    data = Toy((), 0.116, 0.7).run(100_000, seed=99, files=1)
    fixed, free = quick_fit(model, data, scale=0.7), quick_fit(model, data, free="scale")
    assert abs(fixed.alphas_mz.value - 0.116) < 3 * fixed.alphas_mz.error < 1.5e-3
    assert abs(free.alphas_mz.value - 0.116) < 3 * free.alphas_mz.error
