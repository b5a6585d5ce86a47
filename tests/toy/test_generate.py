import numpy as np
import pytest
from nnrw_toy import paper, veto
from nnrw_toy.alphas import nnpdf31
from nnrw_toy.generate import generate
from nnrw_toy.start import EventWeights
from scipy.integrate import cumulative_trapezoid, trapezoid
from scipy.stats import chi2

from benchmarks.toy_speed import plain_histories

EVENTS = 300_000


def bump(mu2):
    return nnpdf31(mu2) * (1 + 0.3 * np.exp(-0.5 * (np.log(mu2) - 3) ** 2))


CURVES = [paper.varied(scale=0.25), paper.varied(scale=4), paper.varied(0.108), bump]


@pytest.fixture(scope="module")
def run():
    return generate(EVENTS, CURVES)


def shares(histogram, stream=0):
    """Each bin's weight per event, and its variance."""
    events = histogram.entries.sum()
    mean = histogram.sum_w.sum(axis=0)[stream] / events
    return mean, (histogram.sum_w2.sum(axis=0)[stream] / events - mean**2) / events


def p_value(one, other):
    variance = one[1] + other[1]
    used = variance > 0
    return chi2.sf(((one[0] - other[0])[used] ** 2 / variance[used]).sum(), used.sum())


def sudakov_shares(coupling):
    """The t_lead histogram from equations 1 and 4, by quadrature."""
    t = np.geomspace(2, 1.1e5, 1500)
    y = np.log(t - 1)[:, None] * np.linspace(-1, 1, 801)
    z = 1 / (1 + np.exp(-y))
    integrand = coupling(z * (1 - z) * t[:, None]) / (2 * np.pi) * 4 / 3 * (1 + z**2) * z
    exponent = cumulative_trapezoid(trapezoid(integrand, y), np.log(t), initial=0)
    t0 = np.linspace(1, 1e5, 100_000)
    density = np.exp(-0.5 * (t0 / 1e4 - 1) ** 2)
    nothing_above = [
        np.average(
            np.exp(np.interp(np.minimum(edge, t0), t, exponent) - np.interp(t0, t, exponent)),
            weights=density,
        )
        for edge in paper.T_LEAD_EDGES
    ]
    return np.diff([0, *nothing_above, 1])


@pytest.mark.parametrize("stream", range(5))
def test_t_lead_and_the_no_emission_probability_follow_the_sudakov_integral(run, stream):
    expected = sudakov_shares([nnpdf31, *CURVES][stream])
    assert p_value(shares(run.t_lead, stream), (expected, 0)) > 1e-3
    none, variance = (values[1] for values in shares(run.n_em, stream))
    assert none == pytest.approx(expected[0], abs=3.5 * variance**0.5)


def test_the_mean_weight_is_one(run):
    mean = run.sum_w[0] / EVENTS
    error = np.sqrt((run.sum_w2[0] / EVENTS - mean**2) / EVENTS)
    assert mean[0] == 1
    assert np.all(np.abs(mean - 1)[1:] < 3.5 * error[1:])


def test_weights_stay_well_behaved_at_a_quarter_of_the_scale(run):
    assert run.sum_w[0, 1] ** 2 / run.sum_w2[0, 1] > 0.15 * EVENTS


@pytest.mark.parametrize("stream", range(1, 5))
def test_reweighting_gives_a_direct_run(run, stream):
    direct = generate(EVENTS, coupling=CURVES[stream - 1], seed=10 + stream)
    for name in ("t_lead", "n_em"):
        truth = shares(getattr(direct, name))
        assert p_value(shares(getattr(run, name), stream), truth) > 1e-3
        assert p_value(shares(getattr(run, name)), truth) < 1e-9


def test_the_cascade_is_that_of_the_papers_kernels_in_plain_python(run):
    n_em = np.array([n for _, n, _ in plain_histories(15_000, [nnpdf31])])
    share = np.bincount(np.minimum(n_em, 8) + 1) / len(n_em)
    assert p_value(shares(run.n_em), (share, share * (1 - share) / len(n_em))) > 1e-3
    mean = run.n_em.sum_wx[0, 0].sum() / EVENTS
    assert mean == pytest.approx(n_em.mean(), abs=3.5 * n_em.std() / len(n_em) ** 0.5)


def test_event_weights_leave_the_expectation_alone(run):
    weighted = generate(EVENTS, CURVES[2:3], weights=EventWeights(2, 0.15), seed=5)
    assert weighted.sum_w2[0, 0] > 2.5 * EVENTS
    for name in ("t_lead", "n_em"):
        for stream, twin in ((0, 0), (1, 3)):
            ours, theirs = getattr(weighted, name), getattr(run, name)
            assert p_value(shares(ours, stream), shares(theirs, twin)) > 1e-3


def test_the_result_depends_on_the_seed_and_not_on_the_threads():
    one, three, other = (
        generate(70_001, CURVES, jobs=2, **how).t_lead.sum_w
        for how in ({"threads": 1}, {"threads": 3}, {"seed": 2})
    )
    assert np.array_equal(one, three)
    assert not np.any(one[:, 1:] == other[:, 1:])


def test_jobs_scatter_as_independent_runs_do():
    done = []
    run = generate(100_003, jobs=200, progress=done.append)
    assert sum(done) == run.events.sum() == 100_003
    assert np.ptp(run.events) == 1
    counts = run.t_lead.entries[:, 7]
    binomial = counts.mean() * (1 - counts.mean() / 500)
    assert counts.var(ddof=1) == pytest.approx(binomial, rel=0.35)


def test_moments_lie_in_their_bins(run):
    for histogram in (run.t_lead, run.n_em):
        w, wx, wx2 = (
            sums[..., 1:-1] for sums in (histogram.sum_w, histogram.sum_wx, histogram.sum_wx2)
        )
        for mean in (wx / w, np.sqrt(wx2 / w)):
            assert np.all((histogram.edges[:-1] < mean) & (mean < histogram.edges[1:]))


@pytest.mark.parametrize("value", [np.nan, -0.1, 1e308])
def test_an_unusable_coupling_is_refused(value):
    with pytest.raises(ValueError, match=r"variation 1 is .* at mu² = 0.5 GeV²"):
        generate(10, [lambda mu2: np.where(mu2 < 1, value, 0.2)])


def test_the_vectorisable_exp_and_log():
    x = np.linspace(-12, 0, 1001)
    assert [veto.exp(value) for value in x] == pytest.approx(np.exp(x), rel=1e-10, abs=0)
    assert [veto.log(value) for value in np.exp(x)] == pytest.approx(x, abs=1e-10)


def test_impossible_sizes_and_weights_are_refused():
    with pytest.raises(ValueError, match="3 events"):
        generate(3, jobs=4)
    with pytest.raises(ValueError, match="negative_share"):
        EventWeights(negative_share=0.5)
