import dataclasses

import numpy as np
import pytest

import nnrw
from nnrw.toy.histories import N_EM, T_LEAD
from nnrw.toy.toy import Toy
from nnrw.validation.checks import Check
from nnrw.validation.verdict import Calibration

S2, A112 = "ASMZ=0.118__MUR2=2", "ASMZ=0.112__MUR2=1"


def plain(alphas_mz, scale, seed, events=50_000):
    run = Toy((), alphas_mz, scale).run(events, seed, files=1, jobs=1)
    return dataclasses.replace(run, name=f"a{alphas_mz}_s{scale}")


@pytest.fixture(scope="module")
def validation(toy_run):
    return nnrw.validate(toy_run)


def test_a_sound_run_is_trusted_throughout(validation):
    summary = validation.summary
    assert list(summary["checks"]) == ["leave-one-out", "omission", "split"]
    assert summary["bins"] == {"trusted": 16, "missed": 0, "low_statistics": 0, "empty": 0}
    assert summary["ranges"]["scale"]["trusted"] == [0.25, 4]
    assert 0 < summary["checks"]["leave-one-out"]["worst_inner_error"] < 0.0025
    assert str(validation).startswith("16 of 16 bins can be trusted")


def test_only_independent_truths_count_as_calibration(validation):
    checks = validation.summary["checks"]
    assert checks["leave-one-out"]["calibration"] is checks["omission"]["calibration"] is None
    assert checks["split"]["calibration"]["finding"] == "consistent with 68%"
    assert 0.7 < checks["split"]["calibration"]["rms"] < 1.4
    assert np.nanstd(validation.checks["leave-one-out"].normalised_residuals) < 0.1


@pytest.mark.parametrize("options", [{}, {"recipe": "paper", "replicas": 2, "max_steps": 200}])
def test_a_hidden_variation_has_no_say_in_its_prediction(toy_run, spoil, options):
    runs = toy_run, spoil(toy_run, S2, T_LEAD.path, 4, 1.2)
    sound, spoiled = (
        nnrw.validate(run, modes="leave-one-out", **options).checks["leave-one-out"] for run in runs
    )
    row = sound.names.index(S2)
    assert spoiled.truth[row, 4] == pytest.approx(1.2 * sound.truth[row, 4])
    np.testing.assert_allclose(spoiled.predicted[row], sound.predicted[row], rtol=1e-5)
    assert spoiled.predicted[row - 1, 4] != sound.predicted[row - 1, 4]


def test_a_wrong_control_marks_its_bin_and_ends_the_range(toy_run, spoil):
    found = nnrw.validate(spoil(toy_run, S2, N_EM.path, 3, 1.05), controls=[S2, A112])
    assert not {S2, A112} & found.model.couplings.variations.keys()
    assert not {S2, A112} & {*found.checks["leave-one-out"].names, *found.checks["split"].names}
    summary = found.summary
    assert summary["histograms"][N_EM.path]["grades"].index("missed") == 3
    assert (summary["bins"]["missed"], summary["missed_variations"]) == (1, [S2])
    assert summary["ranges"]["scale"]["trusted"] == [0.25, 1.5]
    assert summary["ranges"]["alphas_mz"]["trusted"] == [0.108, 0.124]
    error = summary["checks"]["controls"]["variations"][S2]["worst_error"]
    assert error == pytest.approx(1 - 1 / 1.05, rel=0.01)


def test_closure_passes_a_true_run_and_fails_a_mislabelled_one(toy_run):
    truth = plain(0.121, 0.8, seed=2)
    found = nnrw.validate([toy_run, truth], modes="closure")
    assert len(found.model.couplings.variations) == 20
    assert found.summary["checks"]["closure"]["variations"][truth.name]["chi2_per_bin"] < 2
    assert found.summary["bins"]["missed"] == 0
    wrong = dataclasses.replace(truth, couplings=Toy((), 0.114, 1).couplings())
    summary = nnrw.validate([toy_run, wrong], modes="closure").summary
    assert summary["bins"]["missed"] >= 8
    assert summary["checks"]["closure"]["calibration"]["finding"] == "too narrow"


def test_runs_after_a_plain_run_are_trained_on():
    values = 0.118, 0.11, 0.114, 0.121, 0.124, 0.116
    *runs, truth = (plain(a, 1, seed) for seed, a in enumerate(values))
    found = nnrw.validate(runs, closure=truth)
    assert list(found.model.couplings.variations) == [run.name for run in runs[1:]]
    assert list(found.checks) == ["leave-one-out", "omission", "closure"]
    assert found.checks["leave-one-out"].independent.all()
    assert 0.4 < found.summary["checks"]["leave-one-out"]["calibration"]["rms"] < 1.5
    assert "scale" not in found.summary["ranges"]


def test_bins_with_few_events_are_not_trusted():
    run = Toy().run(3000, seed=3, files=1, jobs=1)
    found = nnrw.validate(run)
    entries = np.concatenate([tally.entries for tally in run.tallies.values()])
    grades = [grade for one in found.summary["histograms"].values() for grade in one["grades"]]
    assert [grade == "trusted" for grade in grades] == (entries >= 100).tolist()
    assert 0 < found.summary["bins"]["low_statistics"] < 16
    assert "The band is untested" in str(found)


@pytest.mark.parametrize(
    ("width", "finding"), [(1, "consistent with 68%"), (1.5, "too narrow"), (0.6, "too wide")]
)
def test_calibration_of_gaussian_pulls_that_repeat_in_each_bin(validation, width, finding):
    ones = np.ones((5, 1000))
    predicted = 1 + 0.005 * width * np.random.default_rng(1).standard_normal(1000) * ones
    like, flags = validation.checks["split"], np.ones(5, bool)
    band, error = 0.003 * ones, 0.004 * ones
    check = Check(like.bins, like.couplings, [], ~flags, flags, predicted, band, ones, band, error)
    found = Calibration.of(check, np.ones(1000, bool))
    assert (found.finding, found.band_share) == (finding, pytest.approx(0.36))
    assert found.rms == pytest.approx(width, rel=0.07)
    binomial = np.sqrt(found.inside * (1 - found.inside) / 1000)
    assert found.inside_error == pytest.approx(binomial, rel=0.01)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"controls": "ASMZ=0.112_MUR2=1"}, f"the nearest are '{A112}'"),
        ({"modes": "closure"}, "closure needs a separate run"),
        ({"modes": "jackknife"}, "the modes are"),
        ({"tolerance": 5}, "0.01 for 1%"),
        ({"inputs": 40}, "belong to the paper's recipe"),
        ({"recipe": "paper", "replicas": 1000}, "GB of memory, and the limit is 2.7"),
    ],
)
def test_bad_requests_name_their_cause(toy_run, options, cause):
    with pytest.raises(nnrw.NnrwError, match=cause):
        nnrw.validate(toy_run, **options)


def test_an_impossible_mode_is_refused_before_training(toy_run, monkeypatch):
    monkeypatch.setattr("nnrw.validation.validator.MAX_LEFT_OUT", 10)
    monkeypatch.delattr("nnrw.validation.validator.fold_models")
    with pytest.raises(nnrw.NnrwError, match="leave-one-out needs"):
        nnrw.validate(toy_run, modes=["omission", "leave-one-out"])


def test_two_variations_can_only_be_split():
    toy = Toy([(0.118, 0.5), (0.118, 2)])
    assert list(nnrw.validate(toy.run(20_000, jobs=1)).checks) == ["split"]
    with pytest.raises(nnrw.NnrwError, match="leave-one-out needs 3 to 400 variations"):
        nnrw.validate(toy.run(2000, files=1, jobs=1))
