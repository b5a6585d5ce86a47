"""Training, predicting, fitting and validating on real Sherpa runs.

The events change with the card and with Sherpa's version, so limits come from the statistics.
"""

import gzip
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import yaml
from scipy import stats

import nnrw
from nnrw.existing import init_run
from nnrw.existing.generators import GENERATORS
from nnrw.inputs.running import Curves, coupling

pytestmark = [pytest.mark.sherpa, pytest.mark.rivet]
THRUST = "/NNRW_THRUST/thrust"
PLAIN = {"a0.113": (0.113, 1.0), "a0.122_s0.8": (0.122, 0.8)}
JOB = "seed1-001.yoda.gz"
FALSE_ALARM = 1e-4
"""The chance that sound code fails one comparison."""
MAX_PULL = stats.norm.isf(FALSE_ALARM / 2)
MIN_ENTRIES = 100
"""In a bin, for its error to be Gaussian."""


@pytest.fixture(scope="module")
def model(thrust_runs):
    return nnrw.train(thrust_runs / "weights")


def p_value(bands, run):
    """The chance of a worse chi2 between a prediction and a plain run."""
    tally = nnrw.read_run(run).tallies[THRUST]
    used = tally.entries >= MIN_ENTRIES
    pulls = (bands.value - tally.value[0])[used] / np.hypot(bands.total_error, tally.error[0])[used]
    assert len(pulls) > 20
    return stats.chi2.sf(pulls @ pulls, len(pulls))


def text_of(job):
    with gzip.open(job, "rt", encoding="utf-8") as file:
        return file.read()


@pytest.mark.parametrize("name", PLAIN)
def test_a_prediction_meets_a_plain_run_and_the_nominal_does_not(thrust_runs, model, name):
    assert p_value(model.predict(*PLAIN[name]), thrust_runs / name) > FALSE_ALARM
    assert p_value(model.predict(), thrust_runs / name) < FALSE_ALARM


def test_the_slope_in_alphas_has_no_jumps(model, tmp_path):
    model.save(tmp_path / "m.nnrw")
    slope = nnrw.load(tmp_path / "m.nnrw").parameter_gradient(np.arange(0.108, 0.124, 2e-5))[..., 0]
    steps = np.linalg.norm(np.diff(slope, axis=0), axis=1) / np.linalg.norm(slope[1:], axis=1)
    assert steps.max() < 0.02


def test_table_1_predicts_the_single_parameter_controls(thrust_runs, model):
    """They share its events, so they must be met far better than their own noise."""
    names = list(model.couplings.variations)[20:]
    found = nnrw.validate(thrust_runs / "weights", modes="controls", controls=names)
    check, rows = found.checks["controls"], slice(7)
    assert check.names == names
    bins = nnrw.read_run(thrust_runs / "weights").tallies[THRUST].entries >= 1000
    truth = check.truth[rows, bins]
    noise = model.predict(q_acc=model.couplings.q_acc[20:27]).ratio_error[:, bins]
    miss, nominals = (
        np.sqrt(np.mean(((ratio - truth) / noise) ** 2))
        for ratio in (check.predicted[rows, bins], 1)
    )
    assert miss < 0.1 < 1 < nominals
    assert np.sqrt(np.mean((check.predicted[rows, bins] / truth - 1) ** 2)) < 5e-4


def test_bands_at_training_variations_are_rivets_own_histograms(thrust_runs, cli, tmp_path):
    import yoda

    for name in "couplings.yaml", JOB:
        (tmp_path / name).symlink_to(thrust_runs / "weights" / name)
    trained = cli("train", tmp_path, "-o", tmp_path / "m.nnrw")
    assert "too few jobs" in trained.err
    output = tmp_path / "bands.yoda"
    cli("predict", tmp_path / "m.nnrw", "--couplings", tmp_path / "couplings.yaml", "-o", output)
    ours, rivets = yoda.read(str(output)), yoda.read(str(tmp_path / JOB))
    assert len(ours) == 30
    for path, estimate in ours.items():
        assert estimate.vals() == pytest.approx(rivets[path].vals(), rel=1e-4)


def test_plain_runs_train_as_separate_runs(thrust_runs):
    model = nnrw.train([thrust_runs / name for name in ("weights", *PLAIN)])
    assert len(model.couplings.variations) == 29 + len(PLAIN)
    for name, point in PLAIN.items():
        assert p_value(model.predict(*point), thrust_runs / name) > FALSE_ALARM


@pytest.mark.parametrize("name", PLAIN)
def test_a_fit_finds_the_coupling_of_a_plain_run(thrust_runs, model, name):
    alphas_mz, scale = PLAIN[name]
    result = nnrw.fit(model, thrust_runs / name, scale=scale)
    found = result.alphas_mz
    assert abs(found.value - alphas_mz) < MAX_PULL * found.error < abs(found.value - 0.118)
    assert result.ndf >= 35
    assert stats.chi2.sf(result.chi2, result.ndf) > FALSE_ALARM


def test_a_fit_tells_of_the_second_minimum_in_the_scale(thrust_runs, model):
    """Sherpa's counterterm makes a scale factor below 1 look like one above."""
    result = nnrw.fit(model, thrust_runs / "a0.122_s0.8", free="scale")
    assert any("another minimum" in warning for warning in result.warnings)


