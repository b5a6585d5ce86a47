"""The ratios' errors and covariance, against the scatter of independent runs."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nnrw_toy.start import UNWEIGHTED, EventWeights

import nnrw
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.inputs.couplings import Variation
from nnrw.ratios.ratios import Ratios, Smearing
from nnrw.ratios.weight_variance import StreamCorrelation, weight_spread
from nnrw.runs.run import MAX_GROUPS, add_jobs
from nnrw.toy.histories import N_EM

PATH = N_EM.path
COUPLINGS = nnrw.Toy([(0.11, 1.0), (0.122, 1.0)]).couplings()


@pytest.mark.parametrize("files", [1, 10])
@pytest.mark.parametrize("weights", [UNWEIGHTED, EventWeights(1.5, 0.1)], ids=["plain", "signed"])
def test_errors_and_correlations_match_the_scatter_between_runs(files, weights):
    toy = nnrw.Toy(weights=weights)
    sets = [Ratios.of([toy.run(3000, seed, files, jobs=1)]) for seed in range(40)]
    ratio = np.array([ratios.histograms[PATH].ratio[1:] for ratios in sets])
    noise = np.concatenate([Smearing(ratios, 20, 0)(PATH)[1:] for ratios in sets], axis=-1)
    assert np.median(noise.std(axis=-1) / ratio.std(axis=0, ddof=1)) == pytest.approx(1, abs=0.15)
    stated = np.mean([np.corrcoef(bin_noise) for bin_noise in noise], axis=0)
    seen = np.mean([np.corrcoef(bin_ratio) for bin_ratio in ratio.transpose(1, 2, 0)], axis=0)
    assert np.abs(stated - seen).max() < 0.15


@pytest.mark.filterwarnings("error")
def test_a_weighted_run_may_list_its_nominal_as_a_variation():
    """As a variation of the factorisation scale does, between leptons."""
    same = {"same": Variation(np.ones(len(COUPLINGS.mu2)))}
    couplings = dataclasses.replace(COUPLINGS, variations=COUPLINGS.variations | same)
    sumw, sumw2 = np.full((1, 4), 100.0), np.array([[200.0, 260.0, 230.0, 200.0]])
    spread = weight_spread(sumw, sumw2, np.array([100.0]), couplings)
    (factor,) = StreamCorrelation(spread, couplings).factor(slice(None))
    assert factor[0] @ factor[3] == pytest.approx(1)


def test_separate_runs_share_only_their_denominator():
    runs = [nnrw.Toy((), alphas).run(20_000, n, 1) for n, alphas in enumerate([0.118, 0.11, 0.124])]
    ratios = Ratios.of(runs)
    counts = np.array([run.tallies[PATH].entries for run in runs])
    variance = 1 / counts - 1 / 20_000  # of a multinomial share, relative
    relative = Smearing(ratios, 1000, 0)(PATH) / ratios.histograms[PATH].ratio[..., None]
    covariance = np.array([np.cov(bin_noise) for bin_noise in relative])
    assert covariance[:, 0, 0] == pytest.approx(variance[0] + variance[1], rel=0.1)
    assert covariance[:, 0, 1] == pytest.approx(variance[0], rel=0.2)
    own = Smearing(ratios, 1000, 0).nominal(PATH) / ratios.histograms[PATH].nominal[:, None]
    assert np.mean(own * relative[:, 0], axis=1) == pytest.approx(-variance[0], rel=0.2)
    assert ratios.couplings.q_acc[0] == pytest.approx(COUPLINGS.q_acc[0])


@pytest.mark.parametrize("files", [1, 3, 40])
def test_the_covariance_is_that_of_the_draws(files):
    toys = nnrw.Toy(weights=EventWeights(1.5, 0.1)), nnrw.Toy([(0.12, 2.0)], 0.112)
    ratios = Ratios.of([toy.run(2000, seed, files, jobs=1) for seed, toy in enumerate(toys)])
    draws, source = Smearing(ratios, 4000, 0, matched=False).unrotated(PATH)
    rows = np.array([2, 5, 7])
    for drawn, stated in zip(draws[rows], source.covariance(rows), strict=True):
        errors = np.sqrt(stated.diagonal())
        assert np.abs((np.cov(drawn) - stated) / np.outer(errors, errors)).max() < 0.07


def job(events, seed, divisor=None):
    """Weights that are right on average in every bin, so the true ratio is 1."""
    rng = np.random.default_rng(seed)
    slots = rng.integers(1, 9, events)
    w = 1 + np.outer([0, -0.3, 0.2], rng.normal(size=events))
    sumw, sumw2 = (np.array([np.bincount(slots, row, 10) for row in x]) for x in (w, w**2))
    sums = Sums.of_histogram(N_EM, sumw, sumw2, sumw[0], np.full(3, divisor or float(events)))
    return Job(f"job {seed}", {PATH: sums}, Count(w.sum(axis=1), (w**2).sum(axis=1), events))


def ratios_of(jobs):
    free = {name: dataclasses.replace(v, scale=None) for name, v in COUPLINGS.variations.items()}
    couplings = dataclasses.replace(COUPLINGS, variations=free)
    return Ratios.of([add_jobs("run", couplings, jobs, len(jobs))])


@pytest.mark.parametrize(
    "sizes", [[20_000, *[20] * 30], [3000] * 8 + [10] * 9, [1, 2, 3, 9000], [200] * 100], ids=len
)
def test_jobs_of_very_different_size_give_the_right_error(sizes):
    ratios = ratios_of([job(size, seed) for seed, size in enumerate(sizes)])
    expected = 0.3 / np.sqrt(sum(sizes) / 8)
    assert np.sqrt(np.mean(ratios.errors(PATH)[:, 0] ** 2)) == pytest.approx(expected, rel=0.25)
    assert np.abs(ratios.histograms[PATH].ratio[:, 0] - 1).max() < 4 * expected
    assert len(ratios.runs[0].shares) <= MAX_GROUPS


@given(order=st.permutations(range(9)))
def test_the_order_of_jobs_changes_nothing(order):
    jobs = [job(200 + 10 * seed, seed) for seed in range(9)]
    shuffled, ordered = ratios_of([jobs[index] for index in order]), ratios_of(jobs)
    assert Smearing(shuffled, 20, 1)(PATH) == pytest.approx(Smearing(ordered, 20, 1)(PATH))


@pytest.mark.parametrize("constant", [1.0, 0.4])
def test_plain_counts_of_separate_runs_are_compared_per_event(constant):
    def run(alphas, events):
        couplings = nnrw.Toy((), alphas).couplings()
        full = job(events, events, divisor=constant)
        sums = full.sums[PATH]
        first = dataclasses.replace(
            sums, total=sums.total[:1], variance=sums.variance[:1], weight=sums.weight[:1],
            filled=Count(sums.filled.sumw[:1], sums.filled.sumw2[:1], events),
        )  # fmt: skip
        events = Count(full.events.sumw[:1], full.events.sumw2[:1], events)
        return add_jobs(str(alphas), couplings, [Job("job", {PATH: first}, events)], 1)

    ratios = Ratios.of([run(0.118, 80_000), run(0.11, 20_000)])
    assert ratios.histograms[PATH].ratio == pytest.approx(1, abs=0.08)


def test_two_names_for_one_variation_count_once():
    run = nnrw.Toy([(0.11, 1.0), (0.12, 1.0), (0.122, 1.0)]).run(500)
    first, second, third = run.couplings.variations.items()
    twins = dict([first, (second[0], first[1]), third])
    run = dataclasses.replace(run, couplings=dataclasses.replace(run.couplings, variations=twins))
    assert list(Ratios.of([run]).sources) == [first[0], third[0]]


def test_a_second_run_at_the_nominal_is_refused():
    with pytest.raises(nnrw.NnrwError, match="same coupling as the nominal"):
        Ratios.of([nnrw.Toy().run(200, 1), nnrw.Toy(()).run(200, 2)])
