import contextlib
import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nnrw_toy import paper

import nnrw
from benchmarks import calibration, sparse_designs
from nnrw.model.bins import Status
from nnrw.ratios.ratios import Ratios
from nnrw.training.nominal_bins import bins_of
from nnrw.training.options import TrainingOptions
from nnrw.training.trainer import read_ratios, train_on


def values(run):
    return np.concatenate([tally.value for tally in run.tallies.values()], axis=1)


def test_the_nominal_gives_exactly_one(toy_model):
    for bands in toy_model.predict(), toy_model.predict(0.118, 1), toy_model.predict([0.118] * 3):
        assert np.all(bands.ratios == 1)
        assert not bands.error.any()


def test_training_variations_are_reproduced_with_their_errors(toy_run, toy_model):
    bands = toy_model.predict(*np.transpose(paper.VARIATIONS))
    assert bands.value == pytest.approx(values(toy_run)[1:], rel=1e-4)
    ratios = read_ratios(toy_run)
    errors = np.concatenate([ratios.errors(path) for path in ratios.histograms])
    assert bands.ratio_error == pytest.approx(errors.T, rel=0.05)


def test_a_variation_that_was_left_out_is_predicted(toy_run):
    ratios = read_ratios(toy_run)
    for column, (name, variation) in enumerate(ratios.couplings.variations.items(), start=1):
        model = train_on(ratios.only(other for other in ratios.sources if other != name))
        value = model.central(q_acc=variation.q_acc)
        assert value == pytest.approx(values(toy_run)[column], rel=0.005), name


def test_a_prediction_meets_a_separate_run(toy_model):
    rerun, bands = nnrw.Toy((), 0.112, 1.7).run(200_000, seed=7), toy_model.predict(0.112, 1.7)
    errors = np.concatenate([tally.error[0] for tally in rerun.tallies.values()])
    variance = bands.total_error**2 + errors**2
    assert np.mean((bands.value - values(rerun)[0]) ** 2 / variance) < 2
    assert np.mean((toy_model.bins.nominal - values(rerun)[0]) ** 2 / variance) > 100


@pytest.fixture(scope="module")
def truth():
    points = calibration.held_out_points(6)
    return points, calibration.true_values(points, 1_500_000)


@pytest.mark.parametrize("kind", ["one file", "20 jobs", "separate runs", "weighted, 20 jobs"])
def test_the_band_holds_68_percent(truth, kind):
    runs = [calibration.INPUTS[kind](15_000, seed) for seed in range(1, 13)]
    pulls = [calibration.pulls(run, *truth, seed) for seed, run in enumerate(runs)]
    for quantity in pulls[0]:
        # Twelve runs leave a sampling error of about 0.04.
        assert 0.57 < calibration.inside(np.array([pull[quantity] for pull in pulls])) < 0.80


@pytest.fixture(scope="module")
def precise_run():
    """Enough events that a sparse design's error is its ignorance, and not its noise."""
    points = sparse_designs.toy_points(np.random.default_rng(3), 6).tolist()
    return read_ratios(nnrw.Toy([*paper.VARIATIONS, *map(tuple, points)]).run(500_000, seed=3))


@pytest.mark.parametrize("kind", sparse_designs.KINDS)
def test_the_band_of_a_sparse_design_holds_the_truth(precise_run, kind):
    names, rng, inside = list(precise_run.sources), np.random.default_rng(3), []
    ratio = np.concatenate([bins.ratio for bins in precise_run.histograms.values()]).T
    for seed in range(3):
        chosen = sparse_designs.drawn(kind, np.array(paper.VARIATIONS), (0.118, 1), rng)
        model = train_on(precise_run.only(names[k] for k in chosen), TrainingOptions(seed=seed))
        for k, point in enumerate(precise_run.couplings.variations.values()):
            if k not in chosen:
                with contextlib.suppress(nnrw.NnrwError):
                    bands = model.predict(point.alphas_mz, point.scale)
                    inside.append(np.abs(bands.ratio - ratio[k]) < bands.ratio_error)
    assert np.mean(inside) > 0.6


def test_the_band_widens_where_training_says_nothing(toy_run, toy_model):
    ratios = read_ratios(toy_run)
    near = train_on(ratios.only(name for name in ratios.sources if "ASMZ=0.118" in name))
    with pytest.raises(nnrw.NnrwError, match="whose variations all have"):
        near.predict(0.11)
    ignorant, informed = near.predict(0.11, extrapolate=True), toy_model.predict(0.11)
    assert np.median(ignorant.error / informed.error) > 2
    assert np.all(np.abs(ignorant.value - informed.value) < 4 * ignorant.error)


def test_the_seed_changes_the_replicas_and_not_the_central_value(toy_run, toy_model):
    other, ours = nnrw.train(toy_run, seed=2).predict(0.113), toy_model.predict(0.113)
    assert other.value == pytest.approx(ours.value, rel=1e-6)
    assert not np.allclose(other.replicas, ours.replicas, rtol=1e-4)