def test_validation_closes(thrust_runs):
    runs = [thrust_runs / name for name in ("weights", *PLAIN)]
    summary = nnrw.validate(runs, modes=["closure", "split"]).summary
    bins = summary["bins"]["trusted"]
    assert bins > 20
    assert summary["bins"]["missed"] == 0
    # A bin's pulls are strongly correlated, so each bin counts once.
    low, high = stats.chi2.interval(1 - FALSE_ALARM, bins)
    for mode in "closure", "split":
        found = summary["checks"][mode]["calibration"]
        assert low < bins * found["rms"] ** 2 < high
        assert abs(found["inside"] - 0.683) < MAX_PULL * found["inside_error"]


def test_validation_fails_a_plain_run_under_the_other_ones_coupling(thrust_runs):
    one, other = (nnrw.read_run(thrust_runs / name) for name in PLAIN)
    wrong = replace(one, couplings=other.couplings)
    summary = nnrw.validate([thrust_runs / "weights", wrong], modes="closure").summary
    assert summary["bins"]["missed"] > 0
    assert summary["checks"]["closure"]["calibration"]["finding"] == "too narrow"


def test_a_cutoff_run_never_passes_for_a_run_at_that_coupling(thrust_runs, model, cli, tmp_path):
    run, plain = thrust_runs / "cutoff", thrust_runs / "a0.113"
    stored, output = tmp_path / "cutoff.nnrw", tmp_path / "bands.csv"
    assert "cut-off variations" in cli("train", run, "-o", stored).err
    for point in ["--alphas", 0.108], ["--scale", 2], ["--couplings", plain / "couplings.yaml"]:
        for more in [], ["--extrapolate"]:
            assert "--cutoff-variation" in cli("predict", stored, *point, *more, "-o", output).err
            assert not output.exists()
    with pytest.raises(nnrw.NnrwError, match="above 5 GeV"):
        nnrw.fit(nnrw.load(stored), plain)
    with pytest.raises(nnrw.NnrwError, match="can't predict a separate run"):
        nnrw.validate([run, plain])
    # At the highest thrust it shows only part of the true change.
    cut, true = nnrw.load(stored).predict(0.112, cutoff_variation=True), model.predict(0.112)
    error = np.hypot(cut.ratio_error[-1], true.ratio_error[-1])
    assert 1 + MAX_PULL * cut.ratio_error[-1] < cut.ratio[-1] < true.ratio[-1] - MAX_PULL * error


@pytest.mark.parametrize(("own", "other"), [("weights", "cutoff"), ("cutoff", "weights")])
def test_a_job_with_another_cutoff_is_told_by_its_weights(thrust_runs, tmp_path, own, other):
    shutil.copy(thrust_runs / own / "couplings.yaml", tmp_path)

    def add_job(run, name):
        text = text_of(min((thrust_runs / run).glob("*.yoda.gz")))
        (tmp_path / name).write_text(re.sub("NnrwRecord: .*\n", "", text), encoding="utf-8")

    add_job(own, "own.yoda")
    nnrw.train(tmp_path)
    add_job(other, "stray.yoda")
    with pytest.raises(nnrw.NnrwError, match=r"stray\.yoda: its weights.*from another run"):
        nnrw.train(tmp_path)


@pytest.mark.parametrize("name", ["weights", "cutoff", *PLAIN])
def test_the_formulas_give_every_curve_that_sherpa_dumped(thrust_runs, name):
    run = nnrw.read_couplings(thrust_runs / name / "couplings.yaml")
    assert len(run.variations) == (0 if name in PLAIN else 29)
    nominal = coupling(run.shower, run.mu2, run.alphas_mz, run.scale)
    assert nominal == pytest.approx(run.coupling, rel=1e-9)
    curves = Curves(run)
    for variation in run.variations.values():
        q_acc = curves.q_acc(variation.alphas_mz, variation.scale)
        assert q_acc == pytest.approx(variation.q_acc, rel=1e-9)


def test_init_gets_the_dumped_curves_from_sherpas_own_weight_names(thrust_runs, tmp_path):
    dumped = nnrw.read_couplings(thrust_runs / "cutoff" / "couplings.yaml").variations
    text, renamed = text_of(thrust_runs / "cutoff" / "events.yoda.gz"), {}
    for name, variation in dumped.items():
        own = f"MUR={variation.scale**0.5:.12g}__MUF=1__LHAPDF=93300__ASMZ={variation.alphas_mz}"
        text, renamed[own] = text.replace(f"[{name}]", f"[{own}]"), variation
    settings = {
        question.key: question.default for question in GENERATORS["sherpa3"].questions.values()
    }
    settings |= {"generator": "sherpa3", "ORDER_ALPHAS": 1, "lepton_beams": False}
    (tmp_path / "a.yoda").write_text(text, encoding="utf-8")
    (tmp_path / "s.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    init_run([tmp_path / "a.yoda"], tmp_path / "run", tmp_path / "s.yaml")
    found = nnrw.read_couplings(tmp_path / "run" / "couplings.yaml").variations
    assert found.keys() == renamed.keys()
    for own, variation in found.items():
        assert variation.q_acc == pytest.approx(renamed[own].q_acc, rel=1e-8)
