"""The main job on stored Sherpa output."""

import numpy as np
import pytest

import nnrw
from nnrw.training.trainer import read_ratios, train_on

pytestmark = [pytest.mark.samples, pytest.mark.yoda]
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
