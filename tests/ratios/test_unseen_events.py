"""The pseudo-count, on Poisson emissions whose weights have an exact mean of 1 in every bin."""

import numpy as np
import pytest
from nnrw_toy.paper import MU2

from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.inputs.couplings import Couplings, Variation
from nnrw.inputs.running import coupling, toy_shower
from nnrw.ratios.ratios import Ratios
from nnrw.ratios.unseen_events import UnseenEvents
from nnrw.runs.run import add_jobs
from nnrw.toy.histories import N_EM

EMISSIONS, EVENTS, JOBS = 5, 150, 10
FACTORS = np.array([1, 0.9, 0.7, 0.45, 0.2])
"""The last gives a mean squared weight of 25."""
VARIATIONS = {f"{q}": Variation(np.full(len(MU2), q)) for q in FACTORS[1:]}
COUPLINGS = Couplings(
    "test", MU2, toy_shower(), 0.118, 1.0, coupling(toy_shower(), MU2, 0.118), VARIATIONS
)


def job(rng, name):
    """Each event falls in a bin that has nothing to do with its emissions."""
    slots = N_EM.binning.slots
    weights = FACTORS[:, None] ** rng.poisson(EMISSIONS, EVENTS)
    weights *= np.exp(EMISSIONS * (1 - FACTORS))[:, None]
    filled = np.eye(slots.max() + 2)[rng.choice(slots, EVENTS)]
    divisor = np.full(len(FACTORS), float(EVENTS))
    sums = Sums.of_histogram(N_EM, weights @ filled, weights**2 @ filled, filled.sum(0), divisor)
    return Job(name, {N_EM.path: sums}, Count(weights.sum(1), (weights**2).sum(1), EVENTS))


def run(seed):
    rng = np.random.default_rng(seed)
    return add_jobs("run", COUPLINGS, (job(rng, str(number)) for number in range(JOBS)), JOBS)


def chi2(runs):
    sets = [Ratios.of([one]) for one in runs]
    pulls = [(one.histograms[N_EM.path].ratio - 1) / one.errors(N_EM.path) for one in sets]
    return np.mean(np.square(pulls), axis=(0, 1))


def test_heavy_weights_need_the_pseudo_count_and_light_ones_get_none(monkeypatch):
    runs = list(map(run, range(25)))
    counted = chi2(runs)
    monkeypatch.setattr("nnrw.ratios.unseen_events.UNSEEN_WEIGHT", 0)
    measured = chi2(runs)
    assert counted[-1] < 1.2 < 3 < measured[-1]
    assert counted[:2] == pytest.approx(measured[:2])


def test_the_covariance_is_that_of_the_draws_and_keeps_the_area():
    one = run(0)
    area = N_EM.binning.volumes
    unseen = UnseenEvents(one, N_EM.path, area)
    draws = unseen.draws(20_000, np.random.default_rng(1))
    drawn = draws @ draws.swapaxes(1, 2) / draws.shape[-1]
    assert drawn == pytest.approx(unseen.covariance(np.arange(len(area))), rel=0.03)
    assert np.std(area @ draws[:, -1]) < 0.3 * np.std(area[0] * draws[0, -1])
