"""Smooth curves against the integrals that 60 samples stand for."""

from dataclasses import replace

import numpy as np
import pytest

from nnrw.inputs.couplings import Couplings, Shower, Variation
from nnrw.inputs.running import Curves, coupling
from nnrw.inputs.smoothing import smoothed

CSS = Shower(2, True, 1, 1.0, 0.0, 91.1876, (1.42, 4.92, 172.5))
MU2, FINE = (np.geomspace(1, 8317, points) for points in (60, 5901))
ALPHAS = np.arange(0.108, 0.128, 2e-5)


def run_of(shower, mu2=MU2):
    return Couplings("test", mu2, shower, 0.118, 1.0, coupling(shower, mu2, 0.118), {})


def emissions(run, alphas, scale, compensated=True):
    """The change in their number, with a phase space that closes at the cutoff."""
    density = run.coupling * (1 - run.mu2**-0.5) / run.mu2**0.5
    return (Curves(run, compensated).q_acc(alphas, scale) - 1) @ density / density.sum()


def largest_step(values):
    slope = np.diff(values)
    return np.abs(np.diff(slope)).max() / np.sqrt(np.mean(slope**2))


@pytest.mark.parametrize("running", ["css", "css2"])
@pytest.mark.parametrize(
    ("scale", "compensated"), [(1, True), (0.5, True), (2, True), (0.5, False), (2, False)]
)
def test_a_sum_over_smooth_curves_has_no_kinks_and_meets_the_integral(running, scale, compensated):
    shower = replace(CSS, running=running)
    sampled, smooth = (
        emissions(run, ALPHAS, scale, compensated)
        for run in (run_of(shower), smoothed(run_of(shower)))
    )
    assert largest_step(smooth) < 0.02 < largest_step(sampled)
    integral = emissions(run_of(shower, FINE), ALPHAS[::100], scale, compensated)
    assert smooth[::100] == pytest.approx(integral, rel=0.03, abs=5e-3)


def test_sherpa2s_dropped_term_makes_no_step():
    run = run_of(replace(CSS, running="css2"))
    sampled, smooth = (np.diff(emissions(one, ALPHAS, 0.25)) for one in (run, smoothed(run)))
    assert np.abs(smooth).max() < 0.1 * np.abs(sampled).max()


def test_only_curves_that_the_formula_gives_are_changed():
    run = run_of(CSS)
    one_loop = coupling(replace(CSS, loops=1), MU2, 0.121) / run.coupling
    variations = {
        "point": Variation(Curves(run).q_acc(0.121, 0.8), 0.121, 0.8),
        "another running": Variation(one_loop, 0.121, 1.0),
        "free": Variation(one_loop),
    }
    smooth = smoothed(replace(run, variations=variations))
    assert smooth.q_acc[0] == pytest.approx(Curves(smooth).q_acc(0.121, 0.8), rel=1e-12)
    assert smooth.q_acc[0] != pytest.approx(variations["point"].q_acc, rel=1e-3)
    np.testing.assert_array_equal(smooth.q_acc[1:], [one_loop, one_loop])
    assert smoothed(smooth) is smooth


@pytest.mark.parametrize("running", ["css", "css2"])
@pytest.mark.parametrize("point", [(0.118, 0.3), (0.1181, 1.2), (0.11, 0.7)])
def test_the_gradient_of_a_smooth_curve_is_its_slope(running, point):
    curves, step = Curves(smoothed(run_of(replace(CSS, running=running)))), 1e-7
    for gradient, shift in zip(curves.q_acc_gradient(*point), step * np.eye(2), strict=True):
        slope = (curves.q_acc(*(point + shift)) - curves.q_acc(*(point - shift))) / (2 * step)
        assert gradient == pytest.approx(slope, rel=1e-3, abs=1e-3)
