"""A made-up merged sample, whose bins are known in closed form.

Bin b has b % 3 powers of alphaS at a scale of its own, times a Sudakov factor of the shower.
"""

import csv
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

import nnrw
from nnrw.histograms.jobs import Count, Job, Sums
from nnrw.histograms.observables import Binning, Observable
from nnrw.inputs.couplings import ME_SCALE, Variation
from nnrw.inputs.couplings_file import write_couplings
from nnrw.inputs.running import Curves
from nnrw.runs.run import add_jobs

BINS, EVENTS = 12, 1e8
JETS = Observable("/MERGED/jets", Binning("d", (tuple(map(float, range(BINS + 1))),)), {})
SHOWER_ONLY = nnrw.Toy(()).couplings()
CURVES, MU2 = Curves(SHOWER_ONLY), SHOWER_ONLY.mu2
DESIGN = [
    point
    for point in product((0.11, 0.118, 0.126), (0.4, 0.65, 1, 1.5, 2.5), (0.25, 0.5, 1, 2, 4))
    if point != (0.118, 1, 1)
]
BETWEEN = [(0.113, 1.0, 1.0), (0.121, 1.7, 1.7), (0.118, 0.6, 1.0), (0.115, 1.0, 3.0)]


def truth(alphas, scale, me_scale):
    """Return the ratio to the nominal."""
    bins = np.arange(BINS)
    hard = CURVES.q_acc(alphas, me_scale)[len(MU2) // 2 + bins]
    sudakov = (CURVES.q_acc(alphas, scale) - 1) @ SHOWER_ONLY.emission_density
    return hard ** (bins % 3) * np.exp(-(bins // 3) * sudakov / 2)


def run_at(nominal=(0.118, 1.0, 1.0), design=()):
    alphas, scale, me_scale = nominal
    variations = {
        str(point): Variation(
            CURVES.q_acc(*point[:2]),
            *point[:2],
            {} if point[2] == 1 else {"me_scale": point[2]},
            CURVES.q_acc(point[0], point[2]),
        )
        for point in design
    }
    couplings = replace(
        nnrw.Toy((), alphas, scale).couplings(),
        variations=variations,
        plain={"me_scale": ME_SCALE.spanning(me_scale)},
    )
    weights = np.pad([truth(*point) for point in (nominal, *design)], [(0, 0), (1, 1)])
    entries, total = EVENTS / BINS, np.full(len(weights), EVENTS)
    sums = Sums.of_histogram(
        JETS, entries * weights, entries * weights**2, entries * (weights[0] > 0), total / BINS
    )
    job = Job("job", {JETS.path: sums}, Count(total, total, EVENTS))
    return add_jobs(str(nominal), couplings, [job], 1)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("merged") / "m.nnrw"
    nnrw.train(run_at(design=DESIGN)).save(path)
    return path


@pytest.fixture(scope="module")
def model(model_file):
    return nnrw.load(model_file)


def ratio(model, *arguments, **keywords):
    return model.predict(*arguments, **keywords).ratio


@pytest.mark.parametrize("point", BETWEEN)
def test_a_point_between_the_variations(model, point):
    found = ratio(model, *point[:2], parameters={"me_scale": point[2]})
    assert found == pytest.approx(truth(*point), rel=2e-3)
    assert np.abs(truth(*point) - 1).max() > 0.04


def test_the_matrix_elements_scale_follows_unless_it_is_given(model):
    assert ratio(model, scale=2.0) == pytest.approx(truth(0.118, 2, 2), rel=2e-3)
    batch = ratio(model, parameters={"scale": [2.0, 0.5], "me_scale": None})
    assert batch[1] == pytest.approx(truth(0.118, 0.5, 0.5), rel=2e-3)
    alone = ratio(model, parameters={"me_scale": 2})
    assert alone == pytest.approx(truth(0.118, 1, 2), rel=2e-3)


def test_a_model_that_never_moved_that_scale_does_not_pretend_to():
    model = nnrw.train(run_at(design=[point for point in DESIGN if point[2] == 1]))
    with pytest.raises(nnrw.NnrwError, match="matrix element's scale factor = 2 is new"):
        model.predict(scale=2.0)
    held = ratio(model, scale=2.0, parameters={"me_scale": 1})
    assert held == pytest.approx(truth(0.118, 2, 1), rel=1e-2)


def test_a_curve_reaches_the_matrix_element(model):
    curve = CURVES.q_acc(0.113, 1.0)
    assert ratio(model, q_acc=curve) == pytest.approx(ratio(model, 0.113))
    shower_alone = ratio(model, q_acc=CURVES.q_acc(0.113, 2.0), q_me=curve)
    assert shower_alone == pytest.approx(ratio(model, 0.113, 2.0, parameters={"me_scale": 1}))
    with pytest.raises(nnrw.NnrwError, match="q_me goes with q_acc"):
        model.predict(0.113, q_me=curve)
    with pytest.raises(nnrw.NnrwError, match="q_me needs 60 values"):
        model.predict(q_acc=curve, q_me=curve[1:])


def test_a_shower_alone_takes_no_such_curve_or_scale(toy_model, cli, tmp_path):
    with pytest.raises(nnrw.NnrwError, match="takes no q_me"):
        toy_model.predict(q_acc=np.ones(60), q_me=np.ones(60))
    toy_model.save(tmp_path / "m.nnrw")
    refusal = cli("predict", tmp_path / "m.nnrw", "--me-scale", 2, "-o", tmp_path / "b.csv")
    assert "no power of alphaS" in refusal.err


def test_derivatives_go_through_both_curves(model):
    def slope(function, x):
        return (function(x * 1.0001) - function(x * 0.9999)) / (0.0002 * x)

    close = {"rel": 1e-4, "abs": 1e-8}
    by_alphas, by_scale, by_me_scale = model.parameter_gradient(0.115, 1.5).T
    assert by_alphas == pytest.approx(slope(lambda x: model.central(x, 1.5), 0.115), **close)
    both = slope(lambda x: model.central(0.115, x), 1.5)
    assert by_scale + by_me_scale == pytest.approx(both, **close)
    scale = torch.tensor(1.5, dtype=torch.float64, requires_grad=True)
    model.torch_module()(0.115, scale).sum().backward()
    assert scale.grad.item() == pytest.approx(both.sum(), **close)
    curve = CURVES.q_acc(0.115, 1.0)
    along = slope(lambda x: model.central(q_acc=x * curve), 1.0)
    assert model.gradient(curve) @ curve == pytest.approx(along, **close)


@pytest.mark.parametrize(
    ("options", "point"),
    [
        (["--mu-factor", 1.5], (0.118, 2.25, 2.25)),
        (["--mu-factor", 1.5, "--me-scale", 1], (0.118, 2.25, 1)),
        (["--me-mu-factor", 1.5], (0.118, 1, 2.25)),
        (["--table", "alphas.txt", "--scale", 2], (0.113, 2, 2)),
        (["--couplings", "couplings.yaml"], (0.121, 1.7, 0.7)),
    ],
)
def test_the_command_line(model_file, cli, tmp_path, monkeypatch, options, point):
    monkeypatch.chdir(tmp_path)
    write_couplings(run_at(point).couplings, "couplings.yaml")
    table = np.geomspace(MU2[0] / 20, MU2[-1] * 20, 400)
    alphas = nnrw.inputs.running.coupling(SHOWER_ONLY.shower, table, point[0])
    np.savetxt("alphas.txt", np.column_stack([table**0.5, alphas]))
    done = cli("predict", model_file, *options, "-o", "bands.csv")
    assert done.status == 0, done.err
    assert ("scale moves too" in done.out) == (point[1] == point[2])
    lines = (tmp_path / "bands.csv").read_text(encoding="utf-8").splitlines()
    values = [float(row["value"]) for row in csv.DictReader(x for x in lines if x[0] != "#")]
    assert values == pytest.approx(truth(*point), rel=3e-3)


def test_a_fit_moves_both_scales_unless_one_is_named(model):
    def fit(point, **options):
        return nnrw.fit(model, run_at(point), absolute="jets", **options)

    both = fit((0.115, 1.6, 1.6), free="scale", fixed={"alphas": 0.115})
    assert list(both.parameters) == ["alphas", "scale"]
    assert both.scale.value == pytest.approx(1.6, rel=0.05)
    apart = fit((0.115, 2.0, 0.7), free="me_scale", scale=2.0)
    assert apart.parameters["me_scale"].value == pytest.approx(0.7, rel=0.05)
    # With data from s = m = 2, the upper refit must find its coupling only if both scales move.
    varied, held = fit((0.115, 2.0, 2.0)), fit((0.115, 2.0, 2.0), fixed={"me_scale": 1})
    assert varied.scale_variation[2] == pytest.approx(0.115, abs=2e-4)
    assert abs(held.scale_variation[2] - 0.115) > 1e-3
    assert "matrix element too" in str(varied)
    assert "shower alone" in str(held)


def test_a_plain_run_at_another_scale_tests_closure():
    found = nnrw.validate([run_at(design=DESIGN), run_at(BETWEEN[1])], modes="closure")
    assert np.abs(found.checks["closure"].deviation).max() < 3e-3


def test_a_run_of_another_kind_is_refused(model):
    with pytest.raises(nnrw.NnrwError, match="has no power of alphaS"):
        model.queries.of_run(SHOWER_ONLY)
    other = run_at().couplings
    with pytest.raises(nnrw.NnrwError, match="KFACTOR_SCHEME"):
        model.queries.of_run(replace(other, shower=replace(other.shower, cmw=True)))
