import numpy as np
from scipy.interpolate import LSQBivariateSpline

from nnrw.kfactor import KFactorTable, fit_baselines


def test_spline_equals_fitpack():
    rng = np.random.default_rng(1)
    points = np.array([(x, y) for x in np.arange(1.0, 21) for y in range(6)])
    dk = rng.uniform(0.01, 0.03, len(points))
    table = KFactorTable(("x", "y"), points, rng.normal(1, dk), dk)
    knots = np.quantile(points[:, 0], [0.25, 0.5, 0.75])
    fitpack = LSQBivariateSpline(*points.T, table.k, knots, [], 1 / dk)
    between = rng.uniform((1, 0), (20, 5), (30, 2))
    np.testing.assert_allclose(
        fit_baselines(table)["spline"].predict(between)[0], fitpack.ev(*between.T)
    )


def test_polynomial_equals_the_normal_equations_with_correlated_errors():
    x = np.geomspace(1, 100, 9)
    covariance = 0.01 * (0.5 + 0.5 * np.eye(9))
    table = KFactorTable(("x",), x[:, None], np.sin(x), np.full(9, 0.1), covariance)
    design = np.vander(np.log(x), 3)
    weighted = np.linalg.solve(covariance, design).T
    inverse = np.linalg.inv(weighted @ design)
    k, dk = fit_baselines(table, ["x"])["polynomial in log x"].predict(table.points)
    np.testing.assert_allclose(k, design @ inverse @ weighted @ table.k)
    np.testing.assert_allclose(dk**2, np.diag(design @ inverse @ design.T))
