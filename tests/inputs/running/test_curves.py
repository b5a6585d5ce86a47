import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from nnrw.base.errors import NnrwError
from nnrw.inputs.running import Curves, coupling

SHOWERS = [
    {},
    {"loops": 1, "scale_scheme": 2},
    {"loops": 3, "energy": 1e3, "reweight_cutoff": 5.0},
    {"running": "css2"},
    {"running": "pythia8", "loops": 1, "max_change": 0.05},
    {"running": "nnpdf31", "cutoff_mu2": 0.25},
]
RNG = np.random.default_rng(1)
ALPHAS, SCALES = RNG.uniform(0.105, 0.127, 150), np.exp(RNG.uniform(-0.7, 1.4, 150))


@pytest.fixture(params=SHOWERS, ids=str)
def run(request, make_run):
    return make_run(0.119, 1.1, **request.param)


def test_exactly_one_at_the_nominal_and_below_the_reweighting_cutoff(run):
    curves = Curves(run)
    assert np.all(curves.q_acc(0.119, 1.1) == 1)
    nominal, varied = curves.q_acc([0.119, 0.112], 1.1)
    assert np.all(nominal == 1)
    below = run.mu2 < run.shower.reweight_cutoff
    assert np.all(varied[below] == 1)
    assert np.all(varied[~below][5:] < 1)


def test_a_batch_is_its_points(run):
    curves = Curves(run)
    one_by_one = [curves.q_acc(a, s) for a, s in zip(ALPHAS, SCALES, strict=True)]
    np.testing.assert_allclose(curves.q_acc(ALPHAS, SCALES), one_by_one, rtol=1e-8)
    assert curves.q_acc(ALPHAS[:3, None], SCALES[:2]).shape == (3, 2, 60)
    assert curves.q_acc([], 1).shape == (0, 60)


def check_gradient(curves, alphas, scales, step=1e-7):
    gradient = curves.q_acc_gradient(alphas, scales)
    for slope, (da, ds) in zip(gradient, ((step, 0), (0, step)), strict=True):
        up, down = (curves.q_acc(alphas + sign * da, scales + sign * ds) for sign in (1, -1))
        np.testing.assert_allclose(slope, (up - down) / (2 * step), rtol=1e-3, atol=1e-5)


def test_the_gradient_is_that_of_finite_differences(run):
    check_gradient(Curves(run), ALPHAS[:20], SCALES[:20])
    check_gradient(Curves(run), 0.121, 0.8)


def test_the_showers_own_alphas_as_a_function_gives_its_own_curve(make_run):
    run = make_run()
    bare = replace(run.shower, cmw=False, scale_scheme=0, cutoff_mu2=1e-3)
    curves = Curves(run)
    for scale in (0.6, 1.0, 1.3):
        q_acc = curves.q_acc_of(lambda mu2: coupling(bare, mu2, 0.122), scale)
        assert q_acc == pytest.approx(curves.q_acc(0.122, scale), rel=1e-6)


def test_a_change_is_limited_as_pythia_limits_it(make_run):
    run = make_run(running="pythia8", max_change=0.05)
    change = (Curves(run).q_acc(0.118, [0.25, 4]) - 1) * run.coupling
    assert (change.max(), change.min()) == pytest.approx((0.05, -0.05))


@pytest.mark.parametrize(
    ("alphas_mz", "scale", "cause"),
    [
        (118, 1, r"alphaS\(mZ\) must be between 0.05 and 0.2, not 118"),
        (np.nan, 1, "not nan"),
        ([0.118, -1], 1, "not -1"),
        ("high", 1, "must be a number"),
        (0.118, 0, "scale factor must be between .* not 0"),
        ([0.11, 0.12], [1, 2, 3], "same length"),
    ],
)
def test_unphysical_points_are_refused(make_run, alphas_mz, scale, cause):
    with pytest.raises(NnrwError, match=cause):
        Curves(make_run()).q_acc(alphas_mz, scale)


def test_a_negative_coupling_gives_no_emissions(make_run):
    q_acc = Curves(make_run()).q_acc(0.118, 0.25)
    assert 0 < q_acc[0] < 1e-3
    assert q_acc[20:] == pytest.approx(1, abs=0.07)
    assert Curves(make_run(reweight_cutoff=5.0)).q_acc(0.118, 0.25).min() > 0.1


def test_every_allowed_point_gives_a_curve_or_a_clear_refusal(run):
    curves = Curves(run)
    for alphas_mz in np.linspace(0.05, 0.2, 16):
        for scale in (1e-3, 0.3, 1.0, 1e3):
            try:
                q_acc = curves.q_acc(alphas_mz, scale)
            except NnrwError:
                assert alphas_mz > 0.15 or scale < 1
            else:
                assert np.all((q_acc > 0) & np.isfinite(q_acc))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"loops": 3}, "miss its nominal coupling"),
        ({"loops": 4}, "1 to 3 loops"),
        ({"running": "dire"}, "'dire'"),
        ({"scale_scheme": 7}, "scale scheme"),
        ({"quark_masses": (4.92,)}, "quark_masses"),
        ({"running": "scale-only"}, "muSoftCorr"),
    ],
)
def test_settings_that_do_not_give_the_coupling_are_refused(make_run, changes, cause):
    run = make_run()
    curves = Curves(replace(run, shower=replace(run.shower, **changes)))
    with pytest.raises(NnrwError, match=cause):
        curves.q_acc(0.12, 1)


def test_nothing_slow_is_imported():
    code = (
        "import sys, nnrw.inputs.running; assert not {'scipy', 'numba', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
