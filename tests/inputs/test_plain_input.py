"""Any number of plain parameters, against a closed form."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import nnrw
from nnrw.inputs.couplings import Variation
from nnrw.inputs.parameters import POSITIVE, Parameter
from tests.analytic_scan import NOMINAL, RANGES, random_point, scan, truth


@pytest.fixture(scope="module")
def model():
    return nnrw.train(scan(40, 3_000_000))


def batch_of(points):
    return {name: [point[name] for point in points] for name in RANGES}


def test_the_band_holds_the_closed_form(model):
    rng = np.random.default_rng(5)
    points = [random_point(rng, 0.9) for _ in range(50)]
    bands, expected = model.predict(parameters=batch_of(points)), np.array(list(map(truth, points)))
    assert np.median(np.abs(bands.value / expected - 1)) < 0.005
    assert np.median(np.abs(truth(NOMINAL) / expected - 1)) > 0.08
    assert 0.6 < np.mean(np.abs(bands.value - expected) < bands.total_error) < 0.95


def test_the_nominal_is_exact_and_is_what_a_point_leaves_out(model):
    assert np.all(model.predict(parameters=NOMINAL).ratios == 1)
    whole = model.central(parameters={**NOMINAL, "tilt": 0.3})
    assert np.array_equal(model.central(parameters={"tilt": 0.3}), whole)


@given(seed=st.integers(0, 1000))
def test_the_gradient_meets_differences(model, seed):
    point = random_point(np.random.default_rng(seed))
    gradient = model.parameter_gradient(parameters=point)
    assert list(model.parameters) == ["alphas", "scale", *RANGES]
    for column, (name, (low, high)) in enumerate(RANGES.items(), start=2):
        steps = 1e-5 * (high - low) * np.array([-1, 1])
        down, up = model.central(parameters={**point, name: point[name] + steps})
        assert gradient[:, column] * np.ptp(steps) == pytest.approx(up - down, abs=1e-12)


def test_torch_differentiates_by_name_whatever_the_size_of_a_parameter(model):
    module, names = model.torch_module(), ["$a <b>", "extreme"]
    units = torch.tensor([1e-6, 1e3], dtype=torch.float64)

    def value(x):
        return module(parameters=dict(zip(names, x * units, strict=True)))

    x = torch.tensor([0.7, 2.4], dtype=torch.float64, requires_grad=True)
    expected = model.central(parameters={"$a <b>": 0.7e-6, "extreme": 2400})
    assert value(x).detach().numpy() == pytest.approx(expected)
    assert torch.autograd.gradcheck(value, x)
    assert torch.autograd.gradgradcheck(value, x, rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"parameters": {"tlit": 0.1}}, "no parameter 'tlit', only alphas, scale, SHOWER"),
        ({"parameters": {"tilt": 2.5}}, "tilt = 2.5 is far outside the trained range"),
        ({"parameters": {"tilt": np.nan}, "extrapolate": True}, "tilt must be finite"),
        ({"parameters": {"SHOWER:PT2MIN": 0}, "extrapolate": True}, "must be positive"),
        ({"parameters": {"tilt": [0, 0.1], "last": [0.1, 0.2, 0.3]}}, "same length"),
        ({"alphas": 0.118, "parameters": {"alphas_mz": 0.118}}, "given twice"),
        ({"alphas": 0.12}, "new to the model"),
    ],
)
def test_a_wrong_point_is_refused(model, keywords, cause):
    with pytest.raises(nnrw.NnrwError, match=cause):
        model.predict(**keywords)


def test_a_parameter_that_no_run_moved_is_refused_even_to_extrapolate(toy_run):
    plain = {"kt": Parameter("kt", "kt", 2.0, (2.0, 2.0))}
    couplings = dataclasses.replace(toy_run.couplings, plain=plain)
    held = nnrw.train(dataclasses.replace(toy_run, couplings=couplings))
    assert np.array_equal(held.central(0.12, parameters={"kt": 2}), held.central(0.12))
    with pytest.raises(nnrw.NnrwError, match="kt = 3 is new to the model"):
        held.predict(parameters={"kt": [2, 3]}, extrapolate=True)


def test_a_saved_model_keeps_its_parameters(model, tmp_path):
    model.save(tmp_path / "scan.nnrw")
    loaded, point = nnrw.load(tmp_path / "scan.nnrw"), random_point(np.random.default_rng(1))
    assert loaded.parameters == model.parameters
    assert np.array_equal(loaded.central(parameters=point), model.central(parameters=point))


@pytest.mark.parametrize("files", [1, 20])
def test_weights_whose_q_acc_is_1_teach_their_plain_parameter(files):
    """The scale variations, declared as a matrix element's would be, give the same band."""
    run = nnrw.Toy().run(100_000, files=files)
    relabelled = {
        name: one if one.scale == 1 else Variation(one.q_acc * 0 + 1, 0.118, 1.0, {"mu": one.scale})
        for name, one in run.couplings.variations.items()
    }
    plain = {"mu": Parameter("mu", "mu", 1.0, (1.0, 1.0), True, POSITIVE)}
    couplings = dataclasses.replace(run.couplings, variations=relabelled, plain=plain)
    model = nnrw.train(dataclasses.replace(run, couplings=couplings))
    assert len(model.couplings.variations) == 20
    found, expected = model.predict(parameters={"mu": 1.7}), nnrw.train(run).predict(scale=1.7)
    assert np.all(np.abs(found.value - expected.value) < 0.3 * expected.error)
    assert np.median(found.error / expected.error) == pytest.approx(1, abs=0.2)
