"""Jobs that carry no record of their origin are judged by their contents."""

import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnrw.base.errors import NnrwError
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.runs.job_checks import JobLedger
from nnrw.toy.toy import Toy

BINS = 42
SPECTRUM = Observable("/A/spectrum", Binning("d", (tuple(np.linspace(0, 1, BINS + 1)),)))
PLAIN, VARIED = Toy(()).couplings(), Toy().couplings()
seeds = st.integers(0, 2**32)


def job(name, x, weights=1.0, fills=1):
    """Each event fills its own bin `fills` times."""
    weights = weights * np.ones(len(x))
    slots = 1 + np.minimum(x * BINS, BINS).astype(int)
    sumw, sumw2, entries = (np.bincount(slots, fills * weights**n, BINS + 2) for n in (1, 2, 0))
    events = Count(np.array([weights.sum()]), np.array([weights @ weights]), len(x))
    sums = Sums.of_histogram(SPECTRUM, sumw[None], sumw2[None], entries, events.sumw)
    return Job(name, {SPECTRUM.path: sums}, events)


def check(jobs, couplings=PLAIN):
    ledger = JobLedger(couplings)
    assert all(map(ledger.admit, jobs))
    return ledger.close()


@given(seed=seeds, jobs=st.integers(2, 30), negative=st.booleans(), many=st.booleans())
def test_jobs_of_one_run_pass(seed, jobs, negative, many):
    rng = np.random.default_rng(seed)
    sizes = [2000, *(10 ** rng.uniform(0, 3.5, jobs - 1)).astype(int)]
    made = []
    for size in sizes:
        weights = rng.lognormal(0, 1.5, size) * np.where(rng.random(size) < 0.2 * negative, -1, 1)
        fills = rng.geometric(0.05, size) if many else 1
        made.append(job("job", rng.exponential(0.12, size), weights, fills))
    assert check(made) == {}


def test_other_sampling_of_the_same_distribution_passes():
    rng = np.random.default_rng(1)
    wide = rng.exponential(0.24, 50_000)
    weighted = job("weighted", wide, 1e-9 * np.exp(-wide / 0.24))
    assert check([job("plain", rng.exponential(0.12, 50_000)), weighted]) == {}


@pytest.mark.parametrize(
    ("jobs", "strangers", "fills"),
    [(12, {7}, 1), (12, {0}, 1), (12, {2, 9}, 1), (6, {1, 2, 5}, 1), (2, {1}, 1), (20, {7}, 3)],
)
def test_strangers_are_named(jobs, strangers, fills):
    rng = np.random.default_rng(2)
    means = [0.14 if number in strangers else 0.12 for number in range(jobs)]
    made = [job(f"<{n}>", rng.exponential(m, 50_000), fills=fills) for n, m in enumerate(means)]
    with pytest.raises(NnrwError, match=r"/A/spectrum disagrees") as refusal:
        check(made)
    sides = str(refusal.value).split("disagrees")[: 1 + (2 * len(strangers) == jobs)]
    assert strangers in [{n for n in range(jobs) if f"<{n}>" in side} for side in sides]


def test_halves_too_alike_for_any_one_job_to_stand_out():
    rng = np.random.default_rng(3)
    made = [job("job", rng.exponential(mean, 500)) for mean in [0.12] * 50 + [0.132] * 50]
    assert check([*made[:50], made[-1]]) == {}
    with pytest.raises(NnrwError, match="disagrees"):
        check(made)


@given(seed=seeds, others=st.integers(0, 5))
def test_a_job_that_is_the_start_of_another(seed, others):
    rng = np.random.default_rng(seed)
    x = rng.exponential(0.12, 30_000)
    made = [job("other", rng.exponential(0.12, 28_000)) for _ in range(others)]
    assert check([job("long", x), *made]) == {}
    with pytest.raises(NnrwError, match="short: its events are the first of long"):
        check([job("long", x), *made, job("short", x[:28_000])])


def test_what_is_equal_by_design_is_no_copy():
    """An analysis may count its events, or fill every bin in each."""
    assert check([job(name, np.zeros(1000)) for name in "ab"]) == {}
    with pytest.raises(NnrwError, match="b: is a copy of a"):
        check([job(name, np.arange(1000) ** 2 % 11 / BINS) for name in "ab"])


def weighted_jobs(change, jobs=1, events=20_000, couplings=VARIED):
    """Jobs of a shower with a Poisson number of emissions, whose weights `change` then spoils."""
    rng = np.random.default_rng(4)
    q = couplings.q_acc @ couplings.emission_density
    for number in range(jobs):
        w = change(q ** rng.poisson(5, (events, 1)) * np.exp(5 * (1 - q)))
        sumw, sumw2 = (np.append(events, np.sum(w**n, axis=0)) for n in (1, 2))
        yield Job(f"job{number}", {}, Count(sumw, sumw2, events))


def test_unitary_weights_pass():
    assert check(weighted_jobs(lambda w: w, jobs=300, events=300), VARIED) == {}


@pytest.mark.parametrize("factor", [-1, 1e-4, 0.69, 0.95, 1.05, 3000])
def test_one_scaled_variation(factor):
    name = "ASMZ=0.12__MUR2=1"
    factors = np.where([name == other for other in VARIED.variations], factor, 1)
    with pytest.raises(NnrwError, match=f"job0: the weight '{name}' sums to"):
        check(weighted_jobs(lambda w: w * factors), VARIED)


def test_capped_weights_in_jobs_too_small_to_tell():
    with pytest.raises(NnrwError, match=r"job0 and the other jobs: .*MAX_REWEIGHT_FACTOR"):
        check(weighted_jobs(lambda w: np.where(w > 3, 1, w), jobs=200, events=100), VARIED)


@pytest.mark.parametrize("power", [1, 2, 4])
@pytest.mark.parametrize("free_form", [(), ("ASMZ=0.108__MUR2=1", "ASMZ=0.118__MUR2=2")])
def test_a_hard_process_may_follow_the_coupling(power, free_form):
    points = np.array([(v.alphas_mz, v.scale) for v in VARIED.variations.values()])

    def alphas(at_mz, scale):  # at one loop, for jets of 30 GeV
        return at_mz / (1 + at_mz * 23 / (12 * np.pi) * np.log(scale * 30**2 / 91.2**2))

    cross_sections = (alphas(*points.T) / alphas(0.118, 1)) ** power
    bare = {name: type(v)(v.q_acc) for name, v in VARIED.variations.items() if name in free_form}
    couplings = dataclasses.replace(VARIED, variations=VARIED.variations | bare)
    assert check(weighted_jobs(lambda w: w * cross_sections, events=100_000), couplings) == {}
