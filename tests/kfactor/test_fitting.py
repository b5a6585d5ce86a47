from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.kfactors import synthetic_table
from nnrw import kfactor
from nnrw.base.errors import NnrwError
from nnrw.kfactor import KFactorTable, train
from nnrw.kfactor.consistency import Consistency
from nnrw.kfactor.fitting import passes_veto
from nnrw.kfactor.scaling import scale_like_inputs

EXAMPLE = kfactor.read_kfactors(kfactor.EXAMPLE, ["pt", "y"])


@pytest.fixture(scope="module")
def model():
    return train(EXAMPLE, replicas=60)


def line(k, dk, covariance=None):
    x = np.linspace(0, 1, len(k))[:, None]
    return KFactorTable(("x",), x, k, np.broadcast_to(dk, len(k)), covariance)


def test_band_holds_68_percent_of_known_truths():
    inside = []
    for seed in range(2000, 2020):
        table, truth = synthetic_table(seed)
        k, dk = train(table, replicas=30, seed=seed).predict(table.points)
        inside.append(np.mean(np.abs(k - truth) < dk))
    assert 0.60 < np.mean(inside) < 0.78


def test_band_keeps_growing_away_from_the_data(model):
    for path in ([[pt, 0.9] for pt in (200, 80, 30, 10, 1)], [[200, y] for y in (1, 3, 5, 9)]):
        k, dk = model.predict(path)
        assert np.all(k > 0)
        assert np.all(np.diff(dk / k) > 0)
        assert dk[-1] > 20 * dk[0]


def test_replicas_carry_the_prediction_and_its_error(model):
    k, dk = model.predict(EXAMPLE.points)
    replicas = model.replicas(EXAMPLE.points)
    assert replicas.shape == (60, len(EXAMPLE))
    np.testing.assert_allclose(replicas.mean(axis=0), k, rtol=1e-4)
    np.testing.assert_allclose(replicas.std(axis=0, ddof=1), dk, rtol=0.01)


def test_units_do_not_matter(model):
    other = KFactorTable(("pt", "y"), EXAMPLE.points * [1e-3, 7], 100 * EXAMPLE.k, 100 * EXAMPLE.dk)
    k, dk = model.predict(EXAMPLE.points)
    assert np.all(np.abs(train(other, replicas=60).predict(other.points)[0] / 100 - k) < 0.05 * dk)


def test_a_common_error_does_not_average_away():
    k = np.random.default_rng(1).normal(1.2, 0.005, 40)
    covariance = 0.005**2 * np.eye(40) + 0.01**2
    errors = np.sqrt(covariance.diagonal())
    independent = train(line(k, errors), replicas=100).predict(0.5)[1]
    common = train(line(k, errors, covariance), replicas=100).predict(0.5)[1]
    assert common == pytest.approx(0.01, rel=0.3)
    assert independent < 0.004


def test_errors_that_are_too_small_are_reported_and_widened(model):
    assert "are consistent" in model.describe()
    tight = train(replace(EXAMPLE, dk=EXAMPLE.dk / 4), replicas=60)
    assert "inconsistent" in tight.describe()
    assert tight.error_factor == pytest.approx(3.5, rel=0.3)
    ratio = tight.predict(EXAMPLE.points)[1] / model.predict(EXAMPLE.points)[1]
    assert 0.7 < np.median(ratio) < 1.4


@pytest.mark.parametrize("chi2", [55, 100, 160])
def test_significance_matches_the_chi2_distribution(chi2):
    consistency = Consistency(chi2, 110, 10)
    assert consistency.deviation == pytest.approx(
        stats.norm.isf(stats.chi2.sf(chi2, 100)), abs=0.02
    )
    assert ("inconsistent" in str(consistency)) == (chi2 != 100)


@pytest.mark.parametrize("k", [np.linspace(-1, 1, 12), np.ones(12), np.linspace(1, 2, 4)])
def test_negative_constant_and_tiny_tables(k):
    table = line(k, 0.02)
    np.testing.assert_allclose(train(table, replicas=20).predict(table.points)[0], k, atol=0.03)


def test_one_wild_row_with_a_huge_error_changes_little(model):
    k, dk = EXAMPLE.k.copy(), EXAMPLE.dk.copy()
    k[5], dk[5] = -40, 100
    wild = train(replace(EXAMPLE, k=k, dk=dk), replicas=60).predict(EXAMPLE.points)[0]
    clean, band = model.predict(EXAMPLE.points)
    assert np.all(np.abs(wild - clean) < band)


@pytest.mark.parametrize(
    ("values", "logarithmic"),
    [
        (np.geomspace(20, 2000, 15), True),
        (np.geomspace(1e-5, 0.1, 5), True),
        (np.repeat([0.5, 1.5, 2.5], [60, 40, 10]), False),
        (np.array([0.15, 0.55, 1, 1.65, 2.45, 3.2, 4]), False),
        (np.linspace(-2, 2, 9), False),
    ],
)
def test_which_inputs_are_logarithmic(values, logarithmic):
    ones = np.ones(len(values))
    assert bool(scale_like_inputs(KFactorTable(("x",), values[:, None], ones, ones))) == logarithmic


def test_veto_takes_only_the_outlier():
    assert np.flatnonzero(~passes_veto(np.r_[np.linspace(90, 110, 99), 150])).tolist() == [99]


@pytest.mark.parametrize("correlated", [False, True])
def test_paper_recipe_fits_the_example(correlated):
    covariance = np.outer(EXAMPLE.dk, EXAMPLE.dk) * (0.2 + 0.8 * np.eye(len(EXAMPLE)))
    table = replace(EXAMPLE, covariance=covariance if correlated else None)
    paper = train(table, recipe="paper", replicas=20, epochs=1000)
    assert (len(paper.networks), paper.networks.sizes) == (20, (2, 5, 3, 1))
    assert (paper.networks.activation, paper.input_scaling.log) == ("tanh", [])
    assert paper.consistency.chi2 / len(table) < 1.5
    assert 1 < paper.history.training_chi2.mean() < paper.history.validation_chi2.mean() < 6


def test_search_prefers_a_network_that_can_bend():
    x = np.linspace(0, 1, 30)
    table = line(np.random.default_rng(1).normal(1 + 0.1 * np.sin(6 * x), 0.01), 0.01)
    result = kfactor.search(table, [(1, 1, 1), (1, 5, 1)], replicas=10)
    assert result.best == (1, 5, 1)
    assert result.chi2[1, 5, 1] < 3 < result.chi2[1, 1, 1]


def test_points_that_cannot_be_predicted_are_refused(model):
    for points, cause in (([0, 1], "not positive"), ([1, 2, 3], "pt, y"), ([100, 1e9], "too far")):
        with pytest.raises(NnrwError, match=cause):
            model.predict(points)


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_replicas_trained_a_few_at_a_time_are_the_same(monkeypatch, recipe):
    whole = train(EXAMPLE, recipe=recipe, replicas=8, epochs=5)
    monkeypatch.setattr(f"nnrw.kfactor.{recipe}_recipe.TRAINED_NUMBERS", 3000)
    parted = train(EXAMPLE, recipe=recipe, replicas=8, epochs=5)
    inputs = whole.input_scaling(EXAMPLE.points)
    np.testing.assert_allclose(parted.networks(inputs), whole.networks(inputs), atol=1e-4)
