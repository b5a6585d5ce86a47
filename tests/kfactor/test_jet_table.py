"""The k-factor paper's test, on a table with the bins and errors of an inclusive-jet analysis."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.kfactors import edge_rows
from nnrw import kfactor

FALSE_ALARM = 1e-3


@pytest.fixture(scope="module")
def table():
    pt, y = np.meshgrid(np.geomspace(100, 1900, 30), np.arange(0.25, 3, 0.5))
    x = pt * np.cosh(y) / 3500
    pt, y, x = pt[x < 0.8], y[x < 0.8], x[x < 0.8]
    # A rise toward low pT, and a threshold logarithm.
    truth = 0.96 + 0.14 * (100 / pt) ** 1.2 + 0.01 * np.log1p(-x) ** 2 - 0.003 * y**2
    dk = 0.004 * (1 + 3 * x**2 + 0.1 * y**2)
    k = np.random.default_rng(1).normal(truth, dk)
    return kfactor.KFactorTable(("pt", "y"), np.column_stack([pt, y]), k, dk)


def fits(table):
    return kfactor.train(table, replicas=50), kfactor.fit_baselines(table)["polynomial"]


def test_the_network_describes_it_and_a_quadratic_does_not(table):
    network, quadratic = (table.chi2(fit.predict(table.points)[0]) for fit in fits(table))
    # A fit can't be worse than the truth, whose chi2 has one degree of freedom per row.
    assert network < stats.chi2.isf(FALSE_ALARM, len(table)) < quadratic


def test_the_band_covers_held_out_edges_and_a_quadratics_does_not(table):
    edge = edge_rows(table)
    held = table.select(edge)
    network, quadratic = (
        np.sum((k - held.k) ** 2 / (dk**2 + held.dk**2))
        for k, dk in (fit.predict(held.points) for fit in fits(table.select(~edge)))
    )
    assert network < stats.chi2.isf(FALSE_ALARM, len(held)) < quadratic
