"""Validation of runs that move the toy's cutoff."""

import dataclasses

import numpy as np
import pytest

import nnrw
from nnrw.inputs.parameters import Parameter
from nnrw.toy.histories import N_EM, T_LEAD
from nnrw.toy.toy import Toy

WEIGHTS = [(0.118, s) for s in (0.25, 0.5, 2, 4)] + [(a, 1) for a in (0.112, 0.115, 0.124)]
CUTOFFS = 0.5, 0.7, 1.4, 2.0, 3.0


def run_at(name, seed, weights=(), **point):
    return dataclasses.replace(Toy(weights, **point).run(60_000, seed, jobs=1), name=name)


@pytest.fixture(scope="module")
def nominal():
    return dataclasses.replace(Toy(WEIGHTS).run(200_000, jobs=1), name="nominal")


@pytest.fixture(scope="module")
def unweighted():
    return [run_at(f"t{t:g}", seed, cutoff=t) for seed, t in enumerate(CUTOFFS, 2)]


@pytest.fixture(scope="module")
def weighted():
    return [run_at(f"t{t:g}", seed, WEIGHTS, cutoff=t) for seed, t in enumerate(CUTOFFS, 12)]


def test_cutoff_runs_train_and_a_rerun_tests_closure(nominal, unweighted):
    found = nnrw.validate([nominal, *unweighted, run_at("rerun", 30, alphas_mz=0.12)])
    assert list(found.checks) == ["leave-one-out", "omission", "closure", "split"]
    assert found.checks["closure"].names == ["rerun"]
    summary, left_out = found.summary, found.summary["checks"]["leave-one-out"]
    assert summary["ranges"]["cutoff"] == {
        "label": "cutoff", "trained": [0.5, 3], "trusted": [0.5, 3], "on_axis": True,
    }  # fmt: skip
    assert summary["bins"]["missed"] == 0
    assert 0.5 < left_out["calibration"]["rms"] < 1.4
    assert left_out["same_events"]["worst_error"] < left_out["worst_error"]
    assert left_out["same_events"]["median_error"] < 0.002
    assert left_out["variations"]["t2"]["parameters"] == {
        "alphas_mz": 0.118,
        "scale": 1,
        "cutoff": 2,
    }
    extremes = [run.name for run in unweighted if left_out["variations"][run.name]["extreme"]]
    assert extremes == ["t0.5", "t3"]
    assert set(found.checks["split"].names) <= nominal.couplings.variations.keys()
    assert 0.7 < summary["checks"]["split"]["calibration"]["rms"] < 1.4


def test_a_bin_that_the_cutoff_empties_is_not_trusted(nominal, unweighted):
    assert unweighted[-1].tallies[T_LEAD.path].value[0, 0] == 0
    alone, together = (
        nnrw.validate(runs, modes="leave-one-out").summary["histograms"][T_LEAD.path]["grades"][0]
        for runs in (nominal, [nominal, *unweighted])
    )
    assert (alone, together) == ("trusted", "low_statistics")


@pytest.mark.parametrize("kind", ["unweighted", "weighted"])
def test_a_spoiled_cutoff_run_is_caught_and_has_no_say_in_its_prediction(request, nominal, kind):
    runs = request.getfixturevalue(kind)
    tally = runs[2].tallies[N_EM.path]
    tally = dataclasses.replace(tally, total=tally.total * np.where(np.arange(8) == 3, 1.2, 1))
    wrong = dataclasses.replace(runs[2], tallies={**runs[2].tallies, N_EM.path: tally})
    sound, spoiled = (
        nnrw.validate([nominal, *runs[:2], one, *runs[3:]], modes="leave-one-out")
        for one in (runs[2], wrong)
    )
    assert sound.summary["missed_variations"] == []
    assert "t1.4" in spoiled.summary["missed_variations"]
    assert spoiled.summary["histograms"][N_EM.path]["grades"][3] == "missed"
    assert spoiled.summary["ranges"]["cutoff"]["trusted"][1] == 1
    assert "t1.4/" not in str(spoiled)
    before, after = (one.checks["leave-one-out"] for one in (sound, spoiled))
    rows = [name.startswith("t1.4") for name in before.names]
    np.testing.assert_allclose(after.predicted[rows, :8], before.predicted[rows, :8], rtol=1e-4)


