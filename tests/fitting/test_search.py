"""Fits of many named parameters, against a closed form."""

import json

import numpy as np
import pytest

import nnrw
from nnrw.fitting.profiles import surface
from tests.analytic_scan import NOMINAL, RANGES, random_point, run_at, scan


@pytest.fixture(scope="module")
def model():
    return nnrw.train(scan(80, 30_000_000))


def test_five_parameters_come_back_with_unit_pulls(model):
    rng, pulls = np.random.default_rng(3), []
    for _ in range(15):
        point = random_point(rng, 0.6)
        result = nnrw.fit(model, run_at(point, 100_000, rng), free=list(RANGES))
        found = result.parameters
        pulls.append([(found[name].value - point[name]) / found[name].error for name in RANGES])
        assert result.alphas_mz.error == 0
        assert result.ndf == 30 - 5
    assert abs(np.mean(pulls)) < 0.35
    assert np.std(pulls) == pytest.approx(1, abs=0.25)


def test_a_fixed_parameter_stays_where_it_is_held(model):
    rng, point = np.random.default_rng(4), {**NOMINAL, "tilt": 0.5, "last": 0.8}
    data = run_at(point, 100_000, rng)
    right = nnrw.fit(model, data, free="last", fixed={"tilt": 0.5})
    assert (right.parameters["tilt"].value, right.parameters["tilt"].error) == (0.5, 0)
    assert right.p_value > 0.01
    assert nnrw.fit(model, data, free="last").p_value < 1e-6


def test_the_profile_rises_by_one_at_the_error(model, tmp_path):
    rng, free = np.random.default_rng(5), ["SHOWER:PT2MIN", "tilt", "$a <b>"]
    result = nnrw.fit(model, run_at(NOMINAL, 100_000, rng), free=free)
    values, _, rise = surface(result, 1, 0)
    tilt = result.parameters["tilt"]
    assert np.ptp(values[rise < 1]) == pytest.approx(2 * tilt.error, rel=0.08)
    result.save(tmp_path)
    saved = json.loads((tmp_path / "fit.json").read_bytes())
    assert saved["parameters"]["tilt"]["value"] == tilt.value
    assert list(saved["correlations"]["tilt"]) == free
    assert {"profile_tilt.png", "contour.png", "contour__a__b_.png"} <= set(saved["plots"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "no variation of alphas"),
        ({"fixed": {"alphas": 0.118}}, "no parameter is free"),
        ({"free": "tilt", "fixed": {"tilt": 0}}, "free or given"),
        ({"free": "last", "fixed": {"tilt": 7}}, "tilt = 7 is far outside"),
        ({"free": "last", "fixed": {"tilt": [0, 1]}}, "one value"),
    ],
)
def test_bad_requests(model, options, cause):
    with pytest.raises(nnrw.NnrwError, match=cause):
        nnrw.fit(model, run_at(NOMINAL, 1000, np.random.default_rng(0)), **options)