def test_bins_do_not_depend_on_how_they_are_chunked(toy_run, toy_model, monkeypatch):
    monkeypatch.setattr("nnrw.training.default_recipe.CHUNK_VALUES", 20_000)
    chunked = nnrw.train(toy_run).predict(0.112, 0.7)
    assert chunked.ratios == pytest.approx(toy_model.predict(0.112, 0.7).ratios, rel=1e-5)


@given(
    points=st.lists(st.tuples(st.floats(0.11, 0.122), st.floats(0.5, 2)), min_size=1, max_size=4)
)
def test_a_batch_is_its_points(toy_model, points):
    batch = toy_model.predict(*np.transpose(points * 150))
    assert batch.value == pytest.approx(toy_model.central(*np.transpose(points * 150)), rel=1e-5)
    last = toy_model.predict(*points[-1])
    assert batch.at(-1).ratios == pytest.approx(last.ratios, rel=1e-5)
    assert np.diag(last.covariance()) == pytest.approx(last.error**2)


@pytest.fixture(scope="module")
def paper_model(toy_run):
    return nnrw.train(toy_run, recipe="paper", replicas=3, inputs=40, max_steps=20_000)


def test_the_paper_recipe_has_its_architecture_and_learns(paper_model, toy_model, tmp_path):
    paper_model.save(tmp_path / "paper.nnrw")
    loaded = nnrw.load(tmp_path / "paper.nnrw")
    assert loaded.networks.perceptrons.sizes == (40, 10, 1)
    assert loaded.predict(0.11).replicas.shape == (3, 16)
    assert np.corrcoef(loaded.predict(0.11).ratio, toy_model.predict(0.11).ratio)[0, 1] > 0.8


@pytest.mark.parametrize("recipe", ["toy_model", "paper_model"])
def test_the_gradient_is_that_of_the_central_value(recipe, request):
    model = request.getfixturevalue(recipe)
    normalised = dataclasses.replace(model.bins, area=np.repeat([0.0, 1.0], 8))
    model = dataclasses.replace(model, bins=normalised)
    q_acc, step = model.queries.curves(0.113, 0.8), 1e-6 * np.eye(60)
    slope = (model.central(q_acc=q_acc + step) - model.central(q_acc=q_acc - step)) / 2e-6
    assert model.gradient(q_acc) == pytest.approx(slope.T, rel=1e-4, abs=1e-8)


@pytest.mark.parametrize(
    ("point", "cause"),
    [
        ({"alphas": 0.15}, "far outside the trained range, 0.108 to 0.124"),
        ({"alphas": [0.118, 0.09]}, "= 0.09 is far outside"),
        ({"scale": 100}, "far outside the trained range, 0.25 to 4"),
        ({"q_acc": np.full(60, 2.0)}, "far outside the curves"),
        ({"q_acc": np.linspace(1, 0.5, 60)}, "far outside the curves"),
    ],
)
def test_a_far_point_needs_extrapolate(toy_model, point, cause):
    with pytest.raises(nnrw.NnrwError, match=cause):
        toy_model.predict(**point)
    assert np.all(np.isfinite(toy_model.predict(**point, extrapolate=True).value))


@pytest.mark.parametrize(
    "point",
    [
        {"alphas": 118},
        {"alphas": float("nan")},
        {"alphas": []},
        {"scale": 0},
        {"q_acc": np.ones(59)},
        {"q_acc": -np.ones(60)},
        {"q_acc": np.full(60, np.nan)},
        {"alphas": 0.118, "q_acc": np.ones(60)},
    ],
)
def test_nonsense_is_refused_even_with_extrapolate(toy_model, point):
    with pytest.raises(nnrw.NnrwError):
        toy_model.predict(**point, extrapolate=True)


def test_an_unknown_device_is_refused(toy_run):
    with pytest.raises(nnrw.NnrwError, match="device 'abacus'"):
        nnrw.train(toy_run, device="abacus")


@pytest.mark.parametrize("select", ["N_em", ["N_em"], ("N_", "_em$")])
def test_select_applies_to_a_run_in_memory(toy_run, select):
    assert list(nnrw.train(toy_run, select=select).bins.slices) == ["/NNRW_TOY/N_em"]
    validation = nnrw.validate(toy_run, select=select, modes="omission", omit=20)
    assert list(validation.summary["histograms"]) == ["/NNRW_TOY/N_em"]


@pytest.mark.parametrize("work", [nnrw.train, nnrw.validate])
def test_a_pattern_that_matches_nothing_is_refused(toy_run, work):
    with pytest.raises(nnrw.NnrwError, match="has no path that matches thrust"):
        work(toy_run, select=["N_em", "thrust"])


def test_the_model_records_its_effective_jobs(toy_model):
    assert toy_model.provenance["runs"][0]["effective_jobs"] == pytest.approx(20)


def test_a_nan_bin_is_named_in_a_run_without_variations():
    run = nnrw.Toy(()).run(1000, files=1)
    tally = run.tallies["/NNRW_TOY/N_em"]
    spoilt = dataclasses.replace(tally, total=tally.total * [np.nan, *[1] * 7])
    bins = bins_of(Ratios.of([dataclasses.replace(run, tallies={"/NNRW_TOY/N_em": spoilt})]))
    assert bins.status.tolist() == [Status.NAN, *[Status.GOOD] * 7]