def test_a_weighted_run_is_hidden_whole_with_each_weights_own_error(nominal, weighted):
    found = nnrw.validate([nominal, *weighted], modes=["leave-one-out", "omission"])
    for check in found.checks.values():
        assert check.independent.tolist() == [name.startswith("t") for name in check.names]
    check, weight = found.checks["leave-one-out"], "ASMZ=0.118__MUR2=0.25"
    errors = weighted[3].tallies[N_EM.path].error / nominal.tallies[N_EM.path].value[0]
    np.testing.assert_allclose(check.truth_error[check.names.index(f"t2/{weight}"), 8:], errors[1])
    assert errors[1, -1] > 1.5 * errors[0, -1]
    extreme = {name.partition("/")[0] for name in np.array(check.names)[check.extreme]}
    assert {name for name in extreme if name.startswith("t")} == {"t0.5", "t3"}
    assert 0.5 < found.summary["checks"]["leave-one-out"]["calibration"]["rms"] < 1.4


def test_a_control_takes_its_whole_run_with_it(nominal, weighted):
    found = nnrw.validate([nominal, *weighted], modes="controls", controls="t2/ASMZ=0.112__MUR2=1")
    assert found.checks["controls"].independent.tolist() == [True] * (1 + len(WEIGHTS))


def test_a_single_cutoff_run_confirms_nothing_about_the_cutoff(nominal, weighted):
    found = nnrw.validate([nominal, weighted[3]])
    assert found.summary["ranges"]["cutoff"]["trusted"] == [1, 1]
    assert not any(name.startswith("t2") for one in found.checks.values() for name in one.names)
    assert any("because only t2 varies it" in note for note in found.notes)


def test_a_truth_needs_training_runs_that_vary_its_parameter(nominal, unweighted):
    with pytest.raises(nnrw.NnrwError, match="t2: this closure run has cutoff = 2, and no run"):
        nnrw.validate(nominal, closure=unweighted[3])
    with pytest.raises(nnrw.NnrwError, match="t2: the control 't2' has cutoff = 2, and no run"):
        nnrw.validate([nominal, unweighted[3]], controls="t2")
    found = nnrw.validate([nominal, *unweighted[::2]], closure=unweighted[3], modes="closure")
    assert found.summary["ranges"]["cutoff"]["trusted"] == [1, 2]


def test_a_closure_run_may_list_a_parameter_at_its_default(nominal):
    rerun = run_at("rerun", 30, alphas_mz=0.12)
    plain = {"tune": Parameter("tune", "tune", 2.0, (2.0, 2.0), default=2.0)}
    rerun = dataclasses.replace(rerun, couplings=dataclasses.replace(rerun.couplings, plain=plain))
    assert nnrw.validate([nominal, rerun], modes="closure").checks["closure"].names == ["rerun"]


def test_a_scan_says_that_no_point_lies_on_an_axis():
    points = np.random.default_rng(1).uniform([0.11, 0.5], [0.125, 2], (8, 2)).tolist()
    runs = [run_at(f"p{n}", n + 2, alphas_mz=a, cutoff=t) for n, (a, t) in enumerate(points)]
    found = nnrw.validate([run_at("nominal", 1), *runs], modes="leave-one-out")
    assert [one["on_axis"] for one in found.summary["ranges"].values()] == [False, False]
    assert str(found).count("at points that move other parameters too") == 2
    check, cutoffs = found.checks["leave-one-out"], np.array(points)[:, 1]
    assert check.extreme[[cutoffs.argmin(), cutoffs.argmax()]].all()
    assert not check.extreme.all()


def test_the_papers_recipe_hides_the_same_runs(nominal, unweighted):
    options = {"recipe": "paper", "replicas": 2, "max_steps": 50, "select": "N_em"}
    found = nnrw.validate([nominal, *unweighted[:2]], modes="leave-one-out", **options)
    check = found.checks["leave-one-out"]
    assert np.array(check.names)[check.independent].tolist() == ["t0.5", "t0.7"]
    assert np.isfinite(check.predicted).all()
