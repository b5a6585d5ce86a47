"""The main job on stored Sherpa output."""

import shutil

import numpy as np
import pytest

import nnrw
from nnrw import NnrwError, fit, read_couplings, train
from nnrw.inputs.running import Curves, coupling
from nnrw.training.trainer import read_ratios, train_on

pytestmark = [pytest.mark.samples, pytest.mark.yoda]
FOLDERS = ["weights", "weights_default_cutoff", "rerun_a0.112", "rerun_a0.121_s0.8"]
THRUST = "/NNRW_THRUST/thrust"


@pytest.fixture(scope="module")
def runs(samples):
    return samples / "sherpa_thrust"


@pytest.fixture(scope="module")
def ratios(runs):
    return read_ratios(runs / "weights")


@pytest.mark.parametrize("rerun", ["rerun_a0.112", "rerun_a0.121_s0.8"])
def test_predictions_meet_independent_runs(runs, ratios, rerun):
    truth = nnrw.read_run(runs / rerun)
    bands = train_on(ratios).predict(truth.couplings.alphas_mz, truth.couplings.scale)
    tally = truth.tallies[THRUST]
    pulls = (bands.value - tally.value[0]) / np.hypot(bands.total_error, tally.error[0])
    assert np.mean(pulls**2) <= 1.6


def test_table_1_predicts_the_single_parameter_controls(ratios):
    bins = ratios.histograms[THRUST]
    model = train_on(ratios.only(list(ratios.sources)[:20]))
    miss = model.predict(q_acc=ratios.couplings.q_acc[20:30]).ratio.T / bins.ratio[:, 20:30] - 1
    assert np.sqrt(np.mean(miss[bins.entries >= 1000] ** 2)) < 5e-4


def test_bands_at_training_variations_are_rivets_own_histograms(runs, cli, tmp_path):
    import yoda

    for name in "couplings.yaml", "seed01.yoda.gz":
        (tmp_path / name).symlink_to(runs / "weights" / name)
    trained = cli("train", tmp_path, "-o", tmp_path / "m.nnrw")
    assert "too few jobs" in trained.err
    output = tmp_path / "bands.yoda"
    cli("predict", tmp_path / "m.nnrw", "--couplings", tmp_path / "couplings.yaml", "-o", output)
    ours, rivets = yoda.read(str(output)), yoda.read(str(tmp_path / "seed01.yoda.gz"))
    assert len(ours) == 39
    for path, estimate in ours.items():
        assert estimate.vals() == pytest.approx(rivets[path].vals(), rel=1e-4)


def test_a_cutoff_run_never_passes_for_a_run_at_that_coupling(runs, cli, tmp_path):
    model, output = tmp_path / "cutoff.nnrw", tmp_path / "bands.csv"
    assert "cut-off variations" in cli("train", runs / "weights_default_cutoff", "-o", model).err
    true_curve = runs / "rerun_a0.112" / "couplings.yaml"
    for point in ["--alphas", 0.108], ["--scale", 2], ["--couplings", true_curve]:
        for more in [], ["--extrapolate"]:
            outcome = cli("predict", model, *point, *more, "-o", output)
            assert "--cutoff-variation" in outcome.err
            assert not output.exists()
    top_bin = nnrw.load(model).predict(0.108, cutoff_variation=True).ratio[-1]
    assert top_bin == pytest.approx(1.287, abs=0.01)


def test_plain_runs_train_as_separate_runs(runs):
    model = nnrw.train([runs / "weights", runs / "rerun_a0.112", runs / "rerun_a0.121_s0.8"])
    assert len(model.couplings.variations) == 40
    assert model.predict(0.108).ratio[-1] == pytest.approx(1.78, abs=0.08)


@pytest.mark.samples
@pytest.mark.yoda
def test_real_sherpa(samples):
    runs = samples / "sherpa_thrust"
    model = train(runs / "weights")
    result = fit(model, runs / "rerun_a0.112")
    assert abs(result.alphas_mz.value - 0.112) < 2 * result.alphas_mz.error < 3e-4
    assert (result.ndf, result.warnings) == (40, [])
    # Sherpa's counterterm makes a scale factor below 1 look like one above.
    free = fit(model, runs / "rerun_a0.121_s0.8", free="scale")
    assert any("another minimum" in warning for warning in free.warnings)
    with pytest.raises(NnrwError, match="above 5 GeV"):
        fit(train(runs / "weights_default_cutoff"), runs / "rerun_a0.112")


@pytest.mark.samples
@pytest.mark.yoda
def test_real_sherpa_closes(samples):
    folder = samples / "sherpa_thrust"
    runs = [folder / name for name in ("weights", "rerun_a0.112", "rerun_a0.121_s0.8")]
    summary = nnrw.validate(runs, modes=["closure", "split"]).summary
    assert summary["bins"] == {"trusted": 37, "missed": 0, "low_statistics": 5, "empty": 0}
    for check in summary["checks"].values():
        assert check["calibration"]["finding"] == "consistent with 68%"
    with pytest.raises(nnrw.NnrwError, match="can't predict a separate run"):
        nnrw.validate([folder / "weights_default_cutoff", runs[1]])


@pytest.mark.samples
@pytest.mark.parametrize("order", [1, -1])
def test_couplings_from_a_run_with_another_cutoff(samples, tmp_path, order):
    jobs, couplings = ("weights", "weights_default_cutoff")[::order]
    shutil.copy(samples / "sherpa_thrust" / jobs / "seed01.yoda.gz", tmp_path)
    shutil.copy(samples / "sherpa_thrust" / couplings / "couplings.yaml", tmp_path)
    shutil.copy(samples / "sherpa_thrust" / couplings / "seed02.yoda.gz", tmp_path)
    with pytest.raises(nnrw.NnrwError, match=r"seed01.*from another run"):
        read_ratios(tmp_path)


@pytest.mark.samples
@pytest.mark.parametrize("folder", FOLDERS)
def test_every_curve_that_sherpa_dumped(samples, folder):
    run = read_couplings(samples / "sherpa_thrust" / folder / "couplings.yaml")
    nominal = coupling(run.shower, run.mu2, run.alphas_mz, run.scale)
    assert nominal == pytest.approx(run.coupling, rel=1e-9)
    curves = Curves(run)
    for variation in run.variations.values():
        q_acc = curves.q_acc(variation.alphas_mz, variation.scale)
        assert q_acc == pytest.approx(variation.q_acc, rel=1e-9)
