"""Errors of histograms filled many times per event, or with weights, against real scatter."""

import dataclasses

import numpy as np
import pytest
from nnrw_toy.paper import MU2

import nnrw
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.inputs.couplings import Variation
from nnrw.ratios import weight_variance
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.runs.run import add_jobs
from tests import poisson_shower as shower

FACTORS = np.array([1.0, 0.85, 0.92, 1.1, 1.2])
OBSERVABLE = Observable("/A/h", Binning("d", ((0.0, 1.0, 2.0, 3.0),)))


def couplings_of(curves):
    variations = {f"w{number}": Variation(curve) for number, curve in enumerate(curves)}
    return dataclasses.replace(nnrw.Toy(()).couplings(), variations=variations)


COUPLINGS = couplings_of(map(shower.flat, FACTORS[1:]))


def one_bin(n, rng):
    return np.eye(3)[rng.integers(3, size=len(n))]


# Each gives, for every event and bin, the number of fills and the weight of one.
KINDS = {
    "mean multiplicity": lambda n, rng: (np.ones((len(n), 3)), rng.poisson(18 + n, (3, len(n))).T),
    "weighted once": lambda n, rng: (one_bin(n, rng), rng.gamma(3, 1 + 0.1 * n)[:, None]),
    "spectrum": lambda n, rng: (rng.poisson(np.outer(1 + 0.3 * n, [0.5, 1, 3])), 1.0),
    "energy flow": lambda n, rng: (rng.poisson(np.outer(1 + 0.3 * n, [1, 2, 3])), 7.0),
}


def job(kind, seed, events=400, to_area=False, weighted=False):
    rng = np.random.default_rng(seed)
    n = rng.poisson(shower.MEAN, events)
    w = shower.weight(n, FACTORS[:, None]) * (rng.gamma(8, size=events) if weighted else 1)
    fills, weight = kind(n, rng)
    sumw, sumw2 = (np.pad(w**p @ (fills * weight**p), [(0, 0), (1, 1)]) for p in (1, 2))
    count = Count(w.sum(axis=1), (w**2).sum(axis=1), events)
    divisor = sumw.sum(axis=1) if to_area else count.sumw
    sums = Sums.of_histogram(OBSERVABLE, sumw, sumw2, np.pad(fills.sum(axis=0), 1) * 1.0, divisor)
    return Job(f"job {seed}", {OBSERVABLE.path: sums}, count)


def stated_over_scatter(kind, jobs, **options):
    """Return the rms of the stated error over the real scatter, of the nominal and the ratios."""
    made = [job(kind, seed, **options) for seed in range(600)]
    values = np.array([j.sums["/A/h"].total / j.sums["/A/h"].weight for j in made])
    scatter = values[:, 0].std(axis=0), (values[:, 1:] / values[:, :1]).std(axis=0).T
    stats, noise = [], []
    for start in range(0, 12 * jobs, jobs):
        ratios = Ratios.of([add_jobs("run", COUPLINGS, made[start : start + jobs], jobs)])
        stats.append(ratios.histograms["/A/h"].stats ** 2)
        noise.append(Smearing(ratios, 30, start)("/A/h").var(axis=-1, ddof=1))
    return [
        np.mean(np.sqrt(np.mean(variance, axis=0) * jobs) / real)
        for variance, real in zip((stats, noise), scatter, strict=True)
    ]


@pytest.mark.parametrize("jobs", [1, 4, 10])
@pytest.mark.parametrize("to_area", [False, True], ids=["per event", "to unit area"])
@pytest.mark.parametrize("kind", KINDS)
def test_stats_and_the_ratios_noise_match_the_scatter(kind, to_area, jobs):
    found = stated_over_scatter(KINDS[kind], jobs, to_area=to_area)
    # One job can't show how the fills of an event cluster.
    assert found == pytest.approx([1, 1], abs=0.3 if jobs == 1 else 0.2)


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_mean_multiplicity_of_weighted_events(jobs):
    found = stated_over_scatter(KINDS["mean multiplicity"], jobs, weighted=True)
    assert found == pytest.approx([1, 1], abs=0.25)


def test_jobs_reveal_rare_particles_that_come_together():
    def fours(n, rng):
        return 4 * rng.poisson(0.03, (len(n), 3)), 1.0

    assert stated_over_scatter(fours, 1)[0] == pytest.approx(0.5, abs=0.1)  # one job can't tell
    assert stated_over_scatter(fours, 10) == pytest.approx([1, 1], abs=0.2)


def test_a_multiplicity_just_under_one_is_not_taken_for_a_sure_thing():
    def nearly_one(n, rng):
        return rng.poisson(0.9, (len(n), 1)) * [1, 0, 0], 1.0

    run = add_jobs("run", COUPLINGS, [job(nearly_one, 0, 4000)], 1)
    variance = np.expm1(shower.MEAN * (FACTORS[1:] - 1) ** 2) / (0.9 * 4000)
    assert Ratios.of([run]).errors("/A/h")[0] == pytest.approx(np.sqrt(variance), rel=0.2)


def test_one_fill_of_each_event_keeps_rivets_error():
    run = add_jobs("run", COUPLINGS, [job(lambda *a: (one_bin(*a), 1.0), s) for s in range(9)], 9)
    tally = run.tallies["/A/h"]
    assert tally.error[0] == pytest.approx(np.sqrt(tally.entries) / 3600)


@pytest.mark.parametrize("files", [1, 4, 10])
@pytest.mark.parametrize("left", [-10, 1e-9], ids=["negative", "cancelled"])
def test_a_bin_whose_weights_cancel_spoils_no_other(files, left):
    clean = nnrw.Toy().run(20_000, files=files, jobs=1)
    path = "/NNRW_TOY/t_lead"
    tally = clean.tallies[path]
    volumes = tally.observable.binning.volumes

    def errors(weight):
        total, variance = tally.total.copy(), tally.variance.copy()
        total[0, 0, 0] += weight / volumes[0]
        variance[0, 0] += (weight / volumes[0]) ** 2
        area = (total @ volumes)[..., None]
        own = dataclasses.replace(tally, total=total, variance=variance, weight=area)
        bands = nnrw.train(dataclasses.replace(clean, tallies={path: own})).predict(0.114)
        assert bands.stats[0] < 3 * bands.bins.stats[0]
        return bands.ratio_error[1:]

    assert errors(left - tally.entries[0]) == pytest.approx(errors(0), rel=0.45)


def test_noise_between_landmarks_has_the_whole_covariance():
    rng = np.random.default_rng(0)
    tilt = np.linspace(-1, 1, len(MU2))
    couplings = couplings_of(np.exp(rng.normal(0, 0.15, (300, 2)) @ [tilt**0, tilt]))
    excess = couplings.q_acc - 1
    overlap = 5 * excess * couplings.emission_density @ excess.T
    draws = weight_variance.StreamCorrelation(np.diag(overlap)[None], couplings).draws(
        1, 4000, rng
    )[0, 1:]
    expected = np.exp(overlap - (np.diag(overlap) + np.diag(overlap)[:, None]) / 2)
    assert np.abs(np.cov(draws) - expected).max() < 0.05
